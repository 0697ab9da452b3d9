"""`assay drift-check` on monitors: do what the scheduler would, wait for it, and report."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from assay.errors import InputError
from assay.results import Verdict
from assay_site.addresses import link_to
from assay_site.commands import Output
from assay_site.models import Job
from calibration.alerts.delivery import retry_due
from calibration.models import Delivery, Monitor, MonitorRun
from calibration.monitors import scheduler
from calibration.monitors.state import monitor_state

Wait = Callable[[QuerySet[Any], str], None]


def has_monitor(name: str | None) -> bool:
    """Whether one has this `name` or, with no name, whether any is not simulated."""
    return Monitor.objects.filter(**({"name": name} if name else {"simulated": False})).exists()


def monitors_named(name: str | None) -> QuerySet[Monitor]:
    """The monitor with this `name`, or all if it is None. Raises `InputError` if there is none."""
    everyone = Monitor.objects.order_by("name")
    chosen = everyone.filter(name=name) if name else everyone
    if not chosen.exists():
        known = ", ".join(everyone.values_list("name", flat=True)[:20])
        advice = (
            f"There are: {known}."
            if known
            else "Make one on the Monitors page, or check a file with --data."
        )
        raise InputError(f"There is no monitor{f' named {name}' if name else ''}. {advice}")
    return chosen


def run(monitors: QuerySet[Monitor], wait: Wait, *, now: bool) -> None:
    """Run those that are due, have changed or have no schedule. With `now`, run them all."""
    counts = dict(monitors.values_list("pk", "run_count"))
    scheduler.start_due(monitors)
    for monitor in monitors.exclude(kind=Monitor.Kind.SENT):
        wanted = now or not (monitor.every_hours or monitor.paused)
        if wanted and monitor.run_count == counts.get(monitor.pk):
            scheduler.run_now(monitor)
    wait(_ours(MonitorRun.objects.filter(monitor__in=monitors)), "Running monitors")


def deliver(wait: Wait) -> None:
    """Retry the deliveries that are due, and `wait` for those under way."""
    retry_due()
    wait(_ours(Delivery.objects.all()), "Sending alerts")


def report(monitors: QuerySet[Monitor], since: datetime) -> Output:
    """The monitors' states, with the deliveries that failed `since` the command began."""
    states, lines = [], []
    for monitor in monitors.all():
        states.append(state := monitor_state(monitor))
        lines.append(f"{monitor}{' (simulated)' * monitor.simulated}: {state['text']}")
        if state["order"]:
            lines.append(f"  {state['order']} The latest is {monitor.runs.latest('number').label}.")
        if waiting := scheduler.unfinished_run(monitor):
            lines.append(f"  Run {waiting.label} is not counted: the site has yet to finish it.")
        for alert in monitor.alerts.open():
            when = f" at run {alert.run}" if alert.run else ""
            link = link_to(alert.get_absolute_url())
            lines.append(f"  {alert.state.capitalize()}: {alert.headline.lower()}{when}. {link}")
    failed = Delivery.objects.filter(finished__gte=since).exclude(error="")
    undelivered = [f"{own.recipient}: {own.error}" for own in failed.select_related("destination")]
    alerts = [alert for state in states for alert in state["alerts"]]
    passed = all(state["verdict"] == Verdict.PASS or state["gathering"] for state in states)
    data = {
        "ok": passed,
        "alerts": alerts,
        "notices": [notice for state in states for notice in state["notices"]],
        "monitors": states,
        "undelivered": undelivered,
    }
    lines += [f"Not delivered to {failure}" for failure in undelivered]
    return Output(data, "\n".join(lines), passed=passed)


def _ours(jobs: QuerySet[Any]) -> QuerySet[Any]:
    """The jobs worth waiting for. Without a broker, a stopped server's would never end."""
    unfinished = jobs.filter(state__in=Job.UNFINISHED)
    ours = unfinished if settings.ASSAY_HAS_BROKER else unfinished.filter(local=True)
    return jobs.model.objects.filter(pk__in=list(ours.values_list("pk", flat=True)))
