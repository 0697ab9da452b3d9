"""A monitor as a file to commit, from which an empty site carries on where this one stands."""

import json
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import Model

from assay.errors import InputError
from assay_site.models import Job
from calibration.models import Alert, BaselineReset, ChartPoint, Monitor, MonitorRun, Series
from calibration.monitors.charting import Charts, tested_points
from packs.documentation.building import built_corpus
from packs.models import StoredPack
from packs.store import named, resolve
from rating.gate.frozen import thaw as thaw_gate

M = TypeVar("M", bound=Model)

FORMAT = 1
FOLDER = "monitors"

# Older runs keep their place on the chart, but not their single scores.
RUNS_WITH_SCORES = 30

# The format's fields, by name: a new column does not enter the file by accident.
FIELDS: dict[type[Model], str] = {
    Monitor: "name kind simulated created subjects judge_model "
    "sample max_tokens max_cost baseline_runs "
    "min_effect false_alarms lower_is_better unjudged "
    "every_hours paused stamps last_run_at standing",
    MonitorRun: "number label trigger state created digest stamps changes failure note "
    "output_tokens cost",
    Series: "metric golden baseline state standing summary",
    ChartPoint: "number mean n status centre average low high agreement scores",
    Alert: "kind scope ongoing cause metric run began summary evidence created acknowledged_at "
    "acknowledged_by resolved_at resolved_by resolution",
    BaselineReset: "after reason by at",
}


def write(folder: Path, pack: StoredPack | None = None) -> list[Path]:
    """Write `monitors/NAME.json` for this pack's monitors, or for all that are not simulated."""
    monitors = pack.monitors.all() if pack else Monitor.objects.filter(simulated=False)
    return [write_one(folder, monitor) for monitor in monitors.order_by("name")]


def write_one(folder: Path, monitor: Monitor) -> Path:
    path = folder / FOLDER / f"{monitor.name}.json"
    partial = path.with_suffix(".partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(_a_row_a_line(dump(monitor)), encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path


def read(folder: Path) -> list[Monitor]:
    """Restore the folder's monitors, with their packs and gates, where the site lacks them."""
    monitors = []
    for path in sorted((folder / FOLDER).glob("*.json")):
        try:
            monitors.append(_thaw(json.loads(path.read_bytes()), folder))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from error
    return monitors


@transaction.atomic
def dump(monitor: Monitor) -> dict[str, Any]:
    """Plain JSON. It holds no key and no destination."""
    monitor.lock()
    series = list(monitor.series.order_by("pk"))
    frozen = {
        "format": FORMAT,
        "monitor": _fields(monitor) | {"pack": monitor.pack and monitor.pack.name},
        "series": [_fields(row) for row in series],
        "runs": [
            _fields(run)
            for run in monitor.runs.exclude(state__in=Job.UNFINISHED).order_by("number")
        ],
        "points": [
            point | {"series": at} for at, row in enumerate(series) for point in _points(row)
        ],
        "alerts": [_without_links(_fields(alert)) for alert in monitor.alerts.order_by("pk")],
        "resets": [_fields(reset) for reset in monitor.resets.order_by("pk")],
    }
    return json.loads(json.dumps(frozen, default=datetime.isoformat))


def restore(frozen: Mapping[str, Any]) -> Monitor:
    """The monitor's pack must be stored or built in."""
    if not isinstance(frozen, Mapping) or frozen.get("format") != FORMAT:
        raise InputError(
            f"This is not a frozen monitor of format {FORMAT}. If a later Assay wrote it, upgrade."
        )
    try:
        with transaction.atomic():
            return Monitor.objects.filter(name=frozen["monitor"]["name"]).first() or _restore(
                frozen
            )
    except (
        LookupError,
        TypeError,
        AttributeError,
        ValidationError,
        IntegrityError,
        DataError,
    ) as error:
        raise InputError(f"The frozen monitor is damaged ({error!r}). Freeze it again.") from error


def _thaw(frozen: Any, folder: Path) -> Monitor:
    own = frozen.get("monitor") if isinstance(frozen, dict) else None
    home = _pack_folder(own.get("pack"), folder.resolve().parent) if isinstance(own, dict) else None
    if home:
        resolve(home)
    known = Monitor.objects.count()
    monitor = restore(frozen)
    if monitor.kind == Monitor.Kind.DOCUMENTATION and Monitor.objects.count() > known:
        thaw_gate(folder, monitor.version.pack)
        built_corpus(monitor.version, home)
    return monitor


def _pack_folder(name: object, root: Path) -> Path | None:
    """Where the checkout keeps this pack: beside the frozen folder, or up to three levels down."""
    for depth in range(4 if name else 0):
        for manifest in sorted(root.glob("*/" * depth + "pack.toml")):
            with suppress(OSError, ValueError):
                if tomllib.loads(manifest.read_text("utf-8-sig")).get("name") == name:
                    return manifest.parent
    return None


def _restore(frozen: Mapping[str, Any]) -> Monitor:
    pack = frozen["monitor"]["pack"]
    monitor = _row(Monitor, frozen["monitor"], pack=named(pack).pack if pack else None)
    if monitor.runs_itself and not (monitor.pack and monitor.version.kind == monitor.kind):
        raise InputError(f"{monitor} needs a {monitor.get_kind_display().lower()}, and has none.")
    monitor.run_count = max((run["number"] for run in frozen["runs"]), default=0)
    monitor.expect_next_run()
    monitor.clean_fields(exclude=_unset(monitor))
    monitor.save()
    series = Series.objects.bulk_create(_rows(Series, frozen["series"], monitor))
    runs = MonitorRun.objects.bulk_create(_rows(MonitorRun, frozen["runs"], monitor))
    numbered = {run.number: run for run in runs}
    ChartPoint.objects.bulk_create(
        _row(ChartPoint, point, series=series[point["series"]], run=numbered[point["number"]])
        for point in frozen["points"]
    )
    Alert.objects.bulk_create(_rows(Alert, frozen["alerts"], monitor))
    BaselineReset.objects.bulk_create(_rows(BaselineReset, frozen["resets"], monitor))
    Charts(monitor)  # A baseline that cannot be taken up must fail here, not in the next run.
    return monitor


def _unset(row: Model) -> list[str]:
    return [field.name for field in row._meta.fields if not getattr(row, field.attname)]


def _fields(row: Model) -> dict[str, Any]:
    return {name: getattr(row, name) for name in FIELDS[type(row)].split()}


def _row(model: type[M], fields: Mapping[str, Any], **related: Any) -> M:
    return model(**{name: fields[name] for name in FIELDS[model].split()}, **related)


def _rows(model: type[M], rows: Iterable[Mapping[str, Any]], monitor: Monitor) -> list[M]:
    return [_row(model, fields, monitor=monitor) for fields in rows]


def _points(series: Series) -> list[dict[str, Any]]:
    latest = tested_points(series).order_by("-number").values_list("number", flat=True)
    kept = series.points.filter(number__in=[*series.baseline, *latest[:RUNS_WITH_SCORES]])
    scores = dict(kept.values_list("number", "scores"))
    points = series.points.order_by("number").values(*FIELDS[ChartPoint].split()[:-1])
    return [point | {"scores": scores.get(point["number"])} for point in points]


def _without_links(alert: dict[str, Any]) -> dict[str, Any]:
    """This site's pages mean nothing on another."""
    for series in alert["evidence"].get("series", []):
        for item in series["items"]:
            item.pop("url", None)
    return alert


def _a_row_a_line(frozen: Mapping[str, Any]) -> str:
    """So that a new run is a few new lines in a diff."""
    parts = []
    for name, value in frozen.items():
        rows = ",\n".join(map(json.dumps, value)) if isinstance(value, list) else ""
        parts.append(f'"{name}": ' + (f"[\n{rows}\n]" if rows else json.dumps(value)))
    return "{\n" + ",\n".join(parts) + "\n}\n"
