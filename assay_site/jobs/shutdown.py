"""An ordinary shutdown starts no new work, and waits for the replies that are paid for."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from assay_site.plurals import count

#: After the last reply, jobs have this long to turn their replies into results.
WIND_UP_SECONDS = 2


class Activity:
    """Counts the threads that are inside `with`."""

    def __init__(self) -> None:
        self.count = 0
        self.changed = threading.Condition()

    def __enter__(self) -> None:
        self._add(1)

    def __exit__(self, *exception: object) -> None:
        self._add(-1)

    def _add(self, step: int) -> None:
        with self.changed:
            self.count += step
            self.changed.notify_all()

    def wait_for_none(self, seconds: float | None = None) -> None:
        with self.changed:
            self.changed.wait_for(lambda: not self.count, seconds)


begun = threading.Event()
calls = Activity()
jobs = Activity()


def drain() -> None:
    """Return once every reply in flight is stored, or at a second Ctrl-C."""
    begun.set()
    with suppress(KeyboardInterrupt, SystemExit):
        if waiting := calls.count:
            with suppress(OSError):  # The terminal may be what went away.
                print(
                    f"Waiting for {count(waiting, 'model call')} in flight, so that no reply is "
                    "paid for twice. Press Ctrl-C to leave without waiting.",
                    file=sys.stderr,
                )
            calls.wait_for_none()
            jobs.wait_for_none(WIND_UP_SECONDS)


@contextmanager
def on_signals() -> Iterator[None]:
    """Let SIGTERM and a closed terminal unwind the main thread, as Ctrl-C does."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if is_main and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in fatal:
        signal.signal(number, lambda caught, frame: sys.exit(128 + caught))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
