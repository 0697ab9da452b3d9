"""An EWMA control chart (Roberts, 1959) that turns a metric's runs into incidents."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from assay.drift.baseline import Baseline, ExactTest
from assay.drift.blend import Blend, Shift, average
from assay.drift.runs import Run
from assay.errors import InputError
from assay.results import CannotCheck, Estimate

# How many runs back an incident's onset is looked for.
MEMORY = 20

# An incident ends when the runs are e^6, or 400 times, likelier at the baseline's level than
# at the incident's (Page's CUSUM). Ending it at the limit would raise one drop again and again.
RECOVERY_EVIDENCE = 6.0

PICKED = "These runs were picked because they moved, which tends to overstate the change."


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    UNCHANGED = "unchanged"


class Status(StrEnum):
    BASELINE = "baseline"
    STEADY = "steady"
    UNCONFIRMED = "unconfirmed"  # Past a limit, but the exact test leaves it to chance.
    WORSE = "worse"
    BETTER = "better"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Settings:
    """`false_alarms` is a budget per 100 quiet runs; `min_effect` is in SDs of one score."""

    false_alarms: float = 0.4
    min_effect: float = 0.1
    better: Better = Better.HIGHER

    def __post_init__(self) -> None:
        if not 0 < self.false_alarms <= 10:
            raise InputError("The false alarms per 100 runs must be above 0 and at most 10.")
        if not 0 <= self.min_effect <= 100:
            raise InputError("The smallest change that matters must be from 0 to 100 SD.")

    @property
    def chance(self) -> float:
        """The chance that a quiet run lies beyond one limit."""
        return self.false_alarms / (200 if self.better == Better.UNCHANGED else 100)

    def is_worse(self, direction: int) -> bool:
        return direction != {Better.HIGHER: 1, Better.LOWER: -1}.get(self.better)


@dataclass(frozen=True)
class Point:
    """A run on the chart. A run that was not tested has no average and no limits."""

    run: str
    mean: float
    n: int
    status: Status
    average: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass
class Incident:
    """A stretch of runs away from the baseline. `run` signalled it; `began` is its likely onset."""

    run: str
    began: str
    direction: int
    worse: bool
    change: Estimate
    test: ExactTest | None
    ended: str | None = None
    length: int = 1
    recovery: float = 0.0

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        test = stored["test"] and ExactTest(*stored["test"])
        return cls(**{**stored, "change": Estimate(**stored["change"]), "test": test})


class Chart:
    """Feed it the runs after the baseline, in order. `incident` is the one now open."""

    def __init__(self, baseline: Baseline, settings: Settings | None = None) -> None:
        self.baseline = baseline
        self.settings = settings or Settings()
        self.blend = Blend()
        self.recent: deque[tuple[Run, Shift]] = deque(maxlen=MEMORY)
        self.incident: Incident | None = None
        self.unchecked: CannotCheck | None = None
        self._since_incident = 0

    def add(self, run: Run) -> Point:
        baseline = self.baseline
        shift = baseline.shift(run) if run.n else CannotCheck(f"Run {run.label} has no scores.")
        if isinstance(shift, CannotCheck):
            self.unchecked = shift
            return Point(run.label, run.mean, run.n, Status.UNCHECKED)
        self.recent.append((run, shift))
        self._since_incident += 1
        weight = self._weight(shift)
        self.blend = self.blend.plus(shift, weight, keep=1 - weight)
        matters = max(self.settings.min_effect, 1e-6) * baseline.unit
        below, above = (max(r, matters) for r in baseline.reach(self.blend, self.settings.chance))
        level = self.blend.value
        beyond = int(level > above) - int(level < -below)
        if self.incident:
            self._follow(self.incident, near=-below / 2 <= level <= above / 2)
        if beyond and not (self.incident and self.incident.direction == beyond):
            self._signal(beyond)
        status = Status.UNCONFIRMED if beyond else Status.STEADY
        if self.incident:
            status = Status.WORSE if self.incident.worse else Status.BETTER
        centre = baseline.centre
        return Point(
            run.label, run.mean, run.n, status, centre + level, centre - below, centre + above
        )

    def distance(self, runs: int, chance: float) -> tuple[float, float]:
        """How far the last `runs` runs lie from the baseline, and how far quiet ones might."""
        shifts = [shift for _, shift in self.recent][-runs:]
        blend = average(shifts, [self._precision(shift) for shift in shifts])
        return blend.value, max(self.baseline.reach(blend, chance))

    def change(self, runs: int) -> Estimate:
        """That distance with its interval. Runs that have gone wrong often scatter more."""
        latest, shifts = zip(*list(self.recent)[-runs:], strict=True)
        value, reach = self.distance(runs, 0.025)
        reach = math.hypot(reach, 2 * math.sqrt(self.baseline.extra_variance(latest)))
        return Estimate(value, value - reach, value + reach, sum(shift.n for shift in shifts))

    def state(self) -> dict[str, Any]:
        """What `resume` needs besides the baseline and the last runs, as plain JSON."""
        return {
            "blend": list(self.blend),
            "incident": self.incident and asdict(self.incident),
            "since_incident": self._since_incident,
        }

    def resume(self, state: Mapping[str, Any], recent: Sequence[Run]) -> None:
        """Carry on from a stored state and the last `MEMORY` runs that were tested."""
        self.blend = Blend(*state["blend"])
        self.incident = state["incident"] and Incident.from_json(state["incident"])
        self._since_incident = state["since_incident"]
        for run in recent:
            if isinstance(shift := self.baseline.shift(run), Shift):
                self.recent.append((run, shift))

    def fork(self) -> Self:
        """A copy on which to try out runs."""
        other = copy(self)
        other.recent, other.incident = self.recent.copy(), copy(self.incident)
        return other

    def _precision(self, shift: Shift) -> float:
        return 1 / max(self.baseline.variance(shift), (1e-6 * self.baseline.unit) ** 2)

    def _weight(self, shift: Shift) -> float:
        """A run far smaller than the baseline's counts for less, lest its noise drown the rest."""
        baseline = self.baseline
        if baseline.smoothing == 1:
            return 1.0
        usual = shift._replace(n=round(baseline.n / len(baseline.runs)))
        return baseline.smoothing * min(1.0, self._precision(shift) / self._precision(usual))

    def _onset(self, direction: int) -> int:
        """How many runs ago a step would best explain the recent runs (maximum likelihood)."""
        if self.baseline.smoothing == 1:
            return 1
        shifts = [shift for _, shift in reversed(self.recent)][: max(1, self._since_incident)]
        weights = np.array([self._precision(shift) for shift in shifts])
        sums = np.cumsum(weights * [shift.value * direction for shift in shifts])
        return int(np.argmax(sums / np.sqrt(np.cumsum(weights)))) + 1

    def _signal(self, direction: int) -> None:
        length = self._onset(direction)
        runs = [run for run, _ in self.recent][-length:]
        test = self.baseline.exact_test(runs, direction)
        if test and test.p > self.settings.chance:
            return
        if self.incident:
            self.incident.ended = runs[-1].label
        self.incident = Incident(
            run=runs[-1].label,
            began=runs[0].label,
            direction=direction,
            worse=self.settings.is_worse(direction),
            change=replace(self.change(length), rough=PICKED if self.blend.weight < 1 else ""),
            test=test,
            length=length,
        )

    def _follow(self, incident: Incident, *, near: bool) -> None:
        """Weigh the newest run for recovery, and sharpen the incident's size if it goes on."""
        run, shift = self.recent[-1]
        precision = self._precision(shift)
        clear = max(3 / math.sqrt(precision), self.settings.min_effect * self.baseline.unit)
        depth = min(abs(incident.change.value), clear)
        evidence = depth * (depth / 2 - shift.value * incident.direction) * precision
        # The cap lets a relapse undo a recovery that the average has not yet confirmed.
        incident.recovery = min(max(0.0, incident.recovery + evidence), RECOVERY_EVIDENCE)
        incident.length += 1
        if incident.recovery == RECOVERY_EVIDENCE and near:
            incident.ended = run.label
            self.incident, self._since_incident = None, 0
        elif not incident.recovery:
            incident.change = replace(self.change(incident.length), rough=incident.change.rough)
