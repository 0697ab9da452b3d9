"""A monitor's charts, taken up from the database and put back. The cost is the same at any age."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from assay import stats
from assay.drift import Key, Run, Settings, Status, Watch, distributions
from assay.drift.baseline import fit_baseline
from assay.drift.chart import MEMORY, Chart
from assay.drift.runs import pooled_scores
from assay.drift.series import describe
from assay.drift.watch import Track
from assay.errors import InputError
from assay.results import CannotCheck
from calibration.models import ChartPoint, Monitor, MonitorRun, Series, Standing
from calibration.monitors.readings import MOST_SERIES, Reading

# The distribution shown is that of as many of the latest runs as make this many scores.
ENOUGH_TO_SHOW = 50
AGREEMENT_RESAMPLES = 500
UNTESTED = (Status.BASELINE, Status.UNCHECKED)


class Charts:
    """Hold the monitor's lock from before making this until after `save`."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.series = {Key(row.metric, row.golden): row for row in watched_series(monitor)}
        self.watch = Watch(
            monitor.baseline_runs,
            Settings(monitor.false_alarms, monitor.min_effect),
            monitor.lower_is_better,
            unjudged=monitor.unjudged,
            tracks={key: _track(row) for key, row in self.series.items()},
        )

    def add(self, run: MonitorRun, reading: Reading) -> None:
        if len(self.series.keys() | reading.runs.keys()) > MOST_SERIES:
            raise InputError(f"A monitor holds at most {MOST_SERIES} series. Make another.")
        rows = []
        for key, point in self.watch.add(reading.runs).items():
            if key not in self.series:
                self.series[key] = self.monitor.series.create(metric=key.metric, golden=key.golden)
            series, chart = self.series[key], self.watch.chart(key)
            if point.status == Status.BASELINE:
                series.baseline.append(run.number)
            people = reading.people.get(key.metric) if key.golden else None
            rows.append(
                ChartPoint(
                    series=series,
                    run=run,
                    number=run.number,
                    mean=point.mean,
                    n=point.n,
                    status=point.status,
                    centre=chart.baseline.centre
                    if chart and point.status not in UNTESTED
                    else None,
                    average=point.average,
                    low=point.low,
                    high=point.high,
                    agreement=_agreement(reading.runs[key], people) if people else None,
                    scores=reading.runs[key].as_json(),
                )
            )
        ChartPoint.objects.bulk_create(rows)

    def freeze(self) -> bool:
        """End every baseline that is still gathering, if it is large enough. True if all are."""
        frozen = [track.freeze() for track in self.watch.tracks.values()]
        return bool(frozen) and all(frozen)

    def restart(self, keys: Iterable[Key], *, keep: int = 0) -> None:
        """Begin new baselines, with the monitor's last `keep` runs."""
        for key in keys:
            series = self.series[key]
            kept = series.points.filter(
                number__gt=self.monitor.run_count - keep, scores__isnull=False
            )
            series.baseline = list(kept.order_by("number").values_list("number", flat=True))
            series.state = None
            self.watch.tracks[key] = track = _track(series)
            if len(series.baseline) >= self.monitor.baseline_runs:
                track.freeze()

    def save(self) -> None:
        for key, series in self.series.items():
            chart = self.watch.chart(key)
            series.state = chart.state() if chart else None
            series.standing = _standing(chart)
            series.summary = _summary(chart, self.watch.tracks[key], self.monitor.baseline_runs)
            series.save()
        standings = {series.standing for series in self.series.values()}
        self.monitor.standing = next((s for s in Standing if s in standings), Standing.CANNOT_CHECK)
        self.monitor.save()


def watched_series(monitor: Monitor) -> QuerySet[Series]:
    """A model taken off a code pack's monitor keeps its history, but is no longer watched."""
    series = monitor.series.order_by("golden", "pk")
    return (
        series.filter(metric__in=monitor.subjects) if monitor.kind == Monitor.Kind.CODE else series
    )


def stored_runs(points: QuerySet[ChartPoint], most: int) -> list[Run]:
    """The last `most` of these points as runs, oldest first."""
    rows = (
        points.filter(scores__isnull=False).order_by("-number").values_list("run__label", "scores")
    )
    return [Run.from_json(label, scores) for label, scores in list(rows[:most])[::-1] if scores]


def tested_points(series: Series) -> QuerySet[ChartPoint]:
    """The points that were held against the present baseline."""
    later = series.points.filter(number__gt=max(series.baseline, default=0))
    return later.exclude(status__in=UNTESTED)


def _track(series: Series) -> Track:
    track = Track(
        stored_runs(series.points.filter(number__in=series.baseline), len(series.baseline))
    )
    if series.state is not None and track.freeze() and track.chart:
        track.chart.resume(series.state, stored_runs(tested_points(series), MEMORY))
    return track


def _standing(chart: Chart | None) -> Standing:
    if chart is None or not chart.recent:
        return Standing.CANNOT_CHECK
    if chart.incident:
        return Standing.DRIFT if chart.incident.worse else Standing.IMPROVED
    return Standing.NO_DRIFT


def _summary(chart: Chart | None, track: Track, wanted: int) -> dict[str, Any]:
    if chart is None:
        fitted = fit_baseline(track.baseline)
        if len(track.baseline) >= wanted and isinstance(fitted, CannotCheck):
            return fitted.as_json()
        return CannotCheck(
            f"The baseline has {len(track.baseline)} of its {wanted} runs."
        ).as_json()
    summary = {"baseline": describe(chart.baseline), "notes": chart.baseline.notes}
    if not chart.recent:
        waiting = CannotCheck("The baseline is frozen, and no run has followed it yet.")
        return summary | (chart.unchecked or waiting).as_json()
    latest: list[Run] = []
    for run, _ in reversed(chart.recent):
        if sum(own.n for own in latest) < ENOUGH_TO_SHOW:
            latest.append(run)
    shape = distributions.compare(chart.baseline.scores, pooled_scores(latest))
    runs = min(chart.incident.length if chart.incident else 3, len(chart.recent))
    return summary | {
        "distribution": shape.as_json() | {"runs": len(latest)},
        "change": chart.change(runs).as_json() | {"runs": runs},
    }


def _agreement(judged: Run, people: Mapping[str, float]) -> dict[str, Any]:
    human = [people.get(item) for item in judged.items or ()]
    scores = judged.scores.tolist() if human and judged.scores is not None else []
    return stats.spearman(scores, human, resamples=AGREEMENT_RESAMPLES).as_json()
