"""What an alert says: which metrics moved, why, and the items that changed most."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.urls import reverse

from assay.drift import Cause, Incident, Key, sentences
from assay.drift.causes import changed_items
from assay.drift.chart import MEMORY
from calibration.models import Alert, MonitorRun
from calibration.monitors.chart_store import Charts

Incidents = Mapping[Key, Incident]

PACK_VERSION = "pack version"

# The cause is weighed again for this many runs. Weighing it for ever would let chance change it.
RUNS_TO_SETTLE = 4

REASONS = {
    Cause.SUBJECT: "The outputs themselves are worse: nothing shows a judge or the inputs moving.",
    Cause.JUDGE: (
        "The golden outputs never change, yet their scores did. That accounts for what the fresh "
        "sample shows."
    ),
    Cause.BOTH: (
        "The golden outputs never change, yet their scores did, and the fresh sample is worse "
        "than that accounts for."
    ),
    Cause.INPUTS: (
        "Inputs like the baseline's score as before. The change comes with inputs that are new, "
        "or of another size."
    ),
    Cause.UNKNOWN: (
        "There are no golden scores to tell the two apart. Have the judge score the same frozen "
        "outputs in every run, and send those too."
    ),
}
CODE_REASONS = {
    Cause.SUBJECT: "The pack and its hidden check are as they were, and no judge is involved.",
    Cause.INPUTS: "The pack changed as the drop began, so the task is not the baseline's.",
}


def explain(
    charts: Charts, run: MonitorRun, incidents: Incidents, earlier: Alert | None = None
) -> dict[str, Any]:
    """The fields of an alert about these incidents."""
    oldest = max(incidents.values(), key=lambda incident: incident.length)
    # One run more, since the onset is an estimate.
    runs = list(charts.monitor.runs.order_by("-number")[: min(oldest.length, MEMORY) + 1])
    changes = [[own.label, *change] for own in reversed(runs) for change in own.changes]
    if earlier and min(incident.length for incident in incidents.values()) > RUNS_TO_SETTLE:
        cause, reason = earlier.cause, earlier.evidence["reason"]
        changes = earlier.evidence["changes"]
    else:
        cause, reason = _cause(charts, incidents, changes) if oldest.worse else ("", "")
    keys = sorted(incidents, key=lambda key: key.golden != (cause == Cause.JUDGE))
    series = [_movement(charts, key, incidents[key], runs) for key in keys]
    more = f" {len(keys) - 1} other series moved too." if len(keys) > 1 else ""
    return {
        "cause": cause,
        "metric": keys[0].metric,
        "began": oldest.began,
        "summary": f"“{series[0]['name']}” {series[0]['text']}.{more}",
        "evidence": {"reason": reason, "series": series, "changes": changes, "as_of": run.label},
    }


def _cause(charts: Charts, incidents: Incidents, changes: list[list[str]]) -> tuple[str, str]:
    if charts.monitor.has_series_per_model:
        new_task = any(name == PACK_VERSION for _, name, _, _ in changes)
        cause = Cause.INPUTS if new_task else Cause.SUBJECT
        return cause, CODE_REASONS[cause]
    moved = charts.watch.what_moved(incidents)
    if moved.cause == Cause.JUDGE and moved.inputs:
        return (
            moved.cause,
            "The golden outputs never change, yet their scores did. The inputs moved too.",
        )
    return moved.cause, REASONS[moved.cause]


def _movement(
    charts: Charts, key: Key, incident: Incident, runs: list[MonitorRun]
) -> dict[str, Any]:
    chart = charts.watch.chart(key)
    assert chart
    baseline, by_label = chart.baseline, {run.label: run for run in runs}
    items = []
    for item in changed_items(chart, incident.length, incident.direction):
        last = by_label.get(item.run, runs[0])
        page = reverse(
            "calibration:monitor-run",
            args=[last.monitor_id, last.number],
            query={"series": charts.series[key].pk, "q": item.item[:200]},
        )
        items.append(asdict(item) | {"url": last.links.get(item.item, page)})
    return {
        "name": str(charts.series[key]),
        "metric": key.metric,
        "golden": key.golden,
        "run": incident.run,
        "began": incident.began,
        "change": incident.change.as_json(),
        "text": sentences.movement(incident, baseline),
        "test": sentences.confirmation(incident),
        "notes": baseline.notes,
        "items": items,
    }
