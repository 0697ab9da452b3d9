"""Plain values as JSON, and back.

Decoding calls only the constructors named here, so a value from the attempt has no behaviour of
its own: a subclass of int that claims to equal everything arrives as the int that it is.
"""

from __future__ import annotations

import sys
from collections import Counter, OrderedDict, defaultdict, deque

TYPE_CHECKING = False  # Importing `typing` would add a quarter to the start-up time.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .peer import Peer

MUTABLE: dict[str, Any] = {
    kind.__name__: kind
    for kind in (list, dict, set, bytearray, deque, OrderedDict, Counter, defaultdict)
}
AS_THEY_ARE = frozenset({type(None), bool, float, str})
FROZEN = {"tuple": tuple, "frozenset": frozenset}
SCALARS: dict[Any, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}
DATE = ("year", "month", "day")
TIME = ("hour", "minute", "second", "microsecond", "tzinfo")


def _fields(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _zone(zone: Any) -> list[Any]:
    offset = zone.utcoffset(None)
    return [offset] if zone.tzname(None) == type(zone)(offset).tzname(None) else [offset, str(zone)]


# Each type is rebuilt by calling it with these parts. A subclass comes before its base.
BUILT: dict[tuple[str, str], Callable[[Any], list[Any]]] = {
    ("decimal", "Decimal"): lambda value: [sys.modules["decimal"].Decimal.__str__(value)],
    ("datetime", "datetime"): _fields(*DATE, *TIME),
    ("datetime", "date"): _fields(*DATE),
    ("datetime", "time"): _fields(*TIME),
    ("datetime", "timedelta"): _fields("days", "seconds", "microseconds"),
    ("datetime", "timezone"): _zone,
    ("zoneinfo", "ZoneInfo"): _fields("key"),
    ("fractions", "Fraction"): _fields("numerator", "denominator"),
    ("uuid", "UUID"): _fields("hex"),
    ("pathlib", "Path"): lambda value: [str(value)],
    ("pathlib", "PurePosixPath"): lambda value: [str(value)],
    ("builtins", "complex"): _fields("real", "imag"),
    ("builtins", "range"): _fields("start", "stop", "step"),
    ("builtins", "slice"): _fields("start", "stop", "step"),
}


def is_plain_type(kind: type) -> bool:
    simple = (bool, int, float, str, bytes, object, type(None), *FROZEN.values())
    built = (getattr(sys.modules.get(module), name, None) for module, name in BUILT)
    return any(kind is known for known in (*simple, *MUTABLE.values(), *built))


def contents(container: Any) -> list[Any]:
    if isinstance(container, dict):
        return [part for pair in container.items() for part in pair]
    return list(container)


def refill(container: Any, parts: list[Any]) -> None:
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            container[key] = value
    elif isinstance(container, set):
        container.update(parts)
    else:
        container.extend(parts)


class Codec:
    """Encodes and decodes the values of one call and its answer.

    Both ends number the call's mutable containers in the same order. So aliases and cycles
    survive, and a change to an argument is made to the caller's own object.
    """

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.containers: list[Any] = []
        self.numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in AS_THEY_ARE:
            return value
        if kind is int:
            return value if value.bit_length() < 64 else ["int", hex(value)]
        if id(value) in self.numbers:
            return ["again", self.numbers[id(value)]]
        if MUTABLE.get(kind.__name__) is kind:
            self._number(value)
            option = getattr(value, "default_factory", None) or getattr(value, "maxlen", None)
            return [kind.__name__, self.encode(option), self.encode_all(contents(value))]
        if kind is tuple or kind is frozenset:
            return [kind.__name__, self.encode_all(value)]
        return self.peer.encode_special(value, self) or self._encode_by_base(value)

    def encode_all(self, values: Any) -> list[Any]:
        return [value if type(value) in AS_THEY_ARE else self.encode(value) for value in values]

    def _encode_by_base(self, value: Any) -> Any:
        for (module, name), parts in BUILT.items():
            if isinstance(value, getattr(sys.modules.get(module), name, ())):
                fold = getattr(value, "fold", 0)
                return ["built", module, name, self.encode_all(parts(value)), fold]
        if isinstance(value, bytes):
            return ["bytes", value.hex()]
        for base, plain in SCALARS.items():
            if isinstance(value, base):
                return self.encode(plain(value))
        for frozen in FROZEN.values():
            if isinstance(value, frozen):
                return self.encode(frozen(value))
        if "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].generic):
            return self.encode(value.item())
        return self.peer.encode_handle(value)

    def decode(self, data: Any) -> Any:
        if type(data) is not list:
            return data
        tag, *parts = data
        if tag in MUTABLE:
            container = MUTABLE[tag]()
            if tag == "deque":
                container = deque(maxlen=parts[0])
            self._number(container)
            if tag == "defaultdict":
                container.default_factory = self.decode(parts[0])
            refill(container, self.decode_all(parts[1]))
            return container
        if tag in FROZEN:
            return FROZEN[tag](self.decode_all(parts[0]))
        if tag == "again":
            return self.containers[parts[0]]
        if tag == "int":
            return int(parts[0], 16)
        if tag == "bytes":
            return bytes.fromhex(parts[0])
        if tag == "built":
            return self._build(*parts)
        return self.peer.decode_special(tag, parts, self)

    def decode_all(self, data: list[Any]) -> list[Any]:
        return [self.decode(item) if type(item) is list else item for item in data]

    def _build(self, module: str, name: str, parts: list[Any], fold: int) -> Any:
        if (module, name) not in BUILT:
            raise ValueError(f"{module}.{name} is not a plain type")
        value = getattr(__import__(module), name)(*self.decode_all(parts))
        return value.replace(fold=1) if fold else value

    def _number(self, container: Any) -> None:
        self.numbers[id(container)] = len(self.containers)
        self.containers.append(container)

    def snapshot(self) -> list[list[Any]]:
        return [contents(container) for container in self.containers]

    def encode_changes(self, snapshot: list[list[Any]]) -> list[Any]:
        """The new contents of each container that has changed since `snapshot`."""
        changes = []
        for number, before in enumerate(snapshot):
            after = contents(self.containers[number])
            if list(map(id, before)) != list(map(id, after)):
                changes.append([number, self.encode_all(after)])
        return changes

    def apply_changes(self, changes: list[Any]) -> None:
        for number, parts in changes:
            refill(self.containers[number], self.decode_all(parts))
