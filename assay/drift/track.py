"""One series of a watch: its baseline, its chart, and whether its latest run is evidence enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from typing import Any, NamedTuple

from assay.drift.baseline import Baseline, fit_baseline
from assay.drift.chart import Chart, Point, Settings, Status
from assay.drift.runs import Run
from assay.drift.steps import STRETCHED, SUSPECTED, find_step
from assay.drift.unscored import MOST, UnscoredShare, left_out, shrunk
from assay.figures import percent
from assay.results import CannotCheck

# A run is too small at a quarter of the baseline's smallest, unless it has this many scores.
ENOUGH_SCORES = 50


class State(StrEnum):
    """Where a series stands after the latest run. The gravest comes first."""

    DRIFT = "drift"
    CANNOT_CHECK = "cannot_check"
    UNDER_THRESHOLD = "under_threshold"
    IMPROVED = "improved"
    NO_DRIFT = "no_drift"


class Condition(NamedTuple):
    """`reason` says why a series cannot be checked. `gathering` means that it only needs time."""

    state: State
    reason: str = ""
    gathering: bool = False


class Lack(NamedTuple):
    """Scores that the latest run should have had: all (`failed`), or too many (`unscored`)."""

    kind: str
    text: str


@dataclass
class Track:
    """Its first runs gather in `baseline` until they are frozen into a chart.

    The watch numbers its checks. `places` holds the numbers of the baseline's, and `last` that of
    the latest one with a score for this series.
    """

    baseline: list[Run] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    #: The baseline's size, where it is not the watch's.
    wanted: int | None = None
    #: No longer expected. A score brings it back.
    retired: bool = False
    chart: Chart | None = None
    unscored: UnscoredShare = field(default_factory=UnscoredShare)
    last: int = 0
    last_label: str = ""
    last_blank: int = 0
    shortfall: str = ""
    untested: str = ""
    #: A later mean that showed the baseline not to be a rate on the scale that it seemed to be.
    highest: float = 0.0

    def freeze(self) -> bool:
        if self.chart is None:
            fitted = fit_baseline(self.baseline, highest=self.highest)
            self.chart = Chart(fitted) if isinstance(fitted, Baseline) else None
        return self.chart is not None

    def restart(self, kept: Sequence[Run], places: Sequence[int]) -> None:
        """Begin a new baseline with these runs."""
        self.baseline, self.places, self.unscored = list(kept), list(places), UnscoredShare.of(kept)
        self.chart, self.highest, self.untested, self.shortfall = None, 0.0, "", ""

    def add(self, run: Run, number: int, settings: Settings, baseline_runs: int) -> Point:
        """Take in a run that has scores."""
        self.last, self.last_label, self.retired = number, run.label, False
        frozen = len(self.baseline) if self.chart else None
        self.shortfall = self.unscored.add(run, settings.false_alarms, frozen)
        if self.chart is None:
            self.baseline.append(run)
            self.places.append(number)
            if len(self.baseline) >= (self.wanted or baseline_runs):
                self.freeze()
            return Point(run.label, run.mean, run.n, Status.BASELINE, unscored=run.unscored)
        smallest, is_steady = self.chart.baseline.smallest, not settings.sizes_vary
        if is_steady and not self.shortfall and run.n < ENOUGH_SCORES and 4 * run.n <= smallest:
            self.shortfall = (
                f"run {run.label} has n = {run.n:,}, where every baseline run has {smallest:,} "
                "or more"
            )
        baseline = self.chart.baseline
        self.shortfall = self.shortfall or left_out(run, baseline)
        short = shrunk(run, baseline) if is_steady else ""
        if 2 * run.size <= smallest:  # A run that is less short passes nothing, but is no alarm.
            self.shortfall = self.shortfall or short
        is_whole = not (self.shortfall or short)
        chart = self._rescaled(self.chart, run)
        point = chart.add(run, whole=is_whole)
        self.untested = chart.unchecked.reason if chart.unchecked else ""
        if not is_whole and point.status not in (Status.WORSE, Status.UNCHECKED):
            return replace(point, status=Status.INCOMPLETE)
        return point

    def lack(self, now: int) -> Lack | None:
        """What is missing as of check number `now`."""
        if self.retired:
            return None
        if self.last < now and (self.last_blank > self.last or now - self.last > self._rest()):
            since = f" since run {self.last_label}" if self.last_label else ""
            return Lack("failed", f"no score has come{since}")
        return Lack("unscored", self.shortfall) if self.shortfall else None

    def finding(self, now: int, baseline_runs: int) -> Condition:
        chart = self.chart
        if chart and chart.incident and chart.incident.worse:
            return Condition(State.DRIFT)
        if lack := self.lack(now):
            return Condition(State.CANNOT_CHECK, f"{lack.text[0].upper()}{lack.text[1:]}.")
        if self.untested:
            return Condition(State.CANNOT_CHECK, self.untested)
        if chart is None or not chart.recent:
            return Condition(State.CANNOT_CHECK, self._waiting(baseline_runs), gathering=True)
        if doubt := self._doubt(chart):
            return Condition(State.CANNOT_CHECK, doubt)
        if chart.slight():
            return Condition(State.UNDER_THRESHOLD)
        return Condition(State.IMPROVED if chart.incident else State.NO_DRIFT)

    def state(self) -> dict[str, Any]:
        """What `resume` needs besides the chart's own state and the runs, as plain JSON."""
        return {name: getattr(self, name) for name in _KEPT} | {"unscored": self.unscored.state()}

    def resume(
        self, state: Mapping[str, Any], chart: Mapping[str, Any] | None, recent: Sequence[Run]
    ) -> None:
        """Carry on from stored states and the last runs that were tested."""
        if state:
            for name in _KEPT:
                setattr(self, name, state[name])
            self.unscored = UnscoredShare.resumed(state["unscored"], recent)
        if chart is not None and self.freeze() and self.chart:
            self.chart.resume(chart, recent)

    def _rest(self) -> int:
        """How many checks it may sit out: a weekly series among daily ones keeps its own pace."""
        rests = [later - earlier - 1 for earlier, later in pairwise(self.places)]
        return max(rests, default=0) if all(rests) else 0

    def _rescaled(self, chart: Chart, run: Run) -> Chart:
        """A mean of 1.5 shows that 0.8 was a percentage, or no rate at all."""
        if chart.baseline.scale and run.mean > chart.baseline.scale:
            fitted = fit_baseline(self.baseline, highest=run.mean)
            if isinstance(fitted, Baseline):
                self.highest, self.chart = run.mean, chart.against(fitted)
                return self.chart
        return chart

    def _waiting(self, baseline_runs: int) -> str:
        if self.chart:
            return "The baseline is frozen, and no run has followed it yet."
        wanted, count = self.wanted or baseline_runs, len(self.baseline)
        if count >= wanted and isinstance(fitted := fit_baseline(self.baseline), CannotCheck):
            return fitted.reason
        return f"The baseline has {count} of its {wanted} runs."

    def _doubt(self, chart: Chart) -> str:
        """Why staying within the limits is no sign that nothing is worse."""
        usual, (latest, _) = self.unscored.usual or 0, chart.recent[-1]
        if not chart.settings.sizes_vary and (short := shrunk(latest, chart.baseline)):
            return f"{short[0].upper()}{short[1:]}."
        if usual > MOST or self.unscored.has_fallen(latest):
            return (
                f"Of the baseline's results, {percent(usual)} are unscored, so its level is not "
                "known. Choose a baseline with more scores."
            )
        if chart.would_signal_if_whole():
            return (
                "The latest runs are worse by enough to raise an alert had they been whole, but "
                "they have too few scores to tell. Score more in each run."
            )
        is_first = self.places[-1] == len(self.places)
        step = find_step(self.baseline, SUSPECTED if is_first else STRETCHED)
        if not (step and isinstance(earlier := fit_baseline(self.baseline[:step]), Baseline)):
            return ""
        other = Chart(earlier, chart.settings)
        for run in (*self.baseline[step:], *(run for run, _ in chart.recent)):
            other.add(run)
        if not (other.incident and other.incident.worse):
            return ""
        return (
            f"The scores shift inside the baseline, at run {self.baseline[step].label}, and the "
            "latest are worse than those before it. Choose a steady baseline."
        )


_KEPT = ("last", "last_label", "last_blank", "shortfall", "untested", "highest")
