"""What an export of a study carries: its thresholds, prices, ledger entries and lapses."""

from typing import Any

from django.db.models import F

from assay.judge.thresholds import Thresholds
from assay.obligations import Ledger
from assay_site import rows
from calibration.models import AuditSettings, Lapse, LedgerEntry, Prices
from rating.models import Criterion, Study

NAME = "audits"
VERSION = 1
ENTRY = ("obligation", "state", "note", "author", "created")
LAPSE = ("reason", "created", "reinstated")


def dump(study: Study) -> dict[str, Any]:
    def listed(found: Any, fields: tuple[str, ...]) -> list[dict[str, Any]]:
        return [
            {"judge": row.judge and list(row.judge.key)} | rows.dump(row, fields)
            for row in found.select_related("judge").order_by("pk")
        ]

    entries = LedgerEntry.objects.filter(study=study).annotate(criterion_name=F("criterion__name"))
    settings = AuditSettings.objects.filter(study=study).first()
    prices = Prices.objects.filter(study=study).first()
    return {
        "version": VERSION,
        "thresholds": settings.thresholds if settings else {},
        "groups_are_slices": bool(settings and settings.groups_are_slices),
        "own_systems": settings.own_systems if settings else {},
        "prices": prices.by_system if prices else {},
        "entries": listed(entries, (*ENTRY, "withdrawal", "criterion_name")),
        "lapses": listed(Lapse.objects.filter(judge__study=study), LAPSE),
    }


def load(study: Study, data: dict[str, Any]) -> None:
    raters = {rater.key: rater for rater in study.raters.all()}
    criteria = {c.name: c for c in Criterion.objects.filter(rubric__study=study).order_by("pk")}
    own = {name: list(map(str, each)) for name, each in dict(data.get("own_systems", {})).items()}
    if (sliced := data.get("groups_are_slices") is True) or own or data["thresholds"]:
        Thresholds.of(data["thresholds"])  # Refuses a damaged file.
        AuditSettings.objects.create(
            study=study, thresholds=data["thresholds"], groups_are_slices=sliced, own_systems=own
        )
    if prices := data.get("prices"):
        by_system = {system: list(map(float, each)) for system, each in dict(prices).items()}
        Prices.objects.create(study=study, by_system=by_system)
    for entry in data["entries"]:
        Ledger().record(entry["obligation"], entry["state"], entry["note"])  # As above.
        judge = entry["judge"] and raters[tuple(entry["judge"])]
        LedgerEntry.objects.create(
            study=study,
            judge=judge,
            criterion=criteria[name] if (name := entry.get("criterion_name")) else None,
            withdrawal=str(entry.get("withdrawal", "")),
            **rows.load(LedgerEntry, entry, ENTRY),
        )
    for lapse in data["lapses"]:
        judge = raters[tuple(lapse["judge"])]
        Lapse.objects.create(judge=judge, **rows.load(Lapse, lapse, LAPSE))
