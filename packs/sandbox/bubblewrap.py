"""The bubblewrap sandbox: new namespaces, holding only the runtime and the job's folders."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from packs.sandbox import runtime
from packs.sandbox.base import Sandbox, SandboxJob, prlimit

# Names the sandbox's own loopback, where a project's tests may start a server.
HOSTS = Path(__file__).with_name("hosts")
NAMESPACES = ("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")


class Bubblewrap(Sandbox):
    """With `changes_user`, root runs each job as a spare user: no process limit binds root."""

    name = "bubblewrap"

    def __init__(self, program: str, changes_user: bool) -> None:
        self.program, self.changes_user = program, changes_user

    def place(self, target: Path, source: Path) -> None:
        target.mkdir()

    def command(self, job: SandboxJob) -> list[str]:
        line = [self.program, "--die-with-parent", *NAMESPACES, "--hostname", "sandbox"]
        line += [] if job.network else ["--unshare-net"]
        line += ["--cap-drop", "ALL"]
        line += ["--proc", "/proc", "--dev", "/dev"]
        for place in ("/tmp", "/dev/shm"):
            line += ["--perms", "1777", "--size", str(job.limits.file_size), "--tmpfs", place]
        line += ["--remount-ro", "/dev"]
        line += _runtime(tuple(runtime.readable(job.network)), tuple(runtime.hidden()))
        line += [] if job.network else _bind("--ro-bind", HOSTS, Path("/etc/hosts"))
        for path in job.readable:
            line += _bind("--ro-bind", path, path)
        for path in job.own_folders:
            line += _bind("--bind", path, path)
        for target, source in job.mounts.items():
            line += ["--ro-bind", str(source), str(target)]
        line += ["--remount-ro", "/", "--chdir", str(job.folder)]
        if self.changes_user:
            for capability in ("CAP_SETUID", "CAP_SETGID", "CAP_DAC_OVERRIDE"):
                line += ["--cap-add", capability]  # To enter the job's folder and become its user.
            line += ["--", "/usr/bin/setpriv", f"--reuid={job.user}", f"--regid={job.user}"]
            line += ["--clear-groups", "--inh-caps=-all"]
        else:
            line += ["--unshare-user"]
        return [*line, "--", *prlimit(job.limits.rlimits()), *job.argv]


def _bind(how: str, source: Path, target: Path) -> list[str]:
    # Left to itself, bubblewrap may make the folders above a mount private to root.
    return ["--dir", str(target.parent), how, str(source), str(target)]


@lru_cache(maxsize=8)
def _runtime(readable: tuple[Path, ...], hidden: tuple[Path, ...]) -> list[str]:
    line = []
    bound: list[Path] = []
    for path in sorted(set(readable)):
        if any(path.is_relative_to(outer) for outer in bound):
            continue
        if path.is_symlink() and any(path.resolve().is_relative_to(p) for p in readable):
            line += ["--dir", str(path.parent), "--symlink", str(path.resolve()), str(path)]
        else:
            line += _bind("--ro-bind", path, path)
            line += _masks(path, hidden)
            bound.append(path)
    return line


def _masks(mount: Path, hidden: tuple[Path, ...]) -> Iterator[str]:
    source = mount.resolve()
    for path in hidden:
        if path.is_relative_to(source) and path.exists():
            place = str(mount / path.relative_to(source))
            if path.is_dir():
                yield from ("--tmpfs", place, "--remount-ro", place)
            else:
                yield from ("--ro-bind", "/dev/null", place)
