"""The installed copy of an agent: where it is, what of it the sandbox shows, and its version."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from assay.errors import InputError
from assay.hashes import digest
from packs.sandbox import Sandbox, SandboxJob, choose_sandbox, runtime
from packs.tree import scratch_folder
from rounds.harnesses.agents.files import BUILTIN

if TYPE_CHECKING:
    from rounds.harnesses.agents.definition import Definition

#: These are taken from the sandbox's own PATH: the host's may hold a version manager's stand-ins.
INTERPRETERS = ("python", "python3", "node", "sh", "bash")
VERSION = re.compile(r"\d+(?:\.\d+)+(?:-[a-z0-9.]{1,16})?")


class NotInstalled(InputError):
    """The agent's program is not on this machine."""


@dataclass(frozen=True)
class Installation:
    """`command` has whole paths. `instructions` is the text that the definition names, if any."""

    definition: "Definition"
    command: list[str]
    readable: list[Path]
    instructions: bytes | None
    version: str


def locate(file: Path, sandbox: Sandbox | None = None) -> Installation:
    """The agent that `file` defines. Raises `InputError` if it cannot run in this sandbox."""
    # pydantic would add a tenth of a second to every command.
    from rounds.harnesses.agents.definition import read_definition

    definition = read_definition(file)
    program = _program(definition, file)
    sandbox = sandbox or choose_sandbox()
    if sandbox.name != "bubblewrap":
        raise InputError(
            "An outside agent needs the bubblewrap sandbox, which alone can leave it the proxy's "
            f"socket and no other way out. The sandbox here is {sandbox.name}."
        )
    command, scripts = [str(program)], []
    for argument in definition.command[1:]:
        if argument.startswith(("/", "./", "~/")) and _beside(file, argument).is_file():
            scripts.append(_beside(file, argument))
            argument = str(scripts[-1])
        command.append(argument)
    extra = [_beside(file, path) for path in definition.readable]
    readable = _shown(_folders_of(program)) + _shown([*scripts, *extra])
    parts = []
    if definition.version_arguments:
        asked = (str(program), *map(str, scripts), *definition.version_arguments)
        changed = tuple(path.stat().st_ctime_ns for path in (program, *scripts))
        parts.append(_version(asked, tuple(readable), sandbox, changed))
    instructions = _instructions(definition, file)
    if file.parent != BUILTIN:
        is_own_program = not definition.version_arguments and not _is_in_runtime(program)
        files = [*scripts, *filter(Path.is_file, extra), *[program] * is_own_program]
        hashes = list(map(_hash, files))
        told = None if instructions is None else instructions.hex()
        parts.append(digest([definition.model_dump(exclude_defaults=True), hashes, told])[:8])
    return Installation(definition, command, readable, instructions, "-".join(parts))


def is_installed(definition: "Definition", file: Path) -> bool:
    """Whether the program of the agent that `file` defines is on this machine."""
    try:
        _program(definition, file)
    except NotInstalled:
        return False
    return True


def _beside(file: Path, path: str) -> Path:
    return (file.parent / Path(path).expanduser()).resolve()


def _program(definition: "Definition", file: Path) -> Path:
    name = definition.command[0]
    search = runtime.environment(file.parent)["PATH"] if name in INTERPRETERS else None
    wanted = str(file.parent / Path(name).expanduser()) if "/" in name else name
    if not (found := shutil.which(wanted, path=search)):
        advice = f"Run `{definition.install}`." if definition.install else f"Mend {file}."
        raise NotInstalled(f"{file.stem} is not installed: there is no program {name}. {advice}")
    path = Path(found).parent.resolve() / Path(found).name
    # A virtual environment's Python is known by the link that it was started through.
    return path if (path.parent.parent / "pyvenv.cfg").exists() else path.resolve()


def _folders_of(program: Path) -> list[Path]:
    """What the program needs in order to start: its packages, or else only itself."""
    if _is_in_runtime(program):
        return []
    if packages := [parent for parent in program.parents if parent.name == "node_modules"]:
        return packages[-1:]
    if not ((environment := program.parent.parent) / "pyvenv.cfg").exists():
        return [program]
    python = environment / "bin/python"
    links = [python.parent / python.readlink()] if python.is_symlink() else []
    bases = {path.parent.parent for path in [*links, python.resolve()] if path.is_absolute()}
    needed = [base / part for base in sorted(bases - {environment}) for part in ("bin", "lib")]
    return [environment, *(path for path in needed if path.exists())]


def _is_in_runtime(path: Path) -> bool:
    return any(path.is_relative_to(shown) for shown in runtime.readable())


def _shown(paths: list[Path]) -> list[Path]:
    """Those that the sandbox lacks. None may bring a key or a check in with it."""
    paths = [path for path in paths if not _is_in_runtime(path)]
    for path in paths:
        if not path.exists():
            raise InputError(f"An agent is to read {path}, which does not exist.")
        for secret in runtime.hidden():
            if secret.is_relative_to(path):
                raise InputError(f"An agent may not read {path}, since that holds {secret}.")
    return paths


def _instructions(definition: "Definition", file: Path) -> bytes | None:
    if not definition.instructions:
        return None if definition.instructions is None else b""
    try:
        return _beside(file, definition.instructions).read_bytes()
    except OSError as error:
        raise InputError(f"The instructions that {file} names cannot be read: {error}.") from None


def _hash(path: Path) -> str:
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@lru_cache(maxsize=64)
def _version(
    command: tuple[str, ...], readable: tuple[Path, ...], sandbox: Sandbox, changed: object
) -> str:
    """What the program says of itself, asked again only when it has `changed`."""
    with scratch_folder() as folder, scratch_folder() as scratch:
        done = sandbox.run(SandboxJob(command, folder, scratch, readable=readable))
    lines = [line for line in done.output.lower().splitlines() if "warning" not in line]
    if done.status != 0 or not (found := VERSION.search("\n".join(lines))):
        said = done.output.strip()[-500:] or "nothing"
        raise InputError(f"`{' '.join(command)}` gave no version in the sandbox. It said: {said}")
    return found[0]
