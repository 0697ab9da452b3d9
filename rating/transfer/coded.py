"""A long list with few distinct values, held so that a million rows cost four megabytes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
U = TypeVar("U", bound=Hashable)
Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Coded(Generic[T]):
    values: list[T]
    codes: Indices

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> T:
        return self.values[self.codes[row]]

    def at(self, rows: Indices) -> list[T]:
        return list(map(self.values.__getitem__, self.codes[rows].tolist()))

    def first_with(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def where(self, test: Callable[[T], Any]) -> NDArray[np.bool_]:
        return np.array([bool(test(value)) for value in self.values], dtype=bool)[self.codes]

    def map(self, convert: Callable[[T], U]) -> "Coded[U]":
        """Convert each distinct value once. Those that become equal share a code."""
        converted = coded(map(convert, self.values))
        return Coded(converted.values, converted.codes[self.codes])

    def take(self, rows: Indices) -> "Coded[T]":
        """These rows, with only the values that they use, in order of appearance."""
        codes = self.codes[rows]
        firsts, renumbered = _renumber(codes)
        return Coded([self.values[code] for code in codes[firsts].tolist()], renumbered)


def coded(values: Iterable[U]) -> Coded[U]:
    index: dict[U, int] = {}
    codes = np.fromiter((index.setdefault(value, len(index)) for value in values), np.int32)
    return Coded(list(index), codes)


def constant(value: T, rows: int) -> Coded[T]:
    return Coded([value], np.zeros(rows, np.int32))


def combinations(*parts: Coded[Any]) -> tuple[Indices, Indices]:
    """The first row of each combination of values, and each row's combination."""
    firsts, codes = _renumber(parts[0].codes)
    for part in parts[1:]:
        if len(part.values) > 1:
            firsts, codes = _renumber(codes.astype(np.int64) * len(part.values) + part.codes)
    return firsts, codes


def zipped(*parts: Coded[Any]) -> Coded[tuple[Any, ...]]:
    firsts, codes = combinations(*parts)
    return Coded(list(zip(*(part.at(firsts) for part in parts), strict=True)), codes)


def stacked(parts: Sequence[Coded[T]]) -> Coded[T]:
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])]).tolist()
    codes = [part.codes + start for part, start in zip(parts, starts, strict=True)]
    return Coded([value for part in parts for value in part.values], np.concatenate(codes))


def _renumber(codes: Indices) -> tuple[Indices, Indices]:
    _, firsts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order).astype(np.int32)[inverse]
