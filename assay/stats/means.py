"""Means, shares and accuracy."""

import math
from typing import Unpack

import numpy as np

from assay.errors import InputError
from assay.results import Estimate
from assay.stats.bootstrap import Measure, estimate
from assay.stats.bounds import Bounds, bounds_of, score_interval, worth
from assay.stats.columns import Column, Floats, as_array, complete, labels, numbers, sorted_levels
from assay.stats.intervals import Result, stretch, wilson
from assay.stats.sample import Sample, SampleOptions


class Mean(Measure):
    def __init__(self, values: Floats, bounds: tuple[float, float] = (-math.inf, math.inf)) -> None:
        self.levels, self.patterns = sorted_levels(values)
        self.bounds = bounds

    def values(self, weights: Floats) -> Floats:
        # Measured from one of the values, so that a constant comes back exactly.
        origin = self.levels[len(self.levels) // 2]
        return origin + (self.levels - origin) @ weights / weights.sum(axis=0, dtype=float)

    def gradient(self, weights: Floats) -> Floats:
        return (self.levels - self.values(weights)) / weights.sum()

    def doubt(self, sample: Sample, value: float) -> str:
        return sample.thin_class(self.patterns, ordered=True)


def mean(
    values: Column, *, scale: Column | None = None, **sampling: Unpack[SampleOptions]
) -> Result:
    """The mean, with an interval that stays on `scale`: its levels, or just its two ends.

    Booleans, or a mix of zeros and ones, get the interval of `share`. `values` holds a number for
    each item. Returns an `Estimate` or `CannotCheck`.
    """
    given = as_array(values, "values")
    found = numbers(given, "values")
    used = complete(values=found)
    sample = Sample.of(used, **sampling)
    if all(isinstance(value, bool | np.bool_) for value in given[used]):
        return sample.too_small() or share_of(found[used], sample)
    return mean_of(found[used], sample, bounds_of(found[used], scale))


def share(flags: Column, **sampling: Unpack[SampleOptions]) -> Result:
    """The share that are true, with a Wilson interval at the sample's effective size.

    `flags` holds true or false for each item. Returns an `Estimate` or `CannotCheck`.
    """
    found = numbers(flags, "flags")
    used = complete(flags=found)
    if not is_binary(found[used]):
        raise InputError("flags must be true or false, or 1 or 0. For other numbers, use mean.")
    sample = Sample.of(used, **sampling)
    return sample.too_small() or share_of(found[used], sample)


def accuracy(x: Column, y: Column, **sampling: Unpack[SampleOptions]) -> Result:
    """The share of items on which two sets of labels match.

    `x` and `y` hold a label for each item. Returns an `Estimate` or `CannotCheck`.
    """
    first, second = labels({"x": x, "y": y}).columns
    used = complete(x=first, y=second)
    sample = Sample.of(used, **sampling)
    return sample.too_small() or share_of((first == second)[used].astype(float), sample)


def is_binary(values: Floats) -> bool:
    """Whether every value is 0 or 1."""
    return bool(((values == 0) | (values == 1)).all())


def mean_of(values: Floats, sample: Sample, bounds: Bounds | None = None) -> Result:
    """The mean of the sample's `values`, with an interval within `bounds`, or `CannotCheck`."""
    if refusal := sample.too_small():
        return refusal
    if is_binary(values) and (bounds == (0, 1) if bounds else np.ptp(values)):
        return share_of(values, sample)
    measure = Mean(values)
    if bounds is None:
        return estimate(measure, sample)
    value = float(np.clip(sample.mean(values), values.min(), values.max()))
    groups = sample.effective_size
    variance = sample.variance(sample.influence(values)) * stretch(groups) ** 2
    low, high = score_interval(value, bounds, worth(value, variance, bounds), groups)
    return Estimate(value, low, high, sample.n, sample.few_groups() or measure.doubt(sample, value))


def share_of(flags: Floats, sample: Sample) -> Estimate:
    """Wilson's interval for as many independent items as would give the same variance.

    The idea is that of Korn and Graubard (1998). Independent, equally weighted items get
    Wilson's interval exactly, which needs no warning.
    """
    rate = sample.mean(flags)
    variance = sample.variance(sample.influence(flags))
    hits, totals = sample.by_group(sample.weights * flags), sample.by_group(sample.weights)
    if sample.effective_size == sample.size and is_binary(hits / totals):
        return Estimate(rate, *wilson(rate, sample.size), sample.n)
    size = sample.effective_size
    if variance > 1e-20:
        size = rate * (1 - rate) / variance / stretch(size) ** 2
    rough = sample.few_groups() or sample.thin_class(flags.astype(np.intp), ordered=True)
    return Estimate(rate, *wilson(rate, size), sample.n, rough)
