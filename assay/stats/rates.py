"""Pass rates from counts of attempts."""

import math
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Any

from assay.errors import InputError
from assay.results import CannotCheck, Estimate, plain
from assay.stats.anytime import ALPHA, boundary
from assay.stats.intervals import Result, Z, fewest, wilson

Z_POWER = 0.8416212335729143  # Four chances in five of seeing a gap that is really there.


def pass_rate(passed: int, attempts: int) -> Result:
    """Share of attempts that passed, with a Wilson (1927) interval.

    `passed` counts the passes among `attempts`. Returns an `Estimate` or `CannotCheck`.
    """
    passed, attempts = _counts(passed, attempts)
    if attempts == 0:
        return CannotCheck("No attempt has been checked yet. Run a round first.")
    return Estimate(passed / attempts, *wilson(passed / attempts, attempts), n=attempts)


def pass_at_k(passed: int, attempts: int, k: int) -> Result:
    """Chance that at least one of k attempts passes: the unbiased form of Chen et al. (2021).

    `passed` counts the passes among `attempts`. Returns an `Estimate` or `CannotCheck`.
    """
    passed, attempts = _counts(passed, attempts)
    none = _all_of_k(attempts - passed, attempts, k, f"pass@{k}")
    if isinstance(none, CannotCheck):
        return none
    return Estimate(1 - none.value, 1 - none.high, 1 - none.low, attempts)


def pass_power_k(passed: int, attempts: int, k: int) -> Result:
    """Chance that all of k attempts pass: the unbiased form of Yao et al. (2024).

    `passed` counts the passes among `attempts`. Returns an `Estimate` or `CannotCheck`.
    """
    return _all_of_k(*_counts(passed, attempts), k, f"pass^{k}")


@dataclass(frozen=True)
class RateGap:
    """One pass rate minus another.

    `gap` has the interval for one look at one pair. `anytime` has the wider one that holds at every
    look and for every pair of the models, which decides `exceeds_noise`. `more_runs` is for each
    model: 0 once the gap exceeds noise, None when the rates are equal. That many settle it four
    times in five, and `likely_runs` half the time. Few runs leave the two far apart, since the
    true gap may be much smaller than it looks.
    """

    gap: Estimate
    more_runs: int | None
    anytime: Estimate
    likely_runs: int | None = None

    @property
    def exceeds_noise(self) -> bool:
        return self.anytime.low > 0 or self.anytime.high < 0

    def text(self, a: str = "A", b: str = "B") -> str:
        gap = self.anytime
        if gap.value < 0:
            a, b, gap = b, a, Estimate(-gap.value, -gap.high, -gap.low, gap.n)
        value, low, high = gap.figures(percent=True, digits=1 if 0 < gap.value < 0.01 else 0)
        size = f"{value.removesuffix('%')} points [{low}, {high}]"
        if self.exceeds_noise:
            return f"{a} passes more often than {b}, by {size}: more than noise explains."
        if self.more_runs is None:
            return f"{a} and {b} have passed equally often so far: the gap is {size}."
        runs = f"{self.likely_runs:,} more run{'' if self.likely_runs == 1 else 's'}"
        return (
            f"{a} leads {b} by {size}, which could be noise. "
            f"About {runs} of each would settle it half the time. In case the true gap is smaller, "
            f"allow for {self.more_runs:,}, which would settle it four times in five."
        )

    def as_json(self) -> dict[str, Any]:
        return plain(vars(self)) | {"exceeds_noise": self.exceeds_noise}


def compare_rates(
    passed_a: int, attempts_a: int, passed_b: int, attempts_b: int, *, models: int = 2
) -> RateGap | CannotCheck:
    """The first pass rate minus the second, and whether that is more than noise.

    The verdict may be looked at after every run, for any pair of as many `models`: if they are
    equal, the chance that it is ever wrong is under 5%. The interval for one look is that of
    Agresti and Caffo (2000), as Newcombe's calls 2/2 against 0/2 a real gap.

    Takes the passes and attempts of each side. Returns a `RateGap` or `CannotCheck`.
    """
    passed_a, attempts_a = _counts(passed_a, attempts_a)
    passed_b, attempts_b = _counts(passed_b, attempts_b)
    if not (attempts_a and attempts_b):
        return CannotCheck("Each model needs at least one checked attempt. Run more attempts.")
    value = passed_a / attempts_a - passed_b / attempts_b
    a, b = (passed_a + 1) / (attempts_a + 2), (passed_b + 1) / (attempts_b + 2)

    pooled = (passed_a + passed_b) / (attempts_a + attempts_b)
    alpha = ALPHA / math.comb(max(models, 2), 2)

    def error(more: int = 0) -> float:
        return math.sqrt(
            a * (1 - a) / (attempts_a + 2 + more) + b * (1 - b) / (attempts_b + 2 + more)
        )

    def reach(rate: float, more: int = 0) -> float:
        information = 1 / (1 / (attempts_a + more) + 1 / (attempts_b + more))
        if_equal = math.sqrt(rate * (1 - rate) / information)
        return boundary(information, alpha) * max(if_equal, error(more))

    def is_enough(chance: float, more: int) -> bool:
        """Allowing for the true gap being smaller than it looks, or the other way round."""
        new_a, new_b = more / (attempts_a + more), more / (attempts_b + more)
        expected = value + new_a * (a - passed_a / attempts_a) - new_b * (b - passed_b / attempts_b)
        variance = sum(
            new**2 * rate * (1 - rate) * (1 / (attempts + 3) + 1 / more)
            for new, rate, attempts in ((new_a, a, attempts_a), (new_b, b, attempts_b))
        )
        final, needed = NormalDist(expected, math.sqrt(variance)), reach((a + b) / 2, more)
        return final.cdf(needed) - final.cdf(-needed) <= 1 - chance

    low, high = max(a - b - Z * error(), -1.0), min(a - b + Z * error(), 1.0)
    gap = Estimate(value, min(low, value), max(high, value), attempts_a + attempts_b)
    anytime = Estimate(value, value - reach(pooled), value + reach(pooled), gap.n).within(-1, 1)
    if anytime.low > 0 or anytime.high < 0:
        return RateGap(gap, 0, anytime, 0)
    likely, more = (fewest(partial(is_enough, chance)) if value else None for chance in (0.5, 0.8))
    return RateGap(gap, more, anytime, likely)


def _all_of_k(hits: int, attempts: int, k: int, name: str) -> Result:
    if not (k >= 1 and float(k).is_integer()):
        raise InputError(f"k is {k}, but must be a whole number of at least 1.")
    if attempts < k:
        return CannotCheck(
            f"{name} needs at least {k} checked attempt{'' if k == 1 else 's'}, "
            f"and has {attempts}. Run {k - attempts} more."
        )
    value = math.comb(hits, int(k)) / math.comb(attempts, int(k))
    # The true figure is the pass rate to the power k, so the rate's interval carries over.
    low, high = (bound**k for bound in wilson(hits / attempts, attempts))
    return Estimate(value, min(low, value), max(high, value), attempts)


def _counts(passed: int, attempts: int) -> tuple[int, int]:
    if not (0 <= passed <= attempts and float(passed).is_integer() and attempts % 1 == 0):
        raise InputError(
            f"{passed} passes in {attempts} attempts is impossible. "
            "Give whole numbers, with no more passes than attempts."
        )
    return int(passed), int(attempts)
