"""How the rows came to be: which belong together, and how many items each stands for."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import TypedDict

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.codes import add_up, combine, count, examples, renumber
from assay.stats.columns import (
    Codes,
    Column,
    Floats,
    Mask,
    as_array,
    distinct,
    is_gap,
    numbers,
    same_length,
)

RESAMPLES = 2000
MOST_RESAMPLES = 1_000_000
FEW_GROUPS = 30
FEW_IN_CLASS = 10


class SampleOptions(TypedDict, total=False):
    """The keywords that every statistic takes. `assay.stats` says what each means."""

    groups: Column | None
    probabilities: Column | None
    resamples: int
    seed: int | None


@dataclass(frozen=True)
class Sample:
    """Each row's group, numbered from 0, and weight. `unit` is what to call a group."""

    groups: Codes
    weights: Floats
    n: int
    unit: str
    resamples: int
    seed: int | None

    @classmethod
    def of(
        cls,
        used: Mask,
        groups: Column | None = None,
        probabilities: Column | None = None,
        resamples: int = RESAMPLES,
        seed: int | None = 0,
    ) -> "Sample":
        """The used items, from arguments that hold an entry for every item."""
        if not (isinstance(resamples, Integral) and 0 <= resamples <= MOST_RESAMPLES):
            raise InputError(
                f"resamples is {resamples!r}, "
                f"but must be a whole number from 0 to {MOST_RESAMPLES:,}."
            )
        if not (seed is None or (isinstance(seed, Integral) and seed >= 0)):
            raise InputError(f"seed is {seed!r}, but must be a whole number of at least 0.")
        n = int(used.sum())
        codes = np.arange(n) if groups is None else identities(groups, "groups", used)
        weights = np.ones(n) if probabilities is None else inverse(probabilities, used)
        return cls(codes, weights, n, "item" if groups is None else "group", resamples, seed)

    def rows(self, items: Codes, shares: Floats | float = 1.0) -> "Sample":
        """A row for each entry of `items`, with that item's group and a share of its weight."""
        return replace(
            self,
            groups=renumber(self.groups[items]),
            weights=self.weights[items] * shares,
            n=int(np.count_nonzero(np.bincount(items))),
        )

    @cached_property
    def size(self) -> int:
        return count(self.groups)

    @cached_property
    def effective_size(self) -> float:
        """How many equally heavy groups would tell as much (Kish, 1965)."""
        totals = self.by_group(self.weights)
        return round(float(totals.sum() ** 2 / (totals @ totals)), 6)

    def by_group(self, values: Floats) -> Floats:
        return add_up(self.groups, values, self.size)

    def cells(self, codes: Codes) -> Codes:
        """Number the distinct pairs of group and code."""
        return self.groups if self.size == len(codes) else combine(self.groups, codes)

    def mean(self, values: Floats) -> float:
        return float((self.weights * values).sum() / self.weights.sum())

    def influence(self, values: Floats) -> Floats:
        """Each row's share in the error of the mean."""
        return self.weights * (values - self.mean(values)) / self.weights.sum()

    def variance(self, influence: Floats) -> float:
        return float(np.square(self.by_group(influence)).sum())

    def groups_with(self, rows: Mask) -> int:
        alone = self.size == len(rows)
        return int(np.count_nonzero(rows if alone else self.by_group(rows.astype(float))))

    def too_small(self, least: int = 2) -> CannotCheck | None:
        if self.n < least:
            found = {0: "No item has", 1: "Only 1 item has"}.get(
                self.n, f"Only {self.n} items have"
            )
            return CannotCheck(
                f"{found} the ratings to use, and at least {least} must. Rate more items."
            )
        if self.size < 2:
            return CannotCheck(
                "All items are in one group, so nothing shows how groups differ. "
                "Add items from other groups. If the items are independent, leave groups out, "
                "or declare them slices."
            )
        return None

    def few_groups(self) -> str:
        if self.size < FEW_GROUPS:
            return f"It rests on only {self.size} {self.unit}s."
        if self.effective_size < FEW_GROUPS:
            return (
                f"A few {self.unit}s carry most of the weight: "
                f"the {self.size:,} count as about {self.effective_size:.0f}."
            )
        return ""

    def thin_class(self, classes: Codes, *, ordered: bool) -> str:
        """Empty, or that a class is rare. On an ordered scale, rare levels support each other."""
        if ordered:
            fewest = self.groups_with(classes != np.bincount(classes).argmax())
        else:
            found = np.bincount(classes[examples(self.cells(classes))])
            fewest = found[found > 0].min()
        if fewest >= FEW_IN_CLASS:
            return ""
        what = "differ from the commonest value" if ordered else "are in one of the classes"
        return f"Fewer than {FEW_IN_CLASS} {self.unit}s {what}."


def identities(names: Column, name: str, used: Mask, *, required: bool = False) -> Codes:
    """Number the groups or systems of the used items. An item in no group is its own."""
    if isinstance(names, list | tuple) and names and isinstance(names[0], tuple):
        names = np.fromiter(names, dtype=object)  # A name in parts, such as (repository, task).
    array = as_array(names, name)
    same_length(**{name: array, "the data": used})
    array = array[used]
    if array.dtype.kind == "i" and array.min(initial=0) >= 0:
        return renumber(array.astype(np.intp))
    if array.dtype == object:
        found, codes = distinct(array, name)
        gaps = np.array([is_gap(value) for value in found], dtype=bool)[codes]
    else:
        codes, gaps = np.unique(array, return_inverse=True)[1], np.isnan(array)
    if required and gaps.any():
        place = np.flatnonzero(used)[gaps][0]
        raise InputError(f"{name}[{place}] is blank. Fill it in, or leave that item out.")
    codes[gaps] = count(codes) + np.arange(gaps.sum())
    return renumber(codes)


def inverse(probabilities: Column, used: Mask) -> Floats:
    """Weights for the used items, averaging 1."""
    chances = numbers(probabilities, "probabilities")
    same_length(**{"probabilities": chances, "the data": used})
    wrong = np.flatnonzero(used & ~((chances > 0) & (chances <= 1)))
    if wrong.size:
        raise InputError(
            f"probabilities[{wrong[0]}] is {chances[wrong[0]]:g}, but a rated item's probability "
            "of being drawn must be above 0 and at most 1."
        )
    weights = chances[used].min(initial=1) / chances[used]
    return weights / weights.mean() if weights.size else weights
