"""Which moved: the subject model, the judge, both, or the inputs.

The golden outputs never change, so a change in their scores is the judge's. What is left of the
change in the fresh sample, net of that, is the subject's or the inputs'. It is the inputs' when
the items that recur have held their scores, or when the inputs' size accounts for it.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import scipy

from assay.drift.baseline import Baseline
from assay.drift.chart import MEMORY, Chart
from assay.drift.runs import Floats, Run, pooled_scores

# A second cause is named only on evidence that chance gives this rarely.
SECOND_CAUSE = 0.01
FEWEST_RECURRING = 10


class Cause(StrEnum):
    SUBJECT = "subject"
    JUDGE = "judge"
    BOTH = "both"
    INPUTS = "inputs"
    UNKNOWN = "unknown"


class Moved(NamedTuple):
    judge: bool = False
    subject: bool = False
    inputs: bool = False

    def __or__(self, other: "Moved") -> "Moved":
        return Moved(*(mine or theirs for mine, theirs in zip(self, other, strict=True)))

    @property
    def cause(self) -> Cause:
        if self.judge:
            return Cause.BOTH if self.subject else Cause.JUDGE
        if self.subject or self.inputs:
            return Cause.SUBJECT if self.subject else Cause.INPUTS
        return Cause.UNKNOWN


@dataclass(frozen=True)
class ChangedItem:
    """`before` is None for an item that the baseline never saw. `run` is the last that held it."""

    item: str
    before: float | None
    now: float
    run: str


def what_moved(fresh: Chart | None, golden: Chart | None, *, judged: bool, among: int = 1) -> Moved:
    """Explain one metric's open incident. `among` metrics share the risk of a wrong cause."""
    if fresh is None or not fresh.recent:
        return Moved(judge=True)
    runs = window(fresh, golden)
    chance = SECOND_CAUSE / among
    total, total_error = _change(fresh, runs, chance)
    if golden is None or not golden.recent:
        inputs = _inputs_explain(fresh, runs, judge=0.0)
        return Moved(subject=not (inputs or judged), inputs=inputs)
    judge, judge_error = _change(golden, runs, chance)
    rest = total - judge
    z_judge = abs(judge) / judge_error
    z_rest = abs(rest) / math.hypot(total_error, judge_error)
    z_rest *= fresh.settings.is_worse(1 if rest > 0 else -1)
    clear, matters = -scipy.special.ndtri(chance), fresh.settings.min_effect * fresh.baseline.unit
    judge_is_clear = golden.incident is not None or (z_judge > clear * 1.1 and abs(judge) > matters)
    rest_is_clear = z_rest > clear and abs(rest) > matters
    # Where neither is clear, something moved all the same: name the one with more evidence.
    judge_moved = judge_is_clear or (not rest_is_clear and z_judge > z_rest)
    if judge_moved and not rest_is_clear:
        return Moved(judge=True)
    inputs = _inputs_explain(fresh, runs, judge=judge if judge_moved else 0.0)
    return Moved(judge=judge_moved, subject=not inputs, inputs=inputs)


def window(*charts: Chart | None) -> int:
    """How many recent runs the youngest of these charts' bad incidents covers."""
    incidents = [chart.incident for chart in charts if chart and chart.incident]
    return min([MEMORY, *(incident.length for incident in incidents if incident.worse)])


def changed_items(chart: Chart, runs: int, direction: int, most: int = 10) -> list[ChangedItem]:
    """The items that went furthest in this direction. New ones count from the baseline's mean."""
    latest = [run for run, _ in chart.recent][-runs:]
    scores: dict[str, list[float]] = {}
    last: dict[str, str] = {}
    for run in latest:
        for item, score in zip(
            run.items or (), () if run.scores is None else run.scores, strict=False
        ):
            scores.setdefault(item, []).append(float(score))
            last[item] = run.label
    history, items = chart.baseline.items, []
    for item, own in scores.items():
        at = history.index.get(item) if history else None
        before = (
            float(history.sums[at] / history.counts[at]) if history and at is not None else None
        )
        items.append(ChangedItem(item, before, sum(own) / len(own), last[item]))

    def distance(item: ChangedItem) -> float:
        return (
            item.now - (chart.baseline.centre if item.before is None else item.before)
        ) * direction

    return sorted((item for item in items if distance(item) > 0), key=distance, reverse=True)[:most]


def _change(chart: Chart, runs: int, chance: float) -> tuple[float, float]:
    """A change, and the standard error that gives a normal test the chart's own tail."""
    change, reach = chart.distance(runs, chance)
    error = reach / -scipy.special.ndtri(chance)
    return change, max(float(error), 1e-9 * chart.baseline.unit)


def _inputs_explain(chart: Chart, runs: int, *, judge: float) -> bool:
    """Whether a change of inputs accounts for most of the change that is not the judge's."""
    baseline, latest = chart.baseline, [run for run, _ in chart.recent][-runs:]
    if (scores := pooled_scores(latest)) is None:
        return False
    rest = float(scores.mean()) - baseline.centre - judge
    if baseline.items:
        _, before, now = baseline.items.changes(latest)
        if len(now) >= FEWEST_RECURRING:
            new = 1 - baseline.items.tally(latest)[1].sum() / len(scores)
            usually_new = (baseline.items.counts == 1).sum() / baseline.n * (len(baseline.runs) > 1)
            held = ((now - before).mean() - judge) * rest < rest**2 / 2
            if not held or new - usually_new >= 0.2:
                return bool(held)
    return _shift_due_to_size(baseline, latest) * rest > rest**2 / 2


def _shift_due_to_size(baseline: Baseline, latest: list[Run]) -> float:
    """The change that the baseline's own line of score against input size predicts."""
    before, now = _inputs(baseline.runs), _inputs(latest)
    if before is None or now is None or baseline.scores is None or not np.ptp(before):
        return 0.0
    gap = now.mean() - before.mean()
    if abs(gap) < 3 * before.std() * math.sqrt(1 / len(before) + 1 / len(now)):
        return 0.0
    return float(np.cov(before, baseline.scores)[0, 1] / before.var(ddof=1) * gap)


def _inputs(runs: list[Run]) -> Floats | None:
    sizes = [run.inputs for run in runs if run.inputs is not None]
    return np.concatenate(sizes) if len(sizes) == len(runs) else None
