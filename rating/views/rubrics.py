"""A study's rubric: its versions, and changing it."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.dateparse import parse_datetime
from django.views.decorators.http import require_GET, require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import Seen, ask_first, guard, one_at_a_time
from assay_site.models import LogEntry, Role
from assay_site.plurals import count
from rating import gold, rubrics
from rating.forms import BaseCriteria, GuidelinesForm, criteria_forms, lined_up
from rating.models import Rubric, Study


@requires(Role.MAINTAINER)
@one_at_a_time
def edit(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rubric, sent = study.rubric, request.POST or None
    form = GuidelinesForm(sent, initial={"guidelines": rubric.guidelines.strip()})
    criteria = criteria_forms(sent and lined_up(sent, Seen(request, {}).then, rubric), rubric)
    guard(request, form, *criteria.initial_forms, also={"the rubric": _summary(rubric)})
    if form.is_valid() and criteria.is_valid():
        with input_errors.on_form(form):
            if form.has_changed() or criteria.has_changed():
                _save(request, study, form.cleaned_data["guidelines"], criteria)
            else:
                messages.success(request, f"Nothing changed, so version {rubric.version} stands.")
            return redirect(study)
    context = {"study": study, "current": rubric, "form": form, "criteria": criteria}
    return render(request, "rating/edit_rubric.html", context)


def _summary(rubric: Rubric) -> str:
    """It differs after any edit."""
    names = ", ".join(rubric.criteria.values_list("name", flat=True))
    clarified = len(rubric.earlier_wordings)
    since = f" with {count(clarified, 'clarification')}" if clarified else ""
    return f"version {rubric.version}{since}: {names}"


@transaction.atomic
def _save(request: HttpRequest, study: Study, guidelines: str, criteria: BaseCriteria) -> None:
    study.touch()
    rubric = study.rubric
    if "clarify" in request.POST:
        rubrics.clarify(rubric, guidelines, criteria.criteria())
        _clarified(request, rubric)
        return
    answers = gold.count(study)
    new = rubrics.publish(study, guidelines, criteria.criteria(), criteria.renamed())
    LogEntry.record(request.user, f"made rubric version {new.version} of", study)
    messages.success(request, f"Raters now answer version {new.version} of the rubric.")
    if lost := answers - gold.count(study):
        messages.warning(
            request,
            f"Removed {count(lost, 'gold answer')} whose level this version no longer has. "
            "Set gold answers again on each item's page.",
        )


@requires(Role.MAINTAINER)
@require_POST
def take_as_clarification(request: HttpRequest, study_id: int, version: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    consequence = f"Version {version} goes, and its wording becomes that of the version before."
    ask_first(request, f"Take version {version} as a clarification?", consequence, "Take it so")
    with input_errors.as_message(request), transaction.atomic():
        study.touch()
        if study.rubric.version != version:
            raise InputError(f"The rubric is now at version {study.rubric.version}.")
        _clarified(request, rubrics.take_as_clarification(study))
    return redirect(study)


def _clarified(request: HttpRequest, rubric: Rubric) -> None:
    LogEntry.record(request.user, f"clarified rubric version {rubric.version} of", rubric.study)
    messages.success(request, f"Clarified version {rubric.version}. Its ratings still count.")


@requires(Role.VIEWER)
@require_GET
def version(request: HttpRequest, study_id: int, version: int) -> HttpResponse:
    rubric = get_object_or_404(Rubric, study=study_id, version=version)
    context = {
        "study": rubric.study,
        "shown": rubric,
        "criteria": rubric.criteria.all(),
        "wordings": [
            wording | {"until": parse_datetime(wording["until"])}
            for wording in reversed(rubric.earlier_wordings)
        ],
    }
    return render(request, "rating/rubric.html", context)
