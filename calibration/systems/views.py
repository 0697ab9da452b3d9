"""A study's Systems tab, its outputs side by side, and the making of a pair study."""

from statistics import fmean

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from assay.figures import number
from assay_site import input_errors
from assay_site.access import requires
from assay_site.comparison import (
    PricesForm,
    Question,
    ShownOutput,
    asked_refs,
    page_context,
    side_by_side,
)
from assay_site.forms import guard, one_at_a_time
from assay_site.models import LogEntry, Role
from calibration.models import Prices
from calibration.systems.pairs import MOST_PAIRS, default_name, make_pairs
from calibration.systems.stored import StudySystems
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.views.versions import rubric_asked

MOST_FACTS = 12


class PairsForm(forms.Form):
    name = forms.CharField(
        label="Name of the pair study",
        max_length=200,
        help_text="Name one that was made here before, and its votes choose the next pairs.",
    )
    total = forms.IntegerField(label="Pairs in all", min_value=1, max_value=MOST_PAIRS, initial=200)


@requires(Role.VIEWER)
@require_http_methods(["GET", "POST"])
@one_at_a_time
def systems(request: HttpRequest, study_id: int) -> HttpResponse:
    asked = _asked(request, study_id)
    study, result = asked.study, asked.page(Question.of(request))
    stored = result.value or {}
    context = {"study": study, "rubric": asked.rubric, "result": result, "stored": stored}
    if getattr(request.user, "can_maintain", False) and stored.get("priceable"):
        data = request.POST if request.method == "POST" else None
        context["prices_form"] = form = PricesForm(stored["priceable"], asked.prices, data)
        guard(request, form)
        if form.is_valid():
            others = {s: p for s, p in asked.prices.items() if s not in form.names}
            Prices.objects.update_or_create(
                study=study, defaults={"by_system": others | form.prices}
            )
            study.touch()
            LogEntry.record(request.user, "set the prices of", study)
            messages.success(request, "Your prices are saved.")
            return redirect(request.get_full_path())
    outputs_url = ""
    if "opinion" in stored:
        told, waiting = asked.with_judges(stored)
        context |= {"opinion": told["opinion"], "judges": told["judges"], "waiting": waiting}
        raters = ",".join(map(str, stored["opinion"]["rater_ids"]))
        rated = {"criterion": stored["criterion_id"], "raters": raters}
        outputs_url = reverse("calibration:outputs", args=[study.pk], query=rated)
    context |= page_context(request, stored, outputs_url)
    return render(request, "calibration/systems/systems.html", context)


def _asked(request: HttpRequest, study_id: int) -> StudySystems:
    study, query = get_object_or_404(Study, pk=study_id), request.GET
    names = {name: query.get(name, "").replace("\0", "")[:500] for name in ("criterion", "by")}
    flags = {name: query.get(name) == "1" for name in ("uncorrected", "lower_is_better")}
    return StudySystems(study, rubric_asked(request, study), names | flags)


@requires(Role.VIEWER)
@require_GET
def outputs(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    left, right = (
        [*study.items.filter(pk__in=_ids(refs)).order_by("pk")] for refs in asked_refs(request)
    )
    if not right:
        raise Http404("The study has no such output.")
    criteria = Criterion.objects.filter(rubric__study=study)
    criterion = criteria.filter(pk__in=_ids([request.GET.get("criterion", "")])).first()
    raters = _ids(request.GET.get("raters", "").split(",")[:100])
    sides = ([_output(item, criterion, raters) for item in side] for side in (left, right))
    context = {
        "study": study,
        "case": request.GET.get("item", "")[:200],
        "asked": right[0].input or (right[0].code if not right[0].attempt_id else ""),
        "names": [side[0].system for side in (left, right) if side],
    }
    return render(request, "calibration/systems/outputs.html", context | side_by_side(*sides))


def _ids(texts: list[str]) -> list[int]:
    return [int(text) for text in texts if text.isdecimal() and len(text) < 19]


def _output(item: Item, criterion: Criterion | None, raters: list[int]) -> ShownOutput:
    """With what these raters gave it, or else people."""
    given = Rating.objects.filter(item=item, criterion=criterion, value__isnull=False)
    people = given.filter(rater__kind=Rater.Kind.HUMAN, rater__left_out=False, repeat=0)
    rows = given.filter(rater__in=raters) if raters else people
    values = [each.value or 0.0 for each in rows.filter(run="") or rows]
    result = ""
    if criterion and values:
        is_one = len(set(values)) == 1
        result = (
            criterion.label(values[0])
            if is_one
            else f"Mean of {len(values)}: {number(fmean(values), 3)}"
        )
    facts = [(name, str(value)) for name, value in item.extra.items()][:MOST_FACTS]
    text = item.code if item.attempt_id and item.code else item.text
    return ShownOutput(item.system, text, result, item.get_absolute_url(), facts)


@requires(Role.MAINTAINER)
@require_http_methods(["GET", "POST"])
def pairs(request: HttpRequest, study_id: int) -> HttpResponse:
    asked = _asked(request, study_id)
    data = request.POST if request.method == "POST" else None
    form = PairsForm(data, initial={"name": default_name(asked.study)})
    if form.is_valid():
        with input_errors.on_form(form):
            made = make_pairs(asked, **form.cleaned_data)
            messages.success(request, f"{made} Invite people to vote, or run a judge.")
            return redirect("rating:raters", made.study.pk)
    return render(request, "calibration/systems/pairs.html", {"study": asked.study, "form": form})
