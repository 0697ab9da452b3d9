"""One completion: queued, sent, and sent again while that can help."""

import random
import re
from collections.abc import Callable
from dataclasses import replace
from time import monotonic, sleep
from typing import TYPE_CHECKING

from rounds.providers.clock import Clock
from rounds.providers.dialects import DIALECTS, Decoder
from rounds.providers.errors import ContextFull, RateLimited, Rejected, Unavailable
from rounds.providers.failures import failure, is_token_limit
from rounds.providers.faults import fault_in
from rounds.providers.lanes import LOOK_UP_SECONDS, Lane, lane_for
from rounds.providers.receipts import Receipt
from rounds.providers.replies import CUT_SHORT, Reply
from rounds.providers.requests import SAMPLING, Request

if TYPE_CHECKING:
    from rounds.providers.transport import Response

DEFAULT_SECONDS = 600.0
RETRIES = 4
FIRST_PAUSE = 0.5
LONGEST_BACKOFF = 16.0
#: How long a provider may turn every request away. It outlasts a per-minute limit twice over.
PATIENCE_SECONDS = 125.0
#: How long one call may spend in our queue and in pauses, all told.
LONGEST_WAIT = 3600.0
# How OpenAI and Anthropic each say that the token limit is more than the model can write.
MODEL_LIMIT = re.compile(r"supports at most (\d+) completion tokens|max_tokens: \d+ > (\d+)")
#: Fields that a request can do without, and how a provider's refusal names each.
OPTIONAL = {
    "stream_options": r"stream_options|include_usage",
    "stream": r"\b[Ss]tream(ing)?\b",
    "include": r"[Ee]ncrypted.content is not supported",
    "max_tokens": r"max_tokens.*max_completion_tokens",
}

Send = Callable[[Request, Clock], Reply]


def send(request: Request, clock: Clock) -> Reply:
    """Exactly one HTTP request. Returns the reply, timed by `clock`, or raises `ProviderError`."""
    from rounds.providers.transport import exchange  # Pages and most commands never need HTTP.

    endpoint = request.endpoint or request.model.endpoint()
    dialect = DIALECTS[endpoint.api]
    body = {
        name: value
        for name, value in dialect.encode(request, endpoint).items()
        if value is not None and (name not in request.omit or name == "reasoning_effort")
    }
    response = exchange(endpoint, dialect.path, body, clock)
    reply = reply_in(response, dialect, replace(request, endpoint=endpoint), clock)
    sent = {*body, *(["reasoning_effort"] if request.effort else [])}
    dropped = [name for name in SAMPLING if getattr(request, name) is not None and name not in sent]
    return replace(reply, dropped=tuple(dropped))


def reply_in(response: "Response", decoder: Decoder, request: Request, clock: Clock) -> Reply:
    """The reply that `response` holds, timed by `clock`. Raises the failure that it stands for."""
    endpoint = request.endpoint or request.model.endpoint()
    reply, error = decoder.decode(response.body)
    if response.status != 200:
        error = error or response.body or {"message": ""}
    # At the limit, llama.cpp's Responses says that the reply is complete.
    used_all = reply.finish_reason == "stop" and reply.spent == request.max_tokens
    if is_token_limit(error) or (used_all and not error):
        reply = replace(reply, finish_reason=CUT_SHORT)
    elif error:
        raise failure(endpoint, response.status, response.headers, error, reply.receipt)
    _refuse_unfinished(reply, request, lane_for(request.model, endpoint))
    seconds = clock.stop(reply, request.model.name)
    if fault := fault_in(reply, request, endpoint):
        raise fault
    return replace(reply, seconds=seconds)


def _refuse_unfinished(reply: Reply, request: Request, lane: Lane) -> None:
    """A proxy may close a broken stream in good order. The reply then lacks its reason and usage.

    A few servers never send either, so that only tells where earlier replies had a reason.
    """
    if reply.finish_reason:
        lane.give_reasons.add(request.model.name)
    elif request.model.name in lane.give_reasons and reply.receipt == Receipt():
        raise Unavailable("The reply broke off before its end.", receipt=reply.receipt)


def complete(
    request: Request,
    *,
    seconds: float = DEFAULT_SECONDS,
    silence: float | None = None,
    send: Send = send,
    while_waiting: Callable[[], None] = lambda: None,
) -> Reply:
    """The model's reply, or a `ProviderError`.

    The model may work for `seconds`, and the provider be silent for `silence` (by default, as
    long). Queueing, pauses and failed tries are part of neither. During those, `while_waiting` is
    called about twice a second, and may raise to give the call up.
    """
    lane = lane_for(request.model, request.endpoint or request.model.endpoint())
    tries = _Tries(lane, while_waiting)
    while True:
        with lane.place(tries.keep_waiting):
            clock = Clock(seconds, silence or seconds, lane.server)
            adapted = _adapted(request, lane)
            try:
                reply = send(adapted, clock)
            except Unavailable as error:
                pause = tries.pause_after(error, clock.sent)
            except ContextFull as error:
                # vLLM and OpenRouter hold the token limit against the window, used or not. What
                # is left of the window is less than the limit, so it can stand in for it.
                if error.receipt or not _names_limit(error.cause, adapted):
                    raise
                request = replace(request, max_tokens=None)
                continue
            except Rejected as error:
                if not _concede(adapted, error.cause, lane):
                    raise
                continue
            else:
                lane.answered(clock.sent, reply.seconds)
                return reply
        tries.rest(pause)


class _Tries:
    """Decides whether one call goes on waiting, and for how long."""

    def __init__(self, lane: Lane, while_waiting: Callable[[], None]) -> None:
        self.lane, self.while_waiting = lane, while_waiting
        self.began = monotonic()
        self.outages = self.limits = 0

    def pause_after(self, error: Unavailable, sent: float) -> float:
        """Seconds that this call alone should rest. Raises `error` if it should not try again."""
        # A limit is waited out by the clock, unless "retry at once" would make that a busy loop.
        if isinstance(error, RateLimited) and (error.retry_after != 0 or self.limits < 10):
            pause = _backoff(self.limits) if error.retry_after is None else error.retry_after
            self.limits += 1
            is_in_time = monotonic() - self.began + pause <= LONGEST_WAIT
            if not (is_in_time and self.lane.refused(sent, pause, PATIENCE_SECONDS)):
                raise error
            return 0
        pause = _backoff(self.outages) if error.retry_after is None else error.retry_after
        self.outages += 1
        if self.outages > RETRIES or pause > PATIENCE_SECONDS:
            raise error
        return pause

    def rest(self, seconds: float) -> None:
        while seconds > 0:
            sleep(min(seconds, LOOK_UP_SECONDS))
            seconds -= LOOK_UP_SECONDS
            self.while_waiting()

    def keep_waiting(self) -> None:
        self.while_waiting()
        if monotonic() - self.began > LONGEST_WAIT:
            raise Unavailable(
                "The request waited an hour for its turn.", advice="Run less at a time."
            )


def _names_limit(refusal: str, request: Request) -> bool:
    return bool(request.max_tokens and re.search(rf"\b{request.max_tokens}\b", refusal))


def _backoff(failures: int) -> float:
    return min(FIRST_PAUSE * 2 ** min(failures, 10), LONGEST_BACKOFF) * random.uniform(0.75, 1)


def _adapted(request: Request, lane: Lane) -> Request:
    """The request without what the provider has already refused of this model."""
    name, limit = request.model.name, request.max_tokens
    limit = limit and min(limit, lane.token_limits.get(name, limit))
    return replace(request, max_tokens=limit, omit=lane.omitted.get(name, frozenset()))


def _concede(request: Request, refusal: str, lane: Lane) -> bool:
    """Note the setting that a provider will not take. False if it named none that can change."""
    name = request.model.name
    asked = [s for s in SAMPLING if getattr(request, s) is not None and s not in request.omit]
    if refusal.startswith("HTTP 404") and "requested parameters" in refusal:
        refused = asked[:1]  # OpenRouter does not say which.
    elif not refusal.startswith(("HTTP 400", "HTTP 422")):
        return False
    elif (found := MODEL_LIMIT.search(refusal)) and request.max_tokens:
        if is_lower := 0 < (limit := int(found[1] or found[2])) < request.max_tokens:
            lane.token_limits[name] = limit
        return is_lower
    else:
        named = [field for field, words in OPTIONAL.items() if re.search(words, refusal)]
        refused = [setting for setting in asked if setting in refusal.replace(".", "_")]
        refused = refused or [field for field in named if field not in request.omit][:1]
    lane.omitted[name] = lane.omitted.get(name, frozenset()) | frozenset(refused)
    return bool(refused)
