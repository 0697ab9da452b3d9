"""Items and ratings in; a study's verdict out."""

from argparse import Namespace
from typing import Annotated, Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from ninja import Status
from pydantic import AfterValidator

from assay.errors import InputError
from assay.results import Json, Verdict
from assay_site.jobs.cache import Cached
from assay_site.models import Job
from calibration.audits import terminal
from calibration.audits.ledger import Books
from calibration.audits.verdicts import StudyAudit
from portal.api import limits
from portal.api.protocol import PageNumber, Refusal, Routes, page_of
from portal.api.study_schemas import Items, Pending, Ratings, Stored, Studies, StudyVerdict
from rating.import_export.parser import from_dicts
from rating.import_export.scales import parse_scale
from rating.import_export.store import Importer, store
from rating.models import Study

RETRY_SECONDS = 2
STORED = {200: (Stored, "Added to the study."), 201: (Stored, "The study was made.")}
PENDING = (Pending, "It is being computed. Ask again after `Retry-After` seconds.")
VERDICTS = {
    200: (StudyVerdict, "The verdict of the worst judge asked about, on the latest data."),
    202: PENDING,
}
Filter = Annotated[str, AfterValidator(lambda text: text.replace("\0", ""))] | None

routes = Routes()


@routes.add("GET /studies", "listStudies", {200: (Studies, f"Up to {limits.PAGE}, oldest first.")})
def list_studies(request: HttpRequest, page: PageNumber = 1) -> Json:
    return page_of(request, "studies", Study.objects.values("simulated", study=F("name")))


@routes.add("POST /studies/{path:study}/items", "addItems", STORED)
def add_items(request: HttpRequest, study: str, body: Items) -> Status:
    return store_rows(request, study, [], body.items, {})


@routes.add("POST /studies/{path:study}/ratings", "addRatings", STORED)
def add_ratings(request: HttpRequest, study: str, body: Ratings) -> Status:
    return store_rows(request, study, body.ratings, body.items, body.scales)


@routes.add("GET /studies/{path:study}/verdict", "studyVerdict", VERDICTS, 404)
def study_verdict(
    request: HttpRequest,
    response: HttpResponse,
    study: str,
    judge: Filter = None,
    prompt: Filter = None,
    criterion: Filter = None,
) -> Status | Json:
    """What `assay judge STUDY` says. The query narrows it to one judge, prompt or criterion."""
    found = study_named(study)
    result = StudyAudit(found).calibration()
    if result.stale or result.value is None:
        return pending(found, result, response, "verdict on")
    books = Books(found, result.value)
    asked = Namespace(judge=judge, prompt=prompt, criterion=criterion)
    rows, worst = terminal.gate(result.value, asked)
    return result.value | {
        "verdict": worst["verdict"],
        "ok": worst["verdict"] == Verdict.PASS,
        "text": worst["sentence"],
        "judges": [
            row | {"controls": row["controls"]["verdict"], "obligations": row["ledger"]["verdict"]}
            for row in map(books.completed, rows)
        ],
    }


def study_named(name: str) -> Study:
    """The study of this name. Raises a `Refusal` with status 404 if there is none."""
    try:
        return Study.objects.named(" ".join(name.split()))
    except InputError as error:
        raise Refusal(404, str(error)) from error


def pending(study: Study, result: Cached, response: HttpResponse, what: str) -> Status:
    """The answer while a stored result is being worked out."""
    if result.job and result.job.state == Job.State.FAILED:
        raise Refusal(500, result.job.error)
    response["Retry-After"] = RETRY_SECONDS
    text = f"The {what} the study's latest data is being computed. Ask again."
    return Status(202, {"study": study.name, "ok": False, "pending": True, "text": text})


def store_rows(
    request: Any, study: str, ratings: list[Json], items: list[Json], scales: dict[str, str]
) -> Status:
    """Store the rows in `study`, which is made if need be, and answer with their summary."""
    parsed = {criterion: parse_scale(text) for criterion, text in scales.items()}
    summary = store(study, from_dicts(ratings, items), parsed, Importer(actor=request.auth))
    return Status(201 if summary.created else 200, summary.as_json() | {"text": summary.outcome})
