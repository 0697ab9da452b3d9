"""Where people disagree, and settling it. These pages show no key, system, judge or check."""

from typing import Any

from django.contrib import messages
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import Seen, one_at_a_time
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from rating import results
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.screen import material
from rating.screen.sheet import AnswerSheet, sheet_of
from rating.views.versions import rubric_asked

OWNER = "the owner's settlement"
EXCERPT = 400


@requires(Role.VIEWER)
@require_GET
def disagreements(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rubric = rubric_asked(request, study)
    result = results.get(study, "rating.quality.disagreements", rubric=rubric)
    page = paged(request, result.value["rows"] if result.value else [])
    starts = {f"{name}_start": Left(name, EXCERPT) for name in ("input", "text", "text_b")}
    items = study.items.only("study", "system", "system_b", "is_pair").annotate(**starts)
    found, criteria = items.in_bulk([row["item"] for row in page]), rubric.criteria.in_bulk()
    rows = [
        _listed(row, found[row["item"]], criteria[row["criterion"]], study)
        for row in page
        if row["item"] in found
    ]
    context = {"study": study, "rubric": rubric, "result": result, "page": page, "rows": rows}
    return render(request, "rating/disagreements.html", context)


def _listed(row: dict[str, Any], item: Any, criterion: Criterion, study: Study) -> dict[str, Any]:
    """A pair's outputs and answers have the sides that they have on its settling page."""
    sheet = sheet_of([criterion], "")
    order = _order(sheet, item, study)

    def label(value: float) -> str:
        return criterion.label(sheet.questions[0].turned(value, order))

    question, *outputs = (
        material.masked(part, item.system, item.system_b, given=item.input_start)
        for part in (item.input_start, item.text_start, item.text_b_start)
    )
    sides = list(zip("AB", outputs[::-1] if order == "ba" else outputs, strict=True))
    return row | {
        "name": criterion.name,
        "question": question,
        "outputs": sides if item.is_pair else [("", outputs[0])],
        "votes": [(label(value), count) for value, count in row["votes"]],
        "settled": "" if row["settled"] is None else label(row["settled"]),
    }


def _order(sheet: AnswerSheet, item: Item, study: Study) -> str:
    return sheet.order(swapped=(item.pk + study.seed) % 2 == 1)


@requires(Role.MAINTAINER)
@one_at_a_time
def settle(request: HttpRequest, study_id: int, criterion_id: int, item_id: int) -> HttpResponse:
    """Nor does it show what people said: the owner's answer should be their own."""
    study = get_object_or_404(Study, pk=study_id)
    criterion = get_object_or_404(Criterion, rubric__study=study, pk=criterion_id)
    item = get_object_or_404(Item.objects.only("key", "study"), study=study, pk=item_id)
    sheet = sheet_of([criterion], criterion.rubric.guidelines)
    order = _order(sheet, item, study)
    own = item.ratings.filter(criterion=criterion, rater__kind=Rater.Kind.OWNER)
    shown = stored = own.values_list("value", flat=True).first()
    seen = Seen(request, {"answer": stored})
    if request.method == "POST":
        with input_errors.as_message(request):
            value = shown = (
                None if "undo" in request.POST else sheet.read(request.POST, order)[criterion.pk]
            )
            if seen.changed and value != stored:
                raise InputError(seen.notice("someone else has settled it, or undone that"))
            _settle(study, criterion, item, value)
            verb = "unsettled" if value is None else "settled"
            LogEntry.record(request.user, f"{verb} an item of", study, criterion.name)
            messages.success(request, "Undone." if value is None else "Settled.")
            query = {"version": criterion.rubric.version}
            return redirect(reverse("rating:disagreements", args=[study.pk], query=query))
    answers = sheet.filled({} if shown is None else {criterion.pk: shown}, order)
    context = {
        "study": study,
        "rubric": criterion.rubric,
        "material": material.render(item.pk, order),
        "controls": sheet.controls(answers),
        "guidelines": sheet.guidelines,
        "is_settled": stored is not None,
        "seen": seen,
    }
    return render(request, "rating/settle.html", context)


def _settle(study: Study, criterion: Criterion, item: Item, value: float | None) -> None:
    study.touch()
    owner, _ = Rater.objects.get_or_create(
        study=study, kind=Rater.Kind.OWNER, defaults={"name": OWNER}
    )
    occasion = {"item": item, "criterion": criterion, "rater": owner}
    if value is None:
        Rating.objects.filter(**occasion).delete()
    else:
        Rating.objects.get_or_create(**occasion, defaults={"value": value})[0].revise(value, "")
