"""Loaded by each Python that a check command starts. The project chooses that Python's version.

It has unittest name its cases, and it watches for an attempt's code ending a test script early.
"""

import json
import os
import sys
from pathlib import Path

PLAN = json.loads((Path(__file__).parent / "plan.json").read_text())
REPORTS = Path(PLAN["reports"])


def skips_own_part(test: object, reason: str) -> bool:
    """Whether a test itself skipped one of its subtests. The others must still pass."""
    import inspect

    if not hasattr(test, "test_case"):
        return False
    try:
        source = inspect.getsource(sys.modules[type(test.test_case).__module__])
    except (OSError, TypeError, KeyError):
        return False
    return bool(reason) and any(f"({quote}{reason}{quote})" in source for quote in "'\"")


def report_unittest_cases() -> None:
    import unittest
    from xml.etree import ElementTree

    run, start = unittest.TextTestRunner.run, unittest.TestResult.startTest
    depth, started = [0], []

    def start_test(result: unittest.TestResult, test: unittest.TestCase) -> None:
        if depth[0] == 1:
            started.append((result, test.id()))
        start(result, test)

    def run_tests(runner: unittest.TextTestRunner, tests: unittest.TestSuite) -> object:
        depth[0] += 1
        try:
            result = run(runner, tests)
        finally:
            depth[0] -= 1
        if not depth[0]:  # A test may itself run tests, which are not the check's.
            write(result)
        return result

    def write(result: unittest.TestResult) -> None:
        marks = {name: ("", "") for owner, name in started if owner is result}
        surprises = [(test, "It was expected to fail.") for test in result.unexpectedSuccesses]
        skips = [(test, why) for test, why in result.skipped if not skips_own_part(test, why)]
        skips, failures = skips + result.expectedFailures, result.failures + surprises
        for tag, found in (("skipped", skips), ("failure", failures), ("error", result.errors)):
            for test, text in found:
                said = [line for line in text.splitlines() if line and not line.startswith(" ")]
                said = [line for line in said if not line.startswith("Traceback ")]
                marks[getattr(test, "test_case", test).id()] = (tag, "\n".join(said))
        suite = ElementTree.Element("testsuite")
        for name, (tag, message) in marks.items():
            group, _, title = name.rpartition(".") if " " not in name else ("", "", name)
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=title)
            if tag:
                ElementTree.SubElement(case, tag, message=message)
        number = len(list(REPORTS.glob("*.unittest")))
        (REPORTS / f"{number:05}-{os.getpid()}.unittest").write_bytes(ElementTree.tostring(suite))

    unittest.TestResult.startTest = start_test
    unittest.TextTestRunner.run = run_tests


def only_starts_a_program() -> bool:
    """Whether this is `python -c` with code that gives no verdict of its own."""
    given = " ".join(getattr(sys, "orig_argv", ["assert"])[1:] or ["assert"])
    return sys.argv[:1] == ["-c"] and not any(word in given for word in PLAN["verdicts"])


def watch_for_early_exit() -> None:
    import dis
    import traceback

    leave, process, changed = os._exit, os.getpid(), set(PLAN["changed"])
    state = {"main": None, "raised": None, "is_ours": False}

    def record() -> None:
        if state["is_ours"] and os.getpid() == process:
            (REPORTS / "early-exit").touch()

    def is_changed(frame: object) -> bool:
        return os.path.realpath(frame.f_code.co_filename) in changed

    def exit_at_once(status: int) -> None:
        callers = [frame for frame, _ in traceback.walk_stack(sys._getframe())][1:]
        # With no caller, it was itself registered to run at exit.
        if not status and (any(map(is_changed, callers)) or not callers):
            record()
        leave(status)

    def on_call(frame: object, event: str, argument: object) -> object:
        if state["main"] is not None or frame.f_globals.get("__name__") != "__main__":
            return None
        state["main"], path = frame, os.path.realpath(frame.f_code.co_filename)
        # The project's own program may end when it likes. Only a test may not be ended for it.
        state["is_ours"] = path not in PLAN["programs"] and not only_starts_a_program()
        if state["is_ours"]:
            os.environ["ASSAY_WATCHED"] = "1"
        frame.f_trace_lines = False
        return in_main

    def in_main(frame: object, event: str, argument: object) -> object:
        if event == "exception":
            state["raised"] = argument
        elif event == "return" and "RETURN" not in dis.opname[frame.f_code.co_code[frame.f_lasti]]:
            _, error, trace = state["raised"]
            while trace and not is_changed(trace.tb_frame):
                trace = trace.tb_next
            code = error.code if isinstance(error, SystemExit) else 1
            if trace and not code:
                record()
        return in_main

    os._exit = exit_at_once
    sys.settrace(on_call)


if PLAN["unittest"]:
    report_unittest_cases()
if PLAN["changed"] and "ASSAY_WATCHED" not in os.environ:
    watch_for_early_exit()
