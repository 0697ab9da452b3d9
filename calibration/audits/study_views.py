"""The list of calibrations, and the pages about a whole study."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from assay import taxonomy
from assay_site.access import requires
from assay_site.edition import edition
from assay_site.forms import Seen, guard, one_at_a_time
from assay_site.models import Role
from assay_site.pagination import paged
from calibration.audits import charts, page_context, standards
from calibration.audits.conclusion import conclusion, ranked
from calibration.audits.forms import MoreRatingsForm, OwnSystemsForm, SlicesForm, ThresholdsForm
from calibration.audits.next_step import next_step
from calibration.audits.page_context import Address
from calibration.audits.verdicts import StudyAudit, judge_names
from rating import queue, results, sampler
from rating.models import Criterion, Study
from rating.views.versions import rubric_asked

STATISTICS = {"kappa": "Kappa", "spearman": "Spearman", "kendall": "Kendall"}


@require_GET
@requires(Role.VIEWER)
def index(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.select_related("headline").order_by("-pk")
    page = paged(request, studies, search=["name"])
    for each in page.rows:
        if (headline := getattr(each, "headline", None)) and headline.edition != edition():
            StudyAudit(each).calibration()  # It was worked out before an upgrade.
            headline.refresh_from_db()
    return render(request, "calibration/audits/index.html", {"page": page, "edition": edition()})


@require_GET
@requires(Role.VIEWER)
def study(request: HttpRequest, study_id: int) -> HttpResponse:
    found = get_object_or_404(Study, pk=study_id)
    criterion = _criterion(request, found)
    address = Address.of(request, criterion.rubric if criterion else found.rubric)
    result = address.audit.calibration()
    context = {
        "study": found,
        "address": address,
        "result": result,
        "shape": taxonomy.find(found.shape),
    }
    if criterion and result.value:
        context |= _overview(request, address, criterion, result.value)
    return render(request, "calibration/audits/study.html", context)


def _criterion(request: HttpRequest, found: Study) -> Criterion | None:
    asked = request.GET.get("criterion", "")
    if asked.isdecimal() and len(asked) < 19:
        return page_context.criterion_of(found.pk, int(asked))
    return rubric_asked(request, found).criteria.first()


def _overview(
    request: HttpRequest, address: Address, criterion: Criterion, calibration: dict[str, Any]
) -> dict[str, Any]:
    every = [row | {"url": address.judge(row)} for row in calibration["judges"]]
    rows = ranked([row for row in every if row["criterion_id"] == criterion.pk])
    people = next((h for h in calibration["humans"] if h["criterion_id"] == criterion.pk), None)
    if people is None:
        return {}
    usable = [name for name in STATISTICS if any("value" in row[name] for row in rows)]
    asked = request.GET.get("statistic", "")
    statistic = asked if asked in usable else next(iter(usable), "kappa")
    bar = calibration["thresholds"]["min_kappa"] if statistic == "kappa" else 0
    lines = [charts.ForestRow(row["label"], row[statistic], row["url"]) for row in rows]
    lines.sort(key=lambda line: -line.estimate.get("value", 0))
    title = f"{STATISTICS[statistic]} against people, with its 95% interval"
    context = {
        "calibration": calibration,
        "criterion": criterion,
        "criteria": [
            humans
            | {"url": address.overview(humans["criterion_id"])}
            | {"best": next(iter(ranked(_on(every, humans["criterion_id"]))), None)}
            for humans in calibration["humans"]
        ],
        "sentence": conclusion(rows)[1],
        "people": people,
        "rows": rows,
        "page": paged(request, rows),
        "statistic": statistic,
        "statistics": {name: STATISTICS[name] for name in usable},
        "forest": charts.forest(lines, title, rule=bar, ceiling=people["ceiling"][statistic]),
    }
    if rows:
        context |= page_context.agreement_charts(address, criterion, rows[0])
        context["row"] = rows[0]
        context["step"] = next_step(rows[0], address.study.pk, systems=len(calibration["systems"]))
    return context


def _on(rows: list[dict[str, Any]], criterion: int) -> list[dict[str, Any]]:
    return [row for row in rows if row["criterion_id"] == criterion]


@require_http_methods(["GET", "POST"])
@requires(Role.MAINTAINER)
@one_at_a_time
def thresholds(request: HttpRequest, study_id: int) -> HttpResponse:
    found = get_object_or_404(Study, pk=study_id)
    stored = standards.settings_of(found)
    data = request.POST if request.method == "POST" else None
    form = ThresholdsForm(data, initial=stored.thresholds)
    sliced = SlicesForm(data, initial={"groups_are_slices": stored.groups_are_slices})
    systems = results.get(found, "calibration.audits.summary.system_names").value or []
    own = OwnSystemsForm(judge_names(found), systems, stored.own_systems, data)
    guard(request, form, sliced, own)
    if not (form.is_valid() and sliced.is_valid() and own.is_valid()):
        context = {"study": found, "form": form, "sliced": sliced, "own": own}
        return render(request, "calibration/audits/thresholds.html", context)
    bars = form.cleaned_data
    with transaction.atomic():
        standards.declare_slices(found, sliced.cleaned_data["groups_are_slices"], request.user)
        standards.declare_own(found, own.by_judge(), request.user)
        detail = ", ".join(f"{name} {value:g}" for name, value in bars.items()) or "the site's"
        standards.declare(
            found, request.user, "set the audit thresholds of", detail, thresholds=bars
        )
    messages.success(request, "The thresholds are saved.")
    return redirect("calibration:study", found.pk)


@require_POST
@requires(Role.MAINTAINER)
def more_ratings(request: HttpRequest, study_id: int) -> HttpResponse:
    found, form = get_object_or_404(Study, pk=study_id), MoreRatingsForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Say how many more items to queue, from 1 to 1,000,000.")
        return redirect("calibration:study", found.pk)
    count, system = form.cleaned_data["count"], form.cleaned_data["system"]
    with transaction.atomic():
        found.touch()  # Also a lock.
        sample = sampler.items_of(found, system or None).filter(drawn=True)
        if Seen(request, {"drawn": sample.count()}).changed:
            words = "The sample has changed since that button was shown, so it added none."
            messages.info(request, words)
            return redirect("rating:raters", found.pk)
        drawn = queue.queue_more(found, count, system or None)
    if drawn:
        messages.success(request, f"{drawn:,} more drawn at random and queued for people to rate.")
    else:
        messages.info(request, "Every such item is already in the queue. Invite people to rate.")
    return redirect("rating:raters", found.pk)
