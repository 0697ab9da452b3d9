"""The OpenAPI description. It holds no data, so it needs no token."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

import assay
from assay_site.access import public
from portal.api import limits, schemas
from portal.api.protocol import reply

Json = dict[str, Any]

ERRORS = {
    400: "The request cannot be used. Nothing was stored.",
    401: "The token is missing or unknown.",
    403: "The token may only read.",
    404: "Nothing has this name.",
    409: "Something else is stored under this name. Nothing was stored.",
    413: "The body is too large, or has too many records.",
    429: "Too many requests. Wait for `Retry-After` seconds.",
    500: "Assay's own fault. It is safe to send the request again.",
}
ABOUT = (
    "Send items, ratings and run scores, and read verdicts. A request is stored whole or not at "
    f"all, and sending it again changes nothing. A body may have {limits.MEGABYTES} MB, nested "
    f"{limits.DEPTH} deep. A token may make {limits.REQUESTS.times:,} requests a minute."
)


@public
@require_safe
def view(request: HttpRequest) -> HttpResponse:
    return reply(describe())


def describe() -> Json:
    return {
        "openapi": "3.1.0",
        "info": {"title": "Assay", "version": assay.__version__, "description": ABOUT},
        "servers": [{"url": "/api/v1"}],
        "security": [{"token": []}],
        "paths": _study_paths() | _monitor_paths(),
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.SENT | schemas.ANSWERED,
        },
    }


def _study_paths() -> Json:
    stored = {200: ("Stored", "Added to the study."), 201: ("Stored", "The study was made.")}
    filters = [_query(name, f"Only this {name}.") for name in ("judge", "prompt", "criterion")]
    verdicts = {
        200: ("StudyVerdict", "The verdict of the worst judge asked about, on the latest data."),
        202: ("Pending", "It is being computed. Ask again after `Retry-After` seconds."),
    }
    return {
        "/studies": {"get": _listing("listStudies", "Studies")},
        "/studies/{study}/items": _named("study")
        | {"post": _operation("addItems", "Add or complete items", stored, body="Items")},
        "/studies/{study}/ratings": _named("study")
        | {"post": _operation("addRatings", "Add ratings", stored, body="Ratings")},
        "/studies/{study}/verdict": _named("study")
        | {
            "get": _operation(
                "studyVerdict", "Audit a study's judges", verdicts, 404, query=filters
            )
        },
    }


def _monitor_paths() -> Json:
    made = {200: ("Settings", "It was there already."), 201: ("Settings", "It was made.")}
    received = {200: ("Received", "The monitor's verdict after these runs.")}
    verdict = {200: ("MonitorVerdict", "Where the monitor stands. No run is started.")}
    points = _query("points", "Add so many of each chart's latest points.", 0, limits.POINTS)
    make = _operation("makeMonitor", "Make a monitor of sent scores", made, 409, body="NewMonitor")
    return {
        "/monitors": {"get": _listing("listMonitors", "Monitors")},
        "/monitors/{monitor}": _named("monitor") | {"put": make},
        "/monitors/{monitor}/runs": _named("monitor")
        | {"post": _operation("addRuns", "Check runs for drift", received, 404, 409, body="Runs")},
        "/monitors/{monitor}/verdict": _named("monitor")
        | {"get": _operation("monitorVerdict", "Read a monitor", verdict, 404, query=[points])},
    }


def _listing(name: str, schema: str) -> Json:
    answers = {200: (schema, f"Up to {limits.PAGE}, oldest first.")}
    page = _query("page", "From 1.", 1, 10**6)
    return _operation(name, f"List the {schema.lower()}", answers, query=[page])


def _operation(
    name: str,
    summary: str,
    answers: dict[int, tuple[str, str]],
    *errors: int,
    body: str = "",
    query: list[Json] | None = None,
) -> Json:
    refusals = (400, 401, 429, 500, *errors, *((403, 413) if body else ()))
    answers = answers | {status: ("Error", ERRORS[status]) for status in sorted(refusals)}
    wait = {"headers": {"Retry-After": {"required": True, "schema": {"type": "integer"}}}}
    return {
        "operationId": name,
        "summary": summary,
        **({"requestBody": {"required": True} | _content(body)} if body else {}),
        **({"parameters": query} if query else {}),
        "responses": {
            str(status): {"description": text}
            | _content(schema)
            | (wait if status in (202, 429) else {})
            for status, (schema, text) in answers.items()
        },
    }


def _content(schema: str) -> Json:
    return {"content": {"application/json": {"schema": schemas.ref(schema)}}}


def _named(name: str) -> Json:
    return {"parameters": [{"name": name, "in": "path", "required": True, "schema": schemas.TEXT}]}


def _query(name: str, description: str, *bounds: int) -> Json:
    number = {"type": "integer"} | dict(zip(("minimum", "maximum"), bounds, strict=False))
    schema = number if bounds else schemas.TEXT
    return {"name": name, "in": "query", "description": description, "schema": schema}
