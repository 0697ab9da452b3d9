"""What an export of a study carries for its audits: thresholds, ledger entries and lapses."""

from typing import Any

from assay.judge.thresholds import Thresholds
from assay.obligations import Ledger
from calibration.models import AuditSettings, Lapse, LedgerEntry
from rating.models import Rater, Study

NAME = "audits"
VERSION = 1
ENTRY = ("obligation", "state", "note", "author", "created")
LAPSE = ("reason", "created", "reinstated")


def _key(rater: Rater) -> list[str]:
    return [rater.name, rater.prompt, rater.identity]


def dump(study: Study) -> dict[str, Any]:
    def rows(found: Any, fields: tuple[str, ...]) -> list[dict[str, Any]]:
        return [
            {"judge": row.judge and _key(row.judge)} | {name: getattr(row, name) for name in fields}
            for row in found.select_related("judge").order_by("pk")
        ]

    settings = AuditSettings.objects.filter(study=study).first()
    return {
        "version": VERSION,
        "thresholds": settings.thresholds if settings else {},
        "entries": rows(LedgerEntry.objects.filter(study=study), ENTRY),
        "lapses": rows(Lapse.objects.filter(judge__study=study), LAPSE),
    }


def load(study: Study, data: dict[str, Any]) -> None:
    raters = {tuple(_key(rater)): rater for rater in study.raters.all()}
    if data["thresholds"]:
        Thresholds.of(data["thresholds"])  # Refuses a damaged file.
        AuditSettings.objects.create(study=study, thresholds=data["thresholds"])
    for entry in data["entries"]:
        Ledger().record(entry["obligation"], entry["state"], entry["note"])  # As above.
        judge = entry["judge"] and raters[tuple(entry["judge"])]
        LedgerEntry.objects.create(
            study=study, judge=judge, **{name: entry[name] for name in ENTRY}
        )
    for lapse in data["lapses"]:
        judge = raters[tuple(lapse["judge"])]
        Lapse.objects.create(judge=judge, **{name: lapse[name] for name in LAPSE})
