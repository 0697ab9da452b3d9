"""Run scores in; a monitor's verdict out."""

from typing import Annotated, Any

from django import forms
from django.db import IntegrityError, transaction
from django.db.models import F
from django.forms.models import model_to_dict
from django.http import HttpRequest
from ninja import Status
from pydantic import PlainValidator

from assay.errors import InputError
from assay.results import Json, Verdict
from assay_site.addresses import link_to
from assay_site.models import LogEntry
from calibration.models import Alert, Monitor
from calibration.monitors import history, recorder
from calibration.monitors.forms import SentForm
from calibration.monitors.readings import Reading
from calibration.monitors.state import monitor_state
from portal.api import limits
from portal.api.monitor_schemas import (
    Monitors,
    MonitorVerdict,
    NewMonitor,
    Received,
    Runs,
    Settings,
)
from portal.api.protocol import PageNumber, Refusal, Routes, page_of, whole

LISTED = {200: (Monitors, f"Up to {limits.PAGE}, oldest first.")}
MADE = {200: (Settings, "It was there already."), 201: (Settings, "It was made.")}
RECEIVED = {200: (Received, "The monitor's verdict after these runs.")}
VERDICT = {200: (MonitorVerdict, "Where the monitor stands. No run is started.")}
Named = Annotated[Monitor, PlainValidator(lambda name: _named(name), json_schema_input_type=str)]
Points = Annotated[int, *whole(0, limits.POINTS, "Add so many of each chart's latest points.")]

routes = Routes()


@routes.add("GET /monitors", "listMonitors", LISTED)
def list_monitors(request: HttpRequest, page: PageNumber = 1) -> Json:
    history.renew()
    rows = Monitor.objects.values("kind", "simulated", "run_count", "standing", monitor=F("name"))
    listed = page_of(request, "monitors", rows)
    for row in listed["monitors"]:
        row |= {"status": row["standing"], "runs": row["run_count"]}
    return listed


@routes.add("PUT /monitors/{monitor}", "makeMonitor", MADE, 409)
def make_monitor(request: Any, monitor: str, body: NewMonitor) -> Status | Json:
    """Never changes a monitor, so that a script can call it before every run."""
    sent = {name: value for name, value in body if name in body.model_fields_set}
    wanted = _validated(monitor, sent)
    try:
        with transaction.atomic():
            wanted.expect_next_run()
            wanted.save()
            LogEntry.record(request.auth, "made the monitor", wanted)
    except IntegrityError:
        stored = _named(monitor)
        if other := [n for n in ("kind", *sent) if getattr(stored, n) != getattr(wanted, n)]:
            message = f"{stored} exists, with another {other[0]}. Change it on its page."
            raise Refusal(409, message) from None
        return _settings(stored)
    return Status(201, _settings(wanted))


@routes.add("POST /monitors/{monitor}/runs", "addRuns", RECEIVED, 404, 409)
def add_runs(request: HttpRequest, monitor: Named, body: Runs) -> Json:
    try:
        recorded = recorder.record(monitor, list(map(Reading.from_json, body.runs)))
    except recorder.RunConflict as error:
        raise Refusal(409, str(error)) from error
    return _state(monitor) | {"received": [{"run": run.label, "new": new} for run, new in recorded]}


@routes.add("GET /monitors/{monitor}/verdict", "monitorVerdict", VERDICT, 404)
def monitor_verdict(request: HttpRequest, monitor: Named, points: Points = 0) -> Json:
    return _state(monitor, points)


def _named(name: str) -> Monitor:
    if monitor := Monitor.objects.filter(name=name).first():
        return monitor
    advice = "Make it on the Monitors page, or with PUT /api/v1/monitors/NAME."
    raise Refusal(404, f"There is no monitor named {name!r}. {advice}")


def _validated(name: str, sent: Json) -> Monitor:
    """By the rules of the page's own form."""
    data = _settings(Monitor()) | sent | {"name": name}
    for field in ("lower_is_better", "unjudged"):
        if any("," in each for each in data[field]):
            raise InputError(f'A name in "{field}" may not have a comma.')
        data[field] = ",".join(data[field])
    form = _AnyPeriodForm({field: str(value) for field, value in data.items()})
    for field, errors in form.errors.items():
        raise InputError(f"{field}: {errors[0]}")
    form.instance.kind = Monitor.Kind.SENT
    return form.instance


class _AnyPeriodForm(SentForm):
    every_hours = forms.IntegerField()  # type: ignore[assignment]

    def validate_unique(self) -> None:
        """The database decides, which is right when two scripts start at once."""


def _settings(monitor: Monitor) -> Json:
    return {"monitor": monitor.name} | model_to_dict(monitor, list(NewMonitor.model_fields))


def _state(monitor: Monitor, points: int = 0) -> Json:
    state = monitor_state(monitor, points=points)
    return state | {
        "ok": state["verdict"] == Verdict.PASS,
        "url": link_to(monitor.get_absolute_url()),
        "series": list(map(_series, state["series"])),
        "alerts": list(map(_alert, state["alerts"])),
        "notices": list(map(_alert, state["notices"])),
    }


def _series(series: Json) -> Json:
    unchecked = {"cannot_check": series.get("cannot_check", "No run has been checked yet.")}
    baseline = series["baseline"]["mean"] if "baseline" in series else unchecked
    return {"change": unchecked, "points": []} | series | {"baseline": baseline}


def _alert(alert: Json) -> Json:
    url = link_to(Alert(pk=alert["id"]).get_absolute_url())
    return alert | {"reason": alert["evidence"].get("reason", ""), "url": url}
