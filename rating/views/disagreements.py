"""Where people disagree, and settling it. These pages show no key, system, judge or check."""

from django.contrib import messages
from django.db import transaction
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET

from assay.errors import InputError
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from assay_site.paging import paged
from rating import results
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.screen import material
from rating.screen.sheet import sheet_of

OWNER = "the owner's settlement"


@requires(Role.VIEWER)
@require_GET
def disagreements(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    result = results.get(study, "rating.quality.disagreements")
    page = paged(request, result.value["rows"] if result.value else [])
    items = study.items.filter(pk__in=[row["item"] for row in page])
    starts = items.values_list("pk", Left("input", 400), Left("text", 400), "system", "system_b")
    excerpts = {
        pk: [material.masked(part, *systems, given=question) for part in (question, text)]
        for pk, question, text, *systems in starts
    }
    rows = [(row, *excerpts.get(row["item"], ("", ""))) for row in page]
    context = {"study": study, "result": result, "page": page, "rows": rows}
    return render(request, "rating/disagreements.html", context)


@requires(Role.MAINTAINER)
def settle(request: HttpRequest, study_id: int, criterion_id: int, item_id: int) -> HttpResponse:
    """Nor does it show what people said: the owner's answer should be their own."""
    study = get_object_or_404(Study, pk=study_id)
    criterion = get_object_or_404(Criterion, rubric__study=study, pk=criterion_id)
    item = get_object_or_404(Item.objects.only("key", "study"), study=study, pk=item_id)
    sheet = sheet_of([criterion], criterion.rubric.guidelines)
    order = sheet.order(swapped=(item.pk + study.seed) % 2 == 1)
    if request.method == "POST":
        try:
            value = (
                None if "undo" in request.POST else sheet.read(request.POST, order)[criterion.pk]
            )
        except InputError as error:
            messages.error(request, str(error))
        else:
            with transaction.atomic():
                _settle(study, criterion, item, value)
                verb = "unsettled" if value is None else "settled"
                LogEntry.record(request.user, f"{verb} an item of", study, criterion.name)
            messages.success(request, "Undone." if value is None else "Settled.")
            return redirect("rating:disagreements", study.pk)
    own = item.ratings.filter(criterion=criterion, rater__kind=Rater.Kind.OWNER)
    answers = sheet.filled(dict(own.values_list("criterion", "value")), order)
    context = {
        "study": study,
        "material": material.render(item.pk, order),
        "controls": sheet.controls(answers),
        "guidelines": sheet.guidelines,
        "is_settled": bool(answers),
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
