"""Intervals by resampling groups.

No resample is ever built. Rows with the same values form a pattern, a statistic is a function of
the patterns' weights, and a resample is one more column of weights.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from assay.results import CannotCheck, Estimate
from assay.stats.codes import add_up, count
from assay.stats.columns import Codes, Floats
from assay.stats.intervals import TAIL, Result, Z, stretch, unseen_share
from assay.stats.resamples import FEWEST_FOR_COINS, draws, loadings
from assay.stats.sample import Sample

# Past this many rows (copies within a group count once), the influence function gives the same
# interval as resampling, to within resampling's own noise, in a single pass.
MOST_RESAMPLED_ROWS = 10_000
# With this many patterns and many groups, no resample moves any weight far enough for the
# statistic's curvature to show, so resamples are evaluated to first order.
MOST_EXACT_PATTERNS = 1000
FEW_RESAMPLES = 200


class Measure(ABC):
    """A statistic of weighted patterns that does not change when all weights are scaled."""

    patterns: Codes  # Each row's pattern, numbered from 0.
    bounds = (-1.0, 1.0)

    @abstractmethod
    def values(self, weights: Floats) -> Floats:
        """The statistic for each column of weights (patterns by resamples); NaN if undefined."""

    @abstractmethod
    def gradient(self, weights: Floats) -> Floats:
        """The statistic's derivative by each pattern's weight."""

    def doubt(self, sample: Sample, value: float) -> str:
        """Empty, or what about these data makes the interval rough."""
        return ""

    def widen(self, sample: Sample, low: float, high: float) -> tuple[float, float]:
        """Allow for what no resample can show: a perfect sample from an imperfect population."""
        reach = 2 * unseen_share(sample.effective_size)
        if math.isclose(low, self.bounds[1]):
            return low - reach, high
        if math.isclose(high, self.bounds[0]):
            return low, high + reach
        return low, high


def estimate(measure: Measure, sample: Sample) -> Result:
    """The measure with a percentile interval, stretched to allow for the number of groups."""
    weights = add_up(measure.patterns, sample.weights)
    value = float(np.clip(measure.values(weights[:, None])[0], *measure.bounds))
    if math.isnan(value):
        return CannotCheck("The ratings barely vary. Rate items that differ more.")
    if sample.resamples and max(sample.size, len(weights)) <= MOST_RESAMPLED_ROWS:
        cells = sample.cells(measure.patterns)
        if count(cells) <= MOST_RESAMPLED_ROWS:
            values = _resampled(measure, sample, cells, weights, value)
            return percentile(measure, sample, value, values)
    influence = sample.weights * measure.gradient(weights)[measure.patterns]
    reach = Z * math.sqrt(sample.variance(influence))
    if measure.bounds != (-1, 1) or abs(value) > 1 - 1e-9:
        return _finish(measure, sample, value, reach, reach)
    # A coefficient's error is nearer to symmetric on Fisher's z scale.
    centre, reach = math.atanh(value), reach / (1 - value**2)
    below, above = value - math.tanh(centre - reach), math.tanh(centre + reach) - value
    return _finish(measure, sample, value, max(below, 0), max(above, 0))


def percentile(measure: Measure, sample: Sample, value: float, resampled: Floats) -> Result:
    """The interval around `value` from the middle 95% of its `resampled` values."""
    defined = resampled[~np.isnan(resampled)]
    if not defined.size:
        return CannotCheck("The ratings did not vary in any resample. Rate more items.")
    doubt = ""
    if defined.size < (1 - TAIL) * resampled.size:
        doubt = "The ratings did not vary in some resamples."
    elif resampled.size < FEW_RESAMPLES:
        doubt = f"It rests on only {resampled.size} resamples."
    # As np.quantile, whose set-up alone takes a tenth of a kappa's time.
    places = np.array([TAIL, 1 - TAIL]) * (defined.size - 1)
    low, high = np.interp(places, np.arange(defined.size), np.sort(defined)).tolist()
    return _finish(measure, sample, value, max(value - low, 0), max(high - value, 0), doubt)


def near_limit(sample: Sample, value: float) -> str:
    """Empty, or that a coefficient is so near 1 or -1 that a few groups decide the gap."""
    if abs(value) > 0.8 and (1 - abs(value)) * sample.effective_size < 10:
        return f"The value is too near {math.copysign(1, value):.0f} for so few {sample.unit}s."
    return ""


def quotient(top: Floats, bottom: Floats) -> Floats:
    """NaN where the divisor is not above zero."""
    return np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom > 0)


def _resampled(
    measure: Measure, sample: Sample, cells: Codes, weights: Floats, value: float
) -> Floats:
    loads, kinds = loadings(measure.patterns, cells, sample)
    batches = draws(kinds, sample, len(weights), loads.dtype)
    if sample.effective_size < FEWEST_FOR_COINS or len(weights) <= MOST_EXACT_PATTERNS:
        if not _is_identity(loads):
            batches = (loads @ drawn for drawn in batches)  # A plain table's draws are its weights.
        return np.concatenate([measure.values(drawn) for drawn in batches])
    # A half-sample doubles the groups that it keeps. Each moves the value by its influence.
    influence = (measure.gradient(weights) @ loads).astype(loads.dtype)
    return value + np.concatenate([2 * influence @ drawn for drawn in batches]).astype(float)


def _is_identity(loads: object) -> bool:
    """The shape comes first: with few groups and many patterns, the square would be huge."""
    if not isinstance(loads, np.ndarray) or loads.shape[0] != loads.shape[1]:
        return False
    return np.array_equal(loads, np.eye(len(loads)))


def _finish(
    measure: Measure, sample: Sample, value: float, below: float, above: float, doubt: str = ""
) -> Estimate:
    factor = stretch(sample.effective_size)
    low, high = measure.widen(sample, value - factor * below, value + factor * above)
    rough = sample.few_groups() or measure.doubt(sample, value) or doubt
    if not rough and math.isclose(low, high, rel_tol=1e-15, abs_tol=1e-12):
        rough = f"Any sample of these {sample.unit}s gives the same value, so they show no spread."
    return Estimate(
        value, max(low, measure.bounds[0]), min(high, measure.bounds[1]), sample.n, rough
    )
