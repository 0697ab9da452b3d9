"""What an export of a study carries for its gate: checks, split, versions, golden set, scores."""

from typing import Any

from django.db.models import Model

from assay.results import Json
from assay_site import rows
from rating import holdout
from rating.documentation import scorecards
from rating.models import (
    DocumentScore,
    GateVersion,
    GoldenSet,
    Holdout,
    Look,
    Scorecard,
    Scoring,
    Study,
)
from rating.scoring.composite import Gate, GateStatus
from rounds.models.calls import RECEIPT_FIELDS

NAME = "gate"
VERSION = 1
SETUP = ("rater", "rubric", "judge", "gate", "standing", "created")
GATE = (*SETUP, "number", "digest", "fit", "test", "looked_at", "looked_by", "chosen")
SCORING = (
    *(*SETUP, *RECEIPT_FIELDS, "state", "finished", "max_tokens", "max_cost"),
    *("capped", "judge_error", "calls", "summary"),
)
SCORE = ("composite", "decision", "rank", "reason", "checks", "criteria")
LOOK = ("rubric", "criterion", "key", "subject", "by", "at")
GOLDEN = ("hash", "documents", "created")


def dump(study: Study) -> Json | None:
    """The gate's part of an export, or None if the study has never had a gate."""
    cards = Scorecard.objects.filter(item__study=study).order_by("item__key")
    split = Holdout.objects.filter(study=study).values_list("split", flat=True).first()
    if not (split or cards.exists() or study.gate_versions.exists()):
        return None
    looks = Look.objects.filter(rubric__study=study).order_by("pk")
    scoring = study.scorings.filter(run="", summary__isnull=False).order_by("pk").last()
    scores = scoring.scores.order_by("item__key").values("item__key", *SCORE) if scoring else []
    return {
        "version": VERSION,
        "scorecards": _by_item(cards.values("item__key", *scorecards.FIELDS)),
        "split": split,
        "looks": [rows.dump(look, LOOK) for look in looks],
        "versions": [rows.dump(each, GATE) for each in study.gate_versions.order_by("number")],
        "golden": list(study.golden_sets.order_by("pk").values(*GOLDEN)),
        "scoring": scoring and rows.dump(scoring, SCORING),
        "scores": _by_item(scores),
    }


def _by_item(found: Any) -> Json:
    return {row.pop("item__key"): row for row in found}


def load(study: Study, data: Json) -> None:
    """Store in a new `study` the `data` that `dump` gave, after its items, raters and rubrics."""
    links, items = study.links(), dict(study.items.values_list("key", "pk"))
    for row in filter(None, [*data["versions"], data["scoring"]]):
        Gate(**row["gate"]), GateStatus(**row["standing"])  # Refuses a damaged file.

    def of_items(model: type[Model], part: str, names: Any) -> list[Json]:
        """An item whose rows were deleted from the file is left out."""
        kept = ((items[key], row) for key, row in data[part].items() if key in items)
        return [{"item_id": pk} | rows.load(model, row, names) for pk, row in kept]

    cards = (Scorecard(**row) for row in of_items(Scorecard, "scorecards", scorecards.FIELDS))
    Scorecard.objects.bulk_create(cards, batch_size=500)
    if data["split"]:
        Holdout.objects.create(study=study, split=data["split"])
    for row in data["versions"]:
        GateVersion.objects.create(study=study, **rows.load(GateVersion, row, GATE, links))
    for row in data.get("looks", []):
        Look.objects.create(**rows.load(Look, row, LOOK, links))
    for version in study.gate_versions.exclude(looked_at=None).order_by("looked_at"):
        holdout.record_gate_look(version)  # Format 1 has them nowhere else.
    for row in data["golden"]:
        GoldenSet.objects.create(study=study, **rows.load(GoldenSet, row, GOLDEN))
    if data["scoring"]:
        scored = of_items(DocumentScore, "scores", SCORE)
        own = rows.load(Scoring, data["scoring"], SCORING, links)
        scoring = Scoring.objects.create(
            study=study, item_ids=[s["item_id"] for s in scored], **own
        )
        scores = (DocumentScore(scoring=scoring, **row) for row in scored)
        DocumentScore.objects.bulk_create(scores, batch_size=500)
