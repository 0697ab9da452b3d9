"""Stand-ins for the other process's objects and classes, and the descriptions behind them."""

from __future__ import annotations

import sys
from collections import abc, namedtuple
from types import CodeType, FunctionType, MethodType

from .subclasses import ask_for_subclass
from .values import MUTABLE, is_plain_type, loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .connection import Connection


def _special(names: str) -> frozenset[str]:
    return frozenset(f"__{name}__" for name in names.split())


COMPARISONS = _special("lt le gt ge sub rsub")
OPERATORS = COMPARISONS | _special(
    "call len iter next reversed contains getitem setitem delitem bool int float index round "
    "format enter exit neg pos abs invert add radd iadd isub mul rmul imul truediv rtruediv "
    "floordiv mod divmod pow matmul and or xor lshift rshift aenter aexit aiter anext"
)
# The special attributes that describe an object, and do not make it behave.
DESCRIPTIVE = _special(
    "name qualname all doc version annotations wrapped slots match_args dataclass_params code "
    "defaults kwdefaults self func file"
)
# A stand-in passes `isinstance` for these, as its original does.
PASSES_FOR: dict[str, type] = {
    kind.__name__: kind
    for kind in (*MUTABLE.values(), FunctionType, CodeType, map, filter, zip, property)
}
INTERFACES = ("Mapping", "MutableMapping", "Sequence", "MutableSequence", "Set", "MutableSet")


class Unsupported(BaseException):
    """The script does something that cannot cross the bridge. No `except Exception` hides it."""


class AttemptExit(SystemExit, Exception):
    """The attempt asked to exit. A script may catch this like any other failure of a case."""


class Mirror(type):
    """The class of a stand-in class: calling it, or reading from it, reaches the real one."""

    _peer: Connection
    _fields_given: list[Any] | None

    def __new__(cls, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Mirror:
        if "_peer" in members or any(issubclass(base, Exception) for base in bases):
            return super().__new__(cls, name, bases, members)
        peer = next(base._peer for base in bases if isinstance(base, Mirror))
        if not peer.is_trusted or not all(isinstance(base, Mirror) for base in bases):
            raise Unsupported(f"class {name} inherits from the classes of both sides")
        return ask_for_subclass(peer, name, bases, members, sys._getframe(1).f_globals)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if "_peer" not in vars(cls):  # This side's own subclass of an exception.
            return super().__call__(*args, **kwargs)
        return cls._peer.ask("call", cls, args, kwargs)

    def __getattr__(cls, name: str) -> Any:
        if name == "__dataclass_fields__" and cls._fields_given is not None:
            type.__setattr__(cls, name, fields := _dataclass_fields(cls._fields_given))
            return fields
        if name == "__signature__" and cls._peer.is_trusted:
            return _signature(*cls._peer.ask("parameters", cls))
        if (name.startswith("__") and name not in DESCRIPTIVE) or "_peer" not in vars(cls):
            raise AttributeError(name)
        return cls._peer.ask("getattr", cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        cls._peer.ask("setattr", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls._peer.ask("delattr", cls, name)

    def __dir__(cls) -> list[str]:
        return cls._peer.ask("dir", cls)


class Forwarded:
    """An attribute that every class has, so that `__getattr__` is never asked for it."""

    def __init__(self, name: str, of_class: Any) -> None:
        self.name, self.of_class = name, of_class

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self.of_class
        return instance._peer.ask("getattr", instance, self.name)


class Remote:
    """An object that lives in the other process."""

    __slots__ = ("__weakref__",)
    _peer: Connection

    def __getattr__(self, name: str) -> Any:
        if name == "__dataclass_fields__":
            return getattr(type(self), name)
        if name == "__signature__" and callable(self):
            return _signature(*self._peer.ask("parameters", self))
        if name.startswith("__") and name not in DESCRIPTIVE:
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

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        if self._peer.is_trusted:
            raise Unsupported("it pickles one of the attempt's objects")
        raise TypeError("an object of the check's cannot be pickled")

    def __copy__(self) -> Any:
        return self._peer.ask("copy", self, False)

    def __deepcopy__(self, memo: object) -> Any:
        return self._peer.ask("copy", self, True)


del Remote.__slots__  # So that a script reads the original's.


def _operator(name: str) -> Callable[..., Any]:
    def forward(self: Remote, /, *args: Any, **kwargs: Any) -> Any:
        # `abs(result - expected) < 0.01` must not be the attempt's to answer either.
        if name in COMPARISONS and not isinstance(args[0], Remote):
            return NotImplemented
        if name in ("__exit__", "__aexit__"):
            args = (*args[:2], None)  # A traceback leads to the frames of the script.
        return self._peer.ask("operate", self, name, args, kwargs)

    return forward


def describe(kind: Any, is_secret: bool) -> dict[str, Any]:
    """All that the other side needs to build a stand-in for this class."""
    description: dict[str, Any] = {"module": str(kind.__module__), "name": kind.__name__}
    if issubclass(kind, loaded("enum", "Enum")):
        base = next((base for base in (str, int) if issubclass(kind, base)), None)
        members = [(name, member.value) for name, member in kind.__members__.items()]
        return description | {
            "members": members,
            "base": base,
            "flag": issubclass(kind, loaded("enum", "Flag")),
        }
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return description | {"columns": kind._fields}
    defined = {name for base in kind.__mro__ for name, value in vars(base).items() if value}
    passes_for = next((base for base in kind.__mro__ if base in PASSES_FOR.values()), None)
    is_function = kind is FunctionType
    return description | {
        "bases": [base for base in kind.__bases__ if base is not object],
        "fields": _describe_fields(kind, is_secret),
        "operators": OPERATORS & defined,
        "doc": None if is_secret or not isinstance(kind.__doc__, str) else kind.__doc__,
        "binds": is_function,
        # What passes for a function is asked for its code, which a script's keeps to itself.
        "passes_for": passes_for and not (is_secret and is_function) and passes_for.__name__,
        "interfaces": [name for name in INTERFACES if issubclass(kind, getattr(abc, name))],
    }


def _describe_fields(kind: type, is_secret: bool) -> list[Any] | None:
    if not hasattr(kind, "__dataclass_fields__"):
        return None
    dataclasses = sys.modules["dataclasses"]

    def facts(field: Any) -> dict[str, Any]:
        names = ("init",) if is_secret else ("init", "type", "default", "default_factory")
        return {n: getattr(field, n) for n in names if getattr(field, n) is not dataclasses.MISSING}

    return [(field.name, facts(field)) for field in dataclasses.fields(kind)]


def _dataclass_fields(described: list[Any]) -> dict[str, Any]:
    import dataclasses

    made = dataclasses.make_dataclass("Fields", [name for name, _ in described])
    fields = vars(made)["__dataclass_fields__"]
    for name, facts in described:
        for fact in facts.keys() & {"init", "type", "default", "default_factory"}:
            setattr(fields[name], fact, facts[fact])
    return fields


def mirror(description: dict[str, Any], peer: Connection) -> type:
    """The class itself if both sides have it and it is harmless, or else a stand-in."""
    module, name = description["module"], description["name"]
    if module.partition(".")[0] in sys.stdlib_module_names and module in sys.modules:
        known = vars(sys.modules[module]).get(name)
        if type(known) is not Mirror and isinstance(known, type):
            if is_plain_type(known) or issubclass(known, Exception):
                return known
            if issubclass(known, BaseException):
                return AttemptExit
    members = {"_peer": peer, "_fields_given": description.get("fields"), "__module__": module}
    if "members" in description:
        return _enumeration(description, peer)
    if "columns" in description:
        row = namedtuple(name, description["columns"], rename=True)  # type: ignore[misc]
        return Mirror(name, (row,), members | {"__getattr__": _from_original(peer)})
    if errors := tuple(base for base in description["bases"] if issubclass(base, BaseException)):
        return Mirror(name, errors, members | {"__str__": _message, "__getattr__": _from_class})
    return _stand_in(description, members, peer)


def _stand_in(description: dict[str, Any], members: dict[str, Any], peer: Connection) -> type:
    members |= {name: _operator(name) for name in OPERATORS if name in description["operators"]}
    members |= {"__slots__": (), "__dict__": property(_variables)}
    members["__doc__"] = Forwarded("__doc__", description["doc"])
    if description["binds"]:
        members["__module__"] = Forwarded("__module__", "builtins")
        members["__annotations__"] = Forwarded("__annotations__", {})
        members["__get__"] = lambda self, to, _=None: self if to is None else MethodType(self, to)
    if passes_for := PASSES_FOR.get(description["passes_for"]):
        members["__class__"] = property(lambda self: passes_for)
    bases = tuple(base for base in description["bases"] if issubclass(base, Remote))
    kind = Mirror(description["name"], bases or (Remote,), members)
    type.__delattr__(kind, "__slots__")
    for name in INTERFACES:
        if name in description["interfaces"]:
            getattr(abc, name).register(kind)
    return kind


def _variables(self: Remote) -> Any:
    try:
        return self._peer.ask("vars", self)
    except TypeError:
        raise AttributeError("__dict__") from None


def _signature(parameters: list[Any], returns: dict[str, Any]) -> Any:
    from inspect import Parameter, Signature

    return Signature([Parameter(name, kind, **rest) for name, kind, rest in parameters], **returns)


def _from_class(error: BaseException, name: str) -> Any:
    """An exception crosses as a copy, and finds its constants and methods on its class."""
    if name.startswith("_"):
        raise AttributeError(name)
    found = getattr(type(error), name)
    return found.__get__(error) if hasattr(type(found), "__get__") else found


def _message(error: BaseException) -> str:
    return vars(error).get("_message", "")


def _from_original(peer: Connection) -> Callable[[Any, str], Any]:
    """A `__getattr__` for a value that crossed as a copy: its methods stayed behind."""

    def look_up(self: Any, name: str) -> Any:
        if name.startswith("_") or name in ("name", "value"):
            raise AttributeError(name)
        return peer.ask("getattr", self, name)

    return look_up


def _enumeration(description: dict[str, Any], peer: Connection) -> type:
    base = description["base"] if description["base"] in (str, int) else None
    members = [(name, value) for name, value in description["members"] if name[0] != "_"]
    from enum import Enum, Flag

    make: Any = Flag if description["flag"] else Enum
    kind = make(description["name"], members, type=base)
    kind.__getattr__ = _from_original(peer)
    kind.__str__ = lambda self: peer.ask("str", self)
    return kind
