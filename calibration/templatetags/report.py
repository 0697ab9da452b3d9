"""Tags that draw a report's JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django import template

from assay.comparison import Comparison
from assay_site.comparison.page import leaderboard
from assay_site.plurals import count
from assay_site.templatetags import page
from calibration.gate_validation.records import weights
from calibration.monitors.panels import in_units
from calibration.report import conclusions, geometry

Json = Mapping[str, Any]

register = template.Library()
register.filter("weights", weights)
register.filter("ranking", conclusions.ranking)
register.inclusion_tag("site/estimate.html")(in_units)

MOST_CHARTS = 8
TONES = {
    **dict.fromkeys(("met", "no_drift", "improved", "discharged"), "good"),
    **dict.fromkeys(("missed", "negative", "drift", "failed"), "bad"),
    **dict.fromkeys(("waived", "open", "acknowledged", "under_threshold"), "warn"),
    **dict.fromkeys(("undecided", "unchecked", "cannot_check", "outstanding"), "unknown"),
}


@register.filter
def tone(name: str) -> str:
    return TONES.get(name, "")


@register.filter
def counted(rows: Sequence[Json], noun: str) -> str:
    return count(len(rows), noun)


@register.filter
def kinds(findings: Sequence[Json]) -> str:
    """As in "3 negative, 1 null"."""
    tally = Counter(each["kind"].replace("unchecked", "not checked") for each in findings)
    return ", ".join(f"{number:,} {kind}" for kind, number in tally.items()) or "None"


@register.inclusion_tag("calibration/report/state.html")
def state(name: str) -> dict[str, str]:
    return {"tone": tone(name), "words": words(name).replace("Unchecked", "Not checked")}


@register.filter
def words(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


@register.inclusion_tag("calibration/report/interval.html")
def interval(
    estimate: Json | None, low: float = 0, high: float = 1, mark: float | None = None
) -> Json:
    if not estimate or "value" not in estimate:
        return {}
    axis = geometry.Axis(min(low, estimate["low"]), max(high, estimate["high"]))
    return {"at": geometry.interval(estimate, axis, mark)}


@register.inclusion_tag("calibration/report/chart.html")
def control_chart(series: Json, changes: Sequence[Json]) -> Json:
    if not series["points"]:
        return {}
    return {"series": series, "chart": geometry.control_chart(series, changes)}


@register.inclusion_tag("calibration/report/chart.html")
def unscored_chart(series: Json) -> Json:
    if not any(point.get("unscored") for point in series["points"]):
        return {}
    return {"series": series, "chart": geometry.unscored_chart(series), "of_unscored": True}


@register.filter
def judges_of(study: Json, criterion: str) -> list[Json]:
    return [row for row in study["judges"] if row["criterion"] == criterion]


@register.filter
def identities(study: Json) -> list[Json]:
    """One row for each judge, whatever it rated."""
    return list({row["label"]: row for row in study["judges"]}.values())


@register.filter
def charted(series: Sequence[Json]) -> list[Json]:
    """Those in drift come first. The table beneath has them all."""
    return sorted(series, key=lambda each: each["status"] != "drift")[:MOST_CHARTS]


@register.filter
def stamp(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name.replace('_', ' ')} {stamp(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(stamp, value)) or "none"
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


@register.inclusion_tag("calibration/report/figure.html")
def figure(value: Json | None, percent: bool = False, digits: int | None = None) -> Json:
    """An estimate in a table's cell."""
    return page.estimate(value, percent, digits) if value else {}


@register.inclusion_tag("calibration/report/stamps.html")
def stamp_rows(stamps: Json) -> Json:
    return {"rows": [(words(name), stamp(value)) for name, value in stamps.items() if value != ""]}


@register.filter
def compared(studies: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [study for study in studies if study.get("comparisons")]


@register.inclusion_tag("site/comparison/standings.html")
def standings(comparison: dict[str, Any]) -> dict[str, Any]:
    """Every system's row, with none folded away."""
    board = leaderboard(Comparison.from_json(comparison))
    rows = board["standings"] + board["further"]
    return {"compared": board, "result": board["result"], "rows": rows}
