"""One completion: sent, and sent again while that can help and time is left."""

import random
import re
from collections.abc import Callable
from dataclasses import replace
from time import monotonic, sleep
from typing import Any

from rounds.providers.errors import DeadlinePassed, Rejected, Unavailable
from rounds.providers.replies import Reply
from rounds.providers.requests import SAMPLING, Request
from rounds.providers.responses import read_reply

DEFAULT_SECONDS = 600.0
RETRIES = 3
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 120.0
# How OpenAI and Anthropic each say that the token limit is more than the model can write.
MODEL_LIMIT = re.compile(r"supports at most (\d+) completion tokens|max_tokens: \d+ > (\d+)")

Send = Callable[[Request, float], Reply]


def send(request: Request, deadline: float) -> Reply:
    """Exactly one HTTP request. `deadline` is on the clock of `time.monotonic`."""
    from rounds.providers.transport import post  # Pages and most commands never need HTTP.

    endpoint = request.model.endpoint()
    return read_reply(post(endpoint, request.body(endpoint.limit_field), deadline))


def complete(
    request: Request,
    *,
    seconds: float = DEFAULT_SECONDS,
    retries: int = RETRIES,
    send: Send = send,
) -> Reply:
    """The model's reply within `seconds`, pauses included, or a `ProviderError`."""
    deadline = monotonic() + seconds
    asked, failures = request, 0
    while monotonic() < deadline:
        try:
            reply = send(request, deadline)
        except Unavailable as error:
            pause = error.retry_after
            if pause is None:
                pause = FIRST_PAUSE * 2**failures * random.uniform(0.75, 1)
            if failures >= retries or pause > min(LONGEST_PAUSE, deadline - monotonic()):
                raise
            failures += 1
            sleep(pause)
        except Rejected as error:
            if not (changes := _concessions(request, str(error))):
                raise
            request = replace(request, **changes)
        else:
            return replace(reply, dropped=asked.settings_missing_from(request))
    raise DeadlinePassed("No time was left to ask the model.")


def _concessions(request: Request, refusal: str) -> dict[str, Any]:
    """What to change when a provider names the setting that it will not take."""
    if not refusal.startswith(("HTTP 400", "HTTP 422")):
        return {}
    if (found := MODEL_LIMIT.search(refusal)) and request.max_tokens:
        limit = int(found[1] or found[2])
        return {"max_tokens": limit} if 0 < limit < request.max_tokens else {}
    return {
        name: None for name in SAMPLING if name in refusal and getattr(request, name) is not None
    }
