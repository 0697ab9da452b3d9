"""A pytest plugin that cuts short, and names, the slow tests among those in assay_stopwatch.txt.

It counts processor time, so a busy machine makes no test slow.
"""

import signal
import traceback
from collections.abc import Generator
from pathlib import Path
from time import process_time
from typing import Any

import pytest

SLOW_SECONDS = 0.2
# Later, so that a test can finish warming a cache, and the next is not slow for the same reason.
STOP_SECONDS = 1.0
WATCHED = set(Path(__file__).with_suffix(".txt").read_text().splitlines())
slow: set[str] = set()


class Slow(KeyboardInterrupt):
    """unittest lets no other exception out of a test."""


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call(item: Any) -> Generator[None, Any, None]:
    test = item.nodeid.partition("[")[0]

    def stop(_: int, frame: Any) -> None:
        running = (each.f_code.co_name for each, _ in traceback.walk_stack(frame))
        if test.rpartition("::")[2] in running:
            raise Slow

    if test in WATCHED:
        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, STOP_SECONDS, SLOW_SECONDS)
    began = process_time()
    outcome = yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    if test in WATCHED and process_time() - began > SLOW_SECONDS:
        slow.add(test)
        outcome.force_result(None)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    for test in slow:
        terminalreporter.write_line(f"assay: slow {test}")
