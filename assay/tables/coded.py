"""A long list with few distinct values, held so that a million rows cost four megabytes."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U", bound=Hashable)
V = TypeVar("V")
Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Coded(Generic[T]):
    """Each distinct value is held and interpreted once; `codes` says which one a row has."""

    distinct: list[T]
    codes: Indices

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> T:
        return self.distinct[self.codes[row]]

    def at(self, rows: Indices) -> list[T]:
        return list(map(self.distinct.__getitem__, self.codes[rows].tolist()))

    def first_with(self, code: int) -> int:
        """The index of the first row that holds `distinct[code]`."""
        return int(np.argmax(self.codes == code))

    def spread(self, per_distinct: Sequence[V]) -> list[V]:
        """One entry per row, from one per distinct value."""
        return list(map(per_distinct.__getitem__, self.codes.tolist()))

    def uses(self, rows: Indices | slice = slice(None)) -> Counter[T]:
        """How many of these `rows` hold each value."""
        counts: Counter[T] = Counter()
        codes, times = np.unique(self.codes[rows], return_counts=True)
        for code, count in zip(codes.tolist(), times.tolist(), strict=True):
            counts[self.distinct[code]] += count
        return counts

    def where(self, test: Callable[[T], Any]) -> NDArray[np.bool_]:
        return np.array([bool(test(value)) for value in self.distinct], dtype=bool)[self.codes]

    def map(self, convert: Callable[[T], U]) -> "Coded[U]":
        """Convert each distinct value once. Those that become equal share a code."""
        converted = coded(map(convert, self.distinct))
        return Coded(converted.distinct, converted.codes[self.codes])

    def take(self, rows: Indices) -> "Coded[T]":
        """These rows, with only the values that they use, in order of appearance."""
        codes = self.codes[rows]
        firsts, renumbered = _renumber(codes)
        return Coded([self.distinct[code] for code in codes[firsts].tolist()], renumbered)


def coded(values: Iterable[U]) -> Coded[U]:
    """`values`, with the distinct ones in order of appearance."""
    index: dict[U, int] = {}
    codes = np.fromiter((index.setdefault(value, len(index)) for value in values), np.int32)
    return Coded(list(index), codes)


def constant(value: T, rows: int) -> Coded[T]:
    """So many `rows` of one `value`."""
    return Coded([value], np.zeros(rows, np.int32))


def combinations(*parts: Coded[Any]) -> tuple[Indices, Indices]:
    """The first row of each combination of values, and each row's combination."""
    firsts, codes = _renumber(parts[0].codes)
    for part in parts[1:]:
        if len(part.distinct) > 1:
            firsts, codes = _renumber(codes.astype(np.int64) * len(part.distinct) + part.codes)
    return firsts, codes


def zipped(*parts: Coded[Any]) -> Coded[tuple[Any, ...]]:
    """Equally long `parts` side by side: a tuple for each row."""
    firsts, codes = combinations(*parts)
    return Coded(list(zip(*(part.at(firsts) for part in parts), strict=True)), codes)


def stacked(parts: Sequence[Coded[T]]) -> Coded[T]:
    """`parts` end to end. Values that they share are not merged."""
    starts = np.cumsum([0, *(len(part.distinct) for part in parts[:-1])]).tolist()
    codes = [part.codes + start for part, start in zip(parts, starts, strict=True)]
    return Coded([value for part in parts for value in part.distinct], np.concatenate(codes))


def _renumber(codes: Indices) -> tuple[Indices, Indices]:
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order).astype(np.int32)[inverse]
