"""The metering proxy: it holds the key, and lets an agent call one model within its ceilings."""

from dataclasses import replace
from functools import partial

from assay.results import Json
from rounds.harnesses.agents import bodies
from rounds.harnesses.agents.channel import Exchange
from rounds.harnesses.meter import Meter
from rounds.providers import Clock, ContextFull, Model, ProviderError, Reply, Request, Unavailable
from rounds.providers.client import RETRIES, reply_in
from rounds.providers.dialects import DECODERS


class BrokeOff(ProviderError):
    """A stream failed after part of it had gone to the agent, so only the agent can try again."""

    advice = Unavailable.advice


class Proxy:
    """`failure` is the provider's, if no call has succeeded since. `refusal` is our latest."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self.model, self.meter, self.apis = model, meter, bodies.apis_of(model)
        self.failure: ProviderError | None = None
        self.refusal = ""
        self._failures = 0
        self._whole: Json = {}

    def serve(self, exchange: Exchange) -> None:
        """Answer one request. Raises `CeilingReached` or a `ProviderError` to end the agent."""
        api, name = bodies.asked_for(exchange.path, exchange.body)
        if api not in self.apis:
            self.refusal = f"{exchange.path[:100]!r} is not served for {self.model}."
            return exchange.refuse(404, self.refusal)
        if name != self.model.name:
            self.refusal = f"This attempt may call only {self.model.name}, not {name[:100]!r}."
            return exchange.refuse(403, self.refusal)
        self._keep_results(exchange.body)
        request = Request(self.model, [], max_tokens=bodies.own_limit(exchange.body))
        try:
            self.meter.ask(request, partial(self._send, api, exchange))
        except (ContextFull, BrokeOff) as error:  # An agent may shorten its history, or retry.
            self.failure, self._failures = error, self._failures + 1
            if self._failures > RETRIES:
                raise
            return exchange.refuse(400, error.cause)
        self.failure, self._failures = None, 0
        return exchange.answer(self._whole)

    def _send(self, api: str, exchange: Exchange, request: Request, clock: Clock) -> Reply:
        from rounds.providers import transport  # Pages and most commands never need HTTP.

        endpoint = bodies.endpoint_for(self.model, api, exchange.betas)
        path = bodies.path_for(api, exchange.path, self.model)
        body = bodies.bounded(exchange.body, request, endpoint)
        try:
            response = transport.exchange(endpoint, path, body, clock, relay=exchange.stream)
            self._whole = response.body
            return reply_in(response, DECODERS[api], replace(request, endpoint=endpoint), clock)
        except Unavailable as error:
            if exchange.has_begun:
                raise BrokeOff(error.cause, receipt=error.receipt) from None
            raise

    def _keep_results(self, body: Json) -> None:
        """For the transcript: a request brings the results of earlier replies' tool calls."""
        found, turns = bodies.tool_results(body), self.meter.turns
        for number, turn in enumerate(turns, 1):
            if turn.results:
                continue
            calls = turn.reply.tool_calls
            by_place = 0 in found and number == len(turns)
            keys: list[str | int] = [at if by_place else c.id for at, c in enumerate(calls)]
            if any(key in found for key in keys):
                turn.results += [bodies.as_text(found.get(key, "")) for key in keys]
                self.meter.save(number)
