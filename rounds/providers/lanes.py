"""How many requests a provider takes at once, learnt from its answers and shared by a process."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic

from rounds.providers.catalogue import Endpoint, Model

FIRST_WIDTH = 8
WIDEST = 32
#: A reply this slow, from a server that may queue, is reason to send it fewer at once.
CROWDED_SECONDS = 60.0
#: A run of refusals is over once none has come for this long after its last pause.
FORGET_SECONDS = 30.0
LOOK_UP_SECONDS = 0.5


@dataclass
class Server:
    """What one address has been doing. `heard` is its latest output; `freed`, its latest reply."""

    is_local: bool
    may_queue: bool
    heard: float = 0.0
    freed: float = 0.0
    quickest: dict[str, float] = field(default_factory=dict)

    def own_time(self, model: str, sent: float, answered: float) -> float:
        """The model's part of a wait that showed nothing of when it began to work.

        A server that may queue is taken to have begun when it finished our previous request,
        but to have needed as long as this model's quickest reply that waited for no other.
        """
        whole = answered - sent
        if self.may_queue and self.freed > sent:
            return max(answered - self.freed, min(whole, self.quickest.get(model, 0.0)))
        self.quickest[model] = min(whole, self.quickest.get(model, whole))
        return whole


class Lane:
    """Lets requests through in the order they came, `width` at a time.

    The width doubles with each round of answers until a limit is met. It then halves, and grows
    by one for each round. Also remembers what the provider has refused of each model.
    """

    def __init__(self, server: Server, fixed: int | None) -> None:
        self.server = server
        self.omitted: dict[str, frozenset[str]] = {}
        self.token_limits: dict[str, int] = {}
        #: The models whose replies have been seen to say why they ended.
        self.give_reasons: set[str] = set()
        self._width = float(fixed or FIRST_WIDTH)
        self._widest = fixed or WIDEST
        self._in_flight = 0
        self._waiting: deque[object] = deque()
        self._changed = threading.Condition()
        self._narrowed_at = self._paused_until = 0.0
        self._refused_since: float | None = None

    @property
    def width(self) -> int:
        return int(self._width)

    @contextmanager
    def place(self, while_waiting: Callable[[], None]) -> Iterator[None]:
        """Wait for a turn, calling `while_waiting` now and then: it may raise to stop the wait."""
        ticket = object()
        with self._changed:
            self._waiting.append(ticket)
        try:
            while not self._enter(ticket):
                while_waiting()
        finally:
            with self._changed:
                self._waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def _enter(self, ticket: object) -> bool:
        def is_open() -> bool:
            is_next = self._waiting[0] is ticket and self._in_flight < self.width
            return is_next and monotonic() >= self._paused_until

        with self._changed:
            pause = self._paused_until - monotonic()
            patience = pause if 0 < pause < LOOK_UP_SECONDS else LOOK_UP_SECONDS
            has_entered = self._changed.wait_for(is_open, patience)
            self._in_flight += has_entered
            return has_entered

    def answered(self, sent: float, worked: float) -> None:
        """A request sent at `sent` was answered, after `worked` seconds of the model's own."""
        with self._changed:
            self._refused_since = None
            if self.server.may_queue and monotonic() - sent - worked > CROWDED_SECONDS:
                self._narrow(sent)
            elif sent > self._narrowed_at:
                step = 1 / self.width if self._narrowed_at else 1
                self._width = min(self._widest, self._width + step)

    def refused(self, sent: float, pause: float, patience: float) -> bool:
        """A request met a limit: hold all back for `pause` seconds, and then send fewer.

        False, with no pause, if by then the provider would have answered none for `patience`.
        """
        with self._changed:
            now = monotonic()
            self._narrow(sent)
            if self._refused_since is None or now > self._paused_until + FORGET_SECONDS:
                self._refused_since = now
            if now - self._refused_since + pause > patience:
                return False
            self._paused_until = max(self._paused_until, now + pause)
            return True

    def _narrow(self, sent: float) -> None:
        if sent > self._narrowed_at:  # Requests that were in flight together met one limit.
            self._width = max(1, min(self._width, self._in_flight) / 2)
            self._narrowed_at = monotonic()


_servers: dict[tuple[str, bool], Server] = {}
_lanes: dict[tuple[object, ...], Lane] = {}


def lane_for(model: Model, endpoint: Endpoint) -> Lane:
    """Hosted providers limit each model apart. A local server is one machine for all its models."""
    fixed = endpoint.concurrency or (1 if endpoint.is_local else None)
    may_queue = endpoint.is_local or endpoint.is_nearby
    server = _servers.setdefault(
        (endpoint.base_url, endpoint.is_local), Server(endpoint.is_local, may_queue)
    )
    name = (endpoint.base_url, endpoint.provider.name, fixed, "" if fixed else model.name)
    return _lanes.get(name) or _lanes.setdefault(name, Lane(server, fixed))


def width(model: Model, endpoint: Endpoint | None = None) -> int:
    """How many requests to this model may be in flight just now. More only wait their turn."""
    return lane_for(model, endpoint or model.endpoint()).width


def forget() -> None:
    """Drop all that was learnt of every provider."""
    _servers.clear()
    _lanes.clear()
