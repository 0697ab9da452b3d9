"""The owner's view of a study's people: invites, quality and skips."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.addresses import link_to, works_only_locally
from assay_site.forms import ask_first
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from rating import results
from rating.forms import InviteForm
from rating.models import Invite, Rater, Study, Turn
from rating.queue import members
from rating.views.versions import rubric_asked

INVITES_SHOWN = 20


@requires(Role.VIEWER)
@require_GET
@never_cache
def raters(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rubric = rubric_asked(request, study)
    result = results.get(study, "rating.quality.raters", rubric=rubric)
    measured = result.value["people"] if result.value else {}
    people = study.raters.filter(kind=Rater.Kind.HUMAN).order_by("name", "pk")
    page = paged(request, people, search=["name"])
    invites = study.invites.filter(revoked=False).order_by("-pk")[:INVITES_SHOWN]
    context = {
        "study": study,
        "rubric": rubric,
        "result": result,
        "page": page,
        "has_skips": rubric.turns.filter(state=Turn.State.SKIPPED).exists(),
        "rows": [(rater, measured.get(str(rater.pk))) for rater in page],
        "invites": [(invite, link_to(invite.path, request)) for invite in invites],
        "only_local": works_only_locally(link_to("/", request)),
        "form": InviteForm(),
    }
    return render(request, "rating/raters.html", context)


@requires(Role.MAINTAINER)
@require_POST
def new_invite(request: HttpRequest, study_id: int) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=study_id), InviteForm(request.POST)
    with input_errors.as_message(request):
        if not form.is_valid():
            raise InputError("Choose when the invite expires.")
        with transaction.atomic():
            members.invite(study, form.cleaned_data["days"])
            LogEntry.record(request.user, "made an invite to", study)
    return redirect("rating:raters", study.pk)


@requires(Role.MAINTAINER)
@require_POST
def close_invite(request: HttpRequest, study_id: int, invite_id: int) -> HttpResponse:
    invite = get_object_or_404(Invite, study=study_id, pk=invite_id)
    if "expire" in request.POST:
        consequence = "Nobody new can ever join by it. Those who have joined carry on."
        ask_first(request, "Have this invite link expire now?", consequence, "Expire now")
    else:
        consequence = "It stops working, and the queues of those who joined by it close."
        ask_first(request, "Revoke this invite link?", f"{consequence} Ratings stay.", "Revoke")
    with transaction.atomic():
        if "expire" in request.POST:
            Invite.objects.filter(pk=invite.pk).update(expires=timezone.now())
            action, words = "ended an invite to", "Nobody new can join by that link."
        else:
            members.revoke(invite)
            action, words = "revoked an invite to", "Revoked. The ratings given so far stay."
        LogEntry.record(request.user, action, invite.study)
    messages.success(request, words)
    return redirect("rating:raters", study_id)


@requires(Role.MAINTAINER)
@require_POST
def leave_out(request: HttpRequest, study_id: int, rater_id: int) -> HttpResponse:
    rater = get_object_or_404(Rater, study=study_id, pk=rater_id, kind=Rater.Kind.HUMAN)
    left_out = "restore" not in request.POST
    with transaction.atomic():
        members.leave_out(rater, left_out)
        action = f"left {rater} out of" if left_out else f"put {rater} back into"
        LogEntry.record(request.user, action, rater.study)
    words = "is left out. Their ratings are kept." if left_out else "counts again."
    messages.success(request, f"{rater} {words}")
    return redirect("rating:raters", study_id)


@requires(Role.VIEWER)
@require_GET
def skips(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rubric = rubric_asked(request, study)
    turns = rubric.turns.filter(state=Turn.State.SKIPPED).order_by("-pk")
    search = ["comment", "item__key", "desk__rater__name"]
    page = paged(request, turns.select_related("item", "desk__rater"), search=search)
    return render(request, "rating/skips.html", {"study": study, "rubric": rubric, "page": page})
