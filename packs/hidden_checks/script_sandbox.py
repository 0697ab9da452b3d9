"""The sandbox of a pack's own scripts, kept up while a thread checks one attempt after another.

Starting it costs more than most checks do. Each check still has a new process and new folders in
it, and an attempt's code, which has a new sandbox every time, never runs there.
"""

import json
import marshal
import os
import socket
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Any

from packs.hidden_checks.setup import Installed
from packs.pack import Pack
from packs.sandbox import Limits, Sandbox, SandboxJob, runtime
from packs.sandbox.base import Running, give
from packs.tree import File, Tree, nested, scratch_folder, write_tree

#: Well within the time for which `packs.check_bridge.forks` waits.
KEPT_SECONDS = 10
READY = b"\4"

_thread = threading.local()


class ScriptSandbox:
    """Each check makes its folders under `work`, and runs the attempt's code as `user`."""

    def __init__(self, sandbox: Sandbox, installed: Installed, limits: Limits) -> None:
        stack = ExitStack()
        self.close = weakref.finalize(self, stack.close)
        root = stack.enter_context(scratch_folder())
        self.bridge, self.work, self.changes_user = (
            root / "runtime",
            root / "w",
            sandbox.changes_user,
        )
        write_tree(_bridge(), self.bridge)
        self.work.mkdir()
        for path in (self.bridge, self.bridge / "assay_bridge"):
            path.chmod(0o755)
        self.line, theirs = socket.socketpair()
        stack.enter_context(self.line)
        with theirs:
            readable = [self.bridge, *filter(None, [installed.cache])]
            job = SandboxJob(
                self.argv("forks", str(theirs.fileno())), self.work, self.work, limits, readable
            )
            self.running = stack.enter_context(sandbox.start(job, [theirs.fileno()]))
        self.user, self.freed = job.user, time.monotonic()

    def argv(self, module: str, argument: str) -> list[str]:
        """The command line that runs a module of the bridge."""
        start = (
            f"import gc, sys; gc.disable(); sys.path.append({str(self.bridge)!r}); "
            f"from assay_bridge.{module} import main; gc.freeze(); gc.enable(); main()"
        )
        return [runtime.interpreter(), "-S", "-P", "-c", start, argument]

    def begin(self, plan: dict[str, Any], pipes: Sequence[int], root: Path) -> Running:
        """Start the scripts on the check in `root`. Wait for them `until=READY`."""
        (path := root / "plan.json").write_text(json.dumps(plan))
        if self.changes_user:
            give([Path(plan["pack"]), path], self.user)
            os.chown(root, self.user, self.user)
        self.running.renew()
        with suppress(OSError):  # It has ended, and its output says why.
            socket.send_fds(self.line, [bytes(path)], pipes)
        return self.running


@contextmanager
def script_sandbox(
    pack: Pack, sandbox: Sandbox, installed: Installed, limits: Limits
) -> Iterator[ScriptSandbox]:
    """The one that this thread has just used for the same pack, or else a new one."""
    key = (pack.hash, sandbox, installed)
    last, kept = vars(_thread).pop("kept", (None, None))
    if kept and (
        last != key
        or kept.running.process.poll() is not None
        or time.monotonic() > kept.freed + KEPT_SECONDS
    ):
        kept = kept.close()
    kept = kept or ScriptSandbox(sandbox, installed, limits)
    try:
        yield kept
    except BaseException:
        kept.close()
        raise
    kept.freed = time.monotonic()
    _thread.kept = key, kept


@cache
def _bridge() -> Tree:
    """`packs.check_bridge`, compiled once here and not in every sandbox."""
    compiled = {}
    for path in (Path(__file__).parent.parent / "check_bridge").glob("*.py"):
        code = compile(path.read_bytes(), f"<assay {path.stem}>", "exec", optimize=2)
        compiled[f"{path.stem}.pyc"] = File(MAGIC_NUMBER + bytes(12) + marshal.dumps(code))
    return nested(compiled, "assay_bridge")
