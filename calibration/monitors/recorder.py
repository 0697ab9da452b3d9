"""Putting a run on its monitor's charts, and changing the baseline that it is held against."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from assay.chunks import chunks
from assay.drift import Key
from assay.errors import InputError
from assay_site.models import Job, LogEntry
from calibration.models import Alert, Monitor, MonitorRun, Series
from calibration.monitors import history, incidents
from calibration.monitors.chart_store import Charts
from calibration.monitors.readings import Reading

# They are stored in one transaction, for which other writers to SQLite have to wait.
MOST_NEW_RUNS = 5_000
MOST_NEW_POINTS = 50_000
# New runs that follow these many of the latest are taken to follow them all.
LATEST = 50


class RunConflict(InputError):
    """A run of this name is stored with other content."""


@transaction.atomic
def record(monitor: Monitor, readings: Iterable[Reading]) -> list[tuple[MonitorRun, bool]]:
    """Chart runs that were sent in, all or none. Each comes back with whether it is new.

    Each run takes its place in time, and only what is still wrong after the latest is announced.
    Sending a run again changes nothing, so a sender may always retry.
    """
    if monitor.runs_itself:
        raise InputError(f"{monitor} measures its own pack. Make a monitor for scores sent in.")
    history.lock(monitor)
    given, charts = list(readings), Charts(monitor)
    runs = _stored(monitor, [reading.label for reading in given])
    new = _new_among(charts, given, runs)
    newly_dated = [
        runs[r.label] for r in given if r.dated and r.label in runs and not runs[r.label].dated
    ]
    dates = {reading.label: reading.dated for reading in given}
    for run in newly_dated:
        run.dated = dates[run.label]
    MonitorRun.objects.bulk_update(newly_dated, ["dated"], batch_size=500)
    if new or newly_dated:
        following = None if newly_dated else _following(monitor, given, new)
        if following:
            news, added = _append(charts, following)
        else:
            news, added = _insert(charts, given, new)
        runs |= {run.label: run for run in added}
        news.tell(monitor)
    return [(runs[reading.label], new.pop(reading.label, None) is not None) for reading in given]


def _stored(monitor: Monitor, labels: Sequence[str]) -> dict[str, MonitorRun]:
    rows = monitor.runs.defer("links")
    return {run.label: run for part in chunks(labels, 900) for run in rows.filter(label__in=part)}


def _new_among(
    charts: Charts, given: Sequence[Reading], runs: dict[str, MonitorRun]
) -> dict[str, Reading]:
    """The readings that the monitor lacks, under the names by which it knows their metrics."""
    new: dict[str, Reading] = {}
    digests = {label: run.digest for label, run in runs.items()}
    for sent in given:
        # A growing file may come to spell a metric otherwise. It holds the same runs all the same.
        own = sent.under(charts.watch.respelt(sent.runs))
        if own.label not in digests:
            new[own.label], digests[own.label] = own, own.digest()
        elif digests[own.label] != own.digest() and digests[own.label] != sent.digest():
            raise RunConflict(
                f"{charts.monitor} already has a run {own.label} with other scores. A run cannot "
                "be changed: send the new scores under another name. Nothing was stored."
            )
    points = sum(len(reading.runs) for reading in new.values())
    if len(new) > MOST_NEW_RUNS or points > MOST_NEW_POINTS:
        raise InputError(
            f"There are {len(new):,} new runs with {points:,} points to chart, but a monitor takes "
            f"{MOST_NEW_RUNS:,} and {MOST_NEW_POINTS:,} at once. Send them in parts."
        )
    return new


def _merged(
    stored: dict[str, datetime | None], given: Sequence[Reading], new: dict[str, Reading]
) -> dict[str, datetime | None]:
    """Stored and new runs with their dates. A new run goes before a stored one that it preceded."""
    before: dict[str, list[str]] = {}
    waiting: list[str] = []
    for reading in given:
        if reading.label in new:
            waiting.append(reading.label)
        elif waiting:
            before[reading.label], waiting = before.get(reading.label, []) + waiting, []
    labels = [own for label in stored for own in (*before.get(label, ()), label)] + waiting
    return {label: new[label].dated if label in new else stored[label] for label in labels}


def _following(
    monitor: Monitor, given: Sequence[Reading], new: dict[str, Reading]
) -> list[Reading] | None:
    """The new runs in order, if they all come after the stored ones."""
    rows = monitor.runs.order_by("-number").values_list("label", "dated")
    latest = dict(list(rows[:LATEST])[::-1])
    order = history.in_order(monitor, _merged(latest, given, new))
    if order.labels[: len(latest)] != [*latest] or len(order.labels) != len(latest) + len(new):
        return None
    monitor.order = order.basis
    return [new[label] for label in order.labels[len(latest) :]]


def _append(charts: Charts, readings: Sequence[Reading]) -> tuple[incidents.News, list[MonitorRun]]:
    news, runs = incidents.News(), []
    for reading in readings:
        runs.append(_sent_run(charts.monitor, reading))
        chart_run(charts, runs[-1], reading, news)
    charts.monitor.expect_next_run()
    charts.save()
    return news, runs


def _insert(
    charts: Charts, given: Sequence[Reading], new: dict[str, Reading]
) -> tuple[incidents.News, list[MonitorRun]]:
    """Some runs belong before the latest, so all are put in order and charted again."""
    monitor = charts.monitor
    stored = dict(monitor.runs.order_by("number").values_list("label", "dated"))
    starts, last = history.boundaries(monitor), monitor.runs.aggregate(pk=Max("pk"))["pk"] or 0
    live = {
        charts.series[key].pk: monitor.runs.get(number=min(charts.series[key].baseline)).pk
        for key in charts.watch.incidents()
    }
    for reading in new.values():
        run = _sent_run(monitor, reading)
        _describe(run, reading)
        charts.add(run, reading, chart=False)
    order = [*_merged(stored, given, new)]
    news = history.rechart(monitor, starts, given=order, live=live, after=last)
    if monitor.runs.get(number=monitor.run_count).pk > last:
        monitor.last_run_at = timezone.now()
        monitor.expect_next_run()
        monitor.save()
    return news, list(_stored(monitor, [*new]).values())


def _sent_run(monitor: Monitor, reading: Reading) -> MonitorRun:
    run = next_run(monitor, MonitorRun.Trigger.SENT, reading.label)
    run.digest, run.dated = reading.digest(), reading.dated
    run.state, run.finished = Job.State.DONE, timezone.now()
    return run


def _describe(run: MonitorRun, reading: Reading) -> None:
    run.stamps, run.links, run.failure = dict(reading.stamps), dict(reading.links), reading.missing
    run.save(update_fields=["changes", "stamps", "links", "failure"] if run.pk else None)


def next_run(monitor: Monitor, trigger: MonitorRun.Trigger, label: str = "") -> MonitorRun:
    """An unsaved run with the locked monitor's next number."""
    monitor.run_count += 1
    number = monitor.run_count
    return MonitorRun(monitor=monitor, number=number, label=label or str(number), trigger=trigger)


def chart_run(charts: Charts, run: MonitorRun, reading: Reading, news: incidents.News) -> None:
    """Store the newest run's scores and marks, and raise or end the alerts that they call for."""
    run.changes = charts.mark(reading.stamps)
    _describe(run, reading)
    charts.monitor.last_run_at = timezone.now()
    charts.add(run, reading)
    if charts.monitor.runs_itself and not charts.monitor.has_series_per_model and run.changes:
        charts.retire_absent()  # A new rubric or pack has other metrics.
    incidents.after_run(charts, run, news)


@transaction.atomic
def reset_baseline(monitor: Monitor, reason: str, *, keep: int = 0, by: object = None) -> None:
    """Accept a new normal. Its baseline starts with the last `keep` runs and gathers the rest."""
    if not reason.strip():
        raise InputError("Say why the baseline is being reset.")
    history.lock(monitor)
    charts = Charts(monitor)
    charts.retire_absent()
    charts.restart(charts.series, keep=keep)
    monitor.resets.create(after=monitor.run_count, reason=reason, by=str(by or "the command line"))
    alerts = monitor.alerts.filter(kind__in=[Alert.Kind.DRIFT, Alert.Kind.IMPROVEMENT])
    incidents.end(alerts, f"The baseline was reset: {reason}", by=by)
    _settle(charts)
    LogEntry.record(by, "reset the baseline of", monitor, reason)


@transaction.atomic
def freeze_baseline(monitor: Monitor, *, by: object = None) -> None:
    """Start checking now, on the runs gathered so far."""
    history.lock(monitor)
    charts = Charts(monitor)
    if not charts.freeze():
        raise InputError("There are too few runs and scores for a baseline. Wait for more.")
    charts.save()
    LogEntry.record(by, "froze the baseline of", monitor)


@transaction.atomic
def retire_series(series: Series, *, by: object = None) -> None:
    """Stop expecting a metric that is no longer measured. Its history stays."""
    history.lock(monitor := series.monitor)
    charts, key = Charts(monitor), Key(series.metric, series.golden)
    if key not in charts.series or charts.watch.tracks[key].last == charts.watch.now:
        raise InputError(f"The latest run has scores for {series}. Stop sending them first.")
    charts.watch.retire(key)
    _settle(charts)
    LogEntry.record(by, "stopped watching", series, f"In the monitor {monitor}.")


@transaction.atomic
def apply_settings(monitor: Monitor, changed: Iterable[str]) -> None:
    """Store a locked monitor's new settings. Some change what its past runs mean."""
    if {"lower_is_better", "keep_order"} & set(changed):
        history.rechart(monitor, history.boundaries(monitor)).tell(monitor)
    else:
        _settle(Charts(monitor))


def _settle(charts: Charts) -> None:
    """Save charts that changed without a run, and end the alerts that no longer hold."""
    news = incidents.News()
    if latest := charts.monitor.runs.filter(number=charts.watch.now).first():
        incidents.after_run(charts, latest, news, is_new=False)
    charts.save()
    news.tell(charts.monitor)
