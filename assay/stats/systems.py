"""The rank correlation of systems' mean scores. The systems stay fixed; groups are resampled."""

from dataclasses import replace

import numpy as np

from assay.results import CannotCheck, Estimate
from assay.stats.bootstrap import percentile
from assay.stats.codes import Bins, add_up, combine, count, examples, ranked
from assay.stats.columns import Codes, Floats
from assay.stats.intervals import Result
from assay.stats.ranks import RankCorrelation
from assay.stats.resamples import draws
from assay.stats.sample import FEW_IN_CLASS, RESAMPLES, Sample

FEWEST_SYSTEMS = 3
MOST_SYSTEMS = 1000
# Ranks of means have no influence function. More groups than this are dealt at random into this
# many bundles, which are as independent as the groups and give the same spread.
MOST_BUNDLES = 1000


def over_systems(
    kind: type[RankCorrelation], x: Floats, y: Floats, systems: Codes, sample: Sample
) -> Result:
    """The correlation between each system's mean of `x` and of `y`. Its n counts systems."""
    size = count(systems)
    if not FEWEST_SYSTEMS <= size <= MOST_SYSTEMS:
        return CannotCheck(
            f"Ranking systems needs from {FEWEST_SYSTEMS} to {MOST_SYSTEMS:,} of them, "
            f"and the rated items come from {size:,}. Pool the items instead."
        )
    bundles = sample.groups
    if sample.size > MOST_BUNDLES:
        bundles = (
            np.random.default_rng(sample.seed).permutation(sample.size)[bundles] % MOST_BUNDLES
        )
    shape = size, count(bundles)
    cells = systems * shape[1] + bundles
    sums = [
        add_up(cells, sample.weights * side, size * shape[1]).reshape(shape) for side in (1, x, y)
    ]
    value = _correlations(kind, sums, np.ones((shape[1], 1)))[0]
    if np.isnan(value):
        return CannotCheck(
            "One side gives every system the same mean, so it has no ranking to compare. "
            "Rate more items, or add systems of different quality."
        )
    sample = replace(sample, resamples=sample.resamples or RESAMPLES)
    batches = draws(np.ones(shape[1], dtype=np.intp), sample, 8 * size)
    values = np.concatenate([_correlations(kind, sums, drawn) for drawn in batches])
    result = percentile(kind(ranked(x), ranked(y)), sample, float(value), values)
    if isinstance(result, Estimate):
        few = f"It ranks only {size} systems." if size < FEW_IN_CLASS else ""
        return replace(result, n=size, rough=few or result.rough)
    return result


def _correlations(kind: type[RankCorrelation], sums: list[Floats], drawn: Floats) -> Floats:
    """One for each column of draws, over the systems that it holds, by treating it as a group."""
    weights = sums[0] @ drawn
    present = weights > 0
    column = np.nonzero(present)[1]
    x, y = (
        combine(column, ranked((side @ drawn)[present] / weights[present])) for side in sums[1:]
    )
    measure = kind(x, y)
    columns = Bins(column[examples(measure.patterns)])
    return measure.within(np.bincount(measure.patterns).astype(float), columns).clip(-1, 1)
