"""A monitor's charts, taken up from the database and put back. The cost is the same at any age."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from assay import stats
from assay.drift import Key, Run, Settings, State, Status, Watch, distributions, sentences
from assay.drift.chart import MEMORY, Chart, Point
from assay.drift.runs import pooled_scores
from assay.drift.series import describe
from assay.drift.track import Condition, Track
from assay.errors import InputError
from assay.results import CannotCheck
from assay_site.models import Job
from calibration.models import Alert, ChartPoint, Monitor, MonitorRun, Series
from calibration.monitors.readings import MOST_SERIES, Reading

#: Raise this with any change to how runs are charted: stored charts are then drawn again.
METHOD = 3

# Stamps whose change means something of its own.
GOLDEN_SET = "golden set"
MODELS = "models"
WEIGHTS = "gate weights"
COMPOSITE = "composite"

# The distribution shown is that of as many of the latest runs as make this many scores.
ENOUGH_TO_SHOW = 50
AGREEMENT_RESAMPLES = 500
UNTESTED = (Status.BASELINE, Status.UNCHECKED)
#: The fields of a point that its chart works out, and those that `stored_run` takes.
PLOTTED = ("status", "centre", "average", "low", "high")
RUN_FIELDS = ("run__label", "scores", "mean", "n", "unscored")


class Charts:
    """Hold the monitor's lock from before making this until after `save`.

    `empty` charts know nothing of the stored runs, which can then be fed to them again.
    """

    def __init__(self, monitor: Monitor, *, empty: bool = False) -> None:
        self.monitor = monitor
        self.series = {Key(row.metric, row.golden): row for row in watched_series(monitor)}
        ended = monitor.runs.exclude(state__in=Job.UNFINISHED).order_by("-number")
        self.watch = Watch(
            monitor.baseline_runs,
            Settings(monitor.false_alarms, monitor.min_effect),
            monitor.lower_is_better,
            unjudged=monitor.unjudged,
            tracks={} if empty else {key: _track(row) for key, row in self.series.items()},
            now=ended.values_list("number", flat=True).first() or 0,
        )

    def expect(self, key: Key) -> Track:
        """A stored series' track on empty charts. A baseline that was frozen keeps its size."""
        series, track = self.series[key], self.watch.expect(key)
        track.wanted = None if series.state is None else len(series.baseline)
        return track

    def mark(self, stamps: Mapping[str, str], *, may_freeze: bool = True) -> list[list[str]]:
        """Act on the next run's stamps, and give `[name, before, now]` for each that changed."""
        before = self.monitor.stamps
        changed = [name for name, now in stamps.items() if before.get(name, now) != now]
        self.monitor.stamps = before | dict(stamps)
        if may_freeze and set(changed) - {MODELS, GOLDEN_SET, WEIGHTS}:
            self.freeze()  # A baseline that went on gathering would take the change for normal.
        if GOLDEN_SET in changed:
            self.restart([key for key in self.watch.tracks if key.golden])
        if WEIGHTS in changed:  # The composite is now on another scale.
            self.restart([key for key in self.watch.tracks if key.metric == COMPOSITE])
        return [[name, before[name], stamps[name]] for name in changed]

    def add(self, run: MonitorRun, reading: Reading, *, chart: bool = True) -> None:
        """Store a run's scores. Without `chart` they are not tested: its place is not yet known."""
        runs = self.watch.respelt(reading.runs)
        if len(self.series.keys() | runs.keys()) > MOST_SERIES:
            raise InputError(f"A monitor holds at most {MOST_SERIES} series. Make another.")
        for key in runs:
            self.watch.expect(key)
            if key not in self.series:
                self.series[key] = self.monitor.series.create(metric=key.metric, golden=key.golden)
        points = self.watch.add(runs, run.number) if chart else {}
        rows = []
        for (key, own), sent in zip(runs.items(), reading.runs, strict=True):
            if own.n:
                untested = Point(run.label, own.mean, own.n, Status.UNCHECKED)
                row = self.row(key, run, points.get(key, untested))
                people = reading.people.get(sent.metric) if key.golden else None
                row.scores, row.unscored = own.as_json(), own.unscored
                row.agreement = _agreement(own, people) if people else None
                rows.append(row)
        ChartPoint.objects.bulk_create(rows)

    def row(self, key: Key, run: MonitorRun, point: Point) -> ChartPoint:
        chart = self.watch.tracks[key].chart
        return ChartPoint(
            series=self.series[key],
            run=run,
            number=run.number,
            mean=point.mean,
            n=point.n,
            status=point.status,
            centre=chart.baseline.centre if chart and point.status not in UNTESTED else None,
            average=point.average,
            low=point.low,
            high=point.high,
        )

    def freeze(self) -> bool:
        """End every baseline that is still gathering, if it is large enough. True if all are."""
        frozen = [self.watch.tracks[key].freeze() for key in self.watch.watched()]
        return bool(frozen) and all(frozen)

    def restart(self, keys: Iterable[Key], *, keep: int = 0) -> None:
        """Begin new baselines, with the monitor's last `keep` runs."""
        for key in keys:
            kept = self.series[key].points.filter(
                number__gt=self.monitor.run_count - keep, scores__isnull=False
            )
            places = list(kept.order_by("number").values_list("number", flat=True))
            track = self.watch.tracks[key]
            track.restart(stored_runs(kept, len(places)), places)
            if len(places) >= self.monitor.baseline_runs:
                track.freeze()

    def retire_absent(self) -> None:
        """Stop expecting the series that the latest run left out, if it had any other."""
        tracks, now = self.watch.tracks, self.watch.now
        if any(track.last == now for track in tracks.values()):
            for key in self.watch.lacks():
                if max(tracks[key].last, tracks[key].last_blank) < now:
                    self.watch.retire(key)

    def save(self) -> None:
        monitor, findings = self.monitor, {}
        for key, series in self.series.items():
            chart, track = self.watch.chart(key), self.watch.tracks[key]
            finding = self.watch.finding(key)
            if track.retired:
                finding = Condition(State.CANNOT_CHECK, "It is no longer watched.")
            else:
                findings[key] = finding
            series.baseline, series.retired = track.places, track.retired
            series.state, series.coverage = chart.state() if chart else None, track.state()
            series.standing, series.summary = finding.state, _summary(chart, track, finding)
            series.save()
        if monitor.has_series_per_model:  # A model that is put back has missed no run.
            monitor.series.exclude(metric__in=monitor.subjects).update(retired=True)
        overall = self.watch.overall(findings)
        gaps = monitor.alerts.filter(ongoing=True, kind__in=[Alert.Kind.FAILED, Alert.Kind.MISSED])
        if overall.state != State.DRIFT and (gap := gaps.order_by("pk").last()):
            overall = Condition(State.CANNOT_CHECK, gap.summary)
        monitor.standing, monitor.reason, monitor.gathering = overall
        monitor.method = METHOD
        monitor.save()


def watched_series(monitor: Monitor) -> QuerySet[Series]:
    """A model taken off a code pack's monitor keeps its history, but is no longer watched."""
    series = monitor.series.order_by("golden", "pk")
    return series.filter(metric__in=monitor.subjects) if monitor.has_series_per_model else series


def stored_runs(points: QuerySet[ChartPoint], most: int) -> list[Run]:
    """The last `most` of these points as runs, oldest first."""
    rows = points.order_by("-number").values_list(*RUN_FIELDS)[:most]
    return [stored_run(*row) for row in list(rows)[::-1]]


def stored_run(label: str, scores: Any, mean: float, n: int, unscored: int | None) -> Run:
    """An old run that came from a frozen file is known only by its mean."""
    run = Run.from_json(label, scores) if scores else Run.of_mean(label, mean, n)
    return replace(run, unscored=unscored)


def tested_points(series: Series) -> QuerySet[ChartPoint]:
    """The points that were held against the present baseline."""
    later = series.points.filter(number__gt=max(series.baseline, default=0))
    return later.exclude(status__in=UNTESTED)


def _track(series: Series) -> Track:
    baseline = stored_runs(series.points.filter(number__in=series.baseline), len(series.baseline))
    track = Track(baseline, list(series.baseline), retired=series.retired)
    recent = [] if series.state is None else stored_runs(tested_points(series), MEMORY)
    track.resume(series.coverage, series.state, recent)
    return track


def _summary(chart: Chart | None, track: Track, finding: Condition) -> dict[str, Any]:
    summary: dict[str, Any] = {"usually_unscored": track.unscored.usual}
    if finding.reason:
        summary |= CannotCheck(finding.reason).as_json()
    if chart:
        summary |= {"baseline": describe(chart.baseline), "notes": chart.baseline.notes}
    if chart is None or not chart.recent or finding.reason:
        return summary
    if slight := chart.slight() if finding.state == State.UNDER_THRESHOLD else None:
        threshold = chart.settings.min_effect
        summary["under_threshold"] = sentences.under_threshold(slight, chart.baseline, threshold)
    latest: list[Run] = []
    for run, _ in reversed(chart.recent):
        if sum(own.n for own in latest) < ENOUGH_TO_SHOW:
            latest.append(run)
    shape = distributions.compare(chart.baseline.scores, pooled_scores(latest))
    moving = slight or chart.incident
    runs = min(moving.length if moving else 3, len(chart.recent))
    return summary | {
        "distribution": shape.as_json() | {"runs": len(latest)},
        "change": chart.change(runs).as_json() | {"runs": runs},
    }


def _agreement(judged: Run, people: Mapping[str, float]) -> dict[str, Any]:
    human = [people.get(item) for item in judged.items or ()]
    scores = judged.scores.tolist() if human and judged.scores is not None else []
    return stats.spearman(scores, human, resamples=AGREEMENT_RESAMPLES).as_json()
