"""Intervals by resampling groups.

No resample is ever built. Rows with the same values form a pattern, a statistic is a function of
the patterns' weights, and a resample is one more column of weights.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from assay.results import CannotCheck, Estimate
from assay.stats.coding import combine, count, examples, ranked, sparse
from assay.stats.columns import Codes, Floats
from assay.stats.intervals import TAIL, Result, Z, stretch, unseen_share
from assay.stats.sample import Sample

# Past this many rows (copies within a group count once), the influence function gives the same
# interval as resampling, to within resampling's own noise, in a single pass.
MOST_RESAMPLED_ROWS = 10_000
FEW_RESAMPLES = 200
# Weights per batch of resamples, chosen so that a batch stays in the processor's cache.
BATCH = 2**19
# With more patterns than this, resamples use single precision; the value itself never does.
MANY_PATTERNS = 256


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
    weights = np.bincount(measure.patterns, sample.weights)
    value = float(np.clip(measure.values(weights[:, None])[0], *measure.bounds))
    if math.isnan(value):
        return CannotCheck("The ratings barely vary. Rate items that differ more.")
    cells = combine(sample.groups, measure.patterns)
    if sample.resamples and count(cells) <= MOST_RESAMPLED_ROWS:
        batches = resample(measure.patterns, cells, sample)
        values = np.concatenate([measure.values(batch) for batch in batches])
        return percentile(measure, sample, value, values)
    influence = sample.weights * measure.gradient(weights)[measure.patterns]
    reach = Z * math.sqrt(sample.variance(influence))
    return _finish(measure, sample, value, reach, reach)


def percentile(measure: Measure, sample: Sample, value: float, resampled: Floats) -> Result:
    defined = resampled[~np.isnan(resampled)]
    if not defined.size:
        return CannotCheck("The ratings did not vary in any resample. Rate more items.")
    doubt = ""
    if defined.size < (1 - TAIL) * resampled.size:
        doubt = "The ratings did not vary in some resamples."
    elif resampled.size < FEW_RESAMPLES:
        doubt = f"It rests on only {resampled.size} resamples."
    low, high = np.quantile(defined, [TAIL, 1 - TAIL]).tolist()
    return _finish(measure, sample, value, max(value - low, 0), max(high - value, 0), doubt)


def near_limit(sample: Sample, value: float) -> str:
    """Empty, or that a coefficient is so near 1 or -1 that a few groups decide the gap."""
    if abs(value) > 0.8 and (1 - abs(value)) * sample.effective_size < 10:
        return f"The value is too near {math.copysign(1, value):.0f} for so few {sample.unit}s."
    return ""


def quotient(top: Floats, bottom: Floats, floor: Floats | float = 0.0) -> Floats:
    """NaN where the divisor is nothing but rounding error."""
    return np.divide(top, bottom, out=np.full_like(top, np.nan), where=bottom > floor)


def resample(patterns: Codes, cells: Codes, sample: Sample) -> Iterator[Floats]:
    """Batches of resampled weights, patterns by resamples."""
    rows = examples(cells)
    groups, patterns = sample.groups[rows], patterns[rows]
    weights = np.bincount(cells, sample.weights)
    size = count(patterns)
    kinds = np.ones(sample.size, dtype=np.intp)
    if len(rows) == sample.size:
        # Each group is one pattern, so alike groups can be drawn together: a contingency table.
        groups = combine(patterns, ranked(weights))
        kinds, rows = np.bincount(groups), examples(groups)
        groups, patterns, weights = groups[rows], patterns[rows], weights[rows]
    weights = weights.astype(np.float32 if size > MANY_PATTERNS else np.float64)
    loads = sparse(weights, patterns, groups, (size, len(kinds)))
    if size * len(kinds) <= 16 * len(weights):
        loads = loads.toarray()
    for drawn in draws(kinds, sample, max(size, len(kinds))):
        yield loads @ np.ascontiguousarray(drawn, dtype=weights.dtype)


def draws(kinds: Codes, sample: Sample, height: int) -> Iterator[Codes]:
    """How often each kind of group is drawn, kinds by resamples. `kinds` counts their groups."""
    generator = np.random.default_rng(sample.seed)
    total = int(kinds.sum())
    width = max(BATCH // height // 16 * 16, 16)
    kind_of = np.repeat(np.arange(len(kinds)), kinds)
    for done in range(0, sample.resamples, width):
        columns = min(width, sample.resamples - done)
        if len(kinds) * 12 < total:
            yield generator.multinomial(total, kinds / total, columns).T
            continue
        picks = generator.integers(total, size=(columns, total))
        if len(kinds) < total:
            picks = kind_of.take(picks)
        picks += np.arange(columns)[:, None] * len(kinds)
        yield np.bincount(picks.ravel(), minlength=len(kinds) * columns).reshape(columns, -1).T


def _finish(
    measure: Measure, sample: Sample, value: float, below: float, above: float, doubt: str = ""
) -> Estimate:
    factor = stretch(sample.effective_size)
    low, high = measure.widen(sample, value - factor * below, value + factor * above)
    rough = sample.few_groups() or measure.doubt(sample, value) or doubt
    if not rough and math.isclose(low, high, abs_tol=1e-12):
        rough = f"Every {sample.unit} gives the same value, so the data show no spread."
    return Estimate(
        value, max(low, measure.bounds[0]), min(high, measure.bounds[1]), sample.n, rough
    )
