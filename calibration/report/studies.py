"""A study's part of the report: its comparisons, its audits, its gate and its latest scores."""

from typing import Any

from assay.results import Json, Verdict
from calibration.audits.conclusion import ranked
from calibration.audits.ledger import Books
from calibration.audits.verdicts import StudyAudit
from calibration.gate_validation.records import validation_of
from calibration.systems.stored import StudySystems
from rating.models import Study
from rating.scoring.summary import headline

#: Row ids differ from site to site, and the rest steers buttons and charts of the site's pages.
SITE_ONLY = {"judge_id", "criterion_id", "scatter", "queue", "waiting", "rater_ids", "opinions"}
#: The keys beneath which there are more of those.
ROWS = {"judges", "humans", "alt_tests", "corrected", "opinion"}
NO_RUBRIC = "It has items, but no rubric and no ratings yet."


def section(study: Study) -> Json:
    """It reads the gate's stored test, and never takes a look at the test split."""
    about = {"name": study.name, "simulated": study.simulated}
    if not study.rubrics.exists():
        empty: Json = {"judges": [], "humans": [], "alt_tests": [], "left_out": []}
        empty["comparisons"] = []
        unknown = {"stamps": None, "gate": None, "scores": None, "items": study.items.count()}
        return about | empty | unknown | {"verdict": Verdict.CANNOT_CHECK, "sentence": NO_RUBRIC}
    calibration = StudyAudit(study, wait=True).calibration().value
    books = Books(study, calibration)
    criteria = {row["criterion"]: at for at, row in enumerate(calibration["humans"])}
    rows = sorted(ranked(calibration["judges"]), key=lambda row: criteria[row["criterion"]])
    audited = calibration | {"judges": [books.completed(row) for row in rows]}
    kept = {name: v for name, v in audited.items() if name not in ("study", "version", "without")}
    gate = _gate(study, calibration["stamps"]["data_hash"])
    parts = {"gate": gate, "scores": _scores(study), "comparisons": _comparisons(study)}
    return about | portable(kept) | parts


def portable(value: Any) -> Any:
    """A calibration or a comparison without what means nothing away from this site."""
    if isinstance(value, list):
        return list(map(portable, value))
    if not isinstance(value, dict):
        return value
    return {k: portable(v) if k in ROWS else v for k, v in value.items() if k not in SITE_ONLY}


def _comparisons(study: Study) -> list[Json]:
    """What `assay compare` says on each criterion that ranks two systems or more."""
    found = []
    for criterion in study.rubric.criteria.all():
        answer = StudySystems(study, choice={"criterion": criterion.name}, wait=True).answer().value
        if len(answer.get("systems", ())) > 1:
            found.append(portable(answer))
    return found


def _gate(study: Study, data_hash: str) -> Json | None:
    if (validation := validation_of(study)) is None:
        return None
    return validation | {"data_changed": validation["fit"]["stamps"]["data_hash"] != data_hash}


def _scores(study: Study) -> Json | None:
    scorings = study.scorings.filter(run="", summary__isnull=False).select_related("rater")
    scoring = scorings.defer("item_ids").order_by("pk").last()
    if scoring is None or scoring.summary is None:
        return None
    return scoring.summary | {
        "sentence": headline(scoring.summary["decisions"], judged=scoring.rater is not None),
        "judge": scoring.rater and str(scoring.rater),
        "gate": scoring.gate,
        "standing": scoring.standing["sentence"],
        "problem": scoring.problem,
    }
