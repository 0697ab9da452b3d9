"""A study's items as its owner sees them, with nothing hidden."""

from django.contrib import messages
from django.db import transaction
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.forms import Seen, one_at_a_time
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from rating import queue
from rating.models import Item, Rubric, Study
from rating.screen import material
from rating.screen.sheet import sheet_of

EXCERPT = 200


@requires(Role.VIEWER)
@require_GET
def items(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    rows = study.items.only("study", "key", "system", "system_b", "drawn", "probability", "gold")
    if only_gold := "gold" in request.GET:
        rows = rows.filter(gold__isnull=False)
    excerpts = rows.annotate(excerpt=Left("text", EXCERPT)).order_by("pk")
    page = paged(request, excerpts, search=["key", "system", "group", "input", "text", "text_b"])
    return render(request, "rating/items.html", {"study": study, "page": page, "gold": only_gold})


@requires(Role.VIEWER)
@require_GET
def item(request: HttpRequest, study_id: int, item_id: int) -> HttpResponse:
    found = get_object_or_404(Item.objects.select_related("study"), study=study_id, pk=item_id)
    return _page(request, found)


def _page(request: HttpRequest, found: Item, typed: dict[str, float] | None = None) -> HttpResponse:
    rubric = found.study.rubric
    criteria = list(rubric.criteria.all())
    ratings = found.ratings.select_related("rater", "criterion__rubric").prefetch_related("history")
    order = ("-criterion__rubric__version", "criterion__position", "rater__kind", "rater__name")
    page = paged(request, ratings.order_by(*order, "run", "repeat", "pk"), size=50)
    sheet, gold = sheet_of(criteria, ""), typed or found.gold or {}
    known = {c.pk: gold[c.name] for c in criteria if c.name in gold}
    context = {
        "study": found.study,
        "item": found,
        "seen": _seen(request, found),
        "is_open": bool(gold) or request.method == "POST",
        "extra": list(found.extra.items()),
        "material": material.render(found.pk, "", blind=False),
        "page": page,
        "rows": [
            (r, r.criterion.label(r.value), [r.criterion.label(e.value) for e in r.history.all()])
            for r in page
        ],
        "controls": sheet.controls(sheet.filled(known, "")),
    }
    return render(request, "rating/item.html", context)


@requires(Role.MAINTAINER)
@require_POST
@one_at_a_time
def gold(request: HttpRequest, study_id: int, item_id: int) -> HttpResponse:
    found = get_object_or_404(Item, study=study_id, pk=item_id)
    seen = _seen(request, found)
    with input_errors.as_message(request):
        if "rubric" in seen.changed:
            raise InputError("The rubric has changed since this page was opened. Answer again.")
        typed = None if "remove" in request.POST else _answers(request, found.study.rubric)
        if seen.changed and typed != found.gold:
            messages.error(request, seen.notice("someone else has changed its gold answers"))
            return _page(request, found, typed)
        with transaction.atomic():
            found.study.touch()
            found.gold = typed
            found.save(update_fields=["gold"])
            queue.refresh(found.study)
            LogEntry.record(request.user, "set the gold answers of", found, str(found.gold or ""))
        messages.success(request, "Every rater gets it." if found.gold else "It is no longer gold.")
    return redirect(found)


def _seen(request: HttpRequest, found: Item) -> Seen:
    return Seen(request, {"rubric": found.study.rubric.pk, "gold": found.gold})


def _answers(request: HttpRequest, rubric: Rubric) -> dict[str, float] | None:
    criteria = list(rubric.criteria.all())
    values = sheet_of(criteria, "").read(request.POST, "")
    return {criterion.name: values[criterion.pk] for criterion in criteria} or None
