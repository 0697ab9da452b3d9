"""A monitor's history as a whole: putting its runs in order, and charting them all again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

from django.db import transaction
from django.db.models import F, Max, OuterRef, QuerySet, Subquery

from assay.drift import Key, Run
from assay.drift.names import folded
from assay.drift.order import GIVEN, AmbiguousOrder, Order, order_runs
from assay_site.models import Job
from calibration.models import ChartPoint, Monitor, MonitorRun, Series
from calibration.monitors import incidents
from calibration.monitors.chart_store import METHOD, PLOTTED, RUN_FIELDS, Charts, stored_run

#: By series, the id of the last run that belongs to an earlier baseline, if any does.
Boundaries = dict[int, int | None]

RUN_PAGE = re.compile(r"^(/.*monitors/\d+/runs/)(\d+)(?=/\?series=)")


def renew(monitors: QuerySet[Monitor] | None = None) -> bool:
    """Chart again, sending nothing, the monitors that an earlier method charted. True if any."""
    stale = (Monitor.objects.all() if monitors is None else monitors).filter(method__lt=METHOD)
    found = list(stale)
    for monitor in found:
        with transaction.atomic():
            lock(monitor)
    return bool(found)


def lock(monitor: Monitor) -> None:
    """Become the monitor's only writer, and find its charts as today's method draws them."""
    monitor.lock()
    if monitor.method < METHOD:
        rechart(monitor, boundaries(monitor))


def in_order(monitor: Monitor, runs: Mapping[str, datetime | None]) -> Order:
    """These runs, by name and date, as a file of them would be ordered."""
    if not monitor.keep_order:
        try:
            return order_runs([*runs], {label: at for label, at in runs.items() if at})
        except AmbiguousOrder:
            pass  # Runs that come one by one cannot be refused for what the next would settle.
    return Order([*runs], GIVEN)


def boundaries(monitor: Monitor) -> Boundaries:
    """Where each series' present baseline begins, in terms that survive a renumbering."""
    found = {}
    for series in monitor.series.all():
        earlier = series.points.order_by("-number")
        if series.baseline:
            earlier = earlier.filter(number__lt=min(series.baseline))
        found[series.pk] = earlier.values_list("run", flat=True).first()
    return found


def rechart(
    monitor: Monitor,
    starts: Boundaries,
    *,
    given: Sequence[str] = (),
    live: Mapping[int, int] | None = None,
    after: int | None = None,
) -> incidents.News:
    """Order the locked monitor's runs, and chart each series again from its present baseline.

    `given` is the order for runs whose names and dates say nothing. `live` holds, for each series
    in drift, the id of its baseline's first run: older runs never replace a baseline if that would
    make the drop disappear. Runs with an id above `after` have only just come.
    """
    if not monitor.runs_itself:
        _join_spellings(monitor)
        dates = dict(monitor.runs.order_by("number").values_list("label", "dated"))
        order = in_order(monitor, {label: dates[label] for label in given or dates})
        monitor.order = order.basis
        renumber(monitor, order.labels)
    runs = list(monitor.runs.exclude(state__in=Job.UNFINISHED).order_by("number").defer("links"))
    numbers = {run.pk: run.number for run in runs}
    firsts = {pk: numbers.get(last or 0, 0) + 1 for pk, last in starts.items()}
    replay = _Replay.of(monitor, runs, firsts)
    if lost := {pk: numbers[first] for pk, first in (live or {}).items() if pk not in replay.worse}:
        kept = _Replay.of(monitor, runs, firsts | lost)
        replay = kept if kept.worse & lost.keys() else replay
    replay.store()
    news = incidents.News()
    if runs:
        is_new = after is not None and runs[-1].pk > after
        incidents.after_run(replay.charts, runs[-1], news, is_new=is_new)
    replay.charts.save()
    return news


def renumber(monitor: Monitor, labels: Sequence[str]) -> None:
    """Give all the monitor's runs this order, in every place that holds a run's number."""
    runs = {run.label: run for run in monitor.runs.only("monitor", "label", "number")}
    moves = {runs[label].number: at for at, label in enumerate(labels, 1)}
    moved = [run for run in runs.values() if moves[run.number] != run.number]
    if not moved:
        return
    # Numbers are unique at every moment, so those that move first step clear of all the others.
    clear = max(moves) + len(moves)
    for run in moved:
        run.number = moves[run.number] + clear
    MonitorRun.objects.bulk_update(moved, ["number"], batch_size=500)
    points = ChartPoint.objects.filter(series__monitor=monitor)
    of_run = Subquery(MonitorRun.objects.filter(pk=OuterRef("run")).values("number"))
    points.filter(run__number__gt=clear).update(number=of_run)
    for rows in (monitor.runs, points):
        rows.filter(number__gt=clear).update(number=F("number") - clear)
    for series in monitor.series.all():
        series.baseline = sorted(moves[number] for number in series.baseline)
        series.save(update_fields=["baseline"])
    for reset in monitor.resets.all():
        reset.after = moves.get(reset.after, reset.after)
        reset.save(update_fields=["after"])
    for alert in monitor.alerts.all():
        for item in (i for own in alert.evidence.get("series", []) for i in own["items"]):
            if page := RUN_PAGE.match(item.get("url", "")):
                number = moves.get(int(page[2]), page[2])
                item["url"] = f"{page[1]}{number}{item['url'][page.end() :]}"
        alert.save(update_fields=["evidence"])


@dataclass
class _Replay:
    """The stored runs fed to empty charts. Nothing is written before `store`."""

    charts: Charts
    points: list[ChartPoint] = field(default_factory=list)
    changes: dict[int, list[list[str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, monitor: Monitor, runs: Sequence[MonitorRun], firsts: dict[int, int]) -> "_Replay":
        """`firsts` holds, by series, the number of the first run that its baseline may take."""
        replay = cls(charts := Charts(monitor, empty=True))
        keys = {series.pk: key for key, series in charts.series.items()}
        last_reset = monitor.resets.aggregate(last=Max("after"))["last"] or 0
        monitor.stamps = {}
        for run, scored in _with_scores(monitor, runs):
            changes = charts.mark(run.stamps, may_freeze=run.number > last_reset)
            if changes != run.changes:
                replay.changes[run.pk] = changes
            charted = {}
            for pk in filter(keys.__contains__, scored):
                track = charts.expect(keys[pk])
                if run.number >= firsts.get(pk, 0):
                    charted[keys[pk]] = scored[pk]
                else:
                    track.last, track.last_label = run.number, run.label
            points = charts.watch.add(charted, run.number)
            replay.points += [charts.row(key, run, point) for key, point in points.items()]
        for key, series in charts.series.items():
            charts.expect(key)
            if series.retired:
                charts.watch.retire(key)
        return replay

    @property
    def worse(self) -> set[int]:
        return {self.charts.series[key].pk for key in self.charts.watch.incidents()}

    def store(self) -> None:
        ChartPoint.objects.bulk_create(
            self.points,
            batch_size=500,
            update_conflicts=True,
            unique_fields=["series", "number"],
            update_fields=PLOTTED,
        )
        for pk, changes in self.changes.items():
            MonitorRun.objects.filter(pk=pk).update(changes=changes)


def _with_scores(
    monitor: Monitor, runs: Sequence[MonitorRun]
) -> Iterator[tuple[MonitorRun, dict[int, Run]]]:
    """Each run with its scores by series, one run in memory at a time."""
    points = ChartPoint.objects.filter(series__monitor=monitor).order_by("number", "series")
    rows = points.values_list("number", "series", *RUN_FIELDS).iterator(chunk_size=100)
    groups = groupby(rows, key=lambda row: row[0])
    number, group = next(groups, (0, iter(())))
    for run in runs:
        if run.number != number:
            yield run, {}
            continue
        yield run, {series: stored_run(*fields) for _, series, *fields in group}
        number, group = next(groups, (0, iter(())))


def _join_spellings(monitor: Monitor) -> None:
    """Make one series of `helpful` and `Helpful`, unless some run has both."""
    alike: dict[Key, list[Series]] = defaultdict(list)
    for series in monitor.series.order_by("pk"):
        alike[Key(folded(series.metric), series.golden)].append(series)
    for first, *others in alike.values():
        for other in others:
            if not first.points.filter(number__in=other.points.values("number")).exists():
                other.points.update(series=first)
                other.delete()
