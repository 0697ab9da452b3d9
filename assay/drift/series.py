"""Checking a whole history at once, by feeding it to a `Watch` run by run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from assay.drift.baseline import FEWEST_MEANS, Baseline, fit_baseline
from assay.drift.chart import Incident, Point, Settings
from assay.drift.runs import Run
from assay.drift.steps import SURE, find_step
from assay.drift.track import State, Track
from assay.drift.watch import Key, Watch
from assay.errors import InputError
from assay.results import CannotCheck

LONGEST_DEFAULT_BASELINE = 20
LONGEST_BASELINE = 1000

Checks = Sequence[tuple[str, Mapping[Key, Run]]]


@dataclass
class Gap:
    """Runs in a row that have no score (`failed`), or too few (`unscored`).

    `ended` is the next run that does not lack them.
    """

    run: str
    runs: int
    ended: str | None
    kind: str = "failed"
    text: str = ""


@dataclass
class SeriesReport:
    baseline: Baseline | None = None
    points: list[Point] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    cannot_check: CannotCheck | None = None
    state: State = State.CANNOT_CHECK
    #: A fall that goes on at the last run, but is under the threshold.
    slight: Incident | None = None
    #: The baseline's share of unscored results.
    usually_unscored: float | None = None

    @property
    def alerts(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.worse]

    @property
    def notices(self) -> list[Incident]:
        """The improvements. One that would still be open needs the last run's evidence."""
        return [
            incident
            for incident in self.incidents
            if not incident.worse and (incident.ended or not self.cannot_check)
        ]

    @property
    def status(self) -> str:
        """The `State` as of the last run, or `recovered` for no drift after an alert."""
        return "recovered" if self.state == State.NO_DRIFT and self.alerts else self.state.value

    def as_json(self) -> dict[str, Any]:
        report: dict[str, Any] = {"status": self.status}
        if self.cannot_check:
            report |= self.cannot_check.as_json()
        if self.baseline:
            report |= {"baseline": describe(self.baseline), "notes": self.baseline.notes}
        return report | {"points": [asdict(point) for point in self.points]}


def describe(baseline: Baseline) -> dict[str, Any]:
    """A baseline in plain JSON. `rate` is 1 for fractions, 100 for percentages, or null."""
    return {
        "runs": len(baseline.runs),
        "n": baseline.n,
        "mean": baseline.level().as_json(),
        "sd": baseline.sd,
        "rate": baseline.scale,
        "paired": baseline.paired,
    }


def check_series(
    runs: Sequence[Run], *, baseline: int | None = None, settings: Settings | None = None
) -> SeriesReport:
    """Chart the runs against the first `baseline` of them: by default half, and at most 20.

    `runs` come oldest first, and `settings` tunes the chart. Returns a `SeriesReport`, with the
    baseline, the points and the incidents.
    """
    key = Key("value")
    watch = Watch(settings=settings or Settings())
    checks = [(run.label, {key: run}) for run in runs]
    return check_history(watch, checks, {key: baseline_size(runs, baseline)})[key]


def baseline_size(runs: Sequence[Run], asked: int | None) -> int:
    """The number asked for, or else half of the scored runs, at most 20, and up to any step."""
    if asked is not None:
        if not 1 <= asked <= LONGEST_BASELINE:
            raise InputError(
                f"The baseline is {asked} runs, but must be 1 to {LONGEST_BASELINE:,}."
            )
        return asked
    scored = [run for run in runs if run.n]
    count = max(1, min(len(scored) // 2, LONGEST_DEFAULT_BASELINE))
    if count < FEWEST_MEANS and isinstance(fit_baseline(scored[:count]), CannotCheck):
        return 2 * FEWEST_MEANS  # With so many runs, the first half will do.
    while step := find_step(scored[:count], SURE):
        count = step
    return count


def check_history(
    watch: Watch, checks: Checks, sizes: Mapping[Key, int]
) -> dict[Key, SeriesReport]:
    """Feed named checks to a new watch. `sizes` holds each series' number of baseline runs."""
    reports: dict[Key, SeriesReport] = defaultdict(SeriesReport)
    for label, runs in checks:
        for key in runs:
            watch.expect(key).wanted = sizes[key]
        points = watch.add(runs)
        for key in runs:
            report, track = reports[key], watch.tracks[key]
            report.points += [points[key]] if key in points else []
            incident = track.chart and track.chart.incident
            if incident and not (report.incidents and report.incidents[-1] is incident):
                report.incidents.append(incident)
            _follow_gap(report.gaps, track, watch.now, label)
    for key in sizes:
        _conclude(reports[key], watch, key, checks)
    return {key: reports[key] for key in sizes}


def _follow_gap(gaps: list[Gap], track: Track, now: int, label: str) -> None:
    lack = track.lack(now)
    last = gaps[-1] if gaps and gaps[-1].ended is None else None
    if last and lack and last.kind == lack.kind:
        last.runs, last.text = last.runs + 1, lack.text
        return
    if last:
        last.ended = label
    if lack:
        gaps.append(Gap(label, 1, None, *lack))


def _conclude(report: SeriesReport, watch: Watch, key: Key, checks: Checks) -> None:
    if key not in watch.tracks:
        report.cannot_check = CannotCheck("There are no runs. Add runs.")
        return
    track, finding = watch.tracks[key], watch.finding(key)
    if max(track.last, track.last_blank) < watch.now and track.lack(watch.now):
        # It stopped coming, so no later check has told of it.
        for label, _ in checks[max(track.last, track.last_blank) :]:
            _follow_gap(report.gaps, track, watch.now, label)
    report.state, report.usually_unscored = finding.state, track.unscored.usual
    if track.chart:
        report.baseline = track.chart.baseline
        report.slight = track.chart.slight() if finding.state == State.UNDER_THRESHOLD else None
    if finding.reason:
        is_short = finding.gathering and (track.chart or len(track.baseline) < (track.wanted or 0))
        advice = " Add runs, or shorten the baseline." if is_short else ""
        report.cannot_check = CannotCheck(finding.reason + advice)
