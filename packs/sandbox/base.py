"""What every sandbox does alike: start a job, hold it to its limits, and leave nothing running."""

import os
import random
import resource
import select
import signal
import stat
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from packs.sandbox import disk, runtime

TICK_SECONDS = 0.2
# systemd leaves these user ids unassigned.
SPARE_USERS = range(60706, 61184)

Breach = Literal["time", "memory", "processes", "output", "disk space"]


class SandboxError(Exception):
    """The sandbox itself failed. This is never the fault of the code inside it."""


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float = 60
    cpu_seconds: int | None = None
    memory: int = 2048 * 2**20
    processes: int = 256  # Threads count.
    file_size: int = 256 * 2**20
    disk: int = 2048 * 2**20  # All the files in the job's own folders.
    output: int = 64 * 2**20  # The job is stopped past this.
    kept_output: int = 64 * 2**10  # Past this, only the start and the end are kept.

    def rlimits(self) -> dict[str, tuple[int, int]]:
        """Soft and hard kernel limits, by the names that prlimit gives them."""
        # Not the address space: Node, Java and Go reserve far more of it than they use.
        limits = {"data": self.memory, "fsize": self.file_size, "nproc": self.processes, "core": 0}
        # The second between the two lets SIGXCPU arrive first, which says why the job ended.
        cpu = {"cpu": (self.cpu_seconds, self.cpu_seconds + 1)} if self.cpu_seconds else {}
        allowed = {name: within_hard_limit(name, limit) for name, limit in limits.items()}
        return {name: (limit, limit) for name, limit in allowed.items()} | cpu


@dataclass(frozen=True, slots=True)
class SandboxJob:
    """A program to run in `folder`. It may write there and in `scratch`, its home and TMPDIR."""

    argv: Sequence[str]
    folder: Path
    scratch: Path
    limits: Limits = Limits()
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    mounts: Mapping[Path, Path] = field(default_factory=dict)  # Free place: read-only source.
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    user: int = field(default_factory=lambda: random.choice(SPARE_USERS))  # If we are root.

    @property
    def own_folders(self) -> list[Path]:
        return [self.folder, self.scratch, *self.writable]


@dataclass(frozen=True, slots=True)
class Completed:
    """How a job ended. `status` is None if it was stopped for the limit named in `breach`."""

    status: int | None
    output: str
    truncated: bool = False
    breach: Breach | None = None

    @property
    def timed_out(self) -> bool:
        return self.breach == "time"


class Running:
    """A started job, whose standard output and error arrive together."""

    def __init__(self, process: subprocess.Popen[bytes], pipe: int, job: SandboxJob) -> None:
        self.process, self.pipe, self.limits = process, pipe, job.limits
        self.folders = job.own_folders
        self.breach: Breach | None = None
        self.renew()

    def renew(self) -> None:
        """Count time and output from now, for a job that does one piece of work after another."""
        self.head, self.tail, self.size = b"", b"", 0
        self.deadline = time.monotonic() + self.limits.seconds
        self.next_look = self.next_count = time.monotonic() + TICK_SECONDS

    def wait(self, beside: "Running | None" = None, until: bytes = b"") -> Completed:
        """Wait for the end, enforcing this job's limits and those of a job `beside` it.

        With `until`, it is enough that the job has printed that byte last.
        """
        poller = select.poll()
        poller.register(self.pipe, select.POLLIN)
        is_open = True
        while self.process.poll() is None:
            if not is_open:
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(TICK_SECONDS)
            elif poller.poll(TICK_SECONDS * 1000):
                is_open = self._read()
                if until and (self.tail or self.head).endswith(until):
                    break
            self.enforce()
            if beside:
                beside.enforce()
        while is_open and self.size <= self.limits.output and poller.poll(0):
            is_open = self._read()
        return self._completed()

    def enforce(self) -> None:
        """Stop the job if it is past a limit. Kernel limits bind each process; these, the sum."""
        if self.breach or self.process.returncode is not None:
            return
        now = time.monotonic()
        if self.size > self.limits.output:
            self.breach = "output"
        elif now > self.deadline:
            self.breach = "time"
        elif now > self.next_look:
            self.next_look = now + TICK_SECONDS
            processes, tasks, memory = _usage(self.process.pid)
            if memory > self.limits.memory:
                self.breach = "memory"
            elif (
                tasks > self.limits.processes + 8
            ):  # The sandbox's own processes are not the job's.
                self.breach = "processes"
            elif now > self.next_count:
                if disk.used(self.folders, processes) > self.limits.disk:
                    self.breach = "disk space"
                # Counting a large tree takes time, so it is given a tenth of ours at most.
                self.next_count = now + 10 * (time.monotonic() - now)
        if self.breach:
            self.stop()

    def stop(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _read(self) -> bool:
        chunk = os.read(self.pipe, 2**16)
        self.size += len(chunk)
        half = self.limits.kept_output // 2
        room = half - len(self.head)
        self.head += chunk[:room]
        self.tail = (self.tail + chunk[room:])[-half:]
        return bool(chunk)

    def _completed(self) -> Completed:
        cut = self.size - len(self.head) - len(self.tail)
        gap = f"\n[{cut:,} bytes left out]\n".encode() if cut else b""
        output = (self.head + gap + self.tail).decode(errors="replace").replace("\0", "\ufffd")
        code = self.process.returncode or 0
        status = None if self.breach else code if code >= 0 else 128 - code
        return Completed(status, output, bool(cut), self.breach)


class Sandbox:
    """No isolation: only a clean environment and the limits that we watch. The others add to it."""

    name = "none"
    changes_user = False

    def command(self, job: SandboxJob) -> list[str]:
        """The command line that runs `job` confined."""
        rlimits = job.limits.rlimits()
        del rlimits["nproc"]  # Outside a namespace it counts all of this user's processes.
        return [*prlimit(rlimits), *job.argv] if Path(PRLIMIT).exists() else list(job.argv)

    def place(self, target: Path, source: Path) -> None:
        """Get `target` ready to show the folder `source`."""
        target.symlink_to(source)

    @contextmanager
    def start(self, job: SandboxJob, keep_fds: Sequence[int] = ()) -> Iterator[Running]:
        for target, source in job.mounts.items():
            self.place(target, source)
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb", buffering=0) as output:
            running = Running(self._spawn(job, writing, keep_fds), output.fileno(), job)
            try:
                yield running
            finally:
                running.stop()

    def _spawn(
        self, job: SandboxJob, output: int, keep_fds: Sequence[int]
    ) -> subprocess.Popen[bytes]:
        try:
            if self.changes_user:
                # A folder that is this user's already is shared with a job that is running.
                give([path for path in job.own_folders if path.stat().st_uid != job.user], job.user)
                os.fchown(output, job.user, job.user)  # Or it could not open /dev/stdout.
            return subprocess.Popen(
                self.command(job),
                cwd=job.folder,
                env=runtime.environment(job.scratch) | dict(job.env),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=keep_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise SandboxError(f"The {self.name} sandbox could not start: {error}") from error
        finally:
            os.close(output)

    def run(self, job: SandboxJob) -> Completed:
        with self.start(job) as running:
            return running.wait()


PRLIMIT = "/usr/bin/prlimit"


def within_hard_limit(name: str, wanted: int) -> int:
    """`wanted`, or this process's hard limit on the resource `name` if that is lower."""
    hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
    return wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)


def prlimit(rlimits: Mapping[str, tuple[int, int]]) -> list[str]:
    """The start of a command line that sets these (soft, hard) limits."""
    return [PRLIMIT, *(f"--{name}={low}:{high}" for name, (low, high) in rlimits.items()), "--"]


def give(folders: Sequence[Path], user: int) -> None:
    """Let `user` read and change all that is in `folders`, which no job may be using."""
    waiting = list(folders)
    while waiting:
        path = waiting.pop()
        with suppress(OSError):  # Its name is too long to reach.
            status = path.lstat()
            if status.st_uid != user:
                os.lchown(path, user, user)
            needed = 0o700 if stat.S_ISDIR(status.st_mode) else 0o600
            if not stat.S_ISLNK(status.st_mode) and status.st_mode & needed != needed:
                path.chmod(status.st_mode | needed)
            if stat.S_ISDIR(status.st_mode):
                waiting += path.iterdir()


def _usage(pid: int) -> tuple[list[int], int, int]:
    """A process and all below it, their threads, and their bytes of memory that no file backs."""
    tasks = memory = 0
    processes = [pid]
    for process in processes:  # It grows as children are found.
        folder = Path(f"/proc/{process}")
        with suppress(OSError):  # It ended meanwhile, or this is not Linux.
            for line in (folder / "status").read_bytes().splitlines():
                if line.startswith((b"RssAnon:", b"RssShmem:")):
                    memory += int(line.split()[1]) * 1024
            for task in (folder / "task").iterdir():
                tasks += 1
                processes += map(int, (task / "children").read_bytes().split())
    return processes, tasks, memory
