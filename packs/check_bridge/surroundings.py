"""What a script may change about its process before a call, and expect the attempt to see."""

# pathlib is slow to import.
# ruff: noqa: PTH109

from __future__ import annotations

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Not `open`: a script's stand-in for it would read the check for the attempt.
REPLACEABLE = {
    "sys": ("stdin", "stderr"),
    "builtins": ("input", "print"),
    "time": ("sleep", "time", "monotonic", "perf_counter"),
    "random": ("random", "randint", "randrange", "uniform", "choice", "shuffle", "sample"),
}


class Watcher:
    """The scripts' side: says what has changed since it was last asked."""

    def __init__(self, mentions: list[str]) -> None:
        self.waiting: dict[str, Any] = {}
        if "warnings" in mentions or "assertWarns" in mentions:
            self.waiting["warnings"] = _warn
        if "logging" in mentions or "assertLogs" in mentions:
            self.waiting["logging"] = _log
        if "random" in mentions:
            self._record_seeds()
        self.originals = {
            (module, name): getattr(sys.modules[module], name)
            for module, names in REPLACEABLE.items()
            if module in sys.modules
            for name in names
        }
        self.current = dict(self.originals)
        self.settings = _settings() | {"argv": ()}

    def _record_seeds(self) -> None:
        import random

        def seed(a: Any = None, version: int = 2) -> None:
            original(a, version)
            self.waiting["seed"] = a

        original, random.seed = random.seed, seed

    def changes(self) -> list[tuple[Any, ...]]:
        before, self.settings = self.settings, _settings()
        found: list[tuple[Any, ...]] = [
            (name, value)
            for name, value in self.settings.items()
            if value != before[name] and name != "environment"
        ]
        if self.settings["environment"] != before["environment"]:
            found.append(("variables", tuple(os.environ.items())))
        while self.waiting:
            found.append(self.waiting.popitem())
        for place, last in self.current.items():
            if (value := getattr(sys.modules[place[0]], place[1])) is not last:
                self.current[place] = value
                is_handed = value is not self.originals[place] and _is_safe(place[1], value)
                found.append(("replace", (*place, value if is_handed else None)))
        return found


def _settings() -> dict[str, Any]:
    context = sys.modules["decimal"].getcontext() if "decimal" in sys.modules else None
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        folder = ""
    return {
        "folder": folder,
        # Decoding every variable for every call would double the cost of a call.
        "environment": dict(os.environ._data),  # type: ignore[attr-defined]
        "argv": tuple(sys.argv[1:]),
        "recursion": sys.getrecursionlimit(),
        "decimal": (context.prec, context.rounding) if context else (28, "ROUND_HALF_EVEN"),
    }


def _warn(message: str, category: type[Warning]) -> None:
    __import__("warnings").warn(message, category)


def _log(name: str, level: int, message: str) -> None:
    __import__("logging").getLogger(name).log(level, "%s", message)


def _is_safe(name: str, value: Any) -> bool:
    """Nothing is handed over that may write to the stream that the verdict is read from."""
    if name == "stderr":
        return type(value) is io.StringIO
    return name != "print" or type(value).__module__ == "unittest.mock"


class Follower:
    """The attempt's side: makes the same changes."""

    def __init__(self) -> None:
        self.originals: dict[tuple[str, str], Any] = {}

    def follow(self, changes: list[tuple[str, Any]]) -> None:
        for name, value in changes:
            getattr(self, name)(value)

    def folder(self, path: str) -> None:
        if os.path.isdir(path):  # noqa: PTH112
            os.chdir(path)

    def variables(self, variables: Any) -> None:
        os.environ.clear()
        os.environ.update(variables)

    def argv(self, arguments: Any) -> None:
        sys.argv[1:] = arguments

    def recursion(self, limit: int) -> None:
        sys.setrecursionlimit(limit)

    def decimal(self, settings: Any) -> None:
        context = __import__("decimal").getcontext()
        context.prec, context.rounding = settings

    def seed(self, seed: Any) -> None:
        __import__("random").seed(seed)

    def warnings(self, warn: Any) -> None:
        import warnings

        vars(warnings)["showwarning"] = lambda message, kind, *_: warn(str(message), kind)
        warnings.simplefilter("always")

    def logging(self, log: Any) -> None:
        import logging

        handler = logging.Handler()
        vars(handler)["emit"] = lambda record: log(record.name, record.levelno, record.getMessage())
        logging.basicConfig(level=logging.DEBUG, handlers=[handler])

    def replace(self, change: Any) -> None:
        owner, name, value = change
        module = __import__(owner)
        original = self.originals.setdefault((owner, name), getattr(module, name))
        setattr(module, name, original if value is None else value)
