"""Where model-written code runs: no network, no host files, a clean environment, and limits."""

import os
import shutil
import sys
from collections.abc import Iterator

from assay.errors import InputError
from packs.sandbox import runtime
from packs.sandbox.base import Completed, Limits, Sandbox, SandboxError, SandboxJob
from packs.sandbox.bubblewrap import Bubblewrap
from packs.sandbox.landlock import Landlock
from packs.tree import scratch_folder

ISOLATING = ("bubblewrap", "landlock")
OPT_OUT = "To run model-written code with no sandbox, at your own risk, set ASSAY_SANDBOX=none."

_working: dict[str, Sandbox] = {"none": Sandbox()}


class NoSandbox(InputError):
    """The sandbox that is needed does not work on this machine."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem, self.remedy = problem, remedy


def choose_sandbox(trusted: bool = False) -> Sandbox:
    """The sandbox that ASSAY_SANDBOX names, or else the best one that works here.

    Only `trusted` code, such as the demo's scripted attempts, may go without one unasked.
    """
    wanted = os.environ.get("ASSAY_SANDBOX", "").strip().lower() or "auto"
    if wanted not in ("auto", "none", *ISOLATING):
        raise NoSandbox(f"ASSAY_SANDBOX is {wanted!r}, but must be bubblewrap, landlock or none.")
    reasons = []
    for name in ISOLATING if wanted == "auto" else [wanted]:
        try:
            return sandbox_named(name)
        except NoSandbox as error:
            reasons.append(str(error))
    if trusted:
        return sandbox_named("none")
    raise NoSandbox(
        f"There is no sandbox to run model-written code in. {' '.join(reasons)}",
        f"Install bubblewrap, or use Linux 5.19 or later with Landlock. {OPT_OUT}",
    )


def sandbox_named(name: str) -> Sandbox:
    """That sandbox, once it has been seen to start Python on this machine."""
    if name not in _working:
        reason = "it is not installed"
        for sandbox in _candidates(name):
            if not (reason := _trouble_with(sandbox)):
                return _working.setdefault(name, sandbox)
        raise NoSandbox(f"The {name} sandbox does not work here: {reason.rstrip('.')}.")
    return _working[name]


def _candidates(name: str) -> Iterator[Sandbox]:
    # A container's root may be unable to become another user.
    for changes_user in (True, False) if os.geteuid() == 0 else (False,):
        if name == "bubblewrap" and (program := shutil.which("bwrap")):
            yield Bubblewrap(program, changes_user)
        if name == "landlock" and sys.platform == "linux":
            yield Landlock(changes_user)


def _trouble_with(sandbox: Sandbox) -> str:
    with scratch_folder() as folder:
        try:
            done = sandbox.run(
                SandboxJob([runtime.interpreter(), "-S", "-c", "import os"], folder, folder)
            )
        except SandboxError as error:
            return str(error)
    if done.status == 0:
        return ""
    return done.output.strip().rpartition("\n")[2] or f"it ended with status {done.status}"
