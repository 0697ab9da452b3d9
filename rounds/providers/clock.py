"""Tells a model's own time in one request from its provider's."""

from time import monotonic

from rounds.providers.errors import DeadlinePassed
from rounds.providers.lanes import Server
from rounds.providers.receipts import Receipt
from rounds.providers.replies import Reply

#: Of a pause between two pieces of a reply, only this much is the model's, unless it is thinking.
LONGEST_GAP = 1.0


class Clock:
    """The model may work for `allowed` seconds, and its provider be silent for `silence`.

    A streamed reply is timed from its first piece, since before that it may be in a queue.
    """

    def __init__(self, allowed: float, silence: float, server: Server) -> None:
        self.allowed, self.silence, self.server = allowed, silence, server
        self.start()

    def start(self) -> None:
        """The request is being sent."""
        self.sent = self._first = self._latest = monotonic()
        self.worked = 0.0
        self._pieces = 0

    def hear(self, *, was_thinking: bool) -> None:
        """A piece of the reply has come. Raises `DeadlinePassed` if the model is out of time."""
        now = self.server.heard = monotonic()
        if self._pieces:
            gap = now - self._latest
            self.worked += gap if was_thinking else min(gap, LONGEST_GAP)
        else:
            self._first = now
        self._pieces += 1
        self._latest = now
        if self.worked > self.allowed:
            raise DeadlinePassed(
                "The model was still writing at its time limit.", receipt=Receipt()
            )

    @property
    def silent_for(self) -> float:
        """A server that may queue is not silent while it answers our other requests."""
        is_behind = self.server.may_queue and not self._pieces
        return monotonic() - max(self._latest, self.server.heard if is_behind else 0)

    def stop(self, reply: Reply, model: str) -> float:
        """The reply is whole. Returns the model's own seconds."""
        now = monotonic()
        # Ollama holds a tool call back until it is whole, and Gemini sends nothing as it thinks.
        is_held = self._pieces == 1 and self.server.is_local
        if not self._pieces or is_held or reply.thought_unseen:
            self.worked += self.server.own_time(
                model, self.sent, self._first if self._pieces else now
            )
        self.server.heard = self.server.freed = now
        return self.worked
