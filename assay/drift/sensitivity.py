"""What size of drop a chart would catch, found by planting drops in its own history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assay import stats
from assay.drift import rates
from assay.drift.baseline import Baseline
from assay.drift.chart import Better, Chart, Settings
from assay.drift.runs import Run
from assay.results import CannotCheck, Estimate, plain

DROPS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.5, 2.0, 3.0, 5.0, 10.0)
WITHIN_RUNS = 3
QUIET_RUNS = 4
RELIABLY = 0.9


@dataclass(frozen=True)
class Catch:
    """A drop in SDs, the same in the metric's units, and the share of trials that caught it."""

    sds: float
    size: float
    caught: Estimate

    def as_json(self) -> dict[str, Any]:
        return plain(vars(self))


@dataclass(frozen=True)
class Sensitivity:
    catches: list[Catch]

    @property
    def smallest(self) -> Catch | None:
        """The smallest drop that nine trials in ten caught within three runs."""
        return next((catch for catch in self.catches if catch.caught.value >= RELIABLY), None)

    def as_json(self) -> dict[str, Any]:
        return plain({"smallest": self.smallest, "catches": self.catches})


def sensitivity(
    baseline: Baseline,
    settings: Settings,
    quiet: Sequence[Run] = (),
    *,
    trials: int = 100,
    seed: int = 0,
) -> Sensitivity | CannotCheck:
    """Replay runs drawn from the baseline and from `quiet` later ones, the last three degraded."""
    history = [*baseline.runs, *quiet]
    if len(history) < 2:
        return CannotCheck("One run is too little history to plant a drop in. Wait for another.")
    random = np.random.default_rng(seed)
    direction = 1 if settings.better == Better.LOWER else -1
    room = np.inf
    if baseline.scale:
        room = baseline.centre if direction < 0 else baseline.scale - baseline.centre

    def draw(count: int) -> list[Run]:
        return [history[at] for at in random.integers(len(history), size=count)]

    starts = [
        (_after(Chart(baseline, settings), draw(QUIET_RUNS)), draw(WITHIN_RUNS))
        for _ in range(trials)
    ]
    starts = [
        (chart, runs) for chart, runs in starts if not (chart.incident and chart.incident.worse)
    ]
    catches = []
    for sds in DROPS:
        size = min(sds * baseline.unit, room)
        caught = sum(
            _catches(
                chart.fork(), [_degraded(run, size * direction, baseline, random) for run in runs]
            )
            for chart, runs in starts
        )
        if isinstance(share := stats.pass_rate(caught, len(starts)), CannotCheck):
            return CannotCheck(
                "The history is too unsteady to plant a drop in. Reset the baseline."
            )
        catches.append(Catch(size / baseline.unit, size, share))
        if caught == len(starts) or size == room:
            break
    return Sensitivity(catches)


def _after(chart: Chart, runs: Sequence[Run]) -> Chart:
    for run in runs:
        chart.add(run)
    return chart


def _catches(chart: Chart, runs: Sequence[Run]) -> bool:
    return any(chart.add(run) and chart.incident and chart.incident.worse for run in runs)


def _degraded(run: Run, change: float, baseline: Baseline, random: np.random.Generator) -> Run:
    """The run with `change` added. A rate stays a rate: some of its results are turned over."""
    scale = baseline.scale
    passed = rates.passes(run, scale) if scale else None
    if not scale or passed is None or not change:
        scores = None if run.scores is None else run.scores + change
        return replace(run, mean=run.mean + change, scores=scores)
    chance = min(1, abs(change) / (baseline.centre if change < 0 else scale - baseline.centre))
    if run.scores is None:
        turned = random.binomial(passed if change < 0 else run.n - passed, chance)
        return replace(run, mean=(passed + np.sign(change) * turned) / run.n * scale)
    scores = np.where(random.random(run.n) < chance, 0 if change < 0 else scale, run.scores)
    return replace(run, mean=float(scores.mean()), scores=scores)
