"""The share of a series' results that have no score. Those that are left may be the good ones."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import scipy

from assay.drift import rates
from assay.drift.baseline import Baseline, ManyRuns, OneRun
from assay.drift.chart import Better, Chart, Settings
from assay.drift.runs import Run
from assay.figures import percent

# Above this share a run cannot be checked, whatever the baseline's share was.
MOST = 0.5
# The smallest rise above the baseline's share that matters.
RISE = 0.1
# Runs that make the usual share, where the baseline's own runs did not record theirs.
FEWEST_RUNS = 4
# How often chance may make a run's size or unscored share look unlike the baseline's.
CHANCE = 0.001


class UnscoredShare:
    """A control chart of the share, against the same baseline runs as the scores."""

    def __init__(self, counts: Sequence[Sequence[int]] = ()) -> None:
        #: For each baseline run, its number of unscored results and of all results.
        self.counts = [(blank, total) for blank, total in counts]
        self._chart: Chart | None = None

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        return cls([(run.unscored, run.size) for run in runs if run.unscored is not None])

    @classmethod
    def resumed(cls, state: Mapping[str, Any], recent: Sequence[Run]) -> Self:
        share = cls(state["counts"])
        if state["chart"]:
            shares = [_share(run.label, run.unscored or 0, run.size) for run in recent]
            share._fitted().resume(state["chart"], shares)
        return share

    def state(self) -> dict[str, Any]:
        return {"counts": self.counts, "chart": self._chart and self._chart.state()}

    @property
    def usual(self) -> float | None:
        if not self.counts:
            return None
        return sum(blank for blank, _ in self.counts) / sum(total for _, total in self.counts)

    def add(self, run: Run, false_alarms: float, baseline_runs: int | None) -> str:
        """Say why the run has too many unscored results, or nothing if it has not.

        `baseline_runs` is the size of the scores' baseline, or None while that gathers.
        """
        if run.unscored is None:
            return ""
        share, has_risen = run.unscored / run.size, False
        if baseline_runs is None or len(self.counts) < min(baseline_runs, FEWEST_RUNS):
            self.counts.append((run.unscored, run.size))
        elif run.unscored or self._chart:  # Most series never have a blank, and need no chart.
            chart = self._fitted()
            matters = min(100, RISE / chart.baseline.unit)
            chart.settings = Settings(false_alarms, matters, Better.LOWER)
            chart.add(_share(run.label, run.unscored, run.size))
            is_high = share > chart.baseline.centre + RISE / 2
            has_risen = bool(is_high and chart.incident and chart.incident.worse)
        if share <= MOST and not has_risen:
            return ""
        before = self.usual if has_risen else None
        usual = "" if before is None else f", against {percent(before)} in the baseline"
        return (
            f"{run.unscored:,} of the {run.size:,} results in run {run.label} are unscored "
            f"({percent(share)}{usual})"
        )

    def has_fallen(self, run: Run) -> bool:
        """Whether the baseline lacks a part of its scores that this run has."""
        if run.unscored is None or (self.usual or 0) - run.unscored / run.size <= RISE:
            return False
        blank, total = map(sum, zip(*self.counts, strict=True))
        return rates.exact_p(blank, total, run.unscored, run.size, -1) < CHANCE

    def _fitted(self) -> Chart:
        if self._chart is None:
            runs = [_share("baseline", *counts) for counts in self.counts]
            self._chart = Chart((OneRun if len(runs) == 1 else ManyRuns)(runs, 1.0))
        return self._chart


def left_out(run: Run, baseline: Baseline) -> str:
    """Say that the run lacks too many of the items that the baseline's runs all ask, if it does.

    A row that is left out hides as much as a blank one. A sample that is drawn afresh for each
    run, or new items in place of old ones, lacks nothing.
    """
    if baseline.items is None or run.items is None:
        return ""
    usual, own = baseline.fewest_items, set(run.items)
    lacking = usual - len(own) - (run.unscored or 0)
    is_one_list = usual >= (1 - RISE) * len(baseline.items.index)
    recurs = 2 * len(own & baseline.items.index.keys()) >= len(own)
    if not (is_one_list and recurs and lacking > max(1, RISE * usual)):
        return ""
    return f"run {run.label} has no row for {lacking:,} of the baseline's {usual:,} items"


def shrunk(run: Run, baseline: Baseline) -> str:
    """Say that the run is smaller than the baseline's runs vary by, if it is.

    It may be a smaller sample, or what is left when the worst rows are lost. Nothing tells which.
    """
    smallest, largest = baseline.smallest, max(each.size for each in baseline.runs)
    # Sizes that vary twofold follow no curve that could say how small is too small.
    if smallest - run.size <= max(1, RISE * smallest) or largest > 2 * smallest:
        return ""
    sizes, least = np.log([each.size for each in baseline.runs]), smallest / 2
    if len(sizes) > 1:  # Student's limit for one more size.
        spread = sizes.std(ddof=1) * math.sqrt(1 + 1 / len(sizes))
        limit = math.exp(sizes.mean() + scipy.special.stdtrit(len(sizes) - 1, CHANCE) * spread)
        least = max(limit, least * (len(sizes) < FEWEST_RUNS))
    if run.size > least:
        return ""
    return (
        f"run {run.label} has {run.size:,} results, where every baseline run has {smallest:,} or "
        "more (if that is meant, reset the baseline)"
    )


def _share(label: str, blank: int, total: int) -> Run:
    return Run(label, blank / total, total)
