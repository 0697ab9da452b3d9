"""Labels that may tie. An item is shared among its tied labels, so none is dropped or preferred."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.stats.bootstrap import quotient
from assay.stats.columns import Codes, Column, Mask, numbers
from assay.stats.people import leaders, packed

Floats = NDArray[Any]


@dataclass(frozen=True)
class Slots:
    """Slots by items: each label, and how much it counts. An empty slot is NaN and counts 0."""

    labels: Floats
    shares: Floats

    @classmethod
    def each(cls, rows: Floats) -> "Slots":
        """Every label counts in full."""
        rows = np.atleast_2d(rows)
        return cls(rows, (~np.isnan(rows)).astype(float))

    @classmethod
    def usual(cls, rows: Floats, *, ordered: bool) -> "Slots":
        """Each item's median or commonest label. Where several tie, they share one vote."""
        if len(rows) == 1:
            return cls.each(rows)
        if np.isnan(rows).all():
            return cls.each(np.full(rows.shape[1], np.nan))
        labels = _middle(rows) if ordered else _commonest(rows)
        given = ~np.isnan(labels)
        return cls(labels, given / np.maximum(given.sum(axis=0), 1))

    @classmethod
    def stack(cls, parts: Sequence["Slots"]) -> "Slots":
        return cls(np.vstack([p.labels for p in parts]), np.vstack([p.shares for p in parts]))

    @cached_property
    def given(self) -> Mask:
        return np.count_nonzero(self.shares, axis=0) > 0

    @cached_property
    def tied(self) -> Mask:
        return np.count_nonzero((self.shares > 0) & (self.shares < 1), axis=0) > 0

    @cached_property
    def mean(self) -> Floats:
        return quotient(np.nansum(self.labels * self.shares, axis=0), self.shares.sum(axis=0))

    @property
    def sole(self) -> Floats:
        """Each item's one label; NaN where it has none, or a tie."""
        return np.where(self.tied, np.nan, self.labels[0])

    def take(self, chosen: Any) -> "Slots":
        return Slots(self.labels[:, chosen], self.shares[:, chosen])

    def matches(self, other: "Slots") -> Floats:
        """For each item, the chance that a label from either side is the same; NaN without both."""
        items, (ours, theirs), shares = crossed(self, other)
        size = self.labels.shape[1]
        hits, totals = (np.bincount(items, s, size) for s in (shares * (ours == theirs), shares))
        return quotient(hits.astype(float), totals.astype(float))


def human_median(people: Column) -> Floats:
    """Each item's median. NaN where nobody rated, or where the two middle ratings differ.

    `people` has a row for each rater and a column for each item. Returns an array.
    """
    return Slots.usual(numbers(people, "people", 2), ordered=True).sole


def human_majority(people: Column) -> Floats:
    """Each item's commonest rating. NaN where nobody rated, or where two are equally common.

    `people` has a row for each rater and a column for each item. Returns an array.
    """
    return Slots.usual(numbers(people, "people", 2), ordered=False).sole


def crossed(first: Slots, *rest: Slots) -> tuple[Codes, list[Floats], Floats]:
    """A row for each way to pick one label of an item from every side.

    Returns each row's item, each side's labels, and each row's share of its item.
    """
    items, slots = np.nonzero(first.shares.T)
    columns, shares = [first.labels[slots, items]], first.shares[slots, items]
    for side in rest:
        rows, slots = np.nonzero(side.shares.T[items])
        items = items[rows]
        columns = [*(column[rows] for column in columns), side.labels[slots, items]]
        shares = shares[rows] * side.shares[slots, items]
    return items, columns, shares


def _middle(rows: Floats) -> Floats:
    ratings = packed(rows)
    sizes, items = np.sum(~np.isnan(ratings), axis=0), np.arange(ratings.shape[1])
    lower, upper = ratings[(sizes - 1) // 2, items], ratings[sizes // 2, items]
    return np.array([lower, np.where(upper > lower, upper, np.nan)][: 1 + (upper > lower).any()])


def _commonest(rows: Floats) -> Floats:
    items, values = leaders(rows)
    slots = np.arange(len(items)) - np.searchsorted(items, items)
    labels = np.full((slots.max() + 1, rows.shape[1]), np.nan)
    labels[slots, items] = values
    return labels
