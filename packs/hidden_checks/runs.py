"""Shell commands on a tree: one run of a pack's check command, and the attempt's own `run` tool."""

import json
import os
import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from packs.hidden_checks.reports import ReportedTest, read_junit, read_output
from packs.hidden_checks.results import clip, unique
from packs.hidden_checks.setup import prepare
from packs.pack import Pack
from packs.projects import is_test
from packs.sandbox import Completed, Limits, Sandbox, SandboxError, SandboxJob
from packs.sandbox.disk import shed
from packs.tree import File, Tree, TreeError, overlaid, read_tree, scratch_folder, write_tree

STARTED = "assay: started\n"
KEPT_LOG = 8000
MAVEN_REPORTS = "target/surefire-reports/TEST-*.xml"


@dataclass(frozen=True, slots=True)
class CheckRun:
    """One run of the check command, and the cases that it reported."""

    done: Completed
    cases: dict[str, ReportedTest]
    #: A watched file ended a test's process, as if all were well, before the test was done.
    ended_early: bool = False

    @property
    def log(self) -> str:
        return self.done.output[-KEPT_LOG:]

    @property
    def passed(self) -> list[str]:
        return [name for name, case in self.cases.items() if case.status == "passed"]

    @property
    def missing_program(self) -> str:
        """Why the command could not run at all, if it could not."""
        no_runner = re.search(r"(?m)^\S*python\S*: No module named .*", self.done.output)
        if self.cases or not (no_runner or self.done.status in (126, 127)):
            return ""
        said = self.done.output.strip().rpartition("\n")[2]
        return clip(
            f"The check command cannot run ({said}). Install it with `setup` under [fixture]."
        )


def run_command(
    pack: Pack, workspace: Path, command: str, sandbox: Sandbox, seconds: float = 60
) -> Completed:
    """Run a model's shell command in its workspace, with the pack's dependencies and no network."""
    installed = prepare(pack, sandbox)
    if "\0" in command or len(command.encode(errors="replace")) > 100_000:
        return Completed(2, "The command holds a NUL character, or is longer than 100,000 bytes.")
    limits = _limits(pack, seconds, kept_output=2**15)
    workspace = workspace.resolve()
    with scratch_folder() as scratch:
        try:
            job = installed.added_to(SandboxJob([], workspace, scratch, limits))
            done = _shell(command.encode(errors="replace").decode(), job, sandbox)
        finally:
            installed.clear_from(workspace)
    # The workspace outlives the command, so many small commands could fill the disk too.
    if shed(workspace, limits.disk, spared=pack.fixture):
        said = f"[The workspace went past {pack.check.disk_mb:,} MB. New files were deleted.]"
        return replace(done, output=f"{done.output}\n{said}", status=None, breach="disk space")
    return done


def _limits(pack: Pack, seconds: float, kept_output: int) -> Limits:
    memory, disk = pack.check.memory_mb * 2**20, pack.check.disk_mb * 2**20
    return Limits(seconds=seconds, memory=memory, disk=disk, kept_output=kept_output)


def _shell(command: str, job: SandboxJob, sandbox: Sandbox) -> Completed:
    # The first line tells a sandbox that failed to start from a command that failed.
    argv = ["/bin/sh", "-c", f'echo {STARTED.strip()}; exec /bin/sh -c "$0"', command]
    done = sandbox.run(replace(job, argv=argv))
    if STARTED not in done.output and not done.timed_out:
        raise SandboxError(f"The {sandbox.name} sandbox did not start: {done.output.strip()}")
    return replace(done, output=done.output.partition(STARTED)[2])


def run_check(
    pack: Pack,
    tree: Tree,
    sandbox: Sandbox,
    planted: Tree | None = None,
    watched: Collection[str] = (),
) -> CheckRun:
    """Run the check command on a copy of `tree` with the hidden files laid over it.

    `planted` goes over those. If code in a `watched` file ends a test's process, the run says so.
    """
    wanted = pack.check.junit.removeprefix("./") or _named_report(pack.check.command)
    # A report that is there before the command runs is not the command's.
    tree = {p: f for p, f in tree.items() if not (fnmatchcase(p, wanted) and read_junit(f.content))}
    installed, limits = prepare(pack, sandbox), _limits(pack, pack.check.seconds, kept_output=2**23)
    with scratch_folder() as root:
        write_tree(overlaid(tree, {**pack.hidden, **(planted or {})}), folder := root / "tree")
        for name in ("tmp", "reports"):
            (root / name).mkdir()
        env = _asking_for_cases(pack, report := root / "reports/junit.xml")
        job = SandboxJob([], folder, root / "tmp", limits, writable=[report.parent], env=env)
        job = _with_probes(installed.added_to(job), root, pack, tree, watched)
        command = pack.check.command.replace("{junit}", shlex.quote(str(report)))
        done = _shell(command, job, sandbox)
        installed.clear_from(folder)
        cases = _junit(folder, wanted) or _junit(report.parent, "*.xml")
        cases = cases or read_output(done.output, _junit(report.parent, "*.unittest"))
        # Messages and names must not differ between attempts by where each happened to run.
        cases = [_without(f"{folder}/", case) for case in cases]
        done = replace(done, output=done.output.replace(f"{folder}/", ""))
        ended_early = os.path.lexists(report.parent / "early-exit")
    names = unique(case.name for case in cases)
    return CheckRun(done, dict(zip(names, cases, strict=True)), ended_early)


def _asking_for_cases(pack: Pack, report: Path) -> dict[str, str]:
    """Variables that make common runners report their cases, whatever the command says."""
    env = {
        "CI": "true",
        "TAP": "1",
        "ASSAY_JUNIT": str(report),
        "JEST_JUNIT_OUTPUT_FILE": str(report),
        "MOCHA_OPTIONS": f'--reporter xunit --reporter-option "output={report}"',
        "PYTEST_ADDOPTS": f'"--junitxml={report}" --continue-on-collection-errors',
        "GOFLAGS": "-v",
    }
    package = pack.fixture.get("package.json")
    commands = f"{pack.check.command}\n{package.text if package else ''}"
    if re.search(r"\bnode\b.* --test\b", commands) and "--test-reporter" not in commands:
        env["NODE_OPTIONS"] = (
            f'--test-reporter=junit "--test-reporter-destination={report}" '
            "--test-reporter=spec --test-reporter-destination=stdout"
        )
    return env


def _with_probes(
    job: SandboxJob, root: Path, pack: Pack, tree: Tree, watched: Collection[str]
) -> SandboxJob:
    """`job` with the files of probes/ loaded into each Python and Node, if they have work there."""
    tests = (f for p, f in {**pack.fixture, **pack.hidden}.items() if _is_check(p, pack))
    has_unittest = "pytest" not in pack.check.command and (
        "unittest" in pack.check.command
        or any(re.search(rb"unittest|django\.test", file.content) for file in tests)
    )
    if not has_unittest and not watched:
        return job
    plan = {
        "reports": str(root / "reports"),
        "unittest": has_unittest,
        "verdicts": ["assert", "exit", "raise", "throw", "test", "check"],
        "changed": [str(job.folder / path) for path in watched],
        "programs": [
            str(job.folder / p) for p in tree if watched and _is_program(p, pack, watched)
        ],
    }
    write_tree(
        {**_probes(), "plan.json": File(json.dumps(plan).encode())}, probes := root / "probes"
    )
    probes.chmod(0o755)
    env = {name: f"{probes}{os.pathsep}{job.env[name]}" for name in ("PATH", "PYTHONPATH")}
    if watched:
        env["NODE_OPTIONS"] = f'{job.env.get("NODE_OPTIONS", "")} --require "{probes}/watch.cjs"'
    return replace(job, env={**job.env, **env}, readable=[*job.readable, probes])


def _is_check(path: str, pack: Pack) -> bool:
    return path in pack.hidden or is_test(path)


def _is_program(path: str, pack: Pack, changed: Collection[str]) -> bool:
    """Whether a process that starts at this file is the project's own, and not a test."""
    if not path.endswith((".py", "js")) or _is_check(path, pack):
        return False
    original = pack.fixture.get(path, File(b"")).content if path not in changed else b""
    return not (b"assert" in original or re.search(r"check|verif|grade", path))


@cache
def _probes() -> Tree:
    files = read_tree(Path(__file__).with_name("probes"))
    return files | dict.fromkeys(("python", "python3"), File(files["python"].content, "executable"))


def _named_report(command: str) -> str:
    found = re.search(r"[\w./-]+\.xml\b", re.sub(r"\S*(pom|settings)\.xml", "", command))
    if found:
        return found[0].removeprefix("./")
    return MAVEN_REPORTS if re.search(r"\bmvnw?\b", command) else ""


def _junit(folder: Path, pattern: str) -> list[ReportedTest]:
    def skip(path: str) -> bool:
        depth = path.count("/") + 1
        return not fnmatchcase(path, "/".join(pattern.split("/")[:depth]))

    try:
        files = read_tree(folder, skip).values()
    except (TreeError, PermissionError):
        return []
    return [case for file in files if file.mode != "link" for case in read_junit(file.content)]


def _without(text: str, case: ReportedTest) -> ReportedTest:
    return replace(case, name=case.name.replace(text, ""), message=case.message.replace(text, ""))
