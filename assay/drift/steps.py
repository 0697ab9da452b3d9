"""A step inside a baseline, which would pass for noise between runs and widen every limit."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from assay.drift.runs import Run

# How rarely a steady baseline is cut short for a step, and how rarely it is suspected of one.
SURE = 1e-4
SUSPECTED = 0.02
# A baseline that is not simply the first runs has taken in later ones: there is more to suspect.
STRETCHED = 0.2
FEWEST_BEFORE = 3


def find_step(runs: Sequence[Run], chance: float) -> int | None:
    """How many runs come before a step in their means, if there is one.

    It is the split with the largest t, tested with Bonferroni's correction.
    """
    count = len(runs)
    has_spread = any(run.n > 1 for run in runs)
    # One odd score at the end is a long tail as often as it is a step.
    splits = np.arange(FEWEST_BEFORE, count - (0 if has_spread else 2))
    means = np.array([run.mean for run in runs])
    if not len(splits) or not np.ptp(means):
        return None
    centred = means - means.mean()
    sums = np.cumsum(centred)[splits - 1]
    explained = sums**2 * count / (splits * (count - splits))
    at = int(splits[best := explained.argmax()])
    sampling = np.array([(run.sd or 0) ** 2 / run.n for run in runs])
    residual = ((centred**2).sum() - explained[best]) / (count - 2)
    variance = max(residual, sampling[:at].mean(), sampling[at:].mean())
    if variance <= 1e-12 * explained[best]:
        # With no noise to go by, all that speaks is that the two values came in this order.
        p = 2 / math.comb(count, at)
    else:
        t = math.sqrt(explained[best] / variance)
        p = 2 * len(splits) * scipy.special.stdtr(count - 2, -t)
    return at if p < chance else None
