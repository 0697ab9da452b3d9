"""One end of the line between a pack's scripts and an attempt's code."""

from __future__ import annotations

import builtins
import sys
from _thread import RLock
from collections import UserList
from collections.abc import Mapping, Set
from types import CoroutineType, GeneratorType

from . import errors, messages
from .proxies import Mirror, Remote, Unsupported, describe, mirror
from .shared_containers import Shared
from .values import Codec, loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

MAX_MESSAGE = 32 * 2**20
# Each level of a nested value takes a few frames.
FRAMES_FOR_CODING = 10_000


def _plain(value: Any) -> Any:
    for shapes, plain in ((Mapping, dict), (Set, set), ((list, UserList), list)):
        if isinstance(value, shapes):
            return plain(value)
    return None


def _copy(value: Any, deep: bool) -> Any:
    import copy

    return copy.deepcopy(value) if deep else copy.copy(value)


def _parameters(function: Any) -> tuple[list[tuple[str, int, dict[str, Any]]], dict[str, Any]]:
    import inspect

    def given(source: Any, *names: str) -> dict[str, Any]:
        return {n: getattr(source, n) for n in names if getattr(source, n) is not source.empty}

    found = inspect.signature(function)
    parameters = [
        (p.name, int(p.kind), given(p, "default", "annotation")) for p in found.parameters.values()
    ]
    return parameters, given(found, "return_annotation")


def _operate(target: Any, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return getattr(type(target), name)(target, *args, **kwargs)


BUILTIN_ACTIONS = ("getattr", "setattr", "delattr", "hash", "repr", "str", "dir")
ACTIONS: dict[str, Callable[..., Any]] = {
    "call": lambda target, args, kwargs: target(*args, **kwargs),
    "equal": lambda one, other: bool(one == other),
    "vars": lambda target: {n: v for n, v in vars(target).items() if n != "__builtins__"},
    "operate": _operate,
    "plain": _plain,
    "parameters": _parameters,
    "copy": _copy,
    **{name: getattr(builtins, name) for name in BUILTIN_ACTIONS},
}


class Connection:
    """Asks the other process to act on its objects, and answers while it waits.

    Plain values cross as copies. Anything else stays where it is, and crosses as its number.
    """

    is_trusted = False

    def __init__(self, read_fd: int, write_fd: int) -> None:
        self.reader = open(read_fd, "rb")  # noqa: SIM115
        self.writer = open(write_fd, "wb")  # noqa: SIM115
        self.lock = RLock()
        self.ours: list[Any] = []
        self.our_numbers: dict[int, int] = {}
        self.theirs: dict[int, Any] = {}
        self.their_numbers: dict[int, int] = {}
        self.shared = Shared()
        self.depth = 0
        # Coding a message can itself ask something, such as a key's hash. That is an aside, and
        # leaves the half-updated containers alone.
        self.is_coding = False
        self.loop: Any = None

    def lost(self, reason: str) -> NoReturn:
        """End this process: the other side has gone, or has stopped making sense."""
        raise NotImplementedError

    def perform(self, action: str, args: list[Any]) -> Any:
        if action == "describe":
            return describe(self.ours[args[0]], self.is_trusted)
        return self.complete(*args) if action == "complete" else ACTIONS[action](*args)

    def complete(self, awaitable: Any) -> Any:
        """Await it on one lasting loop, since locks and queues belong to the loop they met."""
        import asyncio

        self.loop = self.loop or asyncio.new_event_loop()
        loop = asyncio.new_event_loop() if self.loop.is_running() else self.loop
        waiting = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            return loop.run_until_complete(awaitable)
        finally:
            asyncio._set_running_loop(waiting)

    def printed(self) -> str:
        """What this side has printed since it last answered."""
        return ""

    def answered(self, action: str, value: Any, raised: bool, printed: str) -> None:
        """Called with each answer from the other side."""

    def outgoing(self, line: str) -> str:
        return line

    def incoming(self, line: bytes) -> bytes:
        return line

    def send(self, line: str) -> None:
        try:
            self.writer.write(self.outgoing(line).encode() + b"\n")
            self.writer.flush()
        except OSError:
            self.lost("ended")

    def receive(self) -> list[Any]:
        """The next message: its kind, a note (the action, or what was printed), aside, value."""
        try:
            line = self.reader.readline(MAX_MESSAGE)
        except BaseException:  # noqa: BLE001
            self.lost("interrupted")  # By the script's own alarm. The answer is still to come.
        if not line.endswith(b"\n"):
            self.lost("oversized" if len(line) == MAX_MESSAGE else "ended")
        try:
            return self._coding(self._read, self.incoming(line))
        except Exception:  # noqa: BLE001
            self.lost("garbled")

    def _coding(self, work: Callable[..., Any], *args: Any) -> Any:
        was_coding, self.is_coding, limit = self.is_coding, True, sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, FRAMES_FOR_CODING))
        try:
            return work(*args)
        finally:
            self.is_coding = was_coding
            sys.setrecursionlimit(limit)

    def _read(self, line: bytes) -> list[Any]:
        kind, note, is_aside, *parts = messages.loads(line.decode())
        value = Codec(self, Shared() if is_aside else self.shared).unpack(*parts)
        if kind != "value" and not isinstance(value, tuple if kind == "ask" else Exception):
            raise TypeError("only an exception can be raised")
        return [kind, str(note), bool(is_aside), value]

    def _write(self, kind: str, note: str, is_aside: bool, value: Any) -> str:
        shared, is_outermost = Shared() if is_aside else self.shared, self.depth == 1
        try:
            parts = Codec(self, shared).pack(value, is_outermost, is_outermost and kind != "ask")
            return messages.dumps([kind, note, is_aside, *parts])
        except BaseException:
            for number in list(shared.containers):  # The two sides no longer agree on them.
                shared.release(number)
            raise

    def ask(self, action: str, *args: Any) -> Any:
        with self.lock:
            self.depth += 1
            try:
                self.send(self._coding(self._write, "ask", action, self.is_coding, args))
                while (message := self.receive())[0] == "ask":
                    self.answer(message)
            finally:
                self.depth -= 1
        kind, printed, _, value = message
        self.answered(action, value, kind != "value", printed)
        if kind != "value":
            raise value
        return value

    def answer(self, message: list[Any]) -> None:
        _, action, is_aside = message[:3]
        was_coding, self.is_coding = self.is_coding, self.is_coding or is_aside
        self.depth += 1
        try:
            # Popped, so that the arguments are held only if the callee kept them.
            kind, value = "value", self.perform(action, message.pop())
        except Unsupported:
            raise
        except BaseException as error:  # noqa: BLE001
            # Without its frames, what a memory bomb allocated is freed.
            kind, value = "raised", error.with_traceback(None)
        try:
            reply = self._coding(self._write, kind, self.printed(), is_aside, value)
        except Exception as error:  # noqa: BLE001
            problem = RuntimeError(f"the result cannot be passed on ({type(error).__name__})")
            reply = self._coding(self._write, "raised", "", is_aside, problem)
        self.is_coding = was_coding
        self.depth -= 1
        self.send(reply)

    def encode_special(self, value: Any, codec: Codec) -> list[Any] | None:
        """Classes, and the values that cross as copies although their class is not plain."""
        if id(value) in self.their_numbers:
            return ["yours", self.their_numbers[id(value)]]
        if value is NotImplemented:
            return ["not implemented"]
        if isinstance(value, type):
            return ["class", self._number(value)]
        if isinstance(value, loaded("enum", "Enum")):
            return ["member", *codec.encode_all([type(value), value.name, value.value])]
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return ["row", codec.encode(type(value)), codec.encode_all(value)]
        if isinstance(value, BaseException):
            parts = codec.encode_all([type(value), value.args, *errors.details(value)])
            # One that is raised back to where it came from is the same object again.
            return ["error", self._number(value), vars(value).get("_origin"), parts]
        return None

    def encode_handle(self, value: Any) -> list[Any]:
        tag = {GeneratorType: "generator", CoroutineType: "coroutine"}.get(type(value), "object")
        tag = "coroutine" if type(value).__name__.startswith("async_generator_a") else tag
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
            return self._error(parts[0], parts[1], *codec.decode_all(parts[2]))
        return self._handle(tag, *parts)

    def _error(self, number: int, origin: int | None, kind: Any, args: Any, *rest: Any) -> Any:
        if origin is not None:
            return errors.fill(self.ours[origin], args, *rest)
        error = errors.fill(errors.blank(kind, args), args, *rest)
        vars(error)["_origin"] = number
        return error

    def _number(self, value: Any) -> int:
        if id(value) not in self.our_numbers:
            self.our_numbers[id(value)] = len(self.ours)
            self.ours.append(value)
        return self.our_numbers[id(value)]

    def _class(self, number: int) -> type:
        if number not in self.theirs:
            kind = self.theirs[number] = mirror(self.ask("describe", number), self)
            if isinstance(kind, Mirror) or issubclass(kind, loaded("enum", "Enum")):
                self.their_numbers[id(kind)] = number
        return self.theirs[number]

    def _handle(self, tag: str, number: int, class_number: int) -> Any:
        if number not in self.theirs:
            kind: Any = self._class(class_number)
            if not issubclass(kind, Remote):
                kind = Mirror("object", (Remote,), {"_peer": self, "_fields_given": None})
            handle = self.theirs[number] = object.__new__(kind)
            self.their_numbers[id(handle)] = number
        if tag == "generator":
            return _generate(self.theirs[number])
        return self._wait_for(self.theirs[number]) if tag == "coroutine" else self.theirs[number]

    async def _wait_for(self, handle: Remote) -> Any:
        return self.ask("complete", handle)


def _generate(handle: Any) -> Any:
    """A real generator, for scripts that ask whether the result is one."""
    resume, sent = "send", None
    while True:
        try:
            item = getattr(handle, resume)(sent)
        except StopIteration as stop:
            return stop.value
        try:
            resume, sent = "send", (yield item)
        except GeneratorExit:
            if not handle._peer.depth:  # The garbage collector may close it in mid-message.
                handle.close()
            raise
        except Exception as error:  # noqa: BLE001
            resume, sent = "throw", error
