"""Rank correlations: pooled, within groups and over systems."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.bootstrap import estimate
from assay.stats.codes import Bins, add_up, combine, examples, ranked
from assay.stats.columns import Codes, Column, Floats, complete, numbers
from assay.stats.intervals import Result
from assay.stats.means import Mean
from assay.stats.ranks import Kendall, RankCorrelation, Spearman
from assay.stats.sample import Sample, SampleOptions, identities
from assay.stats.systems import over_systems

FEWEST_ITEMS = 3


def spearman(
    x: Column,
    y: Column,
    *,
    per: str = "item",
    systems: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """Spearman's (1904) rank correlation, with mid-ranks for ties.

    `per="item"` pools all items. `per="group"` averages the correlations within groups, and its n
    counts the groups that have one. `per="system"` correlates the means of `systems`, and its n
    counts them. `x` and `y` hold a score for each item. Returns an `Estimate` or `CannotCheck`.
    """
    return _correlate(Spearman, x, y, per, systems, sampling)


def kendall(
    x: Column,
    y: Column,
    *,
    per: str = "item",
    systems: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """Kendall's (1945) tau-b, which allows for ties. `per` is as for `spearman`.

    `x` and `y` hold a score for each item. Returns an `Estimate` or `CannotCheck`.
    """
    return _correlate(Kendall, x, y, per, systems, sampling)


def rank_measure(
    kind: type[RankCorrelation], x: Floats, y: Floats, sample: Sample
) -> RankCorrelation | CannotCheck:
    """The correlation of `x` and `y` as a measure to resample, or why there can be none."""
    if refusal := sample.too_small(FEWEST_ITEMS):
        return refusal
    codes = ranked(x), ranked(y)
    for values, levels in zip((x, y), codes, strict=True):
        if not levels.any():
            return CannotCheck(
                f"One side gave every item {values[0]:g}, so it has no ranking to compare. "
                "Add items of different quality, or check that rater."
            )
    return kind(*codes)


def _correlate(
    kind: type[RankCorrelation],
    x: Column,
    y: Column,
    per: str,
    systems: Column | None,
    sampling: SampleOptions,
) -> Result:
    if per not in ("item", "group", "system"):
        raise InputError(f'per is {per!r}, but must be "item", "group" or "system".')
    if (per == "group" and sampling.get("groups") is None) or (per == "system" and systems is None):
        raise InputError(f'per="{per}" needs each item\'s {per}. Give them as {per}s=[...].')
    first, second = numbers(x, "x"), numbers(y, "y")
    used = complete(x=first, y=second)
    first, second = first[used], second[used]
    sample = Sample.of(used, **sampling)
    if per == "system" and systems is not None:
        makers = identities(systems, "systems", used, required=True)
        return sample.too_small() or over_systems(kind, first, second, makers, sample)
    if per == "group":
        return sample.too_small() or _within_groups(kind, ranked(first), ranked(second), sample)
    measure = rank_measure(kind, first, second, sample)
    return measure if isinstance(measure, CannotCheck) else estimate(measure, sample)


def _within_groups(kind: type[RankCorrelation], x: Codes, y: Codes, sample: Sample) -> Result:
    x, y = combine(sample.groups, x), combine(sample.groups, y)
    varied = np.logical_and(*(np.bincount(sample.groups[examples(side)]) > 1 for side in (x, y)))
    size = int(varied.sum())
    if size < 2:
        return CannotCheck(
            "Fewer than two groups hold items that both sides rate differently. "
            "Rate several items in each group, or pool the items."
        )
    measure = kind(x, y)
    groups = Bins(sample.groups[examples(measure.patterns)])
    values = measure.within(add_up(measure.patterns, sample.weights), groups)[varied]
    # A group counts once whatever its size, and more if its items were unlikely to be drawn.
    weights = (sample.by_group(sample.weights) / np.bincount(sample.groups))[varied]
    one_each = replace(sample, groups=np.arange(size), weights=weights, n=size)
    return estimate(Mean(values.round(12), (-1.0, 1.0)), one_each)
