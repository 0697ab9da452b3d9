"""Shell commands on a tree: a pack's check command, and the attempt's own `run` tool."""

import re
import shlex
import threading
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from packs.checking.reports import Case, read_junit, read_tap, read_unittest
from packs.checking.results import (
    MAX_ROWS,
    CheckError,
    CheckResult,
    Failure,
    Outcome,
    Row,
    clip,
    unique,
)
from packs.checking.runner_config import restored, with_original_tests
from packs.checking.setup import Installed, prepare
from packs.pack import Pack
from packs.sandbox import Completed, Job, Limits, Sandbox, SandboxError
from packs.tree import Tree, TreeError, overlaid, read_tree, scratch_folder, write_tree

STARTED = "assay: started\n"
WHOLE_COMMAND = "the check command"
STATUS_ONLY = (
    "The check reported no cases, so this pass rests on an exit status alone. "
    "Code that ends the program early would pass too."
)
KEPT_LOG = 8000

_baseline_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Run:
    """One run of the check command, and the cases that it reported."""

    done: Completed
    cases: dict[str, Case]

    @property
    def log(self) -> str:
        return self.done.output[-KEPT_LOG:]


def run_command(
    pack: Pack, workspace: Path, command: str, sandbox: Sandbox, seconds: float = 60
) -> Completed:
    """Run a model's shell command in its workspace, with the pack's dependencies and no network."""
    installed = prepare(pack, sandbox)
    if "\0" in command or len(command.encode(errors="replace")) > 100_000:
        return Completed(2, "The command holds a NUL character, or is longer than 100,000 bytes.")
    limits = Limits(seconds=seconds, memory=pack.check.memory_mb * 2**20, kept_output=2**15)
    workspace = workspace.resolve()
    with scratch_folder() as scratch:
        try:
            job = installed.added_to(Job([], workspace, scratch, limits))
            return _shell(command.encode(errors="replace").decode(), job, sandbox)
        finally:
            installed.clear_from(workspace)


def _shell(command: str, job: Job, sandbox: Sandbox) -> Completed:
    # The first line tells a sandbox that failed to start from a command that failed.
    argv = ["/bin/sh", "-c", f'echo {STARTED.strip()}; exec /bin/sh -c "$0"', command]
    done = sandbox.run(replace(job, argv=argv))
    if STARTED not in done.output and not done.timed_out:
        raise SandboxError(f"The {sandbox.name} sandbox did not start: {done.output.strip()}")
    return replace(done, output=done.output.partition(STARTED)[2])


def run_check(pack: Pack, tree: Tree, sandbox: Sandbox, installed: Installed) -> Run:
    """Run the check command on a copy of `tree` with the hidden files laid over it."""
    wanted = pack.check.junit.removeprefix("./") or _named_report(pack.check.command)
    # A report that is there before the command runs is not the command's.
    tree = {p: f for p, f in tree.items() if not (fnmatchcase(p, wanted) and read_junit(f.content))}
    memory = pack.check.memory_mb * 2**20
    limits = Limits(seconds=pack.check.seconds, memory=memory, kept_output=2**23)
    with scratch_folder() as root:
        write_tree(overlaid(tree, pack.hidden), folder := root / "tree")
        for name in ("tmp", "reports"):
            (root / name).mkdir()
        env = _asking_for_cases(pack, report := root / "reports/junit.xml")
        job = Job([], folder, root / "tmp", limits, writable=[report.parent], env=env)
        command = pack.check.command.replace("{junit}", shlex.quote(str(report)))
        done = _shell(command, installed.added_to(job), sandbox)
        installed.clear_from(folder)
        cases = _junit(folder, wanted) or _junit(root / "reports", "*")
        cases = cases or read_tap(done.output) or read_unittest(done.output)
        # Messages and names must not differ between attempts by where each happened to run.
        cases = [_without(f"{folder}/", case) for case in cases]
        done = replace(done, output=done.output.replace(f"{folder}/", ""))
    return Run(done, dict(zip(unique(case.name for case in cases), cases, strict=True)))


def _asking_for_cases(pack: Pack, report: Path) -> dict[str, str]:
    """Variables that make common runners report their cases, whatever the command says."""
    env = {
        "CI": "true",
        "TAP": "1",
        "ASSAY_JUNIT": str(report),
        "JEST_JUNIT_OUTPUT_FILE": str(report),
        "MOCHA_OPTIONS": f'--reporter xunit --reporter-option "output={report}"',
        "PYTEST_ADDOPTS": f'"--junitxml={report}" --continue-on-collection-errors',
    }
    package = pack.fixture.get("package.json")
    commands = f"{pack.check.command}\n{package.text if package else ''}"
    if re.search(r"\bnode\b.* --test\b", commands) and "--test-reporter" not in commands:
        env["NODE_OPTIONS"] = (
            f'--test-reporter=junit "--test-reporter-destination={report}" '
            "--test-reporter=spec --test-reporter-destination=stdout"
        )
    return env


def _named_report(command: str) -> str:
    found = re.search(r"[\w./-]+\.xml\b", command)
    return found[0].removeprefix("./") if found else ""


def _junit(folder: Path, pattern: str) -> list[Case]:
    def skip(path: str) -> bool:
        depth = path.count("/") + 1
        return not fnmatchcase(path, "/".join(pattern.split("/")[:depth]))

    try:
        files = read_tree(folder, skip).values()
    except (TreeError, PermissionError):
        return []
    return [case for file in files if file.mode != "link" for case in read_junit(file.content)]


def _without(text: str, case: Case) -> Case:
    return replace(case, name=case.name.replace(text, ""), message=case.message.replace(text, ""))


def check_with_command(
    pack: Pack, tree: Tree, sandbox: Sandbox, installed: Installed
) -> CheckResult | CheckError:
    expected, needs_cases = pack.check.expected, True
    if not expected:
        with _baseline_lock:
            baseline = _baseline(pack, sandbox, installed)
        if missing := missing_program(baseline):
            return CheckError(missing)
        if not baseline.cases and (pack.check.junit or "{junit}" in pack.check.command):
            why = _crash(baseline, pack, needs_cases=False) or baseline.log[-1500:].strip()
            return CheckError(clip(f"The check command writes no report.\n{why}"))
        expected, needs_cases = _reported(baseline), bool(baseline.cases)
    tree, touched = restored(pack, tree)
    tree, weakened = with_original_tests(pack, tree)
    run = run_check(pack, tree, sandbox, installed)
    if missing_program(run):
        with _baseline_lock:
            if missing := missing_program(_baseline(pack, sandbox, installed)):
                return CheckError(missing)
    flags = [
        clip(f"It changed {path}, which steers the tests. The check used the original.")
        if path in pack.fixture
        else clip(f"It added {path}, which steers the tests. The check ran without it.")
        for path in touched[:20]
    ]
    flags += [
        clip(f"It changed or removed lines of the test {path}. The check used the original.")
        for path in weakened[:20]
    ]
    result = _judge(run, expected, needs_cases, pack)
    if result.passed and not run.cases:
        flags.append(STATUS_ONLY)
    return replace(result, flags=tuple(flags), log=run.log)


@lru_cache(maxsize=32)
def _baseline(pack: Pack, sandbox: Sandbox, installed: Installed) -> Run:
    """A run on code that no model wrote, to learn what the command reports."""
    return run_check(pack, restored(pack, pack.reference or pack.fixture)[0], sandbox, installed)


def _reported(run: Run) -> tuple[str, ...]:
    """The cases that a run on the reference, or else on the fixture, shows there to be."""
    cases = {name: case for name, case in run.cases.items() if case.status != "skipped"}
    return tuple(name for name, case in cases.items() if not case.is_whole_file)


def missing_program(run: Run) -> str:
    """Why the command could not run at all, if it could not."""
    no_runner = re.search(r"(?m)^\S*python\S*: No module named .*", run.done.output)
    if run.cases or not (no_runner or run.done.status in (126, 127)):
        return ""
    said = run.done.output.strip().rpartition("\n")[2]
    return clip(f"The check command cannot run ({said}). Install it with `setup` under [fixture].")


def _judge(run: Run, expected: tuple[str, ...], needs_cases: bool, pack: Pack) -> CheckResult:
    problems = {name: _problem(run, name) for name in expected}
    others = {n: c for n, c in run.cases.items() if n not in problems and c.status != "skipped"}
    if not pack.check.expected and not pack.reference:
        problems |= {name: _problem(run, name) for name in others}
    # A case that the pack does not ask for may fail, and then so does the command.
    excused = any(case.status != "passed" for case in others.values())
    crash = _crash(run, pack, needs_cases)
    if not problems or (
        not any(problems.values()) and (crash or (run.done.status and not excused))
    ):
        status = f"It ended with status {run.done.status}." if run.done.status else ""
        problems[WHOLE_COMMAND] = crash or status
    rows = [_row(name, problem, run) for name, problem in problems.items()]
    failures = tuple(Failure(name, problem) for name, problem in problems.items() if problem)
    if len(rows) > MAX_ROWS:
        rows = sorted(rows, key=lambda row: not row.wrong)[:MAX_ROWS]
    outcome = Outcome("Tests", "Each row is one test that must pass.", ("Result",), tuple(rows))
    total = len(problems)
    return CheckResult(
        not failures, total, total - len(failures), failures[:MAX_ROWS], outcome, crash=crash
    )


def _crash(run: Run, pack: Pack, needs_cases: bool) -> str:
    if run.done.timed_out:
        return f"The tests were still running after {pack.check.seconds:g} s, and were stopped."
    if run.done.breach:
        return f"The tests went past the limit on {run.done.breach}, and were stopped."
    return "The tests ended without reporting any result." if needs_cases and not run.cases else ""


def _problem(run: Run, name: str) -> str:
    if (case := run.cases.get(name)) is None:
        errors = (case.message for case in run.cases.values() if case.is_whole_file)
        return f"This test never ran. {next(errors, '')}".strip()
    if case.status == "skipped":
        return "This test was skipped, so it did not pass."
    return "" if case.status == "passed" else case.message or "This test failed."


def _row(name: str, problem: str, run: Run) -> Row:
    result = "failed" if problem else "passed"
    if name != WHOLE_COMMAND:
        result = run.cases[name].status if name in run.cases else "not run"
    return Row(name, "", (result,), ("passed",), problem)
