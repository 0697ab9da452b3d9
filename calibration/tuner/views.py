"""The page that mends a study's judges on one criterion, and sets their agreement against cost."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from assay.results import estimate_from_json
from assay_site import charts, input_errors
from assay_site.access import requires
from assay_site.models import Role
from calibration.audits.verdicts import StudyAudit
from calibration.tuner.forms import TuningForm
from calibration.tuner.job import start_tuning
from rating.judges import versions
from rating.models import Criterion, Rater, Study
from rounds.models import Call

MOST_SHOWN = 50
MOST_NAMED = 6


@require_http_methods(["GET", "POST"])
@requires(Role.VIEWER)
def tuner(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    criteria = list(study.rubric.criteria.all())
    asked = (each for each in criteria if str(each.pk) == request.GET.get("criterion"))
    if not (criterion := next(asked, None) or next(iter(criteria), None)):
        return redirect("calibration:study", study.pk)
    raters = list(versions.on(criterion).order_by("name", "-version", "-pk")[:MOST_SHOWN])
    form = TuningForm([r for r in raters if r.kind == Rater.Kind.JUDGE], request.POST or None)
    tunings = study.tunings.filter(criterion=criterion).select_related("version").order_by("pk")
    tuning = tunings.last()
    if form.is_valid():
        plan = {name: form.cleaned_data[name] for name in ("judge", "model", "rewrites")}
        with input_errors.on_form(form):
            return redirect(
                start_tuning(study, criterion=criterion, cap=form.cap, by=request.user, **plan)
            )
    result = StudyAudit(study).costs(criterion)
    looks = criterion.rubric.looks.filter(criterion=criterion.name).order_by("-pk")
    context = {
        "study": study,
        "criteria": criteria,
        "criterion": criterion,
        "raters": raters,
        "form": form,
        "tuning": tuning,
        "receipt": tuning and tuning.model and Call.objects.of(tuning).receipt(),
        "result": result,
        "costs": result.value,
        "chart": result.value and _against_cost(result.value, criterion),
        "looks": looks[:MOST_SHOWN],
        "look_count": looks.count(),
    }
    if tuning and tuning.result and tuning.result["more"]:
        drawn = study.items.filter(drawn=True).count()
        context["held_out"] = {"more": tuning.result["more"], "drawn": drawn}
    return render(request, "calibration/tuner/tuner.html", context)


def _against_cost(costs: dict[str, Any], criterion: Criterion) -> charts.Chart | None:
    if len(rows := [row for row in costs["judges"] if row["cost"] is not None]) < 2:
        return None
    words = [f"{row['label']}: kappa {estimate_from_json(row['kappa'])}" for row in rows]
    kappas, place = [row["kappa"] for row in rows], [criterion.rubric.study_id, criterion.pk]
    dearest = max(row["cost"] for row in rows)
    trace = {
        "mode": "markers+text" if len(rows) <= MOST_NAMED else "markers",
        "text": [charts.label(row["label"].partition(" (")[0]) for row in rows],
        "textposition": [
            "middle left" if 2 * r["cost"] > dearest else "middle right" for r in rows
        ],
        "x": [row["cost"] for row in rows],
        "y": [kappa["value"] for kappa in kappas],
        "error_y": charts.error_bars(kappas),
        "marker": {
            "size": 11,
            "color": charts.ACCENT,
            "symbol": ["diamond" if r["label"] == costs["cheapest"] else "circle" for r in rows],
        },
        "hovertext": list(map(charts.label, words)),
        "hoverinfo": "text",
        "customdata": [reverse("calibration:version", args=[*place, r["judge_id"]]) for r in rows],
    }
    layout = {
        "xaxis": {
            "title": {"text": f"{costs['unit'].capitalize()} for 1,000 items"},
            "rangemode": "tozero",
        },
        "yaxis": {"title": {"text": "Kappa"}},
    }
    return charts.Chart(f"Agreement against cost. {'; '.join(words)}.", [trace], layout)
