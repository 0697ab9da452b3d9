from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged, row_asked
from packs.documentation.highlights import faults, marked
from packs.documentation.views import current_version
from rating.documentation import scorecards
from rating.documentation.documents import holds_documents
from rating.documentation.forms import PackScoringForm, StudyScoringForm
from rating.models import DocumentScore, Rating, Scoring, Study
from rating.scoring import opinions, summary
from rating.scoring.composite import Decision, Gate

EARLIER_SHOWN = 8
RATINGS_SHOWN = 60


@requires(Role.VIEWER)
def score_pack(request: HttpRequest, name: str) -> HttpResponse:
    version = current_version(name)
    form = PackScoringForm(version, request.POST or None, initial=request.GET.dict())
    if scoring := _started(form):
        return redirect(scoring)
    context = {"version": version, "form": form, "studies": version.pack.studies.order_by("pk")[:5]}
    return render(request, "rating/documentation/pack.html", context)


@requires(Role.VIEWER)
def scores(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    form = StudyScoringForm(study, request.POST or None)
    if scoring := _started(form):
        return redirect(scoring)
    scorings = study.scorings.select_related("rater", "generation__round").defer("item_ids")
    ordinary = scorings.filter(run="").order_by("-pk")
    scoring = row_asked(request, "scoring", scorings, "pk") or ordinary.first()
    context = {
        "study": study,
        "scoring": scoring,
        "form": form,
        "earlier": ordinary[:EARLIER_SHOWN],
        "has_documents": holds_documents(study),
    }
    return render(request, "rating/documentation/scores.html", context | _listing(request, scoring))


@requires(Role.VIEWER)
@require_safe
def document(request: HttpRequest, study_id: int, item_id: int) -> HttpResponse:
    found = DocumentScore.objects.filter(item=item_id, item__study=study_id).select_related(
        "item__study", "item__scorecard", "scoring__rater"
    )
    found = found.defer("scoring__item_ids")
    asked = row_asked(request, "scoring", found, "scoring")
    if not (score := asked or found.order_by("pk").last()):
        raise Http404
    item, scoring = score.item, score.scoring
    is_current = item.scorecard.content_hash == scorecards.content_hash(item)
    results = scorecards.results_of(item.scorecard) if is_current else {}
    in_document = [e for e in faults(results, "document") if e.kind == "unknown_name"]
    in_source = [e for e in faults(results, "source") if e.kind.startswith("missing_")]
    context = {
        "study": item.study,
        "item": item,
        "score": score,
        "scoring": scoring,
        "is_current": is_current,
        "parts": _breakdown(score, results),
        "invented": list(dict.fromkeys(each.name for each in in_document)),
        "missing": list(dict.fromkeys(each.name for each in in_source)),
        "document": marked(item.text, in_document),
        "source": marked(item.scorecard.source or item.code, in_source) if in_source else "",
    }
    return render(request, "rating/documentation/document.html", context)


def _started(form: StudyScoringForm | PackScoringForm) -> Scoring | None:
    with input_errors.on_form(form):
        return form.start() if form.is_valid() else None
    return None


def _listing(request: HttpRequest, scoring: Scoring | None) -> dict[str, Any]:
    if not (scoring and scoring.summary):
        return {}
    rows = scoring.scores.select_related("item").defer("item__text", "item__code")
    if (decision := request.GET.get("decision", "")) in list(Decision):
        rows = rows.filter(rank=list(Decision).index(Decision(decision)))
    counts = scoring.summary["decisions"]
    return {
        "headline": summary.headline(counts, judged=bool(scoring.rater)),
        "counts": [(each, counts[each]) for each in reversed(Decision)],
        "decision": decision,
        "page": paged(
            request, rows.order_by("rank", "composite", "pk"), search=["item__key", "item__system"]
        ),
    }


def _breakdown(score: DocumentScore, results: scorecards.Results) -> list[dict[str, Any]]:
    """A row for each component: its value, its weight, the points that it gave, and why."""
    scoring = score.scoring
    gate = Gate(**scoring.gate)
    ratings: list[Rating] = []
    if scoring.rater:
        given = opinions.ratings_by(scoring.rater, scoring.run).filter(item=score.item)
        given = given.filter(criterion__rubric=scoring.rubric_id).select_related("criterion")
        ratings = list(given[:RATINGS_SHOWN])

    def part(name: str, value: float | None, weight: float) -> dict[str, Any]:
        most = 100 * weight / gate.total
        return {"name": name, "value": value, "most": most, "points": value and value * most}

    return [
        part(name, score.checks[name], gate.checks.get(name, 0)) | {"result": results.get(name)}
        for name in dict.fromkeys([*results, *score.checks])
        if name in score.checks and (name == "integrity" or name in gate.checks)
    ] + [
        part(name, score.criteria[name], weight)
        | {"is_judged": True, "ratings": [r for r in ratings if r.criterion.name == name]}
        for name, weight in sorted(gate.criteria.items())
    ]
