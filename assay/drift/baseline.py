"""A frozen baseline: the level of a metric, and how far from it chance alone can go."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from assay import stats
from assay.drift import rates
from assay.drift.item_history import ItemHistory
from assay.drift.run_averages import RunAverage, Shift
from assay.drift.runs import Run, pooled_scores
from assay.drift.variation import Variation, stretch
from assay.results import CannotCheck, Estimate
from assay.stats.bounds import bounds_of

FEWEST_SCORES = 10
FEWEST_MEANS = 4
FEWEST_PAIRS = 5
USUAL_TOPS = (1.0, 5.0, 10.0, 100.0)

# The newest run's weight in the moving average. Chosen on the benchmark's tuning seeds.
SMOOTHING = 0.4

FISHER = "Fisher's exact test"
PAIRED = "exact paired test"


class ExactTest(NamedTuple):
    name: str
    p: float


class Baseline(ABC):
    """What every baseline knows. `fit_baseline` makes the kind that suits the runs."""

    smoothing: float
    paired = False

    def __init__(self, runs: Sequence[Run], scale: float | None) -> None:
        self.runs = list(runs)
        self.scale = scale
        self.n = sum(run.n for run in runs)
        self.smallest = min(run.size for run in runs)
        self.centre = float(np.average([run.mean for run in runs], weights=[r.n for r in runs]))
        self.scores = pooled_scores(runs)
        self.items = ItemHistory.of(runs)
        self.fewest_items = min(len(set(run.items or ())) + (run.unscored or 0) for run in runs)
        self.within, self.freedom = _within(runs)
        if scale:
            self.rate = (self.centre / scale * self.n + 0.5) / (self.n + 1)
            self.within, self.freedom = self.rate * (1 - self.rate) * scale**2, 1e6
        means = np.array([run.mean for run in runs])
        self.sd = math.sqrt(self.within) or (float(means.std(ddof=1)) if np.ptp(means) else 0.0)
        self.usual = _usual_score(self)
        self.notes: list[str] = []

    @property
    def unit(self) -> float:
        """The SD that sizes of change are counted in. Constant scores have none to offer."""
        return self.sd or abs(self.centre) / 10 or 1e-9

    def level(self) -> Estimate:
        """The baseline's mean. A rate's interval is never narrower than its Wilson interval."""
        reach = self._level_reach()
        low, high = self.centre - reach, self.centre + reach
        if self.scale:
            wilson = stats.pass_rate(round(self.centre / self.scale * self.n), self.n)
            if isinstance(wilson, Estimate):
                low = max(0, min(low, wilson.low * self.scale))
                high = min(self.scale, max(high, wilson.high * self.scale))
        else:
            least, most = self._ends()
            low, high = max(low, least), min(high, most)
        return Estimate(self.centre, low, high, self.n)

    def _ends(self) -> tuple[float, float]:
        """The scale's ends: where the scores pile up, or else the usual scale that holds them."""
        if self.scores is not None and (ends := bounds_of(self.scores, None)):
            return ends
        seen = np.array([run.mean for run in self.runs]) if self.scores is None else self.scores
        if seen.min() < 0:
            return -math.inf, math.inf
        return 0.0, next((top for top in USUAL_TOPS if seen.max() <= top), math.inf)

    @abstractmethod
    def _level_reach(self) -> float:
        """Half the width of the level's 95% interval."""

    @abstractmethod
    def shift(self, run: Run) -> Shift | CannotCheck:
        """How far the run lies from the baseline, item by item where items recur."""

    @abstractmethod
    def variance(self, shift: Shift) -> float:
        """The usual variance of one such run."""

    @abstractmethod
    def reach(self, blend: RunAverage, chance: float) -> tuple[float, float]:
        """How far below and above zero such a blend of quiet runs lies, each with this chance."""

    def extra_variance(self, runs: Sequence[Run]) -> float:
        """What these runs add to the variance of their mean by scattering more than usual."""
        return 0.0

    def exact_test(self, runs: Sequence[Run], direction: int) -> ExactTest | None:
        """Test counts exactly, where the scores are counts in effect; otherwise None."""
        n = sum(run.n for run in runs)
        if not self.scale or any(rates.passes(run, self.scale) is None for run in runs):
            if self.usual is None or self.scores is None or (now := pooled_scores(runs)) is None:
                return None
            odd, odd_now = (((s - self.usual) * direction > 0).sum() for s in (self.scores, now))
            return ExactTest(FISHER, rates.exact_p(odd, self.n, odd_now, n))
        passed, passed_now = (
            sum(rates.passes(run, self.scale) or 0 for run in part) for part in (self.runs, runs)
        )
        pooled = ExactTest(FISHER, rates.exact_p(passed, self.n, passed_now, n, direction))
        if self.items is None:
            return pooled
        sums, counts = self.items.tally(runs)
        before = self.items.sums / self.scale, self.items.counts
        paired = ExactTest(PAIRED, rates.exact_p(*before, sums / self.scale, counts, direction))
        # Pairs say nothing about new items, so with any of those either test may confirm.
        return paired if (self.paired and counts.sum() == n) or paired.p < pooled.p else pooled


class ManyRuns(Baseline):
    """A baseline that shows how much runs differ from each other."""

    smoothing = SMOOTHING

    def __init__(self, runs: Sequence[Run], scale: float | None) -> None:
        super().__init__(runs, scale)
        self.unseen = self.item_variance = 0.0
        runs = self._pair() or runs
        means, sizes = np.array([(run.mean, run.n) for run in runs], dtype=float).T
        if self.sd and (self.paired or self.within):
            self.variation = Variation.from_scores(
                means, sizes, within=self.within, freedom=self.freedom, sd=self.sd
            )
            self.third_moment, self.run_skewness = self._third_moment(runs), _skewness(means)
        else:
            self.variation = Variation.from_means(means, sizes)
            self.third_moment, self.run_skewness = 0.0, _skewness(means)
            if self.sd and self.scores is None:
                self.notes.append(
                    "Only means are known, so sizes of change are in SDs of the runs' means. "
                    "Add each run's sd, or its scores, to count in SDs of one score."
                )
        if len(runs) < 5:
            self.notes.append(
                f"The baseline is {len(runs)} runs, so run-to-run variation is barely measured "
                "and the limits are wide."
            )
        self.centre = self.variation.centre
        self._reaches: dict[tuple[float, ...], tuple[float, float]] = {}
        self._variances: dict[int, float] = {}

    def _pair(self) -> list[Run] | None:
        """Take each item's usual score out of the runs, if that makes them less noisy."""
        if self.items is None or self.items.counts.max() < 2:
            return None
        runs, unseen = zip(*map(self.items.net_of_items, self.runs), strict=True)
        within, freedom = _within(runs)
        if not freedom or within >= 0.95 * _within(self.runs)[0]:
            return None
        self.paired, self.unseen = True, float(np.mean(unseen))
        self.item_variance = max(0.0, self.within - within)
        self.within, self.freedom = within, freedom
        return list(runs)

    def _third_moment(self, runs: Sequence[Run]) -> float:
        if self.scale and not self.paired:
            return self.within * (1 - 2 * self.rate) * self.scale
        cubes = sum(((run.scores - run.mean) ** 3).sum() for run in runs if run.scores is not None)
        return float(cubes / self.n)

    def extra_variance(self, runs: Sequence[Run]) -> float:
        n, own = sum(run.n for run in runs), _within(runs)[0]
        if self.paired and self.items:
            _, before, now = self.items.changes(runs)
            if len(now) >= FEWEST_PAIRS:
                return max(0.0, float((now - before).var(ddof=1)) / len(now) - self.within / n)
        if self.scale and not own and all(run.scores is None for run in runs):
            rate = sum(run.mean * run.n for run in runs) / n
            own = rate * (self.scale - rate)
        return max(0.0, own - self.within) / n if self.within or not self.sd else 0.0

    def _level_reach(self) -> float:
        return self.variation.quantile(self.variation.centre_error, 0.025)

    def shift(self, run: Run) -> Shift:
        if not (self.paired and self.items):
            return Shift(run.mean - self.centre, run.n)
        ease, unseen = self.items.ease(run)
        new = max(0.0, unseen - self.unseen)
        # New items differ from the baseline's by the luck of both draws, and may stay for good.
        luck = self.item_variance * (new**2 / len(self.items.index) + new / run.n)
        return Shift(run.mean - ease - self.centre, run.n, offset=math.sqrt(luck))

    def variance(self, shift: Shift) -> float:
        if shift.n not in self._variances:
            grid = self.variation
            self._variances[shift.n] = grid.typical(grid.within / shift.n + grid.between)
        return self._variances[shift.n] + shift.offset**2

    def reach(self, blend: RunAverage, chance: float) -> tuple[float, float]:
        # Runs of equal size settle on one limit, which is then worked out once.
        key = (chance, *(float(f"{part:.4g}") for part in blend[1:]))
        if key not in self._reaches:
            self._reaches[key] = self._reach(RunAverage(0.0, *key[1:]), chance)
        return self._reaches[key]

    def _reach(self, blend: RunAverage, chance: float) -> tuple[float, float]:
        grid = self.variation
        variances = grid.within * blend.sampling + grid.between * blend.runs
        variances = variances + grid.centre_error * blend.weight**2 + blend.offset**2
        reach = grid.quantile(variances, chance)
        if not reach:
            return 0.0, 0.0
        of_scores = self.third_moment * blend.skew / grid.typical(variances) ** 1.5
        of_runs = self.run_skewness * blend.run_skew / blend.runs**1.5
        below, above = max(-of_scores, -of_runs), max(of_scores, of_runs)
        return reach * stretch(below, chance), reach * stretch(above, chance)


class OneRun(Baseline):
    """A single run, with which each later run is compared on its own."""

    smoothing = 1.0

    def __init__(self, runs: Sequence[Run], scale: float | None) -> None:
        super().__init__(runs, scale)
        self.notes.append(
            "The baseline is one run, so run-to-run variation is unmeasured: a change may be no "
            "more than an ordinary difference between two runs."
        )

    def _level_reach(self) -> float:
        return float(-scipy.special.stdtrit(self.freedom, 0.025) * math.sqrt(self.within / self.n))

    def shift(self, run: Run) -> Shift | CannotCheck:
        if self.items:
            _, before, now = self.items.changes([run])
            if len(now) >= max(FEWEST_PAIRS, len(set(run.items or ())) / 2):
                self.paired = True
                change = now - before
                error = change.std(ddof=1) / math.sqrt(len(change))
                return Shift(float(change.mean()), len(change), offset=float(error))
        if run.n < FEWEST_PAIRS:
            return CannotCheck(
                f"Run {run.label} has too few scores ({run.n}) to compare with a single baseline "
                f"run. It needs {FEWEST_PAIRS}."
            )
        own = self.within if self.scale else max(self.within, (run.sd or 0) ** 2)
        error = math.sqrt(self.within / self.n + own / run.n)
        return Shift(run.mean - self.centre, run.n, offset=error)

    def variance(self, shift: Shift) -> float:
        return shift.offset**2

    def reach(self, blend: RunAverage, chance: float) -> tuple[float, float]:
        freedom = 1e6 if self.scale else min(self.n, round(blend.runs / blend.sampling)) - 1
        reach = float(-scipy.special.stdtrit(freedom, chance) * blend.offset)
        return reach, reach


def fit_baseline(runs: Sequence[Run], *, highest: float = 0) -> Baseline | CannotCheck:
    """Freeze these runs as a baseline. `highest` is the largest later mean, if known."""
    runs = [run for run in runs if run.n]
    if not runs:
        return CannotCheck("The baseline has no scores yet. Add runs.")
    scale = rates.rate_scale(runs, highest)
    total = sum(run.n for run in runs)
    has_spread = scale or any(run.sd is not None for run in runs)
    if not (has_spread and total >= FEWEST_SCORES) and len(runs) < FEWEST_MEANS:
        return CannotCheck(
            f"The baseline is too small: it needs {FEWEST_MEANS} runs, or {FEWEST_SCORES} "
            f"single scores, and has {len(runs)} with n = {total:,} in all. Add runs or scores."
        )
    return (OneRun if len(runs) == 1 else ManyRuns)(runs, scale)


def _within(runs: Sequence[Run]) -> tuple[float, float]:
    """The variance of scores within a run, and its degrees of freedom."""
    parts = [(run.sd**2, run.n - 1) for run in runs if run.sd is not None]
    freedom = sum(count for _, count in parts)
    return sum(variance * count for variance, count in parts) / (freedom or 1), freedom


def _skewness(means: np.ndarray) -> float:
    """The skewness of the runs' means, less the one standard error that chance explains."""
    if not np.ptp(means):
        return 0.0
    skewness = float((((means - means.mean()) / means.std()) ** 3).mean())
    return math.copysign(max(0.0, abs(skewness) - math.sqrt(6 / len(means))), skewness)


def _usual_score(baseline: Baseline) -> float | None:
    """The score that all but a handful of ratings have. Their SD is then no guide to chance."""
    if (scores := baseline.scores) is None:
        return None
    usual = float(np.median(scores))
    is_rating = len(scores) > len(baseline.runs) or (usual.is_integer() and abs(usual) <= 10)
    return usual if is_rating and (scores != usual).sum() < min(5, len(scores) / 4) else None
