"""Values for every output, where people rated only a random sample of them."""

import math

import numpy as np

from assay.results import Estimate
from assay.stats.columns import Codes, Floats
from assay.stats.intervals import Z


def stand_ins(
    score: Estimate,
    human: Floats,
    guess: Floats,
    weights: Floats,
    groups: Codes,
    rng: np.random.Generator,
) -> Floats:
    """A value for each of one system's outputs, from which paired differences can be taken.

    `score` estimates people's mean over all of them. `human` is NaN outside the sample, `weights`
    are the inverse chances of being in it, and `guess` predicts people's rating of every output.
    Each value is the guess plus, in the sample, its weighted error (Robins, Rotnitzky and Zhao,
    1994). Their mean is `score`, and is no more certain than its interval.
    """
    size, rated = len(human), ~np.isnan(human)
    errors, shares = human[rated] - guess[rated], weights[rated] / weights[rated].sum()
    values = guess - guess.mean()
    values[rated] += size * shares * (errors - shares @ errors)
    variance = float(np.square(np.bincount(groups, values)).sum()) / size**2
    # A small sample may show none of a judge's errors. The interval allows for those unseen, so
    # the variance that it holds beyond the values' own is spread over them, half up and half down.
    unseen = max(((score.high - score.low) / 2 / Z) ** 2 - variance, 0.0)
    signs = rng.permutation(np.resize([1.0, -1.0], size))
    signs -= signs.mean()
    reach = max(float(np.square(np.bincount(groups, signs)).sum()), 1.0)
    return score.value + values + signs * size * math.sqrt(unseen / min(reach, size))
