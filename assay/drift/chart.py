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
from assay.drift.run_averages import RunAverage, Shift, average
from assay.drift.runs import Run
from assay.errors import InputError
from assay.results import CannotCheck, Estimate

# How many runs back an incident's onset is looked for.
MEMORY = 20

# An incident ends when the runs are e^6, or 400 times, likelier at the baseline's level than
# at the incident's (Page's CUSUM). Ending it at the limit would raise one drop again and again.
RECOVERY_EVIDENCE = 6.0

# The chance below which runs lean the wrong way, though they signal nothing.
LEANING = 0.1

PICKED = "These runs were picked because they moved, which tends to overstate the change."


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    UNCHANGED = "unchanged"


class Status(StrEnum):
    BASELINE = "baseline"
    STEADY = "steady"
    UNCONFIRMED = "unconfirmed"  # Past a limit, but the exact test leaves it to chance.
    SLIGHT = "slight"  # Worse beyond chance, but by less than the smallest change that matters.
    INCOMPLETE = "incomplete"  # Too many of its scores are missing for it to show anything.
    WORSE = "worse"
    BETTER = "better"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Settings:
    """`false_alarms` is a budget per 100 quiet runs; `min_effect` is in SDs of one score.

    With `sizes_vary`, runs differ in size by design, so a small one is no sign of lost results.
    """

    false_alarms: float = 0.4
    min_effect: float = 0.1
    better: Better = Better.HIGHER
    sizes_vary: bool = False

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
    unscored: int | None = 0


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
        self.blend = RunAverage()
        self.recent: deque[tuple[Run, Shift]] = deque(maxlen=MEMORY)
        self.incident: Incident | None = None
        #: Why the latest run could not be tested.
        self.unchecked: CannotCheck | None = None
        #: A fall under the threshold raises no alarm, so it may have more than the alarms' chance.
        self.slight_chance = 0.0
        self._since_incident = 0

    @property
    def matters(self) -> float:
        """The smallest change that matters, in the metric's own units."""
        return max(self.settings.min_effect, 1e-6) * self.baseline.unit

    def add(self, run: Run, *, whole: bool = True) -> Point:
        """A run that is not `whole` may show a fall, but neither a recovery nor an improvement."""
        baseline = self.baseline
        shift = baseline.shift(run) if run.n else CannotCheck(f"Run {run.label} has no scores.")
        if isinstance(shift, CannotCheck):
            self.unchecked = shift
            return Point(run.label, run.mean, run.n, Status.UNCHECKED, unscored=run.unscored)
        self.unchecked = None
        self.recent.append((run, shift))
        self._since_incident += 1
        self._forget_rise(shift)
        weight = self._weight(shift)
        self.blend = self.blend.plus(shift, weight, keep=1 - weight)
        below, above = self._limits()
        level = self.blend.value
        beyond = int(level > above) - int(level < -below)
        if self.incident:
            self._follow(self.incident, near=-below / 2 <= level <= above / 2, whole=whole)
        is_new = beyond and not (self.incident and self.incident.direction == beyond)
        if is_new and (whole or self.settings.is_worse(beyond)):
            self._signal(beyond)
        status = Status.UNCONFIRMED if beyond else Status.STEADY
        if self.incident:
            status = Status.WORSE if self.incident.worse else Status.BETTER
        elif self.slight():
            status = Status.SLIGHT
        mean, low, high = (baseline.centre + x for x in (level, -below, above))
        return Point(run.label, run.mean, run.n, status, mean, low, high, run.unscored)

    def slight(self) -> Incident | None:
        """A change for the worse that chance does not explain, but that is too small to matter."""
        level, chance = self.blend.value, max(self.slight_chance, self.settings.chance)
        direction = 1 if level > 0 else -1
        if abs(level) < 1e-6 * self.baseline.unit or not self.settings.is_worse(direction):
            return None
        if abs(level) <= self.baseline.reach(self.blend, chance)[level > 0]:
            return None
        length = self._onset(direction)
        since_onset, reach = self.distance(length, chance)
        if not reach < since_onset * direction <= self.matters:
            return None
        runs = [run for run, _ in self.recent][-length:]
        test = self.baseline.exact_test(runs, direction)
        if test and test.p > chance:
            return None
        change = replace(self.change(length), rough=PICKED if self.blend.weight < 1 else "")
        return Incident(runs[-1].label, runs[0].label, direction, True, change, test, None, length)

    def would_signal_if_whole(self) -> bool:
        """Whether the latest runs, which lean the wrong way, are inside the limits only by luck.

        That is, whether runs of the same means but of full size would have crossed one.
        """
        baseline, whole = self.baseline, RunAverage()
        if all(run.n >= max(run.size, baseline.smallest) for run, _ in list(self.recent)[-3:]):
            return False
        for run, shift in self.recent:
            times = max(run.size, baseline.smallest) / run.n
            full = shift._replace(n=round(shift.n * times), offset=shift.offset / math.sqrt(times))
            weight = self._weight(full)
            whole = whole.plus(full, weight, keep=1 - weight)
        level, chance, side = self.blend.value, self.settings.chance, self.blend.value > 0
        return (
            self.settings.is_worse(1 if side else -1)
            and whole.value * level > 0
            and abs(whole.value) > max(baseline.reach(whole, chance)[side], self.matters)
            and abs(level) > baseline.reach(self.blend, LEANING)[side]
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
        found = Estimate(value, value - reach, value + reach, sum(shift.n for shift in shifts))
        if not self.baseline.scale:
            return found
        most = max(self.baseline.scale, abs(value))  # A rate cannot move further than its scale.
        return found.within(-most, most)

    def state(self) -> dict[str, Any]:
        """What `resume` needs besides the baseline and the last runs, as plain JSON."""
        return {
            "blend": list(self.blend),
            "incident": self.incident and asdict(self.incident),
            "since_incident": self._since_incident,
        }

    def resume(self, state: Mapping[str, Any], recent: Sequence[Run]) -> None:
        """Carry on from a stored state and the last `MEMORY` runs that were tested."""
        self.blend = RunAverage(*state["blend"])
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

    def against(self, baseline: Baseline) -> "Chart":
        """The same chart, carried on against another fit of its baseline."""
        other = Chart(baseline, self.settings)
        other.slight_chance = self.slight_chance
        other.resume(self.state(), [run for run, _ in self.recent])
        other.incident = self.incident
        return other

    def _limits(self) -> tuple[float, float]:
        """How far below and above the baseline the average may go.

        The average lags behind a step. So where the runs since the onset have moved by enough to
        matter, the average need only be beyond chance.
        """
        below, above = self.baseline.reach(self.blend, self.settings.chance)
        level, matters = self.blend.value, self.matters
        direction, reach = (1, above) if level > 0 else (-1, below)
        if reach < abs(level) <= matters:
            since_onset, _ = self.distance(self._onset(direction), self.settings.chance)
            if since_onset * direction > matters:
                return (max(below, matters), above) if level > 0 else (below, max(above, matters))
        return max(below, matters), max(above, matters)

    def _forget_rise(self, shift: Shift) -> None:
        """An average that an improvement has lifted would hide the next fall for several runs."""
        level = self.blend.value
        direction = 1 if level > 0 else -1
        if self.settings.is_worse(direction) and self.settings.better != Better.UNCHANGED:
            return
        if shift.value * direction >= abs(level) / 2 or not self.blend.weight:
            return
        if self.settings.better == Better.UNCHANGED and shift.value * direction >= 0:
            return
        if abs(level) > self.baseline.reach(self.blend, self.settings.chance)[level > 0]:
            self.blend = self.blend._replace(value=direction * max(0.0, shift.value * direction))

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

    def _follow(self, incident: Incident, *, near: bool, whole: bool) -> None:
        """Weigh the newest run for recovery, and sharpen the incident's size if it goes on."""
        incident.length += 1
        if incident.worse and not whole:
            return
        run, shift = self.recent[-1]
        precision = self._precision(shift)
        clear = max(3 / math.sqrt(precision), self.settings.min_effect * self.baseline.unit)
        depth = min(abs(incident.change.value), clear)
        evidence = depth * (depth / 2 - shift.value * incident.direction) * precision
        # The cap lets a relapse undo a recovery that the average has not yet confirmed.
        incident.recovery = min(max(0.0, incident.recovery + evidence), RECOVERY_EVIDENCE)
        if incident.recovery == RECOVERY_EVIDENCE and near:
            incident.ended = run.label
            self.incident, self._since_incident = None, 0
        elif not incident.recovery:
            incident.change = replace(self.change(incident.length), rough=incident.change.rough)
