"""Run scores in; a monitor's verdict out."""

from django import forms
from django.db import IntegrityError, transaction
from django.forms.models import model_to_dict
from django.http import HttpResponse

from assay.errors import InputError
from assay.results import Verdict
from assay_site.addresses import link_to
from assay_site.models import LogEntry
from calibration.models import Alert, Monitor
from calibration.monitors import history, recorder
from calibration.monitors.forms import TUNING, SentForm
from calibration.monitors.readings import Reading
from calibration.monitors.state import monitor_state
from portal.api import limits
from portal.api.listing import page_of
from portal.api.protocol import Call, Json, Refusal, records, reply

NAME_LISTS = ("lower_is_better", "unjudged")
SETTINGS = (*TUNING, "every_hours", "keep_order", *NAME_LISTS)
STATE = (
    "monitor",
    "kind",
    "simulated",
    "status",
    "verdict",
    "gathering",
    "text",
    "order",
    "runs",
    "last_run_at",
    "stamps",
)
ALERT = ("id", "kind", "cause", "metric", "run", "began", "state", "text", "created")


def index(call: Call) -> HttpResponse:
    def show(monitor: Monitor) -> Json:
        about = {"monitor": monitor.name, "kind": monitor.kind, "simulated": monitor.simulated}
        return about | {"status": monitor.standing, "runs": monitor.run_count}

    history.renew()
    return page_of(call, "monitors", Monitor.objects.all(), show)


def make(call: Call, monitor: str) -> HttpResponse:
    """Never changes a monitor, so that a script can call it before every run."""
    call.query()
    sent = call.body(*SETTINGS)
    wanted = _validated(monitor, sent)
    try:
        with transaction.atomic():
            wanted.expect_next_run()
            wanted.save()
            LogEntry.record(call.token, "made the monitor", wanted)
    except IntegrityError:
        stored = _named(monitor)
        if other := [n for n in ("kind", *sent) if getattr(stored, n) != getattr(wanted, n)]:
            message = f"{stored} exists, with another {other[0]}. Change it on its page."
            raise Refusal(409, message) from None
        return reply(_settings(stored))
    return reply(_settings(wanted), 201)


def add_runs(call: Call, monitor: str) -> HttpResponse:
    call.query()
    found = _named(monitor)
    readings = [Reading.from_json(run) for run in records(call.body("runs"), "runs", limits.RUNS)]
    try:
        recorded = recorder.record(found, readings)
    except recorder.RunConflict as error:
        raise Refusal(409, str(error)) from error
    received = [{"run": run.label, "new": is_new} for run, is_new in recorded]
    return reply(_state(found) | {"received": received})


def verdict(call: Call, monitor: str) -> HttpResponse:
    call.query("points")
    return reply(_state(_named(monitor), call.number("points", 0, 0, limits.POINTS)))


def _named(name: str) -> Monitor:
    if monitor := Monitor.objects.filter(name=name).first():
        return monitor
    advice = "Make it on the Monitors page, or with PUT /api/v1/monitors/NAME."
    raise Refusal(404, f"There is no monitor named {name!r}. {advice}")


def _validated(name: str, sent: Json) -> Monitor:
    """By the rules of the page's own form."""
    data = model_to_dict(Monitor(), SETTINGS) | sent | {"name": name}
    for field in NAME_LISTS:
        names = data[field]
        if not (isinstance(names, list) and all(isinstance(n, str) for n in names)):
            raise InputError(f'"{field}" must be a list of metrics\' names.')
        if any("," in each for each in names):
            raise InputError(f'A name in "{field}" may not have a comma.')
        data[field] = ",".join(names)
    if not isinstance(data["keep_order"], bool):
        raise InputError('"keep_order" must be true or false.')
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
    return {"monitor": monitor.name} | model_to_dict(monitor, SETTINGS)


def _state(monitor: Monitor, points: int = 0) -> Json:
    state = monitor_state(monitor, points=points)
    return {name: state[name] for name in STATE} | {
        "ok": state["verdict"] == Verdict.PASS,
        "url": link_to(monitor.get_absolute_url()),
        "series": list(map(_series, state["series"])),
        "alerts": list(map(_alert, state["alerts"])),
        "notices": list(map(_alert, state["notices"])),
    }


def _series(series: Json) -> Json:
    unchecked = {"cannot_check": series.get("cannot_check", "No run has been checked yet.")}
    return {name: series[name] for name in ("metric", "golden", "status")} | {
        "baseline": series["baseline"]["mean"] if "baseline" in series else unchecked,
        "change": {k: v for k, v in series.get("change", unchecked).items() if k != "runs"},
        "points": series.get("points", []),
    }


def _alert(alert: Json) -> Json:
    return {name: alert[name] for name in ALERT} | {
        "reason": alert["evidence"].get("reason", ""),
        "url": link_to(Alert(pk=alert["id"]).get_absolute_url()),
    }
