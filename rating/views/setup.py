"""A study's settings."""

from django.contrib import messages
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import guard, one_at_a_time
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from rating import queue
from rating.forms import MoreForm, SetupForm
from rating.models import Item, Study

DELETED_AT_ONCE = 2_000


@requires(Role.VIEWER)
@one_at_a_time
def setup(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    # The form writes on its study even when it is refused.
    form = SetupForm(request.POST or None, Study.objects.get(pk=study_id))
    guard(request, form)
    if form.is_valid():
        with input_errors.on_form(form):
            with transaction.atomic():
                form.apply()
                changes = [f"{form[n].label}: {form.cleaned_data[n]}" for n in form.changed_data]
                if changes:
                    LogEntry.record(request.user, "changed", form.instance, "; ".join(changes))
            messages.success(request, "Saved the set-up.")
            return redirect(study)
    versions = paged(request, study.rubrics.order_by("-version"))
    context = {"study": study, "form": form, "page": versions, "more": MoreForm()}
    return render(request, "rating/setup.html", context)


@requires(Role.MAINTAINER)
@require_POST
def enlarge_sample(request: HttpRequest, study_id: int) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=study_id), MoreForm(request.POST)
    try:
        drawn = queue.queue_more(study, form.cleaned_data["count"] if form.is_valid() else 0)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("rating:setup", study.pk)
    words = f"Drew {drawn:,} more at random." if drawn else "Every item is in the sample already."
    messages.success(request, words)
    return redirect(study)


@requires(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    if request.POST.get("name", "").strip() != study.name:
        messages.error(request, "That is not the study's name, so nothing was deleted.")
        return redirect("rating:setup", study.pk)
    try:
        with transaction.atomic():
            study.touch()
            LogEntry.record(request.user, "deleted the study", study.name)
            # Django holds in memory all that one call deletes.
            while batch := list(study.items.values_list("pk", flat=True)[:DELETED_AT_ONCE]):
                Item.objects.filter(pk__in=batch).only("pk").delete()
            study.delete()
    except ProtectedError as error:
        needs_it = next(iter(error.protected_objects))
        messages.error(request, f"Nothing was deleted, because {needs_it} rests on this study.")
        return redirect("rating:setup", study_id)
    messages.success(request, f"Deleted {study}.")
    return redirect("rating:studies")
