"""Items and ratings as columns."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

ORDERS = ("", "ab", "ba")


@dataclass(frozen=True)
class Items:
    """One entry per item, in the order of their keys."""

    ids: Ints
    keys: list[str]
    #: Indices into `system_names`, which is sorted. "" is a name like any other.
    systems: Ints
    systems_b: Ints
    system_names: list[str]
    #: Indices into `group_names`. An item with no group has a number of its own, past their end.
    groups: Ints
    group_names: list[str]
    #: In characters.
    lengths: Ints
    lengths_b: Ints
    drawn: Flags
    #: Items that were drawn together share a number.
    waves: Ints
    #: The chance of being drawn, or NaN where no draw has been made.
    probability: Floats
    #: {index: {criterion name: value}} for the gold items.
    gold: dict[int, dict[str, float]]

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def is_gold(self) -> Flags:
        return np.isin(np.arange(len(self)), list(self.gold))


@dataclass(frozen=True)
class Ratings:
    """One criterion's ratings, a row each, sorted by rater, item, run, repeat and order."""

    #: Indices into the study's `raters`, `items` and `runs`.
    rater: Ints
    item: Ints
    run: Ints
    repeat: Ints
    #: Indices into ORDERS.
    order: Ints
    #: NaN is unscored. What was not rated has no row.
    value: Floats
    seconds: Floats

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Any) -> "Ratings":
        return Ratings(*(getattr(self, column.name)[rows] for column in fields(self)))

    def of(self, rater: int) -> "Ratings":
        return self[slice(*np.searchsorted(self.rater, [rater, rater + 1]))]

    def scored(self) -> "Ratings":
        return self[~np.isnan(self.value)]

    def ordinary(self) -> "Ratings":
        """Without a monitor's later runs. An imported judge may have only named runs."""
        return self[self.run == 0] if (self.run == 0).any() else self

    def starts(self) -> Flags:
        """Which rows are a rater's first of an item."""
        return (np.diff(self.rater, prepend=-1) != 0) | (np.diff(self.item, prepend=-1) != 0)

    def firsts(self) -> "Ratings":
        return self[self.starts()]

    def packed(self, items: int) -> Floats:
        """Slots by items: each item's values fill its column from the top, and NaN the rest."""
        by_item = np.argsort(self.item, kind="stable")
        item = self.item[by_item]
        counts = np.bincount(item, minlength=items)
        slot = np.arange(len(item)) - (np.cumsum(counts) - counts)[item]
        matrix = np.full((counts.max(initial=0), items), np.nan)
        matrix[slot, item] = self.value[by_item]
        return matrix
