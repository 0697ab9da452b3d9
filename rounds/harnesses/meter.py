"""One attempt's ceilings, held in the same way whichever harness makes it."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

from assay.errors import InputError
from assay_site.jobs import Lease
from rounds import calls
from rounds.budget import CapHold, CapReached
from rounds.models import Attempt, Call
from rounds.outcomes import Stop
from rounds.providers import (
    ContextFull,
    DeadlinePassed,
    Filtered,
    ProviderError,
    Rejected,
    Reply,
    Request,
    SetupFault,
)
from rounds.providers.client import Send


@dataclass
class Exchange:
    """One reply, and the result of each of its tool calls that has run."""

    reply: Reply
    results: list[str] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        """The provider billed the prompt and generated nothing, as on a cold start."""
        return self.reply.is_empty and not (self.reply.spent or self.reply.is_malformed_call)


class CeilingReached(Exception):
    """A call was refused, or given up, at the ceiling that `stop` names."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class Meter:
    """Sends an attempt's calls, and knows what they leave of each ceiling.

    `turns` are those paid for, before a crash too. `seconds` is the attempt's own time, without
    waits: the meter adds the model's, and a harness adds its tools'.
    """

    def __init__(self, attempt: Attempt, lease: Lease) -> None:
        self.lease, self.round, self.lock = lease, attempt.round, Lock()
        self.budget = CapHold(attempt, lease) if attempt.paid_by_id else None
        self.turns = [Exchange(c.reply, c.results) for c in Call.objects.of(attempt).answered()]
        unsaved = self.turns[attempt.turns :]
        self.seconds = (attempt.seconds or 0.0) + sum(turn.reply.seconds for turn in unsaved)

    @property
    def seconds_left(self) -> float:
        return self.round.wall_seconds - self.seconds

    @property
    def tokens_left(self) -> int:
        return self.round.max_tokens - sum(turn.reply.spent for turn in self.turns)

    @property
    def said_anything(self) -> bool:
        return any(not turn.reply.is_empty for turn in self.turns)

    def reached(self) -> Stop | None:
        """The ceiling that allows no further call, if one does."""
        if self.tokens_left <= 0:
            return Stop.TOKENS
        if self.seconds_left <= 0:
            return Stop.WALL_CLOCK
        taken = sum(not turn.is_blank for turn in self.turns)
        return Stop.TURNS if taken >= self.round.max_turns else None

    def ask(self, request: Request, send: Send | None = None, size: int = 0) -> Reply:
        """The reply to `request`, capped at the tokens left and recorded before it is sent.

        `send` makes one try of it: a proxy gives its own, with its prompt's `size` in bytes.
        Calls from several threads take turns. Raises `CeilingReached` or a `ProviderError`.
        """
        with self.lock:
            if stop := self.reached():
                raise CeilingReached(stop)
            left = min(self.tokens_left, request.max_tokens or self.tokens_left)
            request = replace(request, max_tokens=left)
            ask = partial(
                calls.ask,
                lease=self.lease,
                key=_key(len(self.turns) + 1),
                seconds=self.seconds_left,
                # Only a silence as long as the whole ceiling is the provider's.
                silence=self.round.wall_seconds,
                send=send,
            )
            try:
                if self.budget:
                    size = size or len(json.dumps([request.messages, request.tools]))
                    reply = self.budget.spend(request, size, ask)
                else:
                    reply = ask(request)
            except CapReached:  # It goes on from here once its run has a further budget.
                raise CeilingReached(Stop.INTERRUPTED) from None
            except DeadlinePassed:
                self.seconds = self.round.wall_seconds
                raise CeilingReached(Stop.WALL_CLOCK) from None
            except InputError as error:  # This worker lacks a key that the site had.
                advice = "Give the workers the same keys as the site."
                raise Rejected(str(error), advice=advice) from None
            self.turns.append(Exchange(reply))
            self.seconds += reply.seconds
            return reply

    def save(self, turn: int | None = None) -> None:
        """Store the time so far, and the tool results of that turn (from 1) or else the last."""
        turn = turn or len(self.turns)
        with self.lease.write(seconds=self.seconds, turns=len(self.turns)):
            calls.store_results(self.lease, _key(turn), self.turns[turn - 1].results)

    def stop_for(self, error: ProviderError) -> Stop:
        """How `error` ends the attempt. Only a context that the model filled is its own doing."""
        if isinstance(error, Filtered):
            return Stop.FILTER
        if isinstance(error, SetupFault):
            return Stop.SETUP
        is_own = isinstance(error, ContextFull) and self.said_anything
        return Stop.CONTEXT if is_own else Stop.PROVIDER


def _key(turn: int) -> str:
    return f"turn {turn}"
