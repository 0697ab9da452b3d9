"""A monitor's present state, in a sentence and as plain JSON."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from assay.drift.watch import verdict_of
from assay.results import Verdict
from calibration.models import Alert, DriftStatus, Monitor, Series
from calibration.monitors import history
from calibration.monitors.chart_store import METHOD, watched_series

MOST_ALERTS = 100
POINT_FIELDS = ("mean", "n", "unscored", "status", "centre", "average", "low", "high", "agreement")


def monitor_state(monitor: Monitor, *, points: int = 0) -> dict[str, Any]:
    """`alerts` are the open ones. `points` adds so many of each chart's latest points.

    `gathering` means that nothing is amiss, but a baseline needs more runs.
    """
    if monitor.method < METHOD:
        history.renew(Monitor.objects.filter(pk=monitor.pk))
        monitor.refresh_from_db()
    series = list(watched_series(monitor).filter(retired=False))
    alerts = list(monitor.alerts.open()[:MOST_ALERTS])
    notices = monitor.alerts.filter(kind=Alert.Kind.IMPROVEMENT, ongoing=True).newest()
    is_stale = _is_overdue(monitor) and monitor.standing != DriftStatus.DRIFT
    return {
        "monitor": monitor.name,
        "kind": monitor.kind,
        "simulated": monitor.simulated,
        "status": DriftStatus.CANNOT_CHECK if is_stale else monitor.standing,
        "verdict": _verdict(monitor, alerts),
        "gathering": monitor.gathering and not (alerts or is_stale),
        "text": answer(monitor, series, alerts),
        "order": monitor.order or None,
        "runs": monitor.run_count,
        "last_run_at": monitor.last_run_at and monitor.last_run_at.isoformat(),
        "stamps": monitor.stamps,
        "series": [_series(row, points) for row in series],
        "alerts": [alert.as_json() for alert in alerts],
        "notices": [notice.as_json() for notice in notices],
    }


def answer(monitor: Monitor, series: Sequence[Series], alerts: Sequence[Alert]) -> str:
    """The monitor's state in a sentence, from its watched `series` and its open `alerts`."""
    drifts = [alert for alert in alerts if alert.kind == Alert.Kind.DRIFT]
    moved = [row for row in series if row.standing == monitor.standing]
    names = ", ".join(map(str, moved))
    if monitor.standing == DriftStatus.DRIFT and not drifts:
        return (
            f"Its alert is resolved, but {names} is still away from the baseline. If that is the "
            "new normal, reset the baseline."
        )
    if alerts:
        first = (drifts or alerts)[0]
        return f"{first.headline}: {first.summary}"
    if _is_overdue(monitor):
        return f"Cannot check: a run was due by {monitor.due:%Y-%m-%d %H:%M} UTC, and none came."
    if monitor.standing == DriftStatus.CANNOT_CHECK:
        if not series and monitor.gathering:
            return "Cannot check: no run has been scored yet."
        return f"Cannot check{' yet' * monitor.gathering}. {monitor.reason}"
    if monitor.standing == DriftStatus.UNDER_THRESHOLD:
        return " ".join(f"“{row}” is {row.summary['under_threshold']}." for row in moved[:3])
    if monitor.standing == DriftStatus.IMPROVED:
        return f"Nothing is worse, and {names} has improved."
    return "No drift: the latest runs are within the limits of the baseline."


def _is_overdue(monitor: Monitor) -> bool:
    """The scheduler raises an alert for this, but the scheduler may be what has stopped."""
    if monitor.due is None:
        return False
    return timezone.now() > (monitor.due + monitor.period if monitor.runs_itself else monitor.due)


def _verdict(monitor: Monitor, alerts: Sequence[Alert]) -> Verdict:
    """A run that failed or never came says nothing of quality."""
    if any(alert.kind == Alert.Kind.DRIFT for alert in alerts):
        return Verdict.FAIL
    if monitor.standing == DriftStatus.DRIFT:
        return Verdict.PROVISIONAL
    return Verdict.CANNOT_CHECK if alerts or _is_overdue(monitor) else verdict_of(monitor.standing)


def _series(series: Series, points: int) -> dict[str, Any]:
    state = {"metric": series.metric, "golden": series.golden, "status": series.standing}
    if points:
        rows = series.points.order_by("-number").values_list("run__label", *POINT_FIELDS)[:points]
        state["points"] = [dict(zip(("run", *POINT_FIELDS), row, strict=True)) for row in rows][
            ::-1
        ]
    return state | series.summary
