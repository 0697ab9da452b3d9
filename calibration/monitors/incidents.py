"""One alert for each incident: raised when it starts, kept true while it lasts, then ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from assay.drift import Incident, Key
from assay.drift.names import folded
from calibration.alerts import delivery
from calibration.audits.lapses import lapse
from calibration.models import Alert, DriftStatus, Monitor, MonitorRun
from calibration.monitors.alert_evidence import Incidents, explain
from calibration.monitors.chart_store import Charts

Kind = Alert.Kind

MOST_NAMED = 5
NO_DROP = "Missing scores are never counted as a drop."


@dataclass
class News:
    """What to tell once all the runs at hand are charted. An incident that is over is not news."""

    alerts: list[int] = field(default_factory=list)
    #: By alert, why the judge's audit should lapse.
    lapses: dict[int, str] = field(default_factory=dict)

    def tell(self, monitor: Monitor) -> None:
        if not (self.alerts or self.lapses):
            return
        for alert in monitor.alerts.filter(ongoing=True).order_by("pk"):
            if alert.pk in self.alerts and alert.is_open:
                delivery.announce(alert)
            if alert.pk in self.lapses and monitor.judge:
                lapse(monitor.judge, self.lapses[alert.pk])


def after_run(charts: Charts, run: MonitorRun, news: News, *, is_new: bool = True) -> None:
    """Bring the locked monitor's alerts into line with its charts, as of its latest run."""
    ongoing: dict[str, list[Alert]] = {kind: [] for kind in Kind}
    for alert in charts.monitor.alerts.filter(ongoing=True).order_by("-pk"):
        ongoing[alert.kind].append(alert)
    for missed in ongoing[Kind.MISSED] if is_new else ():
        end(_row(missed), f"Run {run.label} came.")
    for kind in (Kind.FAILED, Kind.UNSCORED):
        _follow_lacks(charts, run, kind, next(iter(ongoing[kind]), None), news, is_new=is_new)
    worse, better = charts.watch.incidents(), charts.watch.incidents(worse=False)
    # Scores that rose with a kinder judge are no improvement.
    better = {key: own for key, own in better.items() if Key(key.metric, True) not in worse}
    for kind, incidents in ((Kind.DRIFT, worse), (Kind.IMPROVEMENT, better)):
        _follow_incidents(charts, run, kind, ongoing[kind], incidents, news)


def run_failed(monitor: Monitor, run: MonitorRun) -> None:
    """Raise an alert for the run, unless an unresolved one for a failure is still going on."""
    summary = f"Run {run.label}: {run.failure} {NO_DROP}"
    _raise_once(monitor, Kind.FAILED, run=run.label, began=run.label, summary=summary)


def run_missed(monitor: Monitor, summary: str) -> None:
    """Raise an alert with this `summary`, unless an unresolved one for a miss is still going on."""
    _raise_once(monitor, Kind.MISSED, summary=summary)


def end(alerts: QuerySet[Alert], resolution: str, *, by: object = None) -> None:
    """The incidents are over, so whatever is still open is resolved."""
    ongoing = alerts.filter(ongoing=True)
    ongoing.filter(resolved_at=None).update(
        resolved_at=timezone.now(), resolved_by=str(by or ""), resolution=resolution
    )
    ongoing.update(ongoing=False)


def _raise_once(monitor: Monitor, kind: Alert.Kind, **fields: Any) -> None:
    """For a run that left nothing to chart. What the charts said before it is now stale."""
    # Unlike a lasting drop, a failure after someone has resolved the last one is news.
    monitor.alerts.filter(kind=kind, ongoing=True, resolved_at__isnull=False).update(ongoing=False)
    alert, is_new = monitor.alerts.get_or_create(kind=kind, ongoing=True, defaults=fields)
    if is_new:
        delivery.announce(alert)
    if monitor.standing != DriftStatus.DRIFT:
        monitor.standing, monitor.gathering = DriftStatus.CANNOT_CHECK, False
        monitor.reason = alert.summary
        monitor.save(update_fields=["standing", "gathering", "reason"])


def _follow_lacks(
    charts: Charts, run: MonitorRun, kind: str, alert: Alert | None, news: News, *, is_new: bool
) -> None:
    """One alert for as long as scores are missing, and another if more series lose theirs."""
    lacks = {key: lack.text for key, lack in charts.watch.lacks().items() if lack.kind == kind}
    failure = run.failure if kind == Kind.FAILED else ""
    if not (lacks or failure):
        if alert:
            end(_row(alert), f"Run {run.label} was whole." if is_new else "Nothing is missing now.")
        return
    names = sorted(map(str, lacks))
    fields = _about_lacks(run, failure, lacks) | {"evidence": {"lacking": names}}
    if alert and not set(names) <= set(alert.evidence.get("lacking", names)):
        end(_row(alert), f"More is missing in run {run.label}, which has an alert of its own.")
    elif alert and alert.resolved_at and is_new:
        _row(alert).update(ongoing=False)
    elif alert:
        if not failure or alert.evidence.get("lacking") != names:
            _row(alert).update(**fields)
        return
    raised = charts.monitor.alerts.create(kind=kind, run=run.label, began=run.label, **fields)
    news.alerts.append(raised.pk)


def _about_lacks(run: MonitorRun, failure: str, lacks: Mapping[Key, str]) -> dict[str, Any]:
    if failure:
        return {"metric": "", "summary": f"Run {run.label}: {failure} {NO_DROP}"}
    told = [f"For “{key}”, {text}." for key, text in lacks.items()]
    more = [f"So it is with {len(told) - MOST_NAMED} more series."] * (len(told) > MOST_NAMED)
    return {"metric": next(iter(lacks)).metric, "summary": " ".join(told[:MOST_NAMED] + more)}


def _follow_incidents(
    charts: Charts,
    run: MonitorRun,
    kind: str,
    alerts: Sequence[Alert],
    incidents: Incidents,
    news: News,
) -> None:
    """Give each open incident an alert: the one that it has, one that it is part of, or a new."""
    new = dict(incidents)
    held: dict[Alert, dict[Key, Incident]] = {}
    for alert in alerts:
        members = _members(alert)
        if own := {k: new.pop(k) for k in list(new) if _member(k, new[k].direction) in members}:
            held[alert] = own
            continue
        watched = {folded(key.metric) for key in charts.watch.watched()}
        is_watched = any(metric in watched for metric, _, _ in members)
        words = f"It was over by run {run.label}." if is_watched else "It is no longer watched."
        end(_row(alert), words)
    for alert, own in held.items():
        joined = {k: new.pop(k) for k in list(new) if _is_part(charts, alert, own, k, new[k])}
        if joined and alert.resolved_at:
            _row(alert).update(ongoing=False)
            _raise(charts, run, kind, own | joined, joined, news)
        else:
            _update(charts, run, alert, own | joined, joined, news)
    is_code = charts.monitor.has_series_per_model
    for group in [{key: new[key]} for key in new] if is_code else filter(None, [new]):
        _raise(charts, run, kind, group, group, news)


def _is_part(charts: Charts, alert: Alert, own: Incidents, key: Key, incident: Incident) -> bool:
    """Series that fall together share an alert. One that begins to fall later is news."""
    monitor = charts.monitor
    if monitor.has_series_per_model:
        return False
    if alert.kind == Kind.IMPROVEMENT or any(key.metric == other.metric for other in own):
        return True
    runs = monitor.runs.filter(label__in=[incident.began, alert.run])
    numbers = dict(runs.values_list("label", "number"))
    return numbers[incident.began] <= numbers.get(alert.run, 0)


def _raise(
    charts: Charts, run: MonitorRun, kind: str, incidents: Incidents, new: Incidents, news: News
) -> None:
    monitor = charts.monitor
    if monitor.has_series_per_model:
        scope = next(iter(incidents)).metric
    else:
        taken = set(monitor.alerts.filter(kind=kind, ongoing=True).values_list("scope", flat=True))
        scope = next(s for s in (str(n) if n > 1 else "" for n in count(1)) if s not in taken)
    signal = max(new.values(), key=lambda incident: incident.length).run
    fields = _explained(charts, run, incidents)
    alert = monitor.alerts.create(kind=kind, scope=scope, run=signal, **fields)
    news.alerts.append(alert.pk)
    _blame_judge(alert, new, news)


def _update(
    charts: Charts, run: MonitorRun, alert: Alert, incidents: Incidents, new: Incidents, news: News
) -> None:
    fields: dict[str, Any] = {}
    if new or not any(incident.recovery for incident in incidents.values()):
        fields = _explained(charts, run, incidents, alert)
    elif len(incidents) != len(_members(alert)):
        fields = {"evidence": alert.evidence | _membership(incidents)}
    if fields:
        _row(alert).update(**fields)
    alert.cause = fields.get("cause", alert.cause)
    _blame_judge(alert, new, news)


def _blame_judge(alert: Alert, new: Incidents, news: News) -> None:
    for key, incident in new.items():
        if key.golden or alert.cause == Alert.Cause.JUDGE:
            reason = (
                f"Its golden scores moved at run {incident.run} of the monitor {alert.monitor}."
            )
            news.lapses.setdefault(alert.pk, reason)


def _explained(
    charts: Charts, run: MonitorRun, incidents: Incidents, earlier: Alert | None = None
) -> dict[str, Any]:
    fields = explain(charts, run, incidents, earlier)
    return fields | {"evidence": fields["evidence"] | _membership(incidents)}


def _membership(incidents: Incidents) -> dict[str, Any]:
    return {"moving": [_member(key, own.direction) for key, own in incidents.items()]}


def _member(key: Key, direction: float) -> list[Any]:
    return [folded(key.metric), key.golden, 1 if direction > 0 else -1]


def _members(alert: Alert) -> list[list[Any]]:
    """The series that the alert still speaks for. Its text may name some that have recovered."""
    return alert.evidence.get("moving") or [
        _member(Key(own["metric"], own["golden"]), own["change"]["value"])
        for own in alert.evidence.get("series", [])
    ]


def _row(alert: Alert) -> QuerySet[Alert]:
    return Alert.objects.filter(pk=alert.pk)
