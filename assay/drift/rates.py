"""Pass rates: telling that a series is one, and the exact test of a change in it."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from assay.drift.runs import Floats, Run, pooled_scores

SCALES = (1.0, 100.0)


def rate_scale(runs: Sequence[Run], highest: float = 0) -> float | None:
    """1 if the runs are rates as fractions, 100 if as percentages, None if they are not rates.

    `highest` is the largest mean known to follow, which tells 0.5% from a half.
    """
    means = np.array([run.mean for run in runs])
    highest = max(highest, means.max())
    scales = [scale for scale in SCALES if means.min() >= 0 and highest <= scale]
    if (scores := pooled_scores(runs)) is not None:
        passes = [scale for scale in scales if np.isin(scores, (0, scale)).all()]
        return passes[0] if passes and (passes[0] == 1 or scores.any()) else None
    if any(run.scores is None and run.sd is not None for run in runs):
        return None
    sizes = np.array([run.n for run in runs])
    return next((scale for scale in scales if _are_counts(means, sizes, scale, highest)), None)


def _are_counts(means: Floats, sizes: Floats, scale: float, highest: float) -> bool:
    """Whether each mean is a whole number of passes out of its n, as far as it was rounded."""
    digits = next((d for d in range(7) if np.allclose(means, means.round(d), 0, 1e-9)), 6)
    slack = 0.5 * 10.0**-digits / scale * sizes + 1e-9
    counts = means / scale * sizes
    if (np.abs(counts - counts.round()) > slack).any():
        return False
    if np.minimum(2 * slack, 1).prod() < 0.01:
        return True
    # Any means would have fitted: 4.2 of 1,000 may be 42 passes, or a rating out of 5.
    if scale == 100 and highest <= 10:
        return False
    rate = counts.sum() / sizes.sum()
    if len(means) == 1 or rate in (0, 1):
        return True
    scatter = ((counts - rate * sizes) ** 2 / (sizes * rate * (1 - rate))).sum()
    return bool(scatter == 0 or scipy.special.chdtr(len(means) - 1, scatter) > 0.001)


def passes(run: Run, scale: float) -> int | None:
    """How many of the run's scores are passes, or None if it is not a rate on this scale."""
    if run.scores is not None and not ((run.scores == 0) | (run.scores == scale)).all():
        return None
    return round(run.mean / scale * run.n) if 0 <= run.mean <= scale else None


def exact_p(
    before: ArrayLike, of_before: ArrayLike, now: ArrayLike, of_now: ArrayLike, direction: int = 1
) -> float:
    """The chance of at least `now` hits (at most, for direction -1) if nothing changed.

    The test conditions on each stratum's total (Birch, 1964). With one stratum it is Fisher's
    exact test; with one stratum per item, each scored once before and once now, McNemar's.
    """
    hits, trials, hits_now, trials_now = (
        np.atleast_1d(counts).round().astype(int) for counts in (before, of_before, now, of_now)
    )
    if direction < 0:
        hits, hits_now = trials - hits, trials_now - hits_now
    total = hits + hits_now
    least, most = np.maximum(0, total - trials), np.minimum(total, trials_now)
    excess = int((hits_now - least).sum())
    free = most > least
    if excess == 0:
        return 1.0
    strata = np.column_stack([total, trials, trials_now])[free]
    if len(strata) == 1:
        return float(min(1, _hypergeometric(*strata[0])[excess:].sum()))
    length = int((most - least).sum()) + 1
    spectrum = np.ones(length // 2 + 1, dtype=complex)
    for stratum, count in zip(*np.unique(strata, axis=0, return_counts=True), strict=True):
        spectrum *= np.fft.rfft(_hypergeometric(*stratum), length) ** count
    # The transform's rounding error hides anything smaller.
    return float(np.clip(np.fft.irfft(spectrum, length)[excess:].sum(), 1e-12, 1))


def _hypergeometric(total: int, trials: int, trials_now: int) -> Floats:
    """The chance of each possible number of the hits falling now, from the least upwards."""
    now = np.arange(max(0, total - trials), min(total, trials_now) + 1)
    cells = np.array([now, trials_now - now, total - now, trials - total + now])
    logs = -scipy.special.gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max())
    return chances / chances.sum()
