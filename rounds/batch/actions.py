"""Resume or stop a batch. A route gives the views its model, and keys that find its row."""

from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from assay_site import input_errors, jobs
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from rounds.batch.caps import Cap, CapForm
from rounds.models import Batch, Call


@transaction.atomic
def resume(job: Batch, cap: Cap) -> None:
    """If it fell short, go on from where it stopped, with `cap` to spend from here."""
    job.refresh_from_db(from_queryset=type(job)._base_manager.select_for_update())
    if job.can_resume:
        tokens, cost = Call.objects.of(job).spent()
        job.max_tokens, job.max_cost = cap.tokens + tokens, cap.cost and cap.cost + cost
        job.capped = False
        job.reopen()
        job.save()
        jobs.resume(job)


@requires(Role.MAINTAINER)
@require_POST
def resume_view(request: HttpRequest, model: type[Any], **lookup: Any) -> HttpResponse:
    job, form = get_object_or_404(model, **lookup), CapForm(request.POST)
    with input_errors.as_message(request):
        resume(job, form.cap)
    return redirect(job)


@requires(Role.MAINTAINER)
@require_POST
def stop_view(request: HttpRequest, model: type[Any], **lookup: Any) -> HttpResponse:
    if jobs.stop(job := get_object_or_404(model, **lookup)):
        LogEntry.record(request.user, "stopped", job)
    return redirect(job)
