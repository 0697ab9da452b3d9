"""Stand-ins for the other process's objects and classes, and the descriptions behind them."""

from __future__ import annotations

import sys
from collections import namedtuple
from enum import Enum, Flag

from .values import is_plain_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .peer import Peer


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


COMPARISONS = _special("lt le gt ge sub rsub")
OPERATORS = COMPARISONS | _special(
    "call len iter next reversed contains getitem setitem delitem bool int float index round "
    "format enter exit neg pos abs invert add radd iadd isub mul rmul imul truediv rtruediv "
    "floordiv mod divmod pow matmul and or xor lshift rshift"
)


class Unsupported(BaseException):
    """The script does something that cannot cross the boundary. No `except Exception` hides it."""


class AttemptExit(SystemExit, Exception):
    """The attempt asked to exit. A script may catch this like any other failure of a case."""


class Mirror(type):
    """The class of a stand-in class: calling it, or reading from it, reaches the real one."""

    _peer: Peer
    _field_names: list[str] | None

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Mirror:
        if "_peer" not in members:
            raise Unsupported(f"class {name} inherits from one of the attempt's classes")
        return super().__new__(cls, name, bases, members)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls._peer.ask("call", cls, args, kwargs)

    def __getattr__(cls, name: str) -> Any:
        if name == "__dataclass_fields__" and cls._field_names is not None:
            import dataclasses

            fields = dataclasses.make_dataclass("Fields", cls._field_names)
            cls.__dataclass_fields__ = vars(fields)[name]
            return vars(fields)[name]
        if name.startswith("__"):
            raise AttributeError(name)
        return cls._peer.ask("getattr", cls, name)


class Remote:
    """An object that lives in the other process."""

    __slots__ = ("__weakref__",)
    _peer: Peer

    def __getattr__(self, name: str) -> Any:
        if name == "__dataclass_fields__":
            return getattr(type(self), name)
        if name == "__signature__" and callable(self):
            return _signature(self._peer.ask("parameters", self))
        if name.startswith("__") and name not in ("__name__", "__qualname__", "__all__"):
            raise AttributeError(name)
        return self._peer.ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._peer.ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._peer.ask("delattr", self, name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Remote):
            return self._peer.ask("equal", self, other) is True
        # Never ask the attempt whether its result equals the expected value: it could say yes.
        plain = self._peer.ask("plain", self)
        return plain is not None and not isinstance(plain, Remote) and plain == other

    def __hash__(self) -> int:
        return self._peer.ask("hash", self)

    def __repr__(self) -> str:
        return self._peer.ask("repr", self)

    def __str__(self) -> str:
        return self._peer.ask("str", self)

    def __dir__(self) -> list[str]:
        return self._peer.ask("dir", self)

    def __copy__(self) -> Any:
        return self._peer.ask("copy", self, False)

    def __deepcopy__(self, memo: object) -> Any:
        return self._peer.ask("copy", self, True)


def _operator(name: str) -> Callable[..., Any]:
    def forward(self: Remote, /, *args: Any, **kwargs: Any) -> Any:
        # `abs(result - expected) < 0.01` must not be the attempt's to answer either.
        if name in COMPARISONS and not isinstance(args[0], Remote):
            return NotImplemented
        if name == "__exit__":
            args = (*args[:2], None)  # A traceback leads to the frames of the script.
        return self._peer.ask("operate", self, name, args, kwargs)

    return forward


def describe(kind: type) -> dict[str, Any]:
    """All that the other side needs to build a stand-in for this class."""
    description: dict[str, Any] = {"module": str(kind.__module__), "name": kind.__name__}
    if issubclass(kind, Enum):
        base = next((base for base in (str, int) if issubclass(kind, base)), None)
        members = [(name, member.value) for name, member in kind.__members__.items()]
        return description | {"members": members, "base": base, "flag": issubclass(kind, Flag)}
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return description | {"columns": kind._fields}
    fields = None
    if hasattr(kind, "__dataclass_fields__"):
        fields = [field.name for field in sys.modules["dataclasses"].fields(kind)]
    defined = {name for base in kind.__mro__ for name, value in vars(base).items() if value}
    bases = [base for base in kind.__bases__ if base is not object]
    return description | {"bases": bases, "fields": fields, "operators": OPERATORS & defined}


def mirror(description: dict[str, Any], peer: Peer) -> type:
    """The class itself if both sides have it and it is harmless, or else a stand-in."""
    module, name = description["module"], description["name"]
    if module.partition(".")[0] in sys.stdlib_module_names and module in sys.modules:
        known = vars(sys.modules[module]).get(name)
        if type(known) is not Mirror and isinstance(known, type):
            if is_plain_type(known) or issubclass(known, Exception):
                return known
            if issubclass(known, BaseException):
                return AttemptExit
    members = {"_peer": peer, "_field_names": description.get("fields"), "__module__": module}
    if "members" in description:
        return _enumeration(description, peer)
    if "columns" in description:
        row = namedtuple(name, description["columns"], rename=True)  # type: ignore[misc]
        return Mirror(name, (row,), members | {"__getattr__": _from_original(peer)})
    if errors := tuple(base for base in description["bases"] if issubclass(base, BaseException)):
        return Mirror(name, errors, members | {"__str__": _message})
    members |= {name: _operator(name) for name in OPERATORS if name in description["operators"]}
    members |= {"__slots__": (), "__dict__": property(lambda self: peer.ask("vars", self))}
    members["__doc__"] = property(lambda self: peer.ask("getattr", self, "__doc__"))
    bases = tuple(base for base in description["bases"] if issubclass(base, Remote))
    return Mirror(name, bases or (Remote,), members)


def _signature(parameters: list[Any]) -> Any:
    from inspect import Parameter, Signature

    return Signature(
        [
            Parameter(name, kind, default=default[0] if default else Parameter.empty)
            for name, kind, default in parameters
        ]
    )


def _message(error: BaseException) -> str:
    return vars(error).get("_message", "")


def _from_original(peer: Peer) -> Callable[[Any, str], Any]:
    """A `__getattr__` for a value that crossed as a copy: its methods stayed behind."""

    def look_up(self: Any, name: str) -> Any:
        if name.startswith("_") or name in ("name", "value"):
            raise AttributeError(name)
        return peer.ask("getattr", self, name)

    return look_up


def _enumeration(description: dict[str, Any], peer: Peer) -> type:
    base = description["base"] if description["base"] in (str, int) else None
    members = [(name, value) for name, value in description["members"] if name[0] != "_"]
    make: Any = Flag if description["flag"] else Enum
    kind = make(description["name"], members, type=base)
    kind.__getattr__ = _from_original(peer)
    kind.__str__ = lambda self: peer.ask("str", self)
    return kind
