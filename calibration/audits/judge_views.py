"""The pages about one judge on one criterion."""

from collections import Counter
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from assay.results import Verdict
from assay.tables.cells import storable
from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from calibration.audits import charts, lapses, ledger, page_context
from calibration.audits.conclusion import Row
from calibration.audits.forms import EntryForm
from calibration.audits.next_step import next_step
from calibration.audits.page_context import Address
from rating.models import Criterion, Rater, Study

NUMBERED = ("judge", "people", "point", "length", "order")
NAMED = ("system", "group")
OUTCOMES = {
    Verdict.FAIL: "failed",
    Verdict.PROVISIONAL: "undecided",
    Verdict.PASS: "passed",
    Verdict.CANNOT_CHECK: "not checked",
}


def _subject(
    request: HttpRequest, study_id: int, criterion_id: int, judge_id: int
) -> dict[str, Any]:
    """`row` is missing while the calibration that will hold it is still being computed."""
    criterion = page_context.criterion_of(study_id, criterion_id)
    rater = get_object_or_404(Rater, pk=judge_id, study=study_id)
    address = Address.of(request, criterion.rubric)
    result = address.audit.calibration()
    context = {"study": address.study, "address": address, "criterion": criterion, "rater": rater}
    context |= {
        "result": result,
        "calibration": result.value,
        "back": address.overview(criterion_id),
    }
    for row in (result.value or {}).get("judges", []):
        if (row["criterion_id"], row["judge_id"]) == (criterion_id, judge_id):
            links = {view: address.judge(row, view) for view in ("judge", "ledger", "cell")}
            return context | {"row": row, "links": links}
    if not result.stale:
        raise Http404(f"{rater} has no ratings that count on {criterion}.")
    return context


@require_GET
@requires(Role.VIEWER)
def judge(request: HttpRequest, **subject: int) -> HttpResponse:
    context = _subject(request, **subject)
    if row := context.get("row"):
        address, criterion = context["address"], context["criterion"]
        detail = address.audit.detail(row)
        books = ledger.Books(address.study, context["calibration"])
        context |= page_context.agreement_charts(address, criterion, row) | {
            "detail_result": detail,
            "step": next_step(
                row, address.study.pk, systems=len(context["calibration"]["systems"])
            ),
            "bias_tally": _tally(row["findings"][1:]),
            "findings": {finding["name"]: finding for finding in row["findings"]},
            "failed_controls": [c for c in books.controls(row) if c.verdict == Verdict.FAIL],
            "ledger": books.ledger(row).verdict(),
            "drifted": lapses.drifted(address.study).get(row["judge_id"]),
        }
        if detail.value:
            context |= _closer(address, criterion, row, detail.value, context["calibration"])
    return render(request, "calibration/audits/judge.html", context)


def _tally(findings: list[Row]) -> str:
    """As in "1 failed, 2 passed"."""
    counts = Counter(finding["verdict"] for finding in findings)
    return ", ".join(f"{counts[v]} {word}" for v, word in OUTCOMES.items() if counts[v])


def _closer(
    address: Address,
    criterion: Criterion,
    row: Row,
    detail: dict[str, Any],
    calibration: dict[str, Any],
) -> dict[str, Any]:
    link, pair = address.cells(row), criterion.kind == Criterion.Kind.PAIR
    systems = [each | {"url": link(system=each["name"])} for each in detail["systems"]]
    rivals = {r["judge_id"]: r for r in calibration["judges"] if r["criterion_id"] == criterion.pk}
    rubric: Row = next((f for f in row["findings"] if f["name"] == "rubric"), {"details": {}})
    wordings = [charts.ForestRow(*each) for each in rubric["details"].get("kappas", {}).items()]
    favour: Row = next(
        (f["details"] for f in row["findings"] if f["name"] == "self_preference"), {}
    )
    gaps = [
        charts.ForestRow(name, favour.get(key, {}), stressed=True)
        for name, key in (("All its own outputs", "own_gap"), ("All others", "others_gap"))
    ] + [
        charts.ForestRow(s["name"] + " (its own)" * s["own"], s["favour"], s["url"])
        for s in systems
    ]
    plots = {
        "length": charts.by_length(
            detail["by_length"], link, pair=pair, same_scale=row["on_scale"]
        ),
        "position": charts.by_order(detail["by_order"], link),
        "rubric": charts.forest(wordings, "Kappa", rule=calibration["thresholds"]["min_kappa"]),
        "self_preference": charts.forest(gaps, "The judge's score less people's mean"),
    }
    return {
        "detail": detail,
        "biases": [f | {"chart": plots[f["name"]]} for f in row["findings"][1:]],
        "systems": systems,
        "groups": [each | {"url": link(group=each["name"])} for each in detail["groups"]],
        "differences": [
            each | {"label": rival["label"], "url": address.judge(rival)}
            for each in detail["differences"]
            if (rival := rivals.get(each["judge_id"]))
        ],
        "pooled": next(
            (t for t in calibration["alt_tests"] if t["judge_id"] == row["judge_id"]), {}
        ),
        "cards": page_context.cards(detail["worst"], criterion, row["judge_id"]),
    }


@require_GET
@requires(Role.VIEWER)
def cell(request: HttpRequest, **subject: int) -> HttpResponse:
    context = _subject(request, **subject)
    if row := context.get("row"):
        asked: dict[str, Any] = {
            name: storable(request.GET[name])[:500] for name in NAMED if name in request.GET
        }
        for name in NUMBERED:
            if (text := request.GET.get(name, "")).isdecimal() and len(text) < 4:
                asked[name] = int(text)
        found = context["address"].audit.selection(row["criterion_id"], row["judge_id"], asked)
        page = paged(request, (found.value or {}).get("items", []))
        cards = page_context.cards(page.rows, context["criterion"], row["judge_id"])
        context |= {"detail_result": found, "selection": found.value, "page": page, "cards": cards}
    return render(request, "calibration/audits/cell.html", context)


@require_http_methods(["GET", "POST"])
@requires(Role.VIEWER)
def obligations(request: HttpRequest, **subject: int) -> HttpResponse:
    context = _subject(request, **subject)
    form = EntryForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        entry = form.cleaned_data
        whom = None if entry.pop("everyone") else context["rater"]
        criterion = None if entry.pop("everywhere") else context["criterion"]
        ledger.enter(context["study"], whom, **entry, by=request.user, criterion=criterion)
        return redirect(request.get_full_path())
    if row := context.get("row"):
        books = ledger.Books(context["study"], context["calibration"])
        context |= {
            "controls": books.controls(row).as_json(),
            "ledger": books.ledger(row).as_json(),
            "entries": books.entries_of(row)[::-1],
        }
    return render(request, "calibration/audits/ledger.html", context | {"form": form})


@require_POST
@requires(Role.MAINTAINER)
def reinstate(
    request: HttpRequest, study_id: int, criterion_id: int, judge_id: int
) -> HttpResponse:
    rater = get_object_or_404(Rater, pk=judge_id, study=study_id)
    with input_errors.as_message(request):
        lapses.reinstate(rater, storable(request.POST.get("reason", "")), request.user)
    return redirect("calibration:judge", study_id, criterion_id, judge_id)


@require_POST
@requires(Role.MAINTAINER)
def withdraw(request: HttpRequest, entry_id: int, **subject: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=subject["study_id"])
    with input_errors.as_message(request):
        ledger.withdraw(study, entry_id, request.POST.get("reason", ""), request.user)
    return redirect(reverse("calibration:ledger", kwargs=subject))
