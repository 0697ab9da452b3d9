"""Closed-form pieces that every 95% interval shares."""

import math
from bisect import bisect_left
from collections.abc import Callable

import scipy

from assay.results import CannotCheck, Estimate

Result = Estimate | CannotCheck

TAIL = 0.025
Z = 1.959963984540054


def wilson(rate: float, n: float) -> tuple[float, float]:
    """The score interval of Wilson (1927). `n` may be an effective, fractional size."""
    pull = Z * Z / n
    centre = (rate + pull / 2) / (1 + pull)
    reach = Z * math.sqrt(rate * (1 - rate) / n + pull / (4 * n)) / (1 + pull)
    return (0.0 if rate == 0 else centre - reach), (1.0 if rate == 1 else centre + reach)


def stretch(groups: float, fitted: int = 1) -> float:
    """How much wider than a large-sample interval one from this many groups must be.

    A spread measured around fitted values is too small, and is itself uncertain (Student's t).
    """
    freedom = max(groups - fitted, 1.0)
    return (
        math.sqrt((freedom + fitted) / freedom)
        * float(scipy.special.stdtrit(freedom, 1 - TAIL))
        / Z
    )


def unseen_share(groups: float) -> float:
    """The largest share of a population that this many draws could plausibly all have missed."""
    return 1 - TAIL ** (1 / groups)


def fewest(enough: Callable[[int], bool], start: int = 1) -> int:
    """The smallest count from `start` that is enough, given that all larger ones are too."""
    stop = max(start, 1)
    while not enough(stop):
        stop *= 2
    return start + bisect_left(range(start, stop), True, key=enough)
