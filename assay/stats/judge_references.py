"""What to hold a judge's agreement against: people's own, and another judge's."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats.bootstrap import Measure, estimate
from assay.stats.codes import Bins, combine, examples
from assay.stats.cohen import continuous, kappa_measure
from assay.stats.columns import Codes, Column, Floats, Labelled, complete, labels, numbers
from assay.stats.correlation import rank_measure
from assay.stats.intervals import Result
from assay.stats.means import Mean, share_of
from assay.stats.people import NO_OVERLAP, overlapping, tally
from assay.stats.ranks import CORRELATIONS
from assay.stats.sample import FEW_IN_CLASS, Sample, SampleOptions

STATISTICS = ("spearman", "kendall", "kappa", "accuracy")


class MeasureGap(Measure):
    """One measure minus another on the same rows, and so on the same resamples."""

    def __init__(self, first: Measure, second: Measure) -> None:
        self.first, self.second = first, second
        self.patterns = combine(first.patterns, second.patterns)
        rows = examples(self.patterns)
        self.left, self.right = Bins(first.patterns[rows]), Bins(second.patterns[rows])
        self.bounds = first.bounds[0] - second.bounds[1], first.bounds[1] - second.bounds[0]

    def values(self, weights: Floats) -> Floats:
        return self.first.values(self.left.add(weights)) - self.second.values(
            self.right.add(weights)
        )

    def gradient(self, weights: Floats) -> Floats:
        first = self.left.spread(self.first.gradient(self.left.add(weights)))
        return first - self.right.spread(self.second.gradient(self.right.add(weights)))

    def doubt(self, sample: Sample, value: float) -> str:
        return self.first.doubt(sample, 0.0) or self.second.doubt(sample, 0.0)


def difference(
    a: Column,
    b: Column,
    human: Column,
    statistic: str = "spearman",
    *,
    weights: str | None = None,
    scale: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """Judge a's agreement with people minus judge b's, on the items that all three rated.

    `a`, `b` and `human` hold a rating for each item. `statistic` is "spearman", "kendall", "kappa"
    or "accuracy"; `weights` and `scale` are as for `kappa`. Returns an `Estimate` or `CannotCheck`.
    """
    columns, coded = _read({"a": a, "b": b, "human": human}, statistic, scale)
    used = complete(a=columns[0], b=columns[1], human=columns[2])
    sample = Sample.of(used, **sampling)
    if refusal := sample.too_small():
        return refusal
    one, other, truth = (column[used] for column in columns)
    first = _measure(statistic, one, truth, coded, weights, sample)
    if isinstance(first, CannotCheck):
        return first
    second = _measure(statistic, other, truth, coded, weights, sample)
    if isinstance(second, CannotCheck):
        return second
    result = estimate(MeasureGap(first, second), sample)
    if isinstance(result, CannotCheck) or result.rough:
        return result
    if sample.groups_with(one != other) < FEW_IN_CLASS:
        rough = f"The judges differ on fewer than {FEW_IN_CLASS} {sample.unit}s."
        return replace(result, rough=rough)
    return result


def human_ceiling(
    people: Column,
    statistic: str = "spearman",
    *,
    weights: str | None = None,
    scale: Column | None = None,
    **sampling: Unpack[SampleOptions],
) -> Result:
    """How well one person agrees with the others, by the statistic that judges are held to.

    A correlation sets each rating against the mean of the item's other ratings. Kappa and accuracy
    set it against each of them in turn, since two others often have no median. Every item counts
    once, however many rated it, and it does not matter which row holds whose rating. `people` has a
    row for each rater and a column for each item. `statistic` is as for `difference`. Returns an
    `Estimate` or `CannotCheck`.
    """
    (table,), coded = _read({"people": people}, statistic, scale, dimensions=2)
    used, ratings = overlapping(table)
    sample = Sample.of(used, **sampling)
    if refusal := sample.too_small() if used.any() else NO_OVERLAP:
        return refusal
    items, values, votes = tally(ratings)
    sizes = np.bincount(items, votes)[items]
    if coded is None:
        others = (np.nansum(ratings, axis=0)[items] - values) / (sizes - 1)
        sample = sample.rows(items, votes / sizes)
    elif statistic == "accuracy":
        matched = votes / sizes * (votes - 1) / (sizes - 1)
        shares = np.concatenate([matched, votes / sizes - matched])
        kept = shares > 0
        flags = np.repeat([1.0, 0.0], len(items))[kept]
        return share_of(flags, sample.rows(np.tile(items, 2)[kept], shares[kept]))
    else:
        codes = ratings[~np.isnan(ratings)].astype(np.intp)
        if reason := coded.off_scale(codes) or continuous(np.unique(codes), coded):
            return CannotCheck(reason)
        left, right = _pairs_within(items, votes)
        pairs = votes[left] * (votes[right] - (left == right))
        sample = sample.rows(items[left], pairs / (sizes * (sizes - 1))[left])
        values, others = values[left], values[right]
    measure = _measure(statistic, values, others, coded, weights, sample)
    return measure if isinstance(measure, CannotCheck) else estimate(measure, sample)


def _pairs_within(items: Codes, votes: Floats) -> tuple[Codes, Codes]:
    """Each ordered pair of a tally's rows that two ratings of one item can fill."""
    rows = np.bincount(items)
    partners, first = rows[items], (np.cumsum(rows) - rows)[items]
    left = np.repeat(np.arange(len(items)), partners)
    right = np.arange(len(left)) + (first - (np.cumsum(partners) - partners))[left]
    possible = (left != right) | (votes[left] > 1)
    return left[possible], right[possible]


def _read(
    columns: dict[str, Column], statistic: str, scale: Column | None, dimensions: int = 1
) -> tuple[list[Floats], Labelled | None]:
    """Numbers for a correlation; otherwise the codes of labels, with what they stand for."""
    if statistic not in STATISTICS:
        raise InputError(f"statistic is {statistic!r}, but must be one of {', '.join(STATISTICS)}.")
    if statistic in CORRELATIONS:
        return [numbers(values, name, dimensions) for name, values in columns.items()], None
    coded = labels(columns, scale, dimensions)
    return coded.columns, coded


def _measure(
    statistic: str,
    x: Floats,
    y: Floats,
    coded: Labelled | None,
    weights: str | None,
    sample: Sample,
) -> Measure | CannotCheck:
    if coded is None:
        return rank_measure(CORRELATIONS[statistic], x, y, sample)
    if statistic == "accuracy":
        return Mean((x == y).astype(float), (0.0, 1.0))
    return kappa_measure(x.astype(np.intp), y.astype(np.intp), coded, weights, sample)
