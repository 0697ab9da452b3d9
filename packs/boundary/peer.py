"""One end of the line between a pack's scripts and an attempt's code."""

from __future__ import annotations

import builtins
import json
from _thread import RLock
from collections import UserList
from collections.abc import Mapping, Set
from enum import Enum
from types import CoroutineType, GeneratorType

from .mirrors import Mirror, Remote, Unsupported, describe, mirror
from .values import Codec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

MAX_MESSAGE = 32 * 2**20


def _plain(value: Any) -> Any:
    for shapes, plain in ((Mapping, dict), (Set, set), ((list, UserList), list)):
        if isinstance(value, shapes):
            return plain(value)
    return None


def _copy(value: Any, deep: bool) -> Any:
    import copy

    return copy.deepcopy(value) if deep else copy.copy(value)


def _complete(coroutine: Any) -> Any:
    import asyncio

    return asyncio.run(coroutine)


def _parameters(function: Any) -> list[tuple[str, int, list[Any]]]:
    import inspect

    found = inspect.signature(function).parameters.values()
    return [(p.name, int(p.kind), [] if p.default is p.empty else [p.default]) for p in found]


def _operate(target: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return getattr(type(target), name)(target, *args, **kwargs)


BUILTIN_ACTIONS = ("getattr", "setattr", "delattr", "hash", "repr", "str", "dir")
ACTIONS: dict[str, Callable[..., Any]] = {
    "call": lambda target, args, kwargs: target(*args, **kwargs),
    "equal": lambda one, other: bool(one == other),
    "vars": lambda target: dict(vars(target)),
    "operate": _operate,
    "plain": _plain,
    "parameters": _parameters,
    "copy": _copy,
    "complete": _complete,
    **{name: getattr(builtins, name) for name in BUILTIN_ACTIONS},
}


class Peer:
    """Asks the other process to act on its objects, and answers while it waits.

    Plain values cross as copies. Anything else stays where it is, and crosses as its number.
    """

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self.reader = open(read_fd, "rb")  # noqa: SIM115
        self.writer = open(write_fd, "wb")  # noqa: SIM115
        self.lock = RLock()
        self.ours: list[Any] = []
        self.our_numbers: dict[int, int] = {}
        self.theirs: dict[int, Any] = {}
        self.their_numbers: dict[int, int] = {}

    def lost(self, reason: str) -> NoReturn:
        """End this process: the other side has gone, or has stopped making sense."""
        raise NotImplementedError

    def perform(self, action: str, args: list[Any]) -> Any:
        return describe(self.ours[args[0]]) if action == "describe" else ACTIONS[action](*args)

    def printed(self) -> str:
        """What this side has printed since it last answered."""
        return ""

    def answered(self, action: str, value: Any, raised: bool, printed: str) -> None:
        """Called with each answer from the other side."""

    def send(self, message: Any) -> None:
        try:
            self.writer.write(json.dumps(message).encode() + b"\n")
            self.writer.flush()
        except OSError:
            self.lost("ended")

    def receive(self) -> list[Any]:
        try:
            line = self.reader.readline(MAX_MESSAGE)
        except BaseException:  # noqa: BLE001
            self.lost("interrupted")  # By the script's own alarm. The answer is still to come.
        if not line.endswith(b"\n"):
            self.lost("oversized" if len(line) == MAX_MESSAGE else "ended")
        try:
            kind, *parts = json.loads(line)
        except (ValueError, TypeError, RecursionError):
            self.lost("garbled")
        return [kind, *parts]

    def ask(self, action: str, *args: Any) -> Any:
        with self.lock:
            codec = Codec(self)
            self.send(["ask", action, codec.encode_all(args)])
            while (message := self.receive())[0] == "ask":
                self.answer(message)
            try:
                kind, data, changes, printed = message
                value = codec.decode(data)
                codec.apply_changes(changes)
                if kind != "value" and not isinstance(value, Exception):
                    raise TypeError("only an exception can be raised")
            except Exception:  # noqa: BLE001
                self.lost("garbled")
        self.answered(action, value, kind != "value", str(printed))
        if kind != "value":
            raise value
        return value

    def answer(self, message: list[Any]) -> None:
        codec = Codec(self)
        try:
            _, action, data = message
            args = codec.decode_all(data)
        except Exception:  # noqa: BLE001
            self.lost("garbled")
        snapshot = codec.snapshot()
        try:
            kind, value = "value", self.perform(action, args)
        except Unsupported:
            raise
        except BaseException as error:  # noqa: BLE001
            # Without its frames, what a memory bomb allocated is freed.
            kind, value = "raised", error.with_traceback(None)
        try:
            reply = [kind, codec.encode(value), codec.encode_changes(snapshot)]
        except Exception as error:  # noqa: BLE001
            problem = RuntimeError(f"the result cannot be passed on ({type(error).__name__})")
            reply = ["raised", Codec(self).encode(problem), []]
        self.send([*reply, self.printed()])

    def encode_special(self, value: Any, codec: Codec) -> list[Any] | None:
        """Classes, and the values that cross as copies although their class is not plain."""
        if id(value) in self.their_numbers:
            return ["yours", self.their_numbers[id(value)]]
        if value is NotImplemented:
            return ["not implemented"]
        if isinstance(value, type):
            return ["class", self._number(value)]
        if isinstance(value, Enum):
            return ["member", *codec.encode_all([type(value), value.name, value.value])]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["row", codec.encode(type(value)), codec.encode_all(value)]
        if isinstance(value, BaseException):
            return ["error", *codec.encode_all([type(value), value.args, *self.details(value)])]
        return None

    def details(self, error: BaseException) -> tuple[str, dict[str, Any]]:
        """An exception's message and public attributes."""
        slots = ("errno", "strerror", "filename", "code", "value", "msg", "lineno")
        found = {name: getattr(error, name, None) for name in slots}
        fields = {name: value for name, value in found.items() if value is not None} | vars(error)
        return str(error), {name: value for name, value in fields.items() if name[0] != "_"}

    def encode_handle(self, value: Any) -> list[Any]:
        tag = {GeneratorType: "generator", CoroutineType: "coroutine"}.get(type(value), "object")
        return [tag, self._number(value), self._number(type(value))]

    def decode_special(self, tag: str, parts: list[Any], codec: Codec) -> Any:
        if tag == "yours":
            return self.ours[parts[0]]
        if tag == "not implemented":
            return NotImplemented
        if tag == "class":
            return self._class(parts[0])
        if tag == "member":
            kind, name, value = codec.decode_all(parts)
            return kind.__members__[name] if name in kind.__members__ else kind(value)
        if tag == "row":
            return tuple.__new__(codec.decode(parts[0]), codec.decode_all(parts[1]))
        if tag == "error":
            return _error(*codec.decode_all(parts))
        return self._handle(tag, *parts)

    def _number(self, value: Any) -> int:
        if id(value) not in self.our_numbers:
            self.our_numbers[id(value)] = len(self.ours)
            self.ours.append(value)
        return self.our_numbers[id(value)]

    def _class(self, number: int) -> type:
        if number not in self.theirs:
            kind = self.theirs[number] = mirror(self.ask("describe", number), self)
            if isinstance(kind, Mirror) or issubclass(kind, Enum):
                self.their_numbers[id(kind)] = number
        return self.theirs[number]

    def _handle(self, tag: str, number: int, class_number: int) -> Any:
        if number not in self.theirs:
            kind: Any = self._class(class_number)
            if not issubclass(kind, Remote):
                kind = Mirror("object", (Remote,), {"_peer": self, "_field_names": None})
            handle = self.theirs[number] = object.__new__(kind)
            self.their_numbers[id(handle)] = number
        if tag == "generator":
            return _generate(self.theirs[number])
        return self._wait_for(self.theirs[number]) if tag == "coroutine" else self.theirs[number]

    async def _wait_for(self, handle: Remote) -> Any:
        return self.ask("complete", handle)


def _generate(handle: Any) -> Any:
    """A real generator, for scripts that ask whether the result is one."""
    sent = None
    while True:
        try:
            item = handle.send(sent)
        except StopIteration as stop:
            return stop.value
        sent = yield item


def _error(kind: Any, args: Any, message: str, fields: dict[str, Any]) -> BaseException:
    if not issubclass(kind, BaseException):
        raise TypeError(f"{kind} is not an exception")
    try:
        error = type.__call__(kind, *args)
    except Exception:  # noqa: BLE001
        error = kind.__new__(kind, *args)  # Its constructor takes other things than it keeps.
    error.args = args
    for name, value in fields.items():
        if name[0] != "_" and not hasattr(BaseException, name):
            try:  # noqa: SIM105
                setattr(error, name, value)
            except (AttributeError, TypeError):
                pass
    vars(error)["_message"] = str(message)
    return error
