"""How many items people must rate for a 95% interval of a chosen width.

Items are taken to be independent. `population`, the number of items there are, caps the answer.
"""

import math

import numpy as np

from assay.errors import InputError
from assay.stats.cohen import MOST_LEVELS, Kappa, distances
from assay.stats.columns import Column, numbers
from assay.stats.intervals import Z, fewest, stretch, wilson

NARROWEST = 1e-6


def ratings_for_rate(half_width: float, rate: float = 0.5, *, population: int | None = None) -> int:
    """For a share near `rate`. The default needs the most ratings, so it is safe if unknown.

    Returns the number of ratings for an interval of ± `half_width`, at most `population`.
    """
    if not 0 <= rate <= 1:
        raise InputError(f"rate is {rate}, but must be from 0 to 1. For 80%, give 0.8.")
    _check(half_width, 1.0, below=1.0)
    return _capped(fewest(lambda n: np.ptp(wilson(rate, n)).item() <= 2 * half_width), population)


def ratings_for_mean(half_width: float, spread: float, *, population: int | None = None) -> int:
    """For a mean of ratings whose standard deviation is about `spread`.

    Returns the number of ratings for an interval of ± `half_width`, at most `population`.
    """
    if not 0 < spread < math.inf:
        raise InputError(f"spread is {spread}, but must be a standard deviation above 0.")
    _check(half_width, spread)
    return _capped(_ratings(half_width, spread), population)


def ratings_for_kappa(
    half_width: float,
    kappa: float = 0.6,
    *,
    shares: Column = (0.5, 0.5),
    weights: str | None = None,
    population: int | None = None,
) -> int:
    """For a kappa near `kappa`, when the levels are about as common as `shares` says.

    The two sides are taken to agree outright on that share of items, and by chance on the rest.
    Returns the number of ratings for an interval of ± `half_width`, at most `population`.
    """
    if not 0 <= kappa < 1:
        raise InputError(f"kappa is {kappa}, but must be at least 0 and below 1.")
    _check(half_width, 1.0, below=1.0)
    common = numbers(shares, "shares")
    if not ((common >= 0).all() and np.count_nonzero(common) > 1 and len(common) <= MOST_LEVELS):
        raise InputError("shares must give each level's share, with at least two above 0.")
    common = common / common.sum()
    table = (kappa * np.diag(common) + (1 - kappa) * np.outer(common, common)).ravel()
    x, y = np.divmod(np.arange(len(table)), len(common))
    apart = distances(np.arange(float(len(common))), weights)
    gradient = Kappa(x, y, apart, ordered=weights is not None).gradient(table)
    return _capped(_ratings(half_width, math.sqrt(table @ gradient**2)), population)


def _ratings(half_width: float, spread: float) -> int:
    return fewest(lambda n: Z * stretch(n) * spread * math.sqrt(n - 1) / n <= half_width, start=2)


def _check(half_width: float, scale: float, below: float = math.inf) -> None:
    if not NARROWEST * scale <= half_width < below:
        limit = "" if math.isinf(below) else f" and below {below:g}. For ±5 points, give 0.05"
        raise InputError(
            f"half_width is {half_width}, but must be at least {NARROWEST * scale:g}{limit}."
        )


def _capped(ratings: int, population: int | None) -> int:
    if population is not None and population < 0:
        raise InputError(f"population is {population}, but must be a count of items.")
    return ratings if population is None else min(ratings, population)
