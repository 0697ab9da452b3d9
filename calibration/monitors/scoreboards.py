"""Control charts of a scoreboard, from the attempts that it already holds."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET

from assay.drift import Run, SeriesReport, Settings, check_series, sentences
from assay_site.access import requires
from assay_site.charts import Chart
from assay_site.models import Role
from assay_site.pagination import paged, search_text
from calibration.monitors.figures import Dot, control_chart
from rounds.models import Attempt, Round, Scoreboard
from rounds.models.attempts import system_name
from rounds.outcomes import Outcome

# The earliest rounds hold the baseline and the latest the answer. Those between are not read.
FIRST_ROUNDS = 60
LAST_ROUNDS = 100
CHARTS_A_PAGE = 6


@dataclass(frozen=True)
class ModelChart:
    model: str
    status: str
    sentence: str
    chart: Chart


@requires(Role.VIEWER)
@require_GET
def scoreboard_charts(request: HttpRequest) -> HttpResponse:
    asked = request.GET.get("scoreboard", "")
    if not (asked.isdecimal() and len(asked) < 18):
        return redirect("rounds:scoreboard")
    scoreboard = get_object_or_404(Scoreboard.objects.select_related("version__pack"), pk=asked)
    models, wanted = model_charts(scoreboard, scoreboard.updated), search_text(request).casefold()
    context = {
        "scoreboard": scoreboard,
        "page": paged(
            request, [m for m in models if wanted in m.model.casefold()], size=CHARTS_A_PAGE
        ),
        "drifting": [model.model for model in models if model.status == "drift"],
        "checked": sum(model.status != "cannot_check" for model in models),
        "unchecked": sum(model.status == "cannot_check" for model in models),
        "first": FIRST_ROUNDS,
        "last": LAST_ROUNDS,
    }
    return render(request, "calibration/monitors/scoreboard.html", context)


@lru_cache(maxsize=32)
def model_charts(scoreboard: Scoreboard, updated: datetime) -> list[ModelChart]:
    """`updated` is in the key so that a new round draws the charts again."""
    rounds = Round.objects.revealed().filter(
        pack=scoreboard.version.pack_id,
        version=scoreboard.version_id,
        simulated=scoreboard.simulated,
        **scoreboard.policy_fields,
    )
    ids = rounds.values_list("pk", flat=True)
    shown = {*ids.order_by("created")[:FIRST_ROUNDS], *ids.order_by("-created")[:LAST_ROUNDS]}
    tallies = (
        Attempt.objects.counted()
        .judged()
        .filter(round__in=shown)
        .values_list("harness", "model", "round")
        .annotate(n=Count("pk"), passed=Count("pk", filter=Q(outcome=Outcome.PASS)))
        .order_by("round__created")
    )
    runs, urls = defaultdict(list), {}
    for harness, model, round_id, n, passed in tallies:
        run = Run.of_scores(round_id.hex[:8], [1] * passed + [0] * (n - passed))
        runs[system_name(harness, model)].append(run)
        urls[round_id.hex[:8]] = reverse("rounds:round", args=[round_id])
    settings = Settings(sizes_vary=True)
    return [_chart(m, check_series(runs[m], settings=settings), urls) for m in sorted(runs)]


def _chart(model: str, report: SeriesReport, urls: dict[str, str]) -> ModelChart:
    centre = report.baseline.centre if report.baseline else None
    dots = [
        Dot(
            x,
            **asdict(point),
            centre=None if point.average is None else centre,
            url=urls[point.run],
        )
        for x, point in enumerate(report.points)
    ]
    return ModelChart(model, report.status, _sentence(report), control_chart(model, dots, [], 1))


def _sentence(report: SeriesReport) -> str:
    if not (baseline := report.baseline):
        return "Too few attempts: the earlier half of its rounds must hold ten."
    if report.cannot_check:
        return report.cannot_check.reason
    if report.slight:
        slight = sentences.under_threshold(report.slight, baseline, Settings.min_effect)
        return f"The pass rate is {slight}."
    if not report.incidents:
        return f"The pass rate keeps to its baseline of {baseline.level().text(percent=True)}."
    last = report.incidents[-1]
    ending = f" It was over by round {last.ended}." if last.ended else ""
    return (
        f"From about round {last.began}, the pass rate {sentences.movement(last, baseline)}; "
        f"{sentences.confirmation(last)}.{ending}"
    )
