"""An outside agent as a harness: started in the sandbox, and stopped from outside it."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from queue import Empty
from time import monotonic

from assay.errors import InputError
from packs.hidden_checks import prepare
from packs.sandbox import Completed, Limits, Sandbox, SandboxJob, runtime
from packs.sandbox.disk import shed
from packs.tree import matches, remove, scratch_folder, write_tree
from rounds import calls
from rounds.harnesses.agents.bodies import apis_of
from rounds.harnesses.agents.channel import Inbox, listen
from rounds.harnesses.agents.installation import Installation, locate
from rounds.harnesses.agents.proxy import Proxy
from rounds.harnesses.meter import Meter
from rounds.harnesses.protocol import Ending, Task
from rounds.outcomes import Stop
from rounds.providers import Model

LAUNCHER = Path(__file__).with_name("launcher.py")
LOOK_SECONDS = 0.5
#: For the agent itself, on top of what the pack allows a command.
OWN_MEMORY, OWN_PROCESSES = 2**30, 128


class Agent:
    """The agent that `file` defines. If a `version` is given, no other will do."""

    def __init__(self, file: Path, version: str = "") -> None:
        self.file, self.name, self.version = file, file.stem.lower(), version

    def identify(self, model: Model) -> str:
        found = self._installed()
        api, spoken = found.definition.api, apis_of(model)
        if not spoken:
            raise InputError(f"{self.name} cannot drive {model}, which speaks no model's API.")
        if api and api not in spoken:
            variable = model.endpoint().provider.variable("API")
            advice = f" If its server does, set {variable}={api}." * (api != "gemini")
            raise InputError(
                f"{self.name} needs the {api} API, which {model} does not speak.{advice}"
            )
        return f"{self.name}@{found.version}"

    def work(self, task: Task, meter: Meter) -> Ending:
        if meter.turns:
            return Ending(Stop.INTERRUPTED, "An agent that was interrupted cannot be replayed.")
        found, proxy = self._installed(task.sandbox), Proxy(task.model, meter)
        with (
            scratch_folder() as private,
            _job(task, found, private / "socket") as job,
            listen(private / "socket") as inbox,
        ):
            done = _run(job, task.sandbox, inbox, proxy)
        return _ending(done, proxy)

    def _installed(self, sandbox: Sandbox | None = None) -> Installation:
        found = locate(self.file, sandbox)
        if self.version not in ("", found.version):
            raise InputError(
                f"{self.name} is at version {found.version} here, not {self.version}. "
                f"Start a new round that names it as {self.name}, with no version."
            )
        return found


@contextmanager
def _job(task: Task, found: Installation, socket: Path) -> Iterator[SandboxJob]:
    """The agent's job. Afterwards, the workspace holds only its work."""
    pack, root, definition = task.pack, task.root, found.definition
    installed, told = prepare(pack, task.sandbox), root / definition.instructions_file
    if found.instructions is not None:
        remove(told)
        if found.instructions:
            told.write_bytes(found.instructions)
    limits = Limits(
        seconds=inf,  # The meter keeps the time, since waits are no part of it.
        memory=pack.check.memory_mb * 2**20 + OWN_MEMORY,
        processes=Limits().processes + OWN_PROCESSES,
        disk=pack.check.disk_mb * 2**20,
    )
    with scratch_folder() as home:
        brief = "\n\n".join(message["content"] for message in task.prompt.messages)
        plan = definition.model_dump(include={"env", "files", "stdin"})
        plan |= {"command": found.command, "socket": str(socket)}
        plan["values"] = {"model": task.model.name, "brief": brief, "home": str(home)}
        (plan_file := home / ".launch.json").write_text(json.dumps(plan))
        (launcher := home / ".launch.py").write_bytes(LAUNCHER.read_bytes())
        argv = [runtime.interpreter(), "-I", "-S", str(launcher), str(plan_file)]
        try:
            yield installed.added_to(
                SandboxJob(argv, root, home, limits, [*found.readable, socket])
            )
        finally:
            installed.clear_from(root)
            _tidy(task, found)
            shed(root, limits.disk, spared=pack.fixture)


def _tidy(task: Task, found: Installation) -> None:
    """Take out what would tell which agent this was: its litter, and its own instructions."""
    fixture, name = task.pack.fixture, found.definition.instructions_file
    for folder, folders, files in os.walk(task.root):
        for path in (Path(folder, entry) for entry in [*folders, *files]):
            relative = path.relative_to(task.root).as_posix()
            is_new = relative not in fixture and (path.is_symlink() or not path.is_dir())
            if is_new and matches(relative, found.definition.litter):
                path.unlink()
    if found.instructions is not None:
        remove(task.root / name)
        write_tree({name: fixture[name]} if name in fixture else {}, task.root)


def _run(job: SandboxJob, sandbox: Sandbox, inbox: Inbox, proxy: Proxy) -> Completed | None:
    """Serve the agent until it ends, or give None when its time does. Nothing outlives this."""
    meter, paused = proxy.meter, 0.0
    with ThreadPoolExecutor(1) as watcher, sandbox.start(job) as running:
        ended = watcher.submit(running.wait)
        ended.add_done_callback(lambda _: inbox.put(None))
        try:
            while not ended.done():
                if meter.seconds_left <= 0 or paused > meter.round.wall_seconds:
                    return None
                began, exchange = monotonic(), None
                with suppress(Empty):
                    exchange = inbox.get(timeout=min(LOOK_SECONDS, meter.seconds_left))
                if proxy.awaits_retry:
                    paused += monotonic() - began
                else:
                    meter.seconds, paused = meter.seconds + monotonic() - began, 0.0
                if exchange:
                    proxy.serve(exchange)
                else:
                    calls.go_on_waiting(meter.lease)
        finally:
            if not ended.done():
                running.stop()
            ended.exception()  # It reads the job's pipe, which must stay open until then.
        return ended.result()


def _ending(done: Completed | None, proxy: Proxy) -> Ending:
    """The proxy's record decides: agents exit with 0 after a failure, and otherwise too."""
    meter = proxy.meter
    if proxy.failure:
        raise proxy.failure
    if not meter.turns:
        return Ending(Stop.FAULT, f"The agent made no call. {proxy.refusal or _last_words(done)}")
    if done is None:
        return Ending(Stop.WALL_CLOCK)
    if done.breach:  # To leave these out would drop just the attempts whose code ran wild.
        return Ending(Stop.LIMIT)
    is_spent = meter.tokens_left < 0 or meter.turns[-1].reply.is_cut_short
    return Ending(Stop.TOKENS if is_spent else Stop.FINISHED)


def _last_words(done: Completed | None) -> str:
    if done is None or done.breach:
        return f"It was stopped at the limit on {done.breach if done else 'time'}."
    return f"It ended with: {done.output.strip()[-1000:] or 'no output'}"
