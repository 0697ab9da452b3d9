"""Intervals for a mean that cannot leave its scale."""

import math

import numpy as np
import scipy

from assay.errors import InputError
from assay.stats.columns import Column, Floats, numbers
from assay.stats.intervals import TAIL, unseen_share, wilson
from assay.stats.sample import FEW_GROUPS

Bounds = tuple[float, float]

#: Fewer values than this say too little about where an undeclared scale ends.
FEWEST_TO_SHOW_ENDS = 10
#: Undeclared ratings that go no higher than this are taken to start at 1, or else at 0.
HIGHEST_RATING = 10
#: A sample may have missed this many groups of ratings at either end of the scale.
MISSED = 2.5


def bounds_of(values: Floats, scale: Column | None) -> Bounds | None:
    """The ends of the declared scale, or else of the values if they pile up on one.

    A value off the declared scale moves its end. None means that no end is known.
    """
    low, high = float(values.min(initial=math.inf)), float(values.max(initial=-math.inf))
    if scale is not None:
        levels = numbers(scale, "scale")
        if not (len(levels) and np.ptp(levels) > 0):
            raise InputError("scale must give at least its two ends, as in (1, 5).")
        return min(float(levels.min()), low), max(float(levels.max()), high)
    if not low < high:
        return None
    if (low, high) == (0, 1) and np.isin(values, (0, 0.5, 1)).all():
        return low, high
    is_piled = max(np.count_nonzero(values == end) for end in (low, high)) > 1
    if not is_piled or len(values) < FEWEST_TO_SHOW_ENDS:
        return None
    return (float(low >= 1) if low >= 0 and high <= HIGHEST_RATING else low), high


def worth(value: float, variance: float, bounds: Bounds) -> float:
    """How many ratings, each at one end of the scale, would give a mean this variance."""
    if variance <= (1e-10 * (bounds[1] - bounds[0])) ** 2:
        return math.inf
    return max((value - bounds[0]) * (bounds[1] - value), 0.0) / variance


def score_interval(value: float, bounds: Bounds, size: float, groups: float) -> Bounds:
    """Wilson's interval on any scale: the variance shrinks towards the ends, as a share's does.

    `size` is what the ratings are `worth`. Ratings that crowd at one end are skewed, and a sample
    of them often lacks the rare far ones, so the interval also reaches to what `MISSED` groups of
    those would do. On the near side Wilson's falls short, and Jeffreys' interval takes over.
    """
    low, high = bounds
    share = (value - low) / (high - low)
    # Ratings around the middle are not skewed, and Student's t already allows for few groups.
    among = groups + (1 - abs(2 * share - 1)) * max(FEW_GROUPS - groups, 0)
    missed = unseen_share(groups) if math.isinf(size) else MISSED / (among + MISSED)
    ends = [share * (1 - missed), share + (1 - share) * missed]
    if math.isfinite(size):
        ends += wilson(share, max(size, 1e-9))
        ends += list(
            scipy.special.betaincinv(size * share + 0.5, size * (1 - share) + 0.5, [TAIL, 1 - TAIL])
        )
    least, most = (low + (high - low) * float(end) for end in (min(ends), max(ends)))
    return min(max(least, low), value), max(min(most, high), value)
