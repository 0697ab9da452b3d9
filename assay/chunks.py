"""Many rows in parts, since a query takes only so many parameters."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
CHUNK = 200


def chunks(rows: Iterable[T], size: int | None = None) -> Iterator[list[T]]:
    """Lists of `size` rows each, by default `CHUNK`. The last may be shorter."""
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size or CHUNK)), [])
