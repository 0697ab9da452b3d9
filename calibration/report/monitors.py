"""A monitor's part of the report: its charts, its incidents and what changed under it."""

from assay.results import Json
from calibration.models import Alert, Monitor
from calibration.monitors.state import monitor_state

POINTS = 100
MOST_LISTED = 100
SETTINGS = ("baseline_runs", "min_effect", "false_alarms", "lower_is_better")


def section(monitor: Monitor) -> Json:
    """A monitor's part of the report: its state, alerts, changes of set-up and resets."""
    state = monitor_state(monitor, points=POINTS)
    alerts = [*monitor.alerts.open()[:MOST_LISTED], *monitor.alerts.newest()[:MOST_LISTED]]
    changed = monitor.runs.exclude(changes=[]).order_by("-number").values_list("label", "changes")
    resets = monitor.resets.order_by("-pk").values("after", "reason")
    kept = (
        "simulated",
        "kind",
        "status",
        "verdict",
        "runs",
        "last_run_at",
        "series",
        "stamps",
        "order",
    )
    return {name: state[name] for name in kept} | {
        "name": monitor.name,
        "sentence": state["text"],
        "pack": monitor.pack and monitor.pack.name,
        "settings": {name: getattr(monitor, name) for name in SETTINGS},
        "alert_count": monitor.alerts.count(),
        "alerts": [_alert(alert) for alert in sorted(set(alerts), key=lambda alert: alert.pk)],
        "changes": [
            {"run": run, "name": name, "before": before, "now": now}
            for run, changes in list(changed[:MOST_LISTED])[::-1]
            for name, before, now in changes
        ],
        "resets": list(resets[:MOST_LISTED])[::-1],
    }


def _alert(alert: Alert) -> Json:
    """Without its id and its items' links, which lead into this site."""
    told = alert.as_json()
    kept = ("kind", "cause", "metric", "run", "began", "state", "open", "text", "resolution")
    return {name: told[name] for name in kept} | {
        "headline": alert.headline,
        "reason": alert.evidence.get("reason", ""),
        "series": [
            {name: series[name] for name in ("name", "change", "text")}
            for series in alert.evidence.get("series", [])
        ],
    }
