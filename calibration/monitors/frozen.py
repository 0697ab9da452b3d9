"""A monitor as a file to commit, from which an empty site carries on where this one stands."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from assay.errors import InputError
from assay_site import rows
from assay_site.folders import write_files
from assay_site.models import Job
from calibration.models import Alert, BaselineReset, ChartPoint, Monitor, MonitorRun, Series
from calibration.monitors import history
from calibration.monitors.chart_store import Charts, tested_points
from packs.documentation.corpus_builder import built_corpus
from packs.kinds import kind_named
from packs.models import StoredPack
from packs.search import packs_in
from packs.store import named, resolve
from rating import from_pack
from rating.documentation.frozen import FORMAT, damage_refused, opened
from rating.documentation.frozen import thaw as thaw_gate
from rating.scoring import golden
from rounds.models import StoredSuite

M = TypeVar("M", bound=Model)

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
# Fields that the first files of this format lack. The model's default stands in for each.
LATER_FIELDS: dict[type[Model], str] = {
    Monitor: "keep_order order reason gathering method",
    MonitorRun: "dated",
    Series: "coverage retired",
    ChartPoint: "unscored",
}
PEOPLES_FIELDS = ("acknowledged_at", "acknowledged_by", "resolved_at", "resolved_by", "resolution")


class Diverged(InputError):
    """A file and the site have each gone on from their common past in a way of their own."""


def write(folder: Path, pack: StoredPack | None = None) -> list[Path]:
    """Write `monitors/NAME.json` for this pack's monitors, or for all that are not simulated."""
    monitors = pack.monitors.all() if pack else Monitor.objects.filter(simulated=False)
    return [write_one(folder, monitor) for monitor in monitors.order_by("name")]


def write_one(folder: Path, monitor: Monitor) -> Path:
    """A file that holds what the site lacks is never written over."""
    path = _path(folder, monitor)
    if _is_ahead(path, monitor):
        raise InputError(
            f"{path} holds runs or resets that this site lacks, and writing would erase them. Take "
            f"them in with `assay drift-check --frozen {folder} --no-run`, or delete the file."
        )
    return write_files(path.parent, {path.name: as_text(monitor)})[0]


def read(folder: Path) -> list[Monitor]:
    """Restore the folder's monitors, with their packs and gates, or bring them up to date."""
    monitors = []
    for path in sorted((folder / FOLDER).glob("*.json")):
        with opened(path) as frozen:
            monitors.append(_thaw(frozen, folder))
    return monitors


def catch_up(folder: Path, monitor: Monitor) -> None:
    """Take in what the monitor's file in this folder, if it has one, holds and the site lacks."""
    if (path := _path(folder, monitor)).exists():
        with opened(path) as frozen:
            restore(frozen)


@transaction.atomic
def dump(monitor: Monitor) -> dict[str, Any]:
    """Plain JSON. It holds no key and no destination."""
    history.lock(monitor)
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
    if monitor.suite:
        packs = sorted(monitor.suite.packs.values_list("name", flat=True))
        frozen["suite"] = {"name": monitor.suite.name, "packs": packs}
    if monitor.pack and not (monitor.has_series_per_model or kind_named(monitor.kind).has_corpus):
        study = from_pack.find_study(monitor.pack, simulated=monitor.simulated)
        if kept := study and study.golden_sets.order_by("pk").last():
            frozen["golden"] = kept.documents
    return json.loads(rows.to_json(frozen))


@transaction.atomic
def restore(frozen: Mapping[str, Any]) -> Monitor:
    """Make the monitor that `dump` gave, or bring it up to date. Its pack must be stored."""
    monitor = Monitor.objects.filter(name=frozen["monitor"]["name"]).first()
    monitor = _bring_up_to_date(monitor, frozen) if monitor else _restore(frozen)
    _take_golden_set(monitor, frozen.get("golden"))
    return monitor


def _path(folder: Path, monitor: Monitor) -> Path:
    return folder / FOLDER / f"{monitor.name}.json"


def _is_ahead(path: Path, monitor: Monitor) -> bool:
    """A file that is missing or damaged holds nothing to lose."""
    with suppress(InputError), damage_refused(path):
        return bool(_events_in(json.loads(path.read_bytes())) - _events_of(monitor))
    return False


def _events_of(monitor: Monitor) -> set[tuple[Any, ...]]:
    """Its runs and resets. A sent run is known by its content, and anything else by its time."""
    runs = monitor.runs.values_list("label", "digest", "created")
    return {(label, digest or created) for label, digest, created in runs} | {
        (None, at) for at in monitor.resets.values_list("at", flat=True)
    }


def _events_in(frozen: Mapping[str, Any]) -> set[tuple[Any, ...]]:
    moment = datetime.fromisoformat
    return {(run["label"], run["digest"] or moment(run["created"])) for run in frozen["runs"]} | {
        (None, moment(reset["at"])) for reset in frozen["resets"]
    }


def _thaw(frozen: Mapping[str, Any], folder: Path) -> Monitor:
    """Restore a monitor, after storing those of its packs that the checkout keeps."""
    pack = frozen["monitor"]["pack"]
    names = [pack] if pack else frozen.get("suite", {}).get("packs", [])
    kept = packs_in(folder.resolve().parent) if names else {}
    homes = {str(settings.get("name")): home for home, settings in reversed(kept.items())}
    for home in filter(None, map(homes.get, names)):
        resolve(home)
    known = Monitor.objects.count()
    monitor = restore(frozen)
    if pack and Monitor.objects.count() > known and kind_named(monitor.version.kind).has_corpus:
        thaw_gate(folder, monitor.version.pack)
        built_corpus(monitor.version, homes.get(pack))
    return monitor


def _restore(frozen: Mapping[str, Any]) -> Monitor:
    pack = frozen["monitor"]["pack"]
    monitor = _row(Monitor, frozen["monitor"], pack=named(pack).pack if pack else None)
    if monitor.kind == Monitor.Kind.SUITE:
        monitor.suite, is_new = StoredSuite.objects.get_or_create(name=frozen["suite"]["name"])
        if is_new:
            monitor.suite.packs.set(named(name).pack for name in frozen["suite"]["packs"])
    elif monitor.runs_itself and not (monitor.pack and monitor.version.kind == monitor.kind):
        raise InputError(f"{monitor} needs a {monitor.get_kind_display().lower()}, and has none.")
    monitor.expect_next_run()
    monitor.save()
    _add_runs(monitor, frozen)
    _take_charts(monitor, frozen)
    history.lock(monitor)
    return monitor


def _bring_up_to_date(monitor: Monitor, frozen: Mapping[str, Any]) -> Monitor:
    """The site keeps its settings and all that it has, and gains what only the file has."""
    history.lock(monitor)
    ours, theirs = _events_of(monitor), _events_in(frozen)
    if theirs <= ours:
        return monitor
    is_behind = ours <= theirs
    only_ours, only_theirs = ({label for label, _ in own} for own in (ours - theirs, theirs - ours))
    can_merge = not (monitor.runs_itself or None in only_theirs or only_ours & only_theirs)
    if monitor.kind != frozen["monitor"]["kind"] or not (is_behind or can_merge):
        raise Diverged(
            f"it and this site's {monitor} have each had runs or resets that the other has not. "
            "Delete the file to keep the site's history, or the monitor to keep the file's."
        )
    starts = history.boundaries(monitor)
    _add_runs(monitor, frozen)
    file = _row(Monitor, frozen["monitor"])
    if is_behind:
        if not monitor.runs_itself:
            history.renumber(monitor, [run["label"] for run in frozen["runs"]])
        monitor.last_run_at = file.last_run_at
        _take_charts(monitor, frozen)
        starts = history.boundaries(monitor)
        if not monitor.runs_itself:
            monitor.expect_next_run()
    news = history.rechart(monitor, starts)
    if not is_behind:
        news.tell(monitor)
    monitor.refresh_from_db()
    return monitor


def _take_golden_set(monitor: Monitor, outputs: list[dict[str, Any]] | None) -> None:
    """A dataset's, unless the site has its own. A documentation pack's comes with its gate."""
    if not (outputs and monitor.pack):
        return
    for own in outputs:
        texts, shares = [own[name] for name in golden.FIELDS], own["people"].values()
        if {*map(type, texts)} - {str} or {*map(type, shares)} - {int, float}:
            raise TypeError(f"the golden output {own['key']}")
    study = from_pack.study_of(monitor.pack, simulated=monitor.simulated)
    if not study.golden_sets.exists():
        golden.put_in_force(study, outputs)


def _add_runs(monitor: Monitor, frozen: Mapping[str, Any]) -> None:
    """Store the runs that the site lacks, with their points. Sent ones go after the site's own."""
    known = set(monitor.runs.values_list("label", flat=True))
    runs = {row["number"]: _row(MonitorRun, row, monitor=monitor) for row in frozen["runs"]}
    new = {number: run for number, run in runs.items() if run.label not in known}
    for at, run in enumerate(new.values(), monitor.run_count + 1):
        run.number = at if known and not monitor.runs_itself else run.number
    MonitorRun.objects.bulk_create(new.values())
    monitor.run_count = max([monitor.run_count, *(run.number for run in new.values())])
    series = [_series(monitor, row) for row in frozen["series"]]
    points = []
    for row in frozen["points"]:
        own, run = series[row["series"]], runs[row["number"]]
        if run.pk:
            points.append(_row(ChartPoint, row | {"number": run.number}, series=own, run=run))
    ChartPoint.objects.bulk_create(points)
    monitor.save()


def _series(monitor: Monitor, row: Mapping[str, Any]) -> Series:
    return monitor.series.get_or_create(metric=row["metric"], golden=row["golden"])[0]


def _take_charts(monitor: Monitor, frozen: Mapping[str, Any]) -> None:
    """The file has every run that the site has, so its baselines and alerts are the later ones."""
    for row in frozen["series"]:
        _row(Series, row, monitor=monitor, pk=_series(monitor, row).pk).save()
    known = set(monitor.resets.values_list("at", flat=True))
    resets = [row for row in frozen["resets"] if datetime.fromisoformat(row["at"]) not in known]
    BaselineReset.objects.bulk_create(_row(BaselineReset, row, monitor=monitor) for row in resets)
    ours = {(own.kind, own.scope, own.run): own for own in monitor.alerts.order_by("pk")}
    monitor.alerts.update(ongoing=False)
    for alert in (_row(Alert, row, monitor=monitor) for row in frozen["alerts"]):
        if own := ours.pop((alert.kind, alert.scope, alert.run), None):
            alert.pk = own.pk
            for name in PEOPLES_FIELDS:
                setattr(alert, name, getattr(own, name) or getattr(alert, name))
        alert.save()
    over = monitor.alerts.filter(ongoing=False, resolved_at=None)
    over.update(resolved_at=timezone.now(), resolution="Later runs came from the frozen file.")
    Charts(monitor)  # A baseline that cannot be taken up must fail here, not in the next run.


def _fields(row: Model) -> dict[str, Any]:
    return rows.dump(row, _names(type(row)))


def _names(model: type[Model]) -> list[str]:
    return f"{FIELDS[model]} {LATER_FIELDS.get(model, '')}".split()


def _row(model: type[M], fields: Mapping[str, Any], **related: Any) -> M:
    later = [name for name in LATER_FIELDS.get(model, "").split() if name in fields]
    return model(**rows.load(model, fields, [*FIELDS[model].split(), *later]), **related)


def _points(series: Series) -> list[dict[str, Any]]:
    latest = tested_points(series).order_by("-number").values_list("number", flat=True)
    kept = series.points.filter(number__in=[*series.baseline, *latest[:RUNS_WITH_SCORES]])
    scores = dict(kept.values_list("number", "scores"))
    points = series.points.order_by("number").values(
        *(n for n in _names(ChartPoint) if n != "scores")
    )
    return [point | {"scores": scores.get(point["number"])} for point in points]


def _without_links(alert: dict[str, Any]) -> dict[str, Any]:
    """This site's pages mean nothing on another."""
    for series in alert["evidence"].get("series", []):
        for item in series["items"]:
            item.pop("url", None)
    return alert


def as_text(monitor: Monitor) -> str:
    """Its file has a row on each line, so that a new run is a few new lines in a diff."""
    parts = []
    for name, value in dump(monitor).items():
        lines = ",\n".join(map(json.dumps, value)) if isinstance(value, list) else ""
        parts.append(f'"{name}": ' + (f"[\n{lines}\n]" if lines else json.dumps(value)))
    return "{\n" + ",\n".join(parts) + "\n}\n"
