"""The process that runs check.py and outcome.py, and reports how each ended, one JSON line each."""

from __future__ import annotations

import builtins
import io
import json
import os
import re
import sys
import types
from enum import Enum

from .connection import Connection
from .imports import Importer, ProxyModule
from .proxies import OPERATORS, Remote, Unsupported
from .shared_paths import HandedPaths
from .sources import compiled
from .surroundings import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_LAST_LINE = 4 * 2**20
# Through any of these, the attempt could reach the script's source or variables.
INTERNALS = (types.FrameType, types.CodeType, types.TracebackType, types.ModuleType)
GENERATOR_METHODS = ("send", "throw", "close")
# What `functools.wraps` copies.
LABELS = ("__name__", "__qualname__", "__module__", "__doc__")


class PackSide(Connection):
    """Lets the attempt use what a script hands it (a fake clock, say), and nothing behind it."""

    is_trusted = True

    def __init__(self, plan: dict[str, Any]) -> None:
        super().__init__(plan["read"], plan["write"])
        self.reports = os.dup(1)
        self.output: Any = None
        self.was_answered = False
        self.paths = HandedPaths(plan)
        self.watcher = Watcher(plan["mentions"])
        self.importer = Importer(self, plan, self.paths.moved)

    def outgoing(self, line: str) -> str:
        return self.paths.outgoing(line)

    def incoming(self, line: bytes) -> bytes:
        return self.paths.incoming(line)

    def ask(self, action: str, *args: Any) -> Any:
        with self.lock:
            if not self.depth and (changes := self.watcher.changes()):
                super().ask("follow", changes)
            return super().ask(action, *args)

    def report(self, **facts: Any) -> None:
        with open(self.reports, "w", closefd=False) as stream:
            stream.write(f"\n{json.dumps({'report': facts})}\n")

    def lost(self, reason: str) -> NoReturn:
        self.report(ending="lost", reason=reason)
        os._exit(0)

    def answered(self, action: str, value: Any, raised: bool, printed: str) -> None:
        self.was_answered |= action not in ("describe", "reset", "follow")
        if raised:
            vars(value)["_from_attempt"] = action
        # Only a script that captures output gets it: the verdict is read from this stream.
        if printed and sys.stdout is not self.output:
            sys.stdout.write(printed)

    def perform(self, action: str, args: list[Any]) -> Any:
        if not self.allows(action, *args):
            raise AttributeError("that is private to the check")
        value = super().perform(action, args)
        if action == "vars":
            return {name: field for name, field in value.items() if not name.startswith("_")}
        return value

    def allows(self, action: str, target: Any, name: Any = "", *rest: Any) -> bool:
        if action == "describe":
            return isinstance(self.ours[target], type)
        # A named tuple or an enum's member crosses as a copy, so it is known by its class.
        handed = type(target) if isinstance(target, tuple | Enum) else target
        # An exception crosses as a copy too. The original may point at the script's objects.
        if id(handed) not in self.our_numbers or isinstance(target, BaseException):
            return False
        if isinstance(target, type) and not self.is_packs(sys.modules.get(target.__module__)):
            return False
        if action == "getattr" and name in LABELS:
            return isinstance(target, types.FunctionType | types.MethodType)
        if action == "parameters":
            return False  # A default may hold the expected value.
        if action == "operate":
            return name in OPERATORS and id(target) in self.our_numbers
        if action in ("getattr", "setattr", "delattr"):
            if isinstance(target, types.GeneratorType | types.CoroutineType):
                return name in GENERATOR_METHODS
            # str.format reads any attribute of its arguments.
            return type(name) is str and not name.startswith("_") and not isinstance(target, str)
        return True

    def is_packs(self, module: Any) -> bool:
        is_plain = type(module) is types.ModuleType
        return is_plain and str(vars(module).get("__file__")).startswith(self.paths.pack)

    def encode_handle(self, value: Any) -> list[Any]:
        # Only this way round: the attempt's pattern could keep the script busy for ever.
        if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
            return ["pattern", value.pattern, value.flags]
        if isinstance(value, ProxyModule):
            return ["yours", self.their_numbers[id(value._original)]]
        if isinstance(value, INTERNALS):
            raise Unsupported(f"it hands the attempt a {type(value).__name__}")
        return super().encode_handle(value)

    def run_script(self, path: str) -> dict[str, Any]:
        printed = io.BytesIO()
        self.output = io.TextIOWrapper(printed, "utf-8", "replace", write_through=True)
        vars(sys).update(stdout=self.output, __stdout__=self.output, argv=[path])
        self.was_answered = self.importer.was_read = False
        script = sys.modules["__main__"] = types.ModuleType("__main__")
        script.__file__ = path
        try:
            with open(path, "rb") as file:  # noqa: PTH123
                exec(compiled(file.read(), path), vars(script))
        except Unsupported as error:
            return {"ending": "unsupported", "reason": str(error)}
        except BaseException as error:  # noqa: BLE001
            if not isinstance(error, SystemExit) or _from_attempt(error):
                return self.explain(error, path)
        sys.stdout.flush()
        last = printed.getvalue().rstrip().rpartition(b"\n")[2]
        return {"ending": "printed", "line": last[:MAX_LAST_LINE].decode(errors="replace")}

    def explain(self, error: BaseException, path: str) -> dict[str, Any]:
        line, frame = 0, error.__traceback__
        while frame:
            line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == path else line
            frame = frame.tb_next
        action = _from_attempt(error)
        # `from solution import f` fails here when the attempt has no f.
        if isinstance(error, ImportError) and isinstance(
            sys.modules.get(error.name or ""), ProxyModule
        ):
            action, error = "import", ImportError(str(error).partition(" (")[0])
        name = "SystemExit" if isinstance(error, SystemExit) else type(error).__name__
        return {
            "ending": "attempt raised" if action else "script raised",
            "reason": f"{name}: {error}".removesuffix(": ")[:2000],
            "importing": action in ("import", "exec"),
            "line": line,
            "about_values": (self.was_answered or self.importer.was_read) and _is_about(error),
        }

    def in_attempts_process(self, module: str, name: str) -> Any:
        """What a script starts is the attempt's code, so it starts in the attempt's sandbox."""
        return lambda *args, **kwargs: self.ask("start", module, name, args, kwargs)


def _from_attempt(error: BaseException) -> str:
    return vars(error).get("_from_attempt", "")


def _is_about(error: BaseException) -> bool:
    """Whether an unexpected result, such as None for a list, could have caused this."""
    kinds = (TypeError, AttributeError, LookupError, ValueError, ArithmeticError, AssertionError)
    more = (StopIteration, MemoryError, RecursionError, FileNotFoundError, SyntaxError)
    return isinstance(error, (*kinds, *more))


def _as_json(encoder: json.JSONEncoder, value: Any) -> Any:
    """The attempt's own kind of dict or list is written as a plain one."""
    if isinstance(value, Remote) and isinstance(value, dict | list):
        return dict(value.items()) if isinstance(value, dict) else list(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def main(plan: dict[str, Any]) -> NoReturn:
    """Run the pack's scripts, as the plan says, and end the process."""
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    side = PackSide(plan)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    if side.reader.readline() != b'["ready"]\n':
        side.lost("never started")
    if "subprocess" in plan["mentions"]:
        import subprocess

        vars(subprocess).update(
            {name: side.in_attempts_process("subprocess", name) for name in ("run", "Popen")}
        )
    os.system = side.in_attempts_process("os", "system")
    if {"exec", "runpy"} & {*plan["mentions"]}:
        from .remote_exec import redirect_exec

        redirect_exec(side.importer)
    json.JSONEncoder.default = _as_json  # type: ignore[method-assign, assignment]
    side.importer.install()
    path = [plan["pack"], *sys.path[:-1], *plan["libraries"]]
    for number, script in enumerate(plan["scripts"]):
        if number:
            _reset(side, plan)
        sys.path[:] = path
        side.report(**side.run_script(f"{plan['pack']}/{script}"))
    os._exit(0)


def _reset(side: PackSide, plan: dict[str, Any]) -> None:
    for name, module in list(sys.modules.items()):
        if isinstance(module, ProxyModule) or side.is_packs(module):
            del sys.modules[name]
    if decimal := sys.modules.get("decimal"):
        decimal.setcontext(decimal.Context())
    os.chdir(plan["tree"])
    side.ask("reset")
