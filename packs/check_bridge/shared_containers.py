"""The mutable containers that both processes hold a copy of, and which of them have changed."""

from __future__ import annotations

import sys
from itertools import islice
from operator import is_

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Every message looks through what is kept in step, so that is bounded.
MOST_CONTAINERS = 200
MOST_ITEMS = 5000


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return type(value) is getattr(numpy, "ndarray", None) and value.dtype.kind in "biufc"


def contents(container: Any) -> list[Any]:
    """A container's items as one flat list. A dict gives keys and values in turn."""
    if isinstance(container, dict):
        return [part for pair in list(container.items()) for part in pair]
    return [container.tobytes()] if is_array(container) else list(container)


def refill(container: Any, parts: list[Any]) -> None:
    """Replace the container's items, in place, with `parts` as `contents` gives them."""
    if is_array(container):
        container.flat = sys.modules["numpy"].frombuffer(parts[0], container.dtype)
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            container[key] = value
    elif isinstance(container, set):
        container.update(parts)
    else:
        container.extend(parts)


class Shared:
    """Each container under the number that both sides know it by, with its last agreed contents."""

    def __init__(self) -> None:
        self.containers: dict[int, Any] = {}
        self.agreed: dict[int, list[Any]] = {}
        self.numbers: dict[int, int] = {}
        self.released: list[int] = []
        self.last = 0

    def add(self, container: Any, parts: list[Any], number: int = 0) -> int:
        number = number or self.last + 1
        self.last = max(self.last, number)
        self.containers[number], self.agreed[number] = container, parts
        self.numbers[id(container)] = number
        return number

    def fill(self, number: int, parts: list[Any]) -> None:
        refill(self.containers[number], parts)
        self.agreed[number] = parts

    def forget(self, number: int) -> None:
        if number in self.containers:
            identity = id(self.containers.pop(number))
            del self.agreed[number]
            if self.numbers.get(identity) == number:
                del self.numbers[identity]

    def release(self, number: int) -> None:
        """Forget a container, and have the next message tell the other side to."""
        self.forget(number)
        self.released.append(number)

    def newest(self) -> list[int]:
        return list(islice(reversed(self.containers), MOST_CONTAINERS))[::-1]

    def affordable(self) -> set[int]:
        """The newest containers, as far as the bounds allow."""
        chosen, room = set(), MOST_ITEMS
        for number in reversed(self.newest()):
            size = getattr(self.containers[number], "size", len(self.agreed[number]))
            if size <= room:
                chosen.add(number)
                room -= size
        return chosen

    def is_unused(self, number: int) -> bool:
        return sys.getrefcount(self.containers[number]) <= 2  # This table's, and the argument.

    def changed(self, number: int) -> bool:
        container, before = self.containers[number], self.agreed[number]
        after = contents(container)
        if len(before) == len(after) and all(map(is_, before, after)):
            return False
        if is_array(container) and before == after:
            return False
        self.agreed[number] = after
        return True
