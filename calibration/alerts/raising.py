"""One alert for each incident: raised when it starts, kept true while it lasts, then ended."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from assay.drift import Incident, Key
from calibration.alerts import delivery
from calibration.alerts.evidence import Incidents, explain
from calibration.audits.lapses import lapse
from calibration.models import Alert, Monitor, MonitorRun
from calibration.monitors.charting import Charts


def after_run(charts: Charts, run: MonitorRun) -> None:
    """Bring the locked monitor's alerts into line with its charts."""
    monitor = charts.monitor
    ongoing = {(alert.kind, alert.scope): alert for alert in monitor.alerts.filter(ongoing=True)}
    ongoing_failure = ongoing.pop((Alert.Kind.FAILED, ""), None)
    if run.failure:
        run_failed(monitor, run)
    elif ongoing_failure:
        end(_row(ongoing_failure), f"Run {run.label} was whole.")
    if missed := ongoing.pop((Alert.Kind.MISSED, ""), None):
        end(_row(missed), f"Run {run.label} came.")
    for (kind, scope), incidents in _incidents(charts).items():
        _follow(charts, run, ongoing.pop((kind, scope), None), kind, scope, incidents)
    for alert in ongoing.values():
        watched = not alert.scope or Key(alert.scope) in charts.series
        words = f"It was over by run {run.label}." if watched else "The model is no longer watched."
        end(_row(alert), words)


def run_failed(monitor: Monitor, run: MonitorRun) -> None:
    summary = f"Run {run.label}: {run.failure} Missing scores are never counted as a drop."
    _raise_once(monitor, Alert.Kind.FAILED, run=run.label, began=run.label, summary=summary)


def run_missed(monitor: Monitor, summary: str) -> None:
    _raise_once(monitor, Alert.Kind.MISSED, summary=summary)


def end(alerts: QuerySet[Alert], resolution: str, *, by: object = None) -> None:
    """The incidents are over, so whatever is still open is resolved."""
    ongoing = alerts.filter(ongoing=True)
    ongoing.filter(resolved_at=None).update(
        resolved_at=timezone.now(), resolved_by=str(by or ""), resolution=resolution
    )
    ongoing.update(ongoing=False)


def _raise_once(monitor: Monitor, kind: Alert.Kind, **fields: Any) -> None:
    # Unlike a lasting drop, a failure after someone has resolved the last one is news.
    monitor.alerts.filter(kind=kind, ongoing=True, resolved_at__isnull=False).update(ongoing=False)
    alert, is_new = monitor.alerts.get_or_create(kind=kind, ongoing=True, defaults=fields)
    if is_new:
        delivery.announce(alert)


def _incidents(charts: Charts) -> Mapping[tuple[str, str], Incidents]:
    """The open incidents, by the kind and scope of the alert that they belong to."""
    worse, better = charts.watch.incidents(), charts.watch.incidents(worse=False)
    # Scores that rose with a kinder judge are no improvement.
    better = {key: own for key, own in better.items() if Key(key.metric, True) not in worse}
    groups: dict[tuple[str, str], dict[Key, Incident]] = {}
    for kind, incidents in ((Alert.Kind.DRIFT, worse), (Alert.Kind.IMPROVEMENT, better)):
        for key, incident in incidents.items():
            scope = key.metric if charts.monitor.kind == Monitor.Kind.CODE else ""
            groups.setdefault((kind, scope), {})[key] = incident
    return groups


def _follow(
    charts: Charts,
    run: MonitorRun,
    alert: Alert | None,
    kind: str,
    scope: str,
    incidents: Incidents,
) -> None:
    monitor = charts.monitor
    joined = any(incident.run == run.label for incident in incidents.values())
    if alert and alert.resolved_at and joined:
        _row(alert).update(ongoing=False)
        alert = None
    if alert is None:
        fields = explain(charts, run, incidents)
        alert = monitor.alerts.create(kind=kind, scope=scope, run=run.label, **fields)
        if kind == Alert.Kind.DRIFT:
            delivery.announce(alert)
    elif joined or not any(incident.recovery for incident in incidents.values()):
        _row(alert).update(**explain(charts, run, incidents, earlier=alert))
    golden_moved = any(key.golden and own.run == run.label for key, own in incidents.items())
    if monitor.judge and (golden_moved or (joined and alert.cause == Alert.Cause.JUDGE)):
        lapse(
            monitor.judge, f"Its golden scores moved at run {run.label} of the monitor {monitor}."
        )


def _row(alert: Alert) -> QuerySet[Alert]:
    return Alert.objects.filter(pk=alert.pk)
