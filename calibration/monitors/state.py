"""A monitor's present state, in a sentence and as plain JSON."""

from collections.abc import Sequence
from typing import Any

from assay.results import Verdict
from calibration.models import Alert, Monitor, Series, Standing
from calibration.monitors.charting import watched_series

MOST_ALERTS = 100
POINT_FIELDS = ("mean", "n", "status", "centre", "average", "low", "high", "agreement")


def monitor_state(monitor: Monitor, *, points: int = 0) -> dict[str, Any]:
    """`alerts` are the open ones. `points` adds so many of each chart's latest points."""
    series, alerts = list(watched_series(monitor)), list(monitor.alerts.open()[:MOST_ALERTS])
    notices = monitor.alerts.filter(kind=Alert.Kind.IMPROVEMENT, ongoing=True).newest()
    return {
        "monitor": monitor.name,
        "kind": monitor.kind,
        "simulated": monitor.simulated,
        "status": monitor.standing,
        "verdict": _verdict(monitor, alerts),
        "text": answer(monitor, series, alerts),
        "runs": monitor.run_count,
        "last_run_at": monitor.last_run_at and monitor.last_run_at.isoformat(),
        "stamps": monitor.stamps,
        "series": [_series(row, points) for row in series],
        "alerts": [alert.as_json() for alert in alerts],
        "notices": [notice.as_json() for notice in notices],
    }


def answer(monitor: Monitor, series: Sequence[Series], alerts: Sequence[Alert]) -> str:
    if alerts:
        first = next((alert for alert in alerts if alert.kind == Alert.Kind.DRIFT), alerts[0])
        return f"{first.headline}: {first.summary}"
    if not series:
        return "Cannot check: no run has been scored yet."
    if monitor.standing == Standing.CANNOT_CHECK:
        reason = series[0].summary.get("cannot_check", "No run has been checked yet.")
        return f"Cannot check yet. {reason}"
    moved = ", ".join(str(row) for row in series if row.standing == monitor.standing)
    if monitor.standing == Standing.DRIFT:
        return f"Its alert is resolved, but {moved} is still away from the baseline."
    waiting = sum(row.standing == Standing.CANNOT_CHECK for row in series)
    rest = f" {waiting} of its {len(series)} series cannot be checked yet." if waiting else ""
    if monitor.standing == Standing.IMPROVED:
        return f"Nothing is worse, and {moved} has improved.{rest}"
    return f"No drift: the latest runs are within the limits of the baseline.{rest}"


def _verdict(monitor: Monitor, alerts: Sequence[Alert]) -> Verdict:
    """A run that failed or never came says nothing of quality."""
    if any(alert.kind == Alert.Kind.DRIFT for alert in alerts):
        return Verdict.FAIL
    if alerts or monitor.standing == Standing.CANNOT_CHECK:
        return Verdict.CANNOT_CHECK
    return Verdict.PROVISIONAL if monitor.standing == Standing.DRIFT else Verdict.PASS


def _series(series: Series, points: int) -> dict[str, Any]:
    state = {"metric": series.metric, "golden": series.golden, "status": series.standing}
    if points:
        rows = series.points.order_by("-number").values_list("run__label", *POINT_FIELDS)[:points]
        state["points"] = [dict(zip(("run", *POINT_FIELDS), row, strict=True)) for row in rows][
            ::-1
        ]
    return state | series.summary
