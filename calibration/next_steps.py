"""From a run's page, in one press each: to people, to the audit, and to a monitor."""

from itertools import count
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from assay.errors import InputError
from assay_site import input_errors, plurals
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from calibration.models import Monitor
from calibration.monitors import scheduler
from calibration.monitors.forms import FORMS
from packs.models import StoredPack
from rating import from_pack
from rating.models import Rater, Rating, Study
from rating.queue import members
from rounds.models import Round, Run, StoredSuite
from rounds.systems import unversioned

DAILY = 24


@requires(Role.MAINTAINER)
@require_POST
def people(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Send the outputs to the pack's study, and open its page of invite links, which has one."""
    run = get_object_or_404(Run, pk=run_id)
    with input_errors.as_message(request, messages.WARNING):
        return _invite(request, _send(request, run, pairs="pairs" in request.POST)[0])
    return redirect(run)


@requires(Role.MAINTAINER)
@require_POST
def audit(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Bring the study up to date and open its audit, unless nobody has rated anything yet."""
    run = get_object_or_404(Run, pk=run_id)
    with input_errors.as_message(request, messages.WARNING):
        study = _send(request, run, pairs=False)[0]
        if Rating.objects.filter(rater__study=study, rater__kind=Rater.Kind.HUMAN).exists():
            return redirect("calibration:study", study.pk)
        messages.warning(request, "An audit needs people's ratings, and there are none yet.")
        return _invite(request, study)
    return redirect(run)


@requires(Role.MAINTAINER)
@require_POST
def monitor(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """Watch the run's models daily. A monitor that already does so is opened instead."""
    run = get_object_or_404(Run, pk=run_id)
    with input_errors.as_message(request, messages.WARNING):
        made = _monitor(run, request.user)
        scheduler.start_due(Monitor.objects.filter(pk=made.pk))
        return redirect(made)
    return redirect(run)


def _require_named(run: Run) -> None:
    if run.is_blind or not (run.has_ended and run.rounds.exists()):
        raise InputError("Wait until the run has ended and its systems are named.")


def _first_round(run: Run) -> Round:
    _require_named(run)
    if len(run.versions) > 1:
        raise InputError("This run holds several packs. Go on from a run of one of them.")
    return run.rounds.select_related("pack", "version").latest("created")


def _send(request: HttpRequest, run: Run, *, pairs: bool) -> list[Study]:
    """Real outputs and simulated ones have a study each, the real one first."""
    pack = _first_round(run).pack
    kinds = sorted(set(run.rounds.values_list("simulated", flat=True)))
    sent = [own for k in kinds if (own := from_pack.send_one(pack, simulated=k, pairs=pairs))]
    if not sent:
        raise InputError(
            "No two systems gave different outputs for a case, so there is nothing to pair."
            if pairs
            else "The run has no output to rate."
        )
    for own in sent:
        if own.added:
            LogEntry.record(request.user, "sent outputs to", own.study)
            what = plurals.count(own.added, "pair" if pairs else "output")
            more = " The rest are on their way." * own.goes_on
            messages.success(request, f"Sent {what} to {own.study}.{more}")
        elif own.goes_on:
            messages.success(request, f"Any outputs that {own.study} lacks are on their way.")
    return [own.study for own in sent]


def _invite(request: HttpRequest, study: Study) -> HttpResponse:
    with input_errors.as_message(request, messages.WARNING), transaction.atomic():
        Study.objects.select_for_update().get(pk=study.pk)
        if not any(invite.is_open for invite in study.invites.all()):
            members.invite(study)
            LogEntry.record(request.user, "made an invite link for", study)
    return redirect("rating:raters", study.pk)


@transaction.atomic
def _monitor(run: Run, by: object) -> Monitor:
    watched: StoredPack | StoredSuite
    if run.suite and len(run.versions) > 1:
        _require_named(run)
        watched = StoredSuite.objects.select_for_update(no_key=True).get(jobs__run=run)
        kind, field = str(Monitor.Kind.SUITE), "suite"
    else:
        round_ = _first_round(run)
        watched = StoredPack.objects.select_for_update().get(pk=round_.pack_id)
        kind, field = round_.version.kind, "pack"
    asked = [model for job in run.generations if not job.is_sent for model in job.writers]
    # An agent is named without its version, so that the monitor follows it through upgrades.
    asked += map(unversioned, run.suite.get("models", ()))
    if not (subjects := sorted(set(asked))):
        raise InputError(
            "These outputs were sent in, so Assay cannot ask for more. Under Monitors, make one "
            "for scores that you send."
        )
    if same := next((m for m in watched.monitors.all() if sorted(m.subjects) == subjects), None):
        return same
    stem = slugify(watched.name)[:90] or "monitor"
    names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
    blank = FORMS[kind](instance=Monitor(kind=kind))
    data = {each.name: each.value() for each in blank} | {
        "name": next(name for name in names if not Monitor.objects.filter(name=name).exists()),
        field: watched.name,
        "subjects": ", ".join(subjects),
        "every_hours": DAILY,
    }
    if not (form := FORMS[kind](data, instance=Monitor(kind=kind))).is_valid():
        raise InputError(" ".join(str(e) for errors in form.errors.values() for e in errors))
    form.instance.expect_next_run()
    made = form.save()
    LogEntry.record(by, "made the monitor", made)
    return made


urlpatterns = [
    path("runs/<uuid:run_id>/people/", people, name="run-people"),
    path("runs/<uuid:run_id>/audit/", audit, name="run-audit"),
    path("runs/<uuid:run_id>/monitor/", monitor, name="run-monitor"),
]
