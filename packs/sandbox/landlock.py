"""The Landlock sandbox, for machines that have no bubblewrap or do not permit its namespaces."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from packs.sandbox import runtime
from packs.sandbox.base import Sandbox, SandboxJob, within_hard_limit

CONFINE = Path(__file__).with_name("confine.py")
NEWEST_ABI = 6
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")

Rule = tuple[str, str]


class Landlock(Sandbox):
    """`abi` caps the kernel features used, so that an older kernel's path can be tested."""

    name = "landlock"

    def __init__(self, changes_user: bool, abi: int = NEWEST_ABI) -> None:
        self.changes_user, self.abi = changes_user, abi

    def command(self, job: SandboxJob) -> list[str]:
        rlimits = job.limits.rlimits()
        if not self.changes_user:
            # This limit counts all of the user's threads. The job's own are watched apart.
            allowed = _machine_threads() + 4 * job.limits.processes
            rlimits["nproc"] = (within_hard_limit("nproc", allowed),) * 2
        rules = [
            *_runtime(tuple(runtime.readable(job.network)), tuple(runtime.hidden())),
            *(("read", str(path)) for path in (*MACHINE_FACTS, *job.readable)),
            *(("write", str(path)) for path in (*DEVICES, *job.own_folders)),
        ]
        plan = {"rules": rules, "rlimits": rlimits, "network": job.network, "abi": self.abi}
        text = json.dumps(plan | {"user": job.user if self.changes_user else None})
        return [runtime.interpreter(), "-I", "-S", str(CONFINE), text, *job.argv]


def _machine_threads() -> int:
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])


@lru_cache(maxsize=8)
def _runtime(readable: tuple[Path, ...], hidden: tuple[Path, ...]) -> list[Rule]:
    roots = {path.resolve() for path in readable}
    return [rule for root in sorted(roots) for rule in _around(root, hidden)]


def _around(path: Path, hidden: tuple[Path, ...]) -> Iterator[Rule]:
    """Landlock can only allow, so a folder that holds a hidden one is allowed entry by entry."""
    if path in hidden or path.is_symlink():
        return
    if not any(secret.is_relative_to(path) and secret.exists() for secret in hidden):
        yield "read", str(path)
        return
    yield "list", str(path)
    for entry in path.iterdir():
        yield from _around(entry, hidden)
