"""Plain values as JSON, and back.

Decoding calls only the constructors named here, so a value from the attempt has no behaviour of
its own: a subclass of int that claims to equal everything arrives as the int that it is.
"""

from __future__ import annotations

import sys
from collections import Counter, OrderedDict, defaultdict, deque

from .shared_containers import Shared, contents, is_array

TYPE_CHECKING = False  # Importing `typing` would add a quarter to the start-up time.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .connection import Connection

MUTABLE: dict[str, Any] = {
    kind.__name__: kind
    for kind in (list, dict, set, bytearray, deque, OrderedDict, Counter, defaultdict)
}
AS_THEY_ARE = frozenset({type(None), bool, float, str})
FROZEN = {"tuple": tuple, "frozenset": frozenset}
SCALARS: dict[Any, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}
DATE = ("year", "month", "day")
TIME = ("hour", "minute", "second", "microsecond")
ADDRESSES = [f"IPv{n}{kind}" for n in (4, 6) for kind in ("Interface", "Address", "Network")]


def _fields(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _with_zone(*names: str) -> Callable[[Any], list[Any]]:
    """A zone of someone's own making crosses as the offset that it gives at that moment."""

    def parts(value: Any) -> list[Any]:
        if (zone := value.tzinfo) is not None and not is_plain_type(type(zone)):
            offset = value.utcoffset()
            zone = None if offset is None else sys.modules["datetime"].timezone(offset)
        return [*_fields(*names)(value), zone]

    return parts


def _zone(zone: Any) -> list[Any]:
    offset = zone.utcoffset(None)
    return [offset] if zone.tzname(None) == type(zone)(offset).tzname(None) else [offset, str(zone)]


# Each type is rebuilt by calling it with these parts. A subclass comes before its base.
BUILT: dict[tuple[str, str], Callable[[Any], list[Any]]] = {
    ("decimal", "Decimal"): lambda value: [sys.modules["decimal"].Decimal.__str__(value)],
    ("datetime", "datetime"): _with_zone(*DATE, *TIME),
    ("datetime", "date"): _fields(*DATE),
    ("datetime", "time"): _with_zone(*TIME),
    ("datetime", "timedelta"): _fields("days", "seconds", "microseconds"),
    ("datetime", "timezone"): _zone,
    ("zoneinfo", "ZoneInfo"): _fields("key"),
    ("fractions", "Fraction"): _fields("numerator", "denominator"),
    ("uuid", "UUID"): _fields("hex"),
    ("pathlib", "Path"): lambda value: [str(value)],
    ("pathlib", "PurePosixPath"): lambda value: [str(value)],
    **{("ipaddress", name): lambda value: [str(value)] for name in ADDRESSES},
    ("builtins", "complex"): _fields("real", "imag"),
    ("builtins", "range"): _fields("start", "stop", "step"),
    ("builtins", "slice"): _fields("start", "stop", "step"),
}


def loaded(module: str, name: str) -> Any:
    """A class for `isinstance`. Until its module is imported nothing is one, so none need be."""
    return getattr(sys.modules.get(module), name, ())


def is_plain_type(kind: type) -> bool:
    """Whether values of exactly this class cross as copies."""
    simple = (bool, int, float, str, bytes, object, type(None), *FROZEN.values())
    built = (getattr(sys.modules.get(module), name, None) for module, name in BUILT)
    return any(kind is known for known in (*simple, *MUTABLE.values(), *built))


class Codec:
    """Encodes or decodes one message.

    Both ends know a mutable container by its number in `shared`, and a message starts with the
    changes to those. So aliases and cycles survive, and a change reaches the other copy.
    """

    def __init__(self, peer: Connection, shared: Shared) -> None:
        self.peer = peer
        self.shared = shared
        self.in_step: set[int] = set()

    def pack(self, value: Any, everything: bool, trim: bool) -> list[Any]:
        """A callback's message looks for changes within bounds, and a call's in `everything`."""
        shared, changes = self.shared, []
        numbers = list(shared.containers) if everything else shared.newest()
        self.in_step = set(numbers) if everything else shared.affordable()
        for number in numbers:
            is_unused = shared.is_unused(number)
            if (is_unused or number in self.in_step) and shared.changed(number):
                changes.append([number, self.encode_all(shared.agreed[number])])
            if is_unused:
                shared.release(number)
        surplus = shared.containers.keys() - shared.affordable() if trim else ()
        data = self.encode(value)
        for number in surplus:
            shared.release(number)
        released, shared.released = shared.released, []
        return [changes, data, released]

    def unpack(self, changes: list[Any], data: Any, released: list[int]) -> Any:
        for number, parts in changes:
            self.shared.fill(number, self.decode_all(parts))
        value = self.decode(data)
        for number in released:
            self.shared.forget(number)
        return value

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in AS_THEY_ARE:
            return value
        if kind is int:
            return value if value.bit_length() < 64 else ["int", hex(value)]
        if (number := self.shared.numbers.get(id(value))) in self.in_step:
            return ["again", number]
        if MUTABLE.get(kind.__name__) is kind:
            option = getattr(value, "default_factory", None) or getattr(value, "maxlen", None)
            return self._encode_container(value, option)
        if kind is tuple or kind is frozenset:
            return [kind.__name__, self.encode_all(value)]
        return self.peer.encode_special(value, self) or self._encode_by_base(value)

    def encode_all(self, values: Any) -> list[Any]:
        return [value if type(value) in AS_THEY_ARE else self.encode(value) for value in values]

    def _encode_container(self, container: Any, option: Any) -> list[Any]:
        self.in_step.add(number := self.shared.add(container, parts := contents(container)))
        return [type(container).__name__, number, self.encode(option), self.encode_all(parts)]

    def _encode_by_base(self, value: Any) -> Any:
        if is_array(value):
            return self._encode_container(value, (value.shape, value.dtype.str))
        for (module, name), parts in BUILT.items():
            if isinstance(value, loaded(module, name)):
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
        if tag in MUTABLE or tag == "ndarray":
            return self._decode_container(tag, *parts)
        if tag in FROZEN:
            return FROZEN[tag](self.decode_all(parts[0]))
        if tag == "again":
            return self.shared.containers[parts[0]]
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

    def _decode_container(self, tag: str, number: int, option: Any, parts: list[Any]) -> Any:
        option = self.decode(option)
        if tag == "ndarray":
            container = __import__("numpy").zeros(*option)
            if not is_array(container):
                raise ValueError("only an array of numbers is a plain value")
        elif tag == "deque":
            container = deque(maxlen=option)
        else:
            container = defaultdict(option) if tag == "defaultdict" else MUTABLE[tag]()
        self.shared.add(container, [], number)
        self.shared.fill(number, self.decode_all(parts))
        return container
