"""pack.toml: what each setting means, and why a wrong one is refused."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from assay.errors import Faults, InputError

FORMAT = 1
TOOLS = ("search", "edit", "run")
NAME = re.compile(r"\w[\w.-]{0,99}")
MAX_CEILINGS = {"max_turns": 10_000, "max_tokens": 100_000_000, "wall_seconds": 86_400}

KEYS = {
    "": (
        *("format", "name", "version", "kind", "shape", "keep"),
        *("task", "budget", "fixture", "check"),
    ),
    "task": ("entrypoint", "summary", "shape", "tools"),
    "budget": tuple(MAX_CEILINGS),
    "fixture": ("repo", "commit", "exclude", "setup"),
    "check": (
        *("command", "junit", "expected", "protect", "editable"),
        *("seconds", "memory_mb", "disk_mb"),
    ),
    "reference": ("deleted",),
}


class PackError(InputError):
    """A pack is broken. The message names the file and the cause."""


class SettingError(PackError):
    """One setting is wrong. A form that has a field for its `key` can say there what it must be."""

    def __init__(self, fault: str, key: str, need: str) -> None:
        super().__init__(fault)
        self.key, self.need = key, need


@dataclass(frozen=True, slots=True)
class Budget:
    """The three ceilings of one attempt."""

    max_turns: int = 12
    max_tokens: int = 16_000
    wall_seconds: float = 300


@dataclass(frozen=True, slots=True)
class CheckSettings:
    """The [check] table. Without a command, the check is check.py."""

    command: str
    junit: str
    expected: tuple[str, ...]
    protect: tuple[str, ...]
    editable: tuple[str, ...]
    seconds: float
    memory_mb: int
    disk_mb: int


class TomlTable:
    """One table of pack.toml, read with errors that say which setting to mend."""

    def __init__(self, settings: Mapping[str, Any], name: str, where: str) -> None:
        self.name, self.where = name, where
        self.place = f"under [{name}]" if name else "at the top, before any [table]"
        self.values = settings.get(name, {}) if name else settings
        if not isinstance(self.values, dict):
            raise PackError(f"{where}: {name} must be a table. Write it as [{name}].")

    def check_spelling(self) -> None:
        """Packs from elsewhere may carry settings of their own, so only a near miss is refused."""
        unset = [known for known in KEYS[self.name] if known not in self.values]
        unknown = self.values.keys() - {*KEYS[self.name], *(() if self.name else KEYS)}
        if faults := [
            f"{self.where}: {key} is not a setting. Did you mean {near[0]}?"
            for key in sorted(unknown)
            if (near := difflib.get_close_matches(key.lower(), unset, n=1, cutoff=0.8))
        ]:
            raise PackError(*faults)

    def refuse(self, key: str, need: str) -> NoReturn:
        found = f"is {self.values[key]!r}, but" if key in self.values else "is missing, and"
        fault = f"{self.where}: {key} {found} must be {need}. Set it {self.place}."
        raise SettingError(fault, key, need)

    def text(self, key: str, default: str | None = "") -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str) or "\0" in value or (default is None and not value.strip()):
            self.refuse(key, "text in quotes")
        return value.strip()

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.values.get(key, [])
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            self.refuse(key, 'a list of texts, such as ["a", "b"]')
        return tuple(value)

    def number(self, key: str, default: float | None, most: int, least: int = 1) -> float:
        value = self.values.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float):
            self.refuse(key, "a number without quotes")
        if not least <= value <= most:
            self.refuse(key, f"at most {most:,}" if value > most else f"at least {least}")
        return value

    def whole(self, key: str, default: int | None, most: int, least: int = 1) -> int:
        if (value := self.number(key, default, most, least)) != int(value):
            self.refuse(key, "a whole number")
        return int(value)


def parse(text: str, where: str) -> dict[str, Any]:
    """The settings in `text`. Bad TOML or a newer format is a `PackError` about `where`."""
    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise PackError(f"{where} is not valid TOML: {error}.") from None
    if TomlTable(settings, "", where).whole("format", FORMAT, most=1000) > FORMAT:
        raise PackError(f"{where}: format {settings['format']} needs a newer Assay. Upgrade it.")
    return settings


def read_name(top: TomlTable) -> str:
    """The pack's `name`, from the `top` of pack.toml. Raises `PackError` if it cannot be one."""
    if not NAME.fullmatch(name := top.text("name", None)):
        top.refuse("name", "up to 100 letters, digits, dots, dashes or underscores")
    return name


def read_version(top: TomlTable) -> str:
    """The pack's `version` as text. Raises `PackError` unless it is a number or a short line."""
    version = top.values.get("version")
    if type(version) not in (str, int, float) or not re.fullmatch(r"[^\0\n]{1,50}", str(version)):
        top.refuse("version", 'a number or a short text, such as "1"')
    return str(version)


def read_budget(table: TomlTable, default: Budget | None) -> Budget:
    """The ceilings. Without a `default`, all three must be given."""
    turns, tokens, seconds = (
        (key, getattr(default, key, None), most) for key, most in MAX_CEILINGS.items()
    )
    with Faults(PackError) as faults:
        return Budget(
            faults.read(1, table.whole, *turns),
            faults.read(1, table.whole, *tokens),
            faults.read(1.0, table.number, *seconds),
        )


def read_tools(task: TomlTable) -> frozenset[str]:
    """The extra tools that [task] grants, in lower case."""
    tools = frozenset(tool.lower() for tool in task.texts("tools"))
    if not tools <= set(TOOLS):
        task.refuse("tools", f"a list drawn from {', '.join(TOOLS)}")
    return tools


def read_check(table: TomlTable, faults: Faults) -> CheckSettings:
    """The [check] table with its defaults, which are roomier for a command.

    A wrong setting is noted in `faults`.
    """
    command = faults.read(str(table.values.get("command")), table.text, "command")
    seconds, megabytes = (300, 2048) if command else (10, 1024)
    return CheckSettings(
        command=command,
        junit=faults.read("", table.text, "junit"),
        expected=faults.read((), table.texts, "expected"),
        protect=faults.read((), table.texts, "protect"),
        editable=faults.read((), table.texts, "editable"),
        seconds=faults.read(1.0, table.number, "seconds", seconds, 3600),
        memory_mb=faults.read(1, table.whole, "memory_mb", megabytes, 2**18, 64),
        disk_mb=faults.read(1, table.whole, "disk_mb", megabytes, 2**20, 16),
    )
