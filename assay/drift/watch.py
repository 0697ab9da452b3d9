"""The one driver of drift: every file, series and monitor is checked by feeding a `Watch`."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from assay.drift.causes import Moved, what_moved
from assay.drift.chart import Better, Chart, Incident, Point, Settings
from assay.drift.names import folded, unmatched
from assay.drift.runs import Run
from assay.drift.track import Condition, Lack, State, Track
from assay.results import Verdict

# How often all the series together may be called slightly worse by chance, in any one run.
SLIGHT_CHANCE = 0.05


class Key(NamedTuple):
    """A series: a metric on the fresh sample, or on the golden set."""

    metric: str
    golden: bool = False

    def __str__(self) -> str:
        return f"{self.metric} (golden set)" if self.golden else self.metric


@dataclass
class Watch:
    """Several metrics on one false-alarm budget, beside their golden scores.

    No judge has a part in the `unjudged` metrics, so they need no golden set to clear one.
    `now` is the number of the latest check.
    """

    baseline_runs: int = 20
    settings: Settings = field(default_factory=Settings)
    lower_is_better: Collection[str] = ()
    unjudged: Collection[str] = ()
    tracks: dict[Key, Track] = field(default_factory=dict)
    now: int = 0

    def __post_init__(self) -> None:
        self._lower = set(map(folded, self.lower_is_better))
        self._spellings = {folded(key.metric): key.metric for key in reversed(self.tracks)}
        self._sharers = sum(not track.retired for track in self.tracks.values())

    def add(self, runs: Mapping[Key, Run], number: int | None = None) -> dict[Key, Point]:
        """Take in the next check, and give a point for each series that has a score in it."""
        self.now = self.now + 1 if number is None else number
        runs = self.respelt(runs)
        for key, run in runs.items():
            track = self.expect(key)
            if not run.n:
                track.last_blank = self.now
            elif track.retired:
                self._sharers += 1
        return {key: self._add(key, run) for key, run in runs.items() if run.n}

    def expect(self, key: Key) -> Track:
        """The series' track. From the time that it is made, it has a share of the budget."""
        if key not in self.tracks:
            self.tracks[key] = Track()
            self._spellings.setdefault(folded(key.metric), key.metric)
            self._sharers += 1
        return self.tracks[key]

    def retire(self, key: Key) -> None:
        """Stop expecting a series. It is watched again if a score comes for it."""
        self._sharers -= not self.tracks[key].retired
        self.tracks[key].retired = True

    def respelt(self, runs: Mapping[Key, Run]) -> dict[Key, Run]:
        """The runs under the names by which their metrics are known: `Helpful` is `helpful`."""
        known: dict[Key, Run] = {}
        spellings: dict[str, str] = {}
        for key, run in runs.items():
            own = key
            if key not in self.tracks:
                name = folded(key.metric)
                metric = self._spellings.get(name) or spellings.setdefault(name, key.metric)
                own = Key(metric, key.golden)
            known[key if own in runs or own in known else own] = run
        return known

    def settings_of(self, key: Key) -> Settings:
        """A judge that grows kinder has drifted too, so golden scores must not move at all."""
        better = Better.LOWER if folded(key.metric) in self._lower else self.settings.better
        return replace(
            self.settings,
            false_alarms=self.settings.false_alarms / max(1, self._sharers),
            better=Better.UNCHANGED if key.golden else better,
        )

    def chart(self, key: Key) -> Chart | None:
        if chart := self.tracks[key].chart if key in self.tracks else None:
            chart.settings = self.settings_of(key)
            sharers = max(1, self._sharers)
            chart.slight_chance = min(chart.settings.chance * sharers, SLIGHT_CHANCE / sharers)
            if chart.incident:
                chart.incident.worse = chart.settings.is_worse(chart.incident.direction)
        return chart

    def watched(self) -> list[Key]:
        return [key for key, track in self.tracks.items() if not track.retired]

    def incidents(self, *, worse: bool = True) -> dict[Key, Incident]:
        """The open incidents: the bad ones, or else the improvements that have their evidence."""
        charts = {key: chart for key in self.watched() if (chart := self.chart(key))}
        return {
            key: chart.incident
            for key, chart in charts.items()
            if chart.incident and chart.incident.worse == worse
            if worse or not self.tracks[key].lack(self.now)
        }

    def lacks(self) -> dict[Key, Lack]:
        """The series whose scores are missing, in whole or in too large a part."""
        return {key: lack for key, track in self.tracks.items() if (lack := track.lack(self.now))}

    def finding(self, key: Key) -> Condition:
        self.chart(key)
        return self.tracks[key].finding(self.now, self.baseline_runs)

    def overall(self, findings: Mapping[Key, Condition] | None = None) -> Condition:
        """The gravest finding. Nothing passes while any series cannot be checked."""
        findings = findings or {key: self.finding(key) for key in self.watched()}
        if not findings:
            return Condition(State.CANNOT_CHECK, "No run has been scored yet.", gathering=True)
        key, worst = min(
            findings.items(), key=lambda each: (list(State).index(each[1].state), each[1].gathering)
        )
        strays = unmatched(self.lower_is_better, [key.metric for key in self.tracks])
        if strays and worst.state != State.DRIFT:
            return Condition(
                State.CANNOT_CHECK,
                f"Lower is said to be better for {strays[0]!r}, but no metric has that name. "
                f"There are: {', '.join(key.metric for key in [*self.tracks][:20])}.",
            )
        if worst.reason and set(findings.values()) != {worst}:
            return worst._replace(
                reason=f"For “{key}”, {worst.reason[0].lower()}{worst.reason[1:]}"
            )
        return worst

    def what_moved(self, keys: Iterable[Key] | None = None) -> Moved:
        """Explain the open incidents of these series, or of all."""
        metrics = {key.metric for key in (self.incidents() if keys is None else keys)}
        findings = [
            what_moved(
                self.chart(Key(metric)),
                self.chart(Key(metric, golden=True)),
                judged=bool(unmatched([metric], self.unjudged)),
                among=len(metrics),
            )
            for metric in metrics
        ]
        return reduce(or_, findings, Moved())

    def _add(self, key: Key, run: Run) -> Point:
        self.chart(key)
        return self.tracks[key].add(run, self.now, self.settings_of(key), self.baseline_runs)


def verdict_of(state: str) -> Verdict:
    """A fall under the threshold passes: the threshold is the user's own."""
    failing: dict[str, Verdict] = {
        State.DRIFT: Verdict.FAIL,
        State.CANNOT_CHECK: Verdict.CANNOT_CHECK,
    }
    return failing.get(state, Verdict.PASS)
