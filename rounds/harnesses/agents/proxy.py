"""The metering proxy: it holds the key, and lets an agent call one model within its ceilings."""

from dataclasses import replace
from functools import partial
from time import monotonic

from assay.results import Json
from rounds.harnesses.agents import bodies, conversation
from rounds.harnesses.agents.channel import Exchange
from rounds.harnesses.meter import Meter
from rounds.providers import (
    Clock,
    ContextFull,
    Model,
    ProviderError,
    Reply,
    Request,
    SetupFault,
    Unavailable,
)
from rounds.providers.catalogue import Endpoint
from rounds.providers.client import RETRIES, reply_in
from rounds.providers.dialects import DECODERS

#: An agent that hangs up sooner than this has changed its mind, and not lost patience.
LEAST_PATIENCE = 1.0


class BrokeOff(ProviderError):
    """A stream failed after part of it had gone to the agent, so only the agent can try again."""

    advice = Unavailable.advice


class HungUp(ProviderError):
    """The agent left while its request waited out a rate limit, an outage or a queue."""

    advice = "Run it again later, or give the agent a longer time-out."


class Proxy:
    """`failure` is the provider's, if no call has succeeded since. `refusal` is our latest."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self.model, self.meter, self.apis = model, meter, bodies.apis_of(model)
        self.endpoint = model.endpoint()
        self.failure: ProviderError | None = None
        self.refusal = ""
        self._failures = 0
        self._unheard: Exchange | None = None

    @property
    def awaits_retry(self) -> bool:
        """The provider failed the last call, so the agent's pause is not its own time."""
        return isinstance(self.failure, BrokeOff | HungUp)

    def serve(self, exchange: Exchange) -> None:
        """Answer one request. Raises `CeilingReached` or a `ProviderError` to end the agent."""
        api, name = bodies.asked_for(exchange.path, exchange.body)
        if api not in self.apis:
            self.refusal = f"{exchange.path[:100]!r} is not served for {self.model}."
            return exchange.refuse(404, self.refusal)
        if name != self.model.name:
            self.refusal = f"This attempt may call only {self.model.name}, not {name[:100]!r}."
            return exchange.refuse(403, self.refusal)
        if conversation.names_an_address(exchange.body):
            self.refusal = "This attempt has no network, so the provider may fetch nothing for it."
            return exchange.refuse(403, self.refusal)
        self._keep_results(exchange.body)
        if exchange.has_hung_up():
            return exchange.refuse(408, "Nobody waited for this answer.")
        earlier = self._unheard
        if earlier and (earlier.path, earlier.body) == (exchange.path, exchange.body):
            exchange.answer_as(earlier)  # It timed out and asks again: that reply is paid for.
        elif not self._ask(api, exchange):
            return None
        self._unheard = exchange if exchange.unheard else None
        return None

    def _ask(self, api: str, exchange: Exchange) -> bool:
        """Pass the request on. Returns whether the model answered it."""
        limit = bodies.own_limit(exchange.body)
        request = Request(self.model, [], max_tokens=limit, endpoint=self.endpoint)
        began = monotonic()
        try:
            self.meter.ask(request, partial(self._send, api, exchange), exchange.size)
        except SetupFault:
            raise
        except HungUp as error:
            if monotonic() - began > LEAST_PATIENCE:
                self.failure = error
            exchange.refuse(408, error.cause)
            return False
        except (ContextFull, BrokeOff) as error:  # An agent may shorten its history, or retry.
            self.failure, self._failures = error, self._failures + 1
            if self._failures > RETRIES:
                raise
            exchange.refuse(400, error.cause)
            return False
        self.failure, self._failures = None, 0
        return True

    def _send(self, api: str, exchange: Exchange, request: Request, clock: Clock) -> Reply:
        from rounds.providers import transport  # Pages and most commands never need HTTP.

        if exchange.has_hung_up():
            raise HungUp("The agent gave up waiting for its provider.")
        endpoint = bodies.endpoint_for(self.endpoint, api, exchange.betas)
        path = bodies.path_for(api, exchange.path, self.model)
        body = bodies.bounded(exchange.body, request, endpoint)
        try:
            response = transport.exchange(endpoint, path, body, clock, relay=exchange.stream)
            reply = reply_in(response, DECODERS[api], self._as_sent(request, body, endpoint), clock)
        except Unavailable as error:
            if exchange.has_begun:
                raise BrokeOff(error.cause, receipt=error.receipt) from None
            raise
        exchange.answer(response.body)  # The agent goes on while the reply is stored.
        return reply

    def _as_sent(self, request: Request, body: Json, endpoint: Endpoint) -> Request:
        """Enough of it to tell that a user's own server cut the prompt, or parses no calls."""
        request = replace(request, endpoint=endpoint)
        if not endpoint.is_local:
            return request
        has_parser = any(turn.reply.tool_calls for turn in self.meter.turns)
        tools = [] if has_parser else [{"function": f} for f in conversation.functions(body)]
        prompt = {"role": "user", "content": conversation.words(body)}
        return replace(request, messages=[prompt], tools=tools)

    def _keep_results(self, body: Json) -> None:
        """For the transcript: a request brings the results of earlier replies' tool calls."""
        found, turns = conversation.tool_results(body), self.meter.turns
        for number, turn in enumerate(turns, 1):
            if turn.results:
                continue
            calls = turn.reply.tool_calls
            by_place = 0 in found and number == len(turns)
            keys: list[str | int] = [at if by_place else c.id for at, c in enumerate(calls)]
            if any(key in found for key in keys):
                turn.results += [conversation.as_text(found.get(key, "")) for key in keys]
                self.meter.save(number)
