"""What an export of a study carries: its thresholds, prices, ledger entries and lapses."""

from typing import Any

from assay.judge.thresholds import Thresholds
from assay.obligations import Ledger
from assay_site import rows
from calibration.audits import standards
from calibration.models import AuditSettings, Lapse, LedgerEntry, Prices
from rating.models import Study

NAME = "audits"
VERSION = 1
SETTINGS = ("thresholds", "groups_are_slices", "own_systems")
ENTRY = ("judge", "criterion", "obligation", "state", "note", "author", "created", "withdrawal")
LAPSE = ("judge", "reason", "created", "reinstated")


def dump(study: Study) -> dict[str, Any]:
    entries = LedgerEntry.objects.filter(study=study).select_related("judge", "criterion")
    lapses = Lapse.objects.filter(judge__study=study).select_related("judge")
    settings = standards.settings_of(study)
    prices = Prices.objects.filter(study=study).first()
    return {
        "version": VERSION,
        **rows.dump(settings, SETTINGS),
        "prices": prices.by_system if prices else {},
        "entries": [rows.dump(entry, ENTRY) for entry in entries.order_by("pk")],
        "lapses": [rows.dump(lapse, LAPSE) for lapse in lapses.order_by("pk")],
    }


def load(study: Study, data: dict[str, Any]) -> None:
    """Store in a new `study` the `data` that `dump` gave, after its raters and rubrics."""
    links = study.links()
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
        whole = {"criterion": None, "withdrawal": ""} | entry  # Format 1 has neither.
        LedgerEntry.objects.create(study=study, **rows.load(LedgerEntry, whole, ENTRY, links))
    for lapse in data["lapses"]:
        Lapse.objects.create(**rows.load(Lapse, lapse, LAPSE, links))
