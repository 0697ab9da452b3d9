"""Several metrics watched together, on one false-alarm budget, beside their golden scores."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from assay.drift.baseline import Baseline, fit_baseline
from assay.drift.causes import Moved, what_moved
from assay.drift.chart import Better, Chart, Incident, Point, Settings, Status
from assay.drift.runs import Run


class Key(NamedTuple):
    """A series: a metric on the fresh sample, or on the golden set."""

    metric: str
    golden: bool = False


@dataclass
class Track:
    """One series. Its first runs gather in `baseline` until they are frozen into a chart."""

    baseline: list[Run] = field(default_factory=list)
    chart: Chart | None = None

    def freeze(self) -> bool:
        if self.chart is None and isinstance(fitted := fit_baseline(self.baseline), Baseline):
            self.chart = Chart(fitted)
        return self.chart is not None


@dataclass
class Watch:
    """No judge has a part in the `unjudged` metrics, so they need no golden set to clear one."""

    baseline_runs: int = 20
    settings: Settings = field(default_factory=Settings)
    lower_is_better: Collection[str] = ()
    unjudged: Collection[str] = ()
    tracks: dict[Key, Track] = field(default_factory=dict)

    def add(self, runs: Mapping[Key, Run]) -> dict[Key, Point]:
        """Take in one check. A series with no score in it is passed over."""
        scored = {key: run for key, run in runs.items() if run.n}
        for key in scored:
            self.tracks.setdefault(key, Track())
        return {key: self._add(key, run) for key, run in scored.items()}

    def settings_of(self, key: Key) -> Settings:
        """A judge that grows kinder has drifted too, so golden scores must not move at all."""
        better = Better.LOWER if key.metric in self.lower_is_better else Better.HIGHER
        return replace(
            self.settings,
            false_alarms=self.settings.false_alarms / max(1, len(self.tracks)),
            better=Better.UNCHANGED if key.golden else better,
        )

    def chart(self, key: Key) -> Chart | None:
        if chart := self.tracks[key].chart if key in self.tracks else None:
            chart.settings = self.settings_of(key)
            if chart.incident:
                chart.incident.worse = chart.settings.is_worse(chart.incident.direction)
        return chart

    def incidents(self, *, worse: bool = True) -> dict[Key, Incident]:
        """The open incidents: the bad ones, or else the improvements."""
        charts = {key: chart for key in self.tracks if (chart := self.chart(key))}
        return {
            key: chart.incident
            for key, chart in charts.items()
            if chart.incident and chart.incident.worse == worse
        }

    def what_moved(self) -> Moved:
        metrics = {key.metric for key in self.incidents()}
        findings = [
            what_moved(
                self.chart(Key(metric)),
                self.chart(Key(metric, golden=True)),
                judged=metric not in self.unjudged,
                among=len(metrics),
            )
            for metric in metrics
        ]
        return reduce(or_, findings, Moved())

    def _add(self, key: Key, run: Run) -> Point:
        if chart := self.chart(key):
            return chart.add(run)
        track = self.tracks[key]
        track.baseline.append(run)
        if len(track.baseline) >= self.baseline_runs:
            track.freeze()
        return Point(run.label, run.mean, run.n, Status.BASELINE)
