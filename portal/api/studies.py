"""Items and ratings in; a study's verdict out."""

from argparse import Namespace
from typing import Any

from django.http import HttpResponse

from assay.errors import InputError
from assay.results import Verdict
from assay_site.models import Job
from calibration.audits import terminal
from calibration.audits.ledger import Books
from calibration.audits.verdicts import StudyAudit
from portal.api import limits
from portal.api.listing import page_of
from portal.api.protocol import Call, Json, Refusal, records, reply
from rating.import_export.parser import from_dicts
from rating.import_export.scales import FORMS, Scale, parse_scale
from rating.import_export.store import Watcher, store
from rating.models import Study

FILTERS = ("judge", "prompt", "criterion")
JUDGE = (
    *("judge", "prompt", "criterion", "kind", "verdict", "sentence", "kappa", "spearman"),
    *("kendall", "accuracy", "unscored", "model", "prompt_hash", "lapsed"),
)
FINDING = ("name", "verdict", "explanation", "estimate")
RETRY_SECONDS = 2


def index(call: Call) -> HttpResponse:
    def show(study: Study) -> Json:
        return {"study": study.name, "simulated": study.simulated}

    return page_of(call, "studies", Study.objects.all(), show)


def add_items(call: Call, study: str) -> HttpResponse:
    call.query()
    return _store(call, study, [], records(call.body("items"), "items", limits.RECORDS), {})


def add_ratings(call: Call, study: str) -> HttpResponse:
    call.query()
    sent = call.body("ratings", "items", "scales")
    ratings = records(sent, "ratings", limits.RECORDS)
    items = records(sent, "items", limits.RECORDS, required=False)
    return _store(call, study, ratings, items, _scales(sent.get("scales") or {}))


def verdict(call: Call, study: str) -> HttpResponse:
    """What `assay judge STUDY` says: the verdict of the worst judge asked about."""
    asked = Namespace(**dict.fromkeys(FILTERS) | call.query(*FILTERS))
    try:
        found = Study.objects.named(" ".join(study.split()))
    except InputError as error:
        raise Refusal(404, str(error)) from error
    result = StudyAudit(found).calibration()
    if result.stale or result.value is None:
        if result.job and result.job.state == Job.State.FAILED:
            raise Refusal(500, result.job.error)
        text = "The verdict on the study's latest data is being computed. Ask again."
        pending = {"study": found.name, "ok": False, "pending": True, "text": text}
        return reply(pending, 202, {"Retry-After": str(RETRY_SECONDS)})
    calibration, books = result.value, Books(found, result.value)
    rows, worst = terminal.gate(calibration, asked)
    return reply(
        {name: calibration[name] for name in ("study", "simulated", "left_out", "stamps")}
        | {
            "verdict": worst["verdict"],
            "ok": worst["verdict"] == Verdict.PASS,
            "text": worst["sentence"],
            "judges": [_judge(books.completed(row)) for row in rows],
            "humans": [
                {name: row[name] for name in ("criterion", "raters", "items", "alpha")}
                for row in calibration["humans"]
            ],
        }
    )


def _store(
    call: Call, study: str, ratings: list[Json], items: list[Json], scales: dict[str, Scale]
) -> HttpResponse:
    summary = store(study, from_dicts(ratings, items), scales, Watcher(actor=call.token))
    return reply(summary.as_json() | {"text": summary.outcome}, 201 if summary.created else 200)


def _scales(sent: Any) -> dict[str, Scale]:
    if not (isinstance(sent, dict) and all(isinstance(text, str) for text in sent.values())):
        raise InputError(f'"scales" must give each criterion one of {FORMS}.')
    return {criterion: parse_scale(text) for criterion, text in sent.items()}


def _judge(row: Json) -> Json:
    return {name: row[name] for name in JUDGE} | {
        "findings": [{name: each[name] for name in FINDING} for each in row["findings"]],
        "corrected": [
            {name: each[name] for name in ("system", "judge", "corrected", "text")}
            for each in row["corrected"]
        ],
        "controls": row["controls"]["verdict"],
        "obligations": row["ledger"]["verdict"],
    }
