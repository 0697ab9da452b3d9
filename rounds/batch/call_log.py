"""A batch's calls on record, many to a transaction and all over one connection."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic

from django.db import connection

from assay_site.jobs import Lease
from rounds.calls import CallLog
from rounds.models import Call

Write = Callable[[Sequence[Call]], None]
Waiting = tuple[Write, Sequence[Call], Future[None]]
#: A write waits up to this long for the other calls in flight to join it.
GATHER_SECONDS = 0.02


class SharedCallLog(CallLog):
    """Each caller still waits for its own write, which one thread makes along with others'."""

    def __init__(self, lease: Lease, in_flight: Callable[[], int]) -> None:
        super().__init__(lease)
        self.in_flight = in_flight
        #: By key, until the batch takes them.
        self.answered: dict[str, Call] = {}
        self._waiting: SimpleQueue[Waiting | None] = SimpleQueue()
        self._thread = Thread(target=self._serve, name="call_log", daemon=True)
        self._thread.start()

    def open(self, calls: Sequence[Call]) -> None:
        self._join(super().open, calls)

    def close(self, calls: Sequence[Call]) -> None:
        self._join(super().close, calls)
        self.answered.update({call.key: call for call in calls})

    def end(self) -> None:
        """Call it once no call is in flight."""
        self._waiting.put(None)
        self._thread.join()

    def _join(self, write: Write, calls: Sequence[Call]) -> None:
        done: Future[None] = Future()
        self._waiting.put((write, calls, done))
        done.result()

    def _gathered(self, first: Waiting) -> list[Waiting]:
        jobs, until = [first], monotonic() + GATHER_SECONDS
        with suppress(Empty):
            while len(jobs) < self.in_flight():
                jobs += filter(None, [self._waiting.get(timeout=max(until - monotonic(), 0))])
        return jobs

    def _serve(self) -> None:
        while first := self._waiting.get():
            jobs = self._gathered(first)
            for write in dict.fromkeys(write for write, _, _ in jobs):
                alike = [(calls, done) for own, calls, done in jobs if own == write]
                try:
                    write([call for calls, _ in alike for call in calls])
                except Exception as error:  # noqa: BLE001 - It is raised again in each caller.
                    for _, done in alike:
                        done.set_exception(error)
                else:
                    for _, done in alike:
                        done.set_result(None)
        connection.close()
