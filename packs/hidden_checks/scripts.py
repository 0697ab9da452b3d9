"""A check.py pack: its scripts in one sandbox, the attempt's code in another."""

import json
import os
import secrets
import signal
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from math import ceil
from pathlib import Path
from typing import Any

from packs.hidden_checks.results import (
    CheckError,
    CheckResult,
    Malformed,
    clip,
    read_outcome,
    read_verdict,
    right_shape,
)
from packs.hidden_checks.script_sandbox import READY, script_sandbox
from packs.hidden_checks.setup import prepare
from packs.pack import SCRIPTS, Pack
from packs.sandbox import Completed, Limits, Sandbox, SandboxError, SandboxJob, runtime
from packs.sandbox.base import Running
from packs.tree import Tree, parents_of, scratch_folder, write_tree

# The limit is on processor time, so that a busy machine fails nobody. This bounds sleeping.
WALL_FACTOR = 3
GRACE_SECONDS = 3
# Making these work across the bridge slows the start, so it is done for scripts that name them.
COSTLY = (
    "subprocess",
    "exec",
    "runpy",
    "random",
    "warnings",
    "assertWarns",
    "logging",
    "assertLogs",
)

STILL_RUNNING = "Its code was still running"
LOST = {
    "oversized": "It gave a result too large to check.",
    "link": "It left a link that would have the check read its own secrets.",
    "garbled": "It gave a result that could not be read.",
    "interrupted": "Its code took longer over a case than the check allows.",
}

Report = dict[str, Any]


def check_with_scripts(pack: Pack, tree: Tree, sandbox: Sandbox) -> CheckResult | CheckError:
    """The verdict of check.py on `tree`, with the rows of outcome.py if the pack has one."""
    scripts = [name for name in SCRIPTS if name in pack.files]
    reports = _run(pack, tree, scripts, sandbox)
    report = reports[0]
    if report.get("about_values") and _is_attempts_doing(report, pack, tree, sandbox):
        sentence = f"It gave a result that the check could not use ({report['reason']})."
        result: CheckResult | CheckError = CheckResult.crashed(sentence)
    elif _ran_out(report) and pack.reference and _ran_out(_control(pack, sandbox)):
        result = CheckError(
            f"check.py needs more than {pack.check.seconds:g} s even on the reference. Each call "
            "is a round trip between processes: make fewer, or raise `seconds` under [check]."
        )
    else:
        result = _verdict(report)
    if isinstance(result, CheckError) or len(scripts) == 1:
        return result
    return _with_outcome(result, reports[-1])


def _ran_out(report: Report) -> bool:
    return report["ending"] == "lost" and str(report["reason"]).startswith(STILL_RUNNING)


def _verdict(report: Report) -> CheckResult | CheckError:
    if crash := _crash(report):
        return CheckResult.crashed(crash)
    if report["ending"] != "printed":
        return CheckError(_fault("check.py", report))
    try:
        return read_verdict(report["line"])
    except Malformed as error:
        return CheckError(clip(f"check.py gave no verdict: {error}. {right_shape('check.py')}"))


def _with_outcome(result: CheckResult, report: Report) -> CheckResult:
    if report["ending"] != "printed":
        return replace(result, outcome_error=_crash(report) or _fault("outcome.py", report))
    try:
        outcome = read_outcome(report["line"])
    except Malformed as error:
        outcome = clip(f"outcome.py gave no rows: {error}. {right_shape('outcome.py')}")
    if isinstance(outcome, str):
        return replace(result, outcome_error=outcome)
    return replace(result, outcome=outcome)


def _crash(report: Report) -> str:
    if report["ending"] == "lost":
        return str(report["reason"])
    if report["ending"] == "attempt raised":
        what = "could not be loaded" if report["importing"] else "crashed"
        return clip(f"Its code {what} ({report['reason']}).")
    return ""


def _fault(script: str, report: Report) -> str:
    if report["ending"] == "unsupported":
        return (
            f"{script} cannot be kept apart from the attempt: {report['reason']}. "
            "Import the attempt's code and call it, or use a check command."
        )
    line = f", line {report['line']}" if report.get("line") else ""
    return clip(f"{script}{line}: {report['reason']}")


def _is_attempts_doing(report: Report, pack: Pack, tree: Tree, sandbox: Sandbox) -> bool:
    """check.py raised on a value. It is the attempt's failure if other code does not cause it."""
    if report["ending"] != "script raised" or tree == pack.reference:
        return False
    control = _control(pack, sandbox)
    if pack.reference:
        return bool(control["ending"] == "printed")
    return (control.get("line"), control.get("reason")) != (report["line"], report["reason"])


@lru_cache(maxsize=32)
def _control(pack: Pack, sandbox: Sandbox) -> Report:
    return _run(pack, pack.reference or pack.fixture, ["check.py"], sandbox)[0]


def _run(pack: Pack, tree: Tree, scripts: list[str], sandbox: Sandbox) -> list[Report]:
    """How each script ended. The list stops early if either process did."""
    limits = Limits(
        seconds=pack.check.seconds * WALL_FACTOR,
        cpu_seconds=ceil(pack.check.seconds),
        memory=pack.check.memory_mb * 2**20,
        disk=pack.check.disk_mb * 2**20,
        processes=64,
    )
    installed, seconds = prepare(pack, sandbox), limits.seconds + GRACE_SECONDS
    roomier = replace(limits, seconds=seconds, cpu_seconds=None, kept_output=2**26)
    with ExitStack() as stack:
        trusted = stack.enter_context(script_sandbox(pack, sandbox, installed, roomier))
        root = stack.enter_context(scratch_folder(trusted.work))
        # The attempt cannot guess this name, so it cannot leave a link for a script to follow.
        secret = root / secrets.token_hex(16)
        _lay_out(pack, tree, root, secret)
        base = SandboxJob(
            [], root / "tree", root / "tmp", limits, [trusted.bridge], user=trusted.user
        )
        base = installed.added_to(base)
        # PYTHONPATH would put the attempt's files on the scripts' path before any guard is up.
        env = {name: value for name, value in base.env.items() if name != "PYTHONPATH"}
        plan = {
            "tree": str(base.folder),
            "entrypoint": pack.entrypoint,
            "libraries": installed.libraries,
        }
        with ExitStack() as ours:
            (asks, to_attempt), (answers, to_pack) = _pipe(ours), _pipe(ours)
            argv = trusted.argv("attempt_side", json.dumps(plan | {"read": asks, "write": to_pack}))
            job = replace(base, argv=argv, env=env)
            attempt = stack.enter_context(sandbox.start(job, (asks, to_pack)))
            plan |= _pack_plan(pack, scripts) | {"pack": str(secret), "scratch": str(base.scratch)}
            environment = {"environment": runtime.environment(base.scratch) | env}
            running = trusted.begin(plan | environment, (answers, to_attempt), root)
        done = running.wait(beside=attempt, until=READY)
        # The same mistake must read the same, wherever each attempt happened to run.
        output = done.output.replace(f"{base.folder}/", "").replace(f"{secret}/", "")
        lines = [line for line in output.split("\n") if line.startswith('{"report": ')]
        reports = [json.loads(line)["report"] for line in lines]
        if reports and reports[-1]["ending"] == "lost":
            reports[-1]["reason"] = _why_lost(reports[-1]["reason"], attempt, pack)
        elif len(reports) < len(scripts):
            reports.append({"ending": "stopped", "reason": _why_stopped(done)})
        return reports


def _pipe(stack: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    for end in ends:
        stack.callback(os.close, end)
    return ends


def _lay_out(pack: Pack, tree: Tree, root: Path, secret: Path) -> None:
    text = b"".join(file.content for path, file in pack.files.items() if _is_script(path))
    unused = tuple(f"{name}/" for name in ("fixture", "reference") if name.encode() not in text)
    write_tree({p: f for p, f in pack.files.items() if not p.startswith(unused)}, secret)
    write_tree(tree, folder := root / "tree")
    # Some scripts expect to have been put beside the attempt's files.
    beside = {path.split("/")[0] for path in pack.fixture} - {p.split("/")[0] for p in pack.files}
    for name in beside:
        (secret / name).symlink_to(folder / name)
    (root / "tmp").mkdir()


def _is_script(path: str) -> bool:
    return path.endswith(".py") and not path.startswith(("fixture/", "reference/"))


def _pack_plan(pack: Pack, scripts: list[str]) -> dict[str, Any]:
    roots = ["", *(f"{folder}/" for folder in parents_of(pack.entrypoint))]
    sources = (p.removeprefix(root) for p in pack.fixture if p.endswith(".py") for root in roots)
    own = {path: file for path, file in pack.files.items() if _is_script(path)}
    modules = {path.split("/")[0].removesuffix(".py") for path in sources}
    return {
        "scripts": scripts,
        "modules": sorted(modules - {path.removesuffix(".py") for path in own}),
        "mentions": [w for w in COSTLY if any(w.encode() in f.content for f in own.values())],
    }


def _why_lost(reason: str, running: Running, pack: Pack) -> str:
    if reason in LOST:
        return LOST[reason]
    attempt = running.wait()
    if reason == "never started":
        raise SandboxError(f"The attempt's sandbox did not start: {attempt.output.strip()}")
    if attempt.timed_out or attempt.status == 128 + signal.SIGXCPU:
        return f"{STILL_RUNNING} after {pack.check.seconds:g} s, and was stopped."
    if attempt.breach == "memory":
        return f"Its code used more than {pack.check.memory_mb} MB of memory, and was stopped."
    if attempt.breach:
        return f"Its code went past the limit on {attempt.breach}, and was stopped."
    if attempt.status and attempt.status - 128 in set(signal.Signals):
        return f"Its code crashed ({signal.strsignal(attempt.status - 128)})."
    return "Its code ended the program before the check was done."


def _why_stopped(done: Completed) -> str:
    if done.breach:
        return f"it went past the limit on {done.breach} by itself, not waiting for the attempt"
    said = done.output[-500:].removesuffix(READY.decode()).strip()
    return f"it ended with status {done.status} before it was done. {said}"
