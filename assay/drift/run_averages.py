"""Weighted averages of runs, kept as the few sums that their noise depends on."""

from collections.abc import Sequence
from typing import NamedTuple


class Shift(NamedTuple):
    """How far one run lies from the baseline.

    `noise` is a variance beyond the baseline's own that differs from run to run. `offset` is
    the SD of an error that later runs repeat, so that averaging does not shrink it.
    """

    value: float
    n: int
    noise: float = 0.0
    offset: float = 0.0


class RunAverage(NamedTuple):
    """A weighted sum of shifts. With w for a run's weight, each field sums over the runs."""

    value: float = 0.0  # w * shift
    weight: float = 0.0  # w
    offset: float = 0.0  # w * offset
    sampling: float = 0.0  # w^2 / n
    runs: float = 0.0  # w^2
    noise: float = 0.0  # w^2 * noise
    skew: float = 0.0  # w^3 / n^2
    run_skew: float = 0.0  # w^3

    def plus(self, shift: Shift, weight: float, *, keep: float = 1.0) -> "RunAverage":
        """Scale the weights so far by `keep`, and add a run."""
        return RunAverage(
            keep * self.value + weight * shift.value,
            keep * self.weight + weight,
            keep * self.offset + weight * shift.offset,
            keep**2 * self.sampling + weight**2 / shift.n,
            keep**2 * self.runs + weight**2,
            keep**2 * self.noise + weight**2 * shift.noise,
            keep**3 * self.skew + weight**3 / shift.n**2,
            keep**3 * self.run_skew + weight**3,
        )


def average(shifts: Sequence[Shift], weights: Sequence[float]) -> RunAverage:
    """The mean of `shifts` by `weights`, which need not add up to 1."""
    blend, total = RunAverage(), sum(weights)
    for shift, weight in zip(shifts, weights, strict=True):
        blend = blend.plus(shift, weight / total)
    return blend
