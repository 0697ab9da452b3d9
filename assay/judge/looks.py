"""What repeated looks at the same held-out labels cost."""

from statistics import NormalDist

from assay.results import Estimate

ONE_SIDED = 0.025


def lowest(estimate: Estimate, look: int) -> float:
    """The least that an estimate can be trusted to be, at the `look`-th try, counted from 1.

    The first gets the interval's own lower end. Look k may mislead 2 / (k (k + 1)) times as often,
    and those shares add up to 2: however many there are, one misleads at most 5% of the time.
    """
    quantile = NormalDist().inv_cdf
    stretch = quantile(ONE_SIDED * 2 / (look * (look + 1))) / quantile(ONE_SIDED)
    return estimate.value - stretch * (estimate.value - estimate.low)
