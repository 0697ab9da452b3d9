"""A study's settings and its rubric."""

from django.contrib import messages
from django.db import transaction
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from assay.errors import InputError
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from assay_site.paging import paged
from rating import queue, rubrics
from rating.forms import GuidelinesForm, MoreForm, SetupForm, criteria_forms
from rating.models import Item, Rubric, Study

DELETED_AT_ONCE = 2_000


@requires(Role.VIEWER)
def setup(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    # The form writes on its study even when it is refused.
    form = SetupForm(request.POST or None, Study.objects.get(pk=study_id))
    if form.is_valid():
        try:
            with transaction.atomic():
                form.apply()
                changes = [f"{form[n].label}: {form.cleaned_data[n]}" for n in form.changed_data]
                if changes:
                    LogEntry.record(request.user, "changed", form.instance, "; ".join(changes))
        except InputError as error:
            form.add_error(None, str(error))
        else:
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


@requires(Role.MAINTAINER)
def edit_rubric(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rubric, sent = study.rubric, request.POST or None
    form = GuidelinesForm(sent, initial={"guidelines": rubric.guidelines.strip()})
    criteria = criteria_forms(sent, rubric)
    if form.is_valid() and criteria.is_valid():
        if not (form.has_changed() or criteria.has_changed()):
            messages.success(request, f"Nothing changed, so version {rubric.version} stands.")
        elif request.POST.get("version") != str(rubric.version):
            form.add_error(
                None, f"Version {rubric.version} was made meanwhile. Save to replace it."
            )
        else:
            with transaction.atomic():
                new = rubrics.publish(study, form.cleaned_data["guidelines"], criteria.criteria())
                LogEntry.record(request.user, f"made rubric version {new.version} of", study)
            messages.success(request, f"Raters now answer version {new.version} of the rubric.")
        if not form.errors:
            return redirect(study)
    context = {"study": study, "rubric": rubric, "form": form, "criteria": criteria}
    return render(request, "rating/edit_rubric.html", context)


@requires(Role.VIEWER)
@require_GET
def rubric_version(request: HttpRequest, study_id: int, version: int) -> HttpResponse:
    rubric = get_object_or_404(Rubric, study=study_id, version=version)
    context = {"study": rubric.study, "rubric": rubric, "criteria": rubric.criteria.all()}
    return render(request, "rating/rubric.html", context)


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
