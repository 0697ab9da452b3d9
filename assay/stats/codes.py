"""Number distinct values from 0, and add weights up by those numbers."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy

from assay.stats.columns import Codes, Floats, sorted_levels

# Means that are equal on paper differ in their last bits when summed in another order.
TIE = 1e-13
# Up to this many entries, building a sparse matrix takes longer than multiplying by a dense one.
MOST_DENSE = 128


def renumber(keys: Codes) -> Codes:
    """Non-negative whole numbers as 0, 1, 2 and so on, in the same order."""
    if keys.size and keys.max() < 4 * keys.size:
        seen = np.zeros(count(keys), dtype=bool)
        seen[keys] = True
        found = np.flatnonzero(seen)
        places = np.empty(len(seen), dtype=np.intp)
        places[found] = np.arange(len(found))
        return places[keys]
    bits = keys.size.bit_length()
    if count(keys).bit_length() + bits > 62:
        return np.unique(keys, return_inverse=True)[1]
    # Sorting keys with their row in the low bits is several times faster than an argsort.
    tagged = np.sort(keys << bits | np.arange(keys.size))
    codes = np.empty_like(keys)
    ordered = tagged >> bits
    codes[tagged & (2**bits - 1)] = np.cumsum(np.diff(ordered, prepend=ordered[:1]) > 0)
    return codes


def combine(first: Codes, *rest: Codes) -> Codes:
    """Number the distinct rows of several columns of codes, in dictionary order."""
    for codes in rest:
        first = renumber(first * count(codes) + codes)
    return first


def count(codes: Codes) -> int:
    """How many codes there are, given that they are numbered from 0."""
    return int(codes.max(initial=-1)) + 1


def examples(codes: Codes) -> Codes:
    """For each code, a row that has it."""
    rows = np.zeros(count(codes), dtype=np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def ranked(values: Floats) -> Codes:
    """Number values in ascending order. Those that differ only by rounding error tie."""
    found, codes = sorted_levels(values)
    steps = np.diff(found, prepend=found[:1]) > TIE * np.abs(found)
    return np.cumsum(steps, dtype=np.intp)[codes]


def add_up(codes: Codes, weights: Floats, size: int = 0) -> Floats:
    """The total weight of each code."""
    return np.bincount(codes, weights, size).astype(float, copy=False)


def sparse(values: Floats, rows: Codes, columns: Codes, shape: tuple[int, int]) -> Any:
    """A CSR matrix with `values` at (`rows`, `columns`). Values in one cell are added up."""
    return scipy.sparse.csr_array((values, (rows, columns)), shape=shape)


class Bins:
    """Adds up the rows of weights that share a code, for one sample or a column per resample."""

    def __init__(self, codes: Codes, size: int | None = None) -> None:
        self.codes = codes
        self.size = count(codes) if size is None else size
        self._one_each = np.array_equal(codes, np.arange(self.size))

    def add(self, weights: Floats) -> Floats:
        if self._one_each:
            return weights
        if weights.size == len(weights):
            totals = np.bincount(self.codes, weights.ravel(), self.size)
            return totals.reshape(-1, *weights.shape[1:]).astype(weights.dtype, copy=False)
        return self._matrix @ weights

    def spread(self, totals: Floats) -> Floats:
        """Hand each row the entry of its bin."""
        return totals if self._one_each else totals.take(self.codes, axis=0)

    @cached_property
    def _matrix(self) -> Any:
        rows = len(self.codes)
        if self.size * rows <= MOST_DENSE:
            return (self.codes == np.arange(self.size)[:, None]).astype(np.float32)
        return sparse(np.ones(rows, np.float32), self.codes, np.arange(rows), (self.size, rows))
