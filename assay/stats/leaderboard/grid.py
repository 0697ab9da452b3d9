"""Systems by items, with the repeats of each cell averaged."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.stats.bounds import Bounds, bounds_of
from assay.stats.codes import add_up, combine, count, examples, renumber
from assay.stats.columns import Codes, Column, Floats, Mask, numbers, same_length
from assay.stats.leaderboard.rows import Change
from assay.stats.leaderboard.sources import Results, check_systems, find_system, named
from assay.stats.means import is_binary
from assay.stats.paired import ROUNDING

MOST_CELLS = 10_000_000
#: Every pair of systems is compared on every item.
MOST_PAIRED_CELLS = 1_000_000_000
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True, eq=False)
class Grid:
    """`values[s, i]` is the mean of system `s` on item `i`, or NaN. A group's items lie together.

    `attempts` counts what each cell averages, and `rerun` is that mean's variance. `listed` marks
    the cells that have a row, even a blank one, and `lost` is the share of a cell's repeats that
    are blank: 1 if it has no value. `labels` gives each item's label in every column that the
    items can be sliced by. `cells` is the flat place of each row of the results, or -1.
    """

    systems: list[str]
    items: list[str]
    values: Floats
    attempts: Floats
    rerun: Floats
    listed: Mask
    lost: Floats
    groups: Codes | None
    labels: dict[str, list[str]]
    bounds: Bounds | None
    cells: Codes
    texts: Any = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def starts(self) -> Codes | None:
        """The first item of each group."""
        return None if self.groups is None else np.flatnonzero(np.diff(self.groups, prepend=-1))

    @cached_property
    def ends(self) -> Bounds:
        """The ends of the scale, or else of the values."""
        known = self.values[~np.isnan(self.values)]
        return self.bounds or ((float(known.min()), float(known.max())) if known.size else (0, 1))

    @property
    def span(self) -> float:
        return self.ends[1] - self.ends[0] or 1.0

    def take(self, systems: Codes | None = None, items: Codes | None = None) -> "Grid":
        """These systems in this order, and these items, which must be in ascending order."""
        systems = np.arange(len(self.systems)) if systems is None else systems
        items = np.arange(len(self.items)) if items is None else items
        chosen = np.ix_(systems, items)
        places = np.full(self.values.shape, -1)
        places[chosen] = np.arange(len(systems) * len(items)).reshape(len(systems), len(items))
        return replace(
            self,
            systems=[self.systems[s] for s in systems],
            items=[self.items[i] for i in items],
            values=self.values[chosen],
            attempts=self.attempts[chosen],
            rerun=self.rerun[chosen],
            listed=self.listed[chosen],
            lost=self.lost[chosen],
            groups=None if self.groups is None else renumber(self.groups[items]),
            labels={name: [each[i] for i in items] for name, each in self.labels.items()},
            cells=np.append(places.ravel(), -1)[self.cells],
        )

    def rows(self, system: str, item: str) -> list[int]:
        """The places, among the results that were given, of those behind one cell."""
        if item not in self.items:
            raise InputError(f"There is no item {item!r}.")
        place = find_system(system, self.systems, "here") * len(self.items) + self.items.index(item)
        return np.flatnonzero(self.cells == place).tolist()

    def outputs(self, system: str, item: str) -> list[str]:
        """The texts behind one cell, if the results came with any."""
        texts = [] if self.texts is None else self.texts[self.rows(system, item)]
        return [text for text in texts if isinstance(text, str)]

    def contested(self) -> list[int]:
        """The places of the items on which systems differ, the most divisive first."""
        known = ~np.isnan(self.values)
        filled, n = np.where(known, self.values, 0), np.maximum(known.sum(axis=0), 1)
        spread = np.sqrt((np.square(filled - filled.sum(axis=0) / n) * known).sum(axis=0) / n)
        return self.largest_first(np.flatnonzero(spread > ROUNDING * self.span), spread).tolist()

    def largest_first(self, places: Codes, sizes: Floats) -> Codes:
        """These items by their `sizes`, then by name, whatever order the rows came in."""
        return places[np.lexsort((self._name_ranks[places], -sizes[places].round(12)))]

    @cached_property
    def _name_ranks(self) -> Codes:
        """Numbers count as numbers: q2 comes before q10."""
        padded = [_DIGITS.sub(lambda found: found[0].zfill(20), item) for item in self.items]
        return np.argsort(sorted(range(len(padded)), key=lambda i: (padded[i], self.items[i])))

    def changes(self, baseline: str, sign: int) -> list[Change]:
        """Where each system is above the baseline (`sign` 1) or below (-1), the largest first."""
        before, found = self.values[self.systems.index(baseline)], []
        for system, after in zip(self.systems, self.values, strict=True):
            moved = (after - before) * sign
            places = self.largest_first(np.flatnonzero(moved > ROUNDING * self.span), moved)
            cells = zip(
                places.tolist(), before[places].tolist(), after[places].tolist(), strict=True
            )
            found += [Change(system, self.items[i], old, new) for i, old, new in cells]
        return found

    def as_json(self) -> dict[str, Any]:
        values = np.where(np.isnan(self.values), np.array(None), self.values).tolist()
        return {"systems": self.systems, "items": self.items, "values": values}


def grid_of(results: Results) -> Grid:
    """Lay results out by system and item, or raise `InputError`."""
    systems, system = named(results.system, "system")
    items, item = named(results.item, "item")
    value = numbers(results.value, "value")
    same_length(system=system, item=item, value=value)
    trials = _trials(results, value)
    notes: list[str] = []
    groups, labels = None, {}
    if results.groups is not None:
        items, item, groups, labels["group"] = _grouped(results.groups, items, item, notes)
    _check_size(systems, items)
    for name, column in results.slices.items():
        labels[name] = _labels(column, name, item)
    known = ~np.isnan(value) & (trials > 0)
    cells, shape = system * len(items) + item, (len(systems), len(items))

    def total(weights: Floats) -> Floats:
        return add_up(cells[known], weights[known], shape[0] * shape[1]).reshape(shape)

    attempts = total(trials)
    means = np.where(attempts > 0, total(value) / np.maximum(attempts, 1), np.nan)
    is_blank = np.isnan(value)
    blanks = add_up(cells[is_blank], np.maximum(trials[is_blank], 1), means.size).reshape(shape)
    if results.trials is None:
        squares = total(np.square(value - means.ravel()[cells]))
    else:
        squares = attempts * means * (1 - means)
    is_rate = results.trials is not None or is_binary(value[known])
    scale = (0, 1) if is_rate and results.scale is None else results.scale
    texts = None if results.text is None else np.fromiter(results.text, dtype=object)
    same_length(value=value, **({} if texts is None else {"text": texts}))
    return Grid(
        systems=systems,
        items=items,
        values=means,
        attempts=attempts,
        rerun=np.where(attempts > 1, squares / np.maximum(attempts * (attempts - 1), 1), 0),
        listed=np.bincount(cells, minlength=means.size).reshape(shape) > 0,
        lost=np.where(attempts > 0, blanks / np.maximum(attempts + blanks, 1), 1),
        groups=groups,
        labels=labels,
        bounds=bounds_of(value[known] / trials[known], scale),
        cells=cells,
        texts=texts,
        notes=notes,
    )


def _trials(results: Results, value: Floats) -> Floats:
    if results.trials is None:
        return np.ones(len(value))
    trials = numbers(results.trials, "trials")
    same_length(value=value, trials=trials)
    possible = (value >= 0) & (value <= trials) & (trials % 1 == 0) & (value % 1 == 0)
    if (wrong := np.flatnonzero(~possible & ~np.isnan(value))).size:
        row = wrong[0]
        raise InputError(
            f"value[{row}] is {value[row]:g} and trials[{row}] is {trials[row]:g}. With trials, "
            "a value counts successes: give whole numbers, with no more successes than trials."
        )
    return np.nan_to_num(trials)


def _grouped(
    column: Column, items: list[str], item: Codes, notes: list[str]
) -> tuple[list[str], Codes, Codes, list[str]]:
    """The items sorted by group, each row's item, and each item's group as a number and a name."""
    names, group = named(column, "groups", required=False)
    same_length(item=item, groups=group)
    of_item = _one_each(names, group, item)
    if of_item is None:
        notes.append(
            "Some items have the same name in different groups. They are taken as different items."
        )
        keys = combine(group, item)
        rows = examples(keys)
        items = [f"{names[g]}/{items[i]}" for g, i in zip(group[rows], item[rows], strict=True)]
        item, of_item = keys, group[rows]
    is_alone = np.array([not name for name in names], dtype=bool)[of_item]
    numbered = renumber(np.where(is_alone, len(names) + np.arange(len(items)), of_item))
    order = np.argsort(numbered, kind="stable")
    shown = [names[g] for g in of_item[order]]
    return [items[i] for i in order], np.argsort(order)[item], numbered[order], shown


def _labels(column: Column, name: str, item: Codes) -> list[str]:
    names, codes = named(column, name, required=False)
    same_length(item=item, **{f"the slice {name}": codes})
    of_item = _one_each(names, codes, item)
    if of_item is None:
        raise InputError(
            f"{name} differs between the rows of one item, so the items cannot be sliced by it."
        )
    return [names[code] for code in of_item]


def _one_each(names: list[str], codes: Codes, item: Codes) -> Codes | None:
    """Each item's label, from its rows that have one. None if an item has two."""
    given = np.array([bool(name) for name in names], dtype=bool)[codes]
    of_item = np.zeros(count(item), dtype=np.intp)
    of_item[item] = codes
    of_item[item[given]] = codes[given]
    return of_item if np.array_equal(of_item[item[given]], codes[given]) else None


def _check_size(systems: list[str], items: list[str]) -> None:
    check_systems(systems)
    size = max(len(systems), 1)
    most = min(MOST_CELLS // size, 2 * MOST_PAIRED_CELLS // size**2)
    if len(items) > most:
        raise InputError(
            f"There are {len(items):,} items, and the limit for {size} systems is {most:,}. "
            "Check that systems share their items' names, or compare fewer at a time."
        )
