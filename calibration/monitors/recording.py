"""Putting a run on its monitor's charts, and changing the baseline that it is held against."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.utils import timezone

from assay.errors import InputError
from assay_site.models import Job, LogEntry
from calibration.alerts import raising
from calibration.models import Alert, Monitor, MonitorRun
from calibration.monitors.charting import Charts
from calibration.monitors.readings import Reading

GOLDEN_SET = "golden set"
MODELS = "models"
WEIGHTS = "gate weights"
COMPOSITE = "composite"

# Runs per transaction: few enough that other writers to SQLite never wait long.
BATCH = 40


class RunConflict(InputError):
    """A run of this name is stored with other content."""


def record(monitor: Monitor, readings: Iterable[Reading]) -> list[tuple[MonitorRun, bool]]:
    """Chart runs that were sent in, in order. Each comes back with whether it is new.

    Sending a run again changes nothing, so a sender may always retry.
    """
    if monitor.runs_itself:
        raise InputError(f"{monitor} measures its own pack. Make a monitor for scores sent in.")
    given = list(readings)
    recorded = []
    for start in range(0, len(given), BATCH):
        with transaction.atomic():
            monitor.lock()
            recorded += _record_batch(monitor, given[start : start + BATCH])
    return recorded


def _record_batch(monitor: Monitor, readings: Sequence[Reading]) -> list[tuple[MonitorRun, bool]]:
    known = {run.label: run for run in monitor.runs.filter(label__in=[r.label for r in readings])}
    charts, recorded = None, []
    for reading in readings:
        digest, run = reading.digest(), known.get(reading.label)
        if run and run.digest != digest:
            raise RunConflict(
                f"{monitor} already has a run {reading.label} with other scores. A run cannot be "
                "changed: send the new scores under another name."
            )
        if is_new := run is None:
            run = known[reading.label] = next_run(monitor, MonitorRun.Trigger.SENT, reading.label)
            run.digest, run.state, run.finished = digest, Job.State.DONE, timezone.now()
            run.save()
            charts = charts or Charts(monitor)
            chart_run(charts, run, reading)
        recorded.append((known[reading.label], is_new))
    if charts:
        monitor.expect_next_run()
        charts.save()
    return recorded


def next_run(monitor: Monitor, trigger: MonitorRun.Trigger, label: str = "") -> MonitorRun:
    """An unsaved run with the locked monitor's next number."""
    monitor.run_count += 1
    number = monitor.run_count
    return MonitorRun(monitor=monitor, number=number, label=label or str(number), trigger=trigger)


def chart_run(charts: Charts, run: MonitorRun, reading: Reading) -> None:
    """Store the run's scores and marks, and raise or end the alerts that they call for."""
    monitor = charts.monitor
    changed = [n for n, now in reading.stamps.items() if monitor.stamps.get(n, now) != now]
    run.changes = [[name, monitor.stamps[name], reading.stamps[name]] for name in changed]
    run.stamps, run.links, run.failure = dict(reading.stamps), dict(reading.links), reading.missing
    run.save(update_fields=["changes", "stamps", "links", "failure"])
    monitor.stamps, monitor.last_run_at = monitor.stamps | run.stamps, timezone.now()
    if set(changed) - {MODELS, GOLDEN_SET, WEIGHTS}:
        charts.freeze()  # A baseline that went on gathering would take the change for normal.
    if GOLDEN_SET in changed:
        charts.restart([key for key in charts.series if key.golden])
    if WEIGHTS in changed:  # The composite is now on another scale.
        charts.restart([key for key in charts.series if key.metric == COMPOSITE])
    charts.add(run, reading)
    raising.after_run(charts, run)


@transaction.atomic
def reset_baseline(monitor: Monitor, reason: str, *, keep: int = 0, by: object = None) -> None:
    """Accept a new normal. Its baseline starts with the last `keep` runs and gathers the rest."""
    if not reason.strip():
        raise InputError("Say why the baseline is being reset.")
    monitor.lock()
    charts = Charts(monitor)
    charts.restart(charts.series, keep=keep)
    charts.save()
    monitor.resets.create(after=monitor.run_count, reason=reason, by=str(by or "the command line"))
    alerts = monitor.alerts.filter(kind__in=[Alert.Kind.DRIFT, Alert.Kind.IMPROVEMENT])
    raising.end(alerts, f"The baseline was reset: {reason}", by=by)
    LogEntry.record(by, "reset the baseline of", monitor, reason)


@transaction.atomic
def freeze_baseline(monitor: Monitor, *, by: object = None) -> None:
    """Start checking now, on the runs gathered so far."""
    monitor.lock()
    charts = Charts(monitor)
    if not charts.freeze():
        raise InputError("There are too few runs and scores for a baseline. Wait for more.")
    charts.save()
    LogEntry.record(by, "froze the baseline of", monitor)
