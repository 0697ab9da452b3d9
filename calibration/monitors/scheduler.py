"""Deciding when a monitor runs. Any number of schedulers may do so at once."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assay.errors import InputError
from assay_site import jobs
from assay_site.models import Job
from calibration.models import Monitor, MonitorRun
from calibration.monitors import history, incidents
from calibration.monitors.recorder import next_run
from calibration.monitors.runner import source_of

Trigger = MonitorRun.Trigger


def start_due(monitors: QuerySet[Monitor] | None = None) -> None:
    """Run what is due or has changed, and raise an alert for what never came."""
    history.renew(monitors)
    active = (Monitor.objects.all() if monitors is None else monitors).filter(paused=False)
    for monitor in active.filter(due__lte=timezone.now()):
        _take_slot(monitor)
    for monitor in active.exclude(kind=Monitor.Kind.SENT).select_related("pack__current"):
        if _has_changed(monitor):
            with transaction.atomic():
                monitor.lock()
                if _has_changed(monitor) and not unfinished_run(monitor):
                    _start(monitor, Trigger.CHANGE)


@transaction.atomic
def run_now(monitor: Monitor) -> MonitorRun:
    """Start a run, unless one is under way: then that one is the answer."""
    if not monitor.runs_itself:
        raise InputError(f"{monitor} runs nothing itself: its scores are sent in.")
    monitor.lock()
    return unfinished_run(monitor) or _start(monitor, Trigger.REQUEST)


def unfinished_run(monitor: Monitor) -> MonitorRun | None:
    """The monitor's latest run if it has not ended, or else None."""
    return monitor.runs.filter(number=monitor.run_count, state__in=Job.UNFINISHED).first()


def _has_changed(monitor: Monitor) -> bool:
    return bool(monitor.setup) and monitor.setup != source_of(monitor).setup(monitor)


@transaction.atomic
def _take_slot(monitor: Monitor) -> None:
    """After downtime, only the latest slot runs. The alert counts those that were lost."""
    monitor.lock()
    due, now = monitor.due, timezone.now()
    if due is None or due > now:
        return
    if not monitor.runs_itself:
        monitor.due = None
        monitor.save()
        incidents.run_missed(monitor, f"A run should have been sent in by {_moment(due)}.")
        return
    lost = (now - due) // monitor.period
    slot = due + lost * monitor.period
    monitor.due = slot + monitor.period
    monitor.save()
    if lost:
        runs = "1 scheduled run" if lost == 1 else f"{lost:,} scheduled runs"
        incidents.run_missed(monitor, f"No scheduler started {runs} from {_moment(due)}.")
    if not (earlier := unfinished_run(monitor)):
        _start(monitor, Trigger.SCHEDULE, slot)
    elif earlier.created <= slot - monitor.period / 2:
        incidents.run_missed(
            monitor, f"At {_moment(slot)}, run {earlier.label} had still not ended."
        )


def _start(
    monitor: Monitor, trigger: MonitorRun.Trigger, slot: datetime | None = None
) -> MonitorRun:
    run = next_run(monitor, trigger)
    run.slot, monitor.setup = slot, source_of(monitor).setup(monitor)
    monitor.save()
    return jobs.submit(run)


def _moment(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
