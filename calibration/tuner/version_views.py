"""One version of a judge: how it differs from the one before, and edit, try and promote."""

from difflib import unified_diff
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from calibration.audits import page_context
from calibration.audits.held_out import HumanLabels
from calibration.audits.verdicts import StudyAudit
from calibration.tuner.forms import EditForm
from rating import arrays
from rating.judges import production, versions
from rating.judges.identity import judge_behind
from rating.judges.runs import start_run
from rating.models import Criterion, Rater
from rounds.batch.caps import CapForm

MOST_SHOWN = 30
#: A candidate is tried on at most this many development items.
MOST_TRIED = 200
TONES = {"+": "gi", "-": "gd"}


def _subject(study_id: int, criterion_id: int, judge_id: int) -> tuple[Criterion, Rater]:
    criterion = page_context.criterion_of(study_id, criterion_id)
    judges = criterion.rubric.study.raters.filter(kind__in=versions.KINDS, probe_of=None)
    return criterion, get_object_or_404(judges, pk=judge_id)


def _page(criterion: Criterion, rater: Rater) -> HttpResponse:
    return redirect("calibration:version", rater.study_id, criterion.pk, rater.pk)


@require_http_methods(["GET", "POST"])
@requires(Role.VIEWER)
def version(request: HttpRequest, **subject: int) -> HttpResponse:
    criterion, rater = _subject(**subject)
    study, judge = rater.study, judge_behind(rater, or_blend=True)
    can_run = bool(judge) and criterion.rubric == study.rubric
    form = EditForm(judge, request.POST or None) if judge and can_run and not judge.blend else None
    if form and form.is_valid():
        with input_errors.on_form(form):
            return _page(criterion, _try(form, criterion, rater))
    earlier, words = versions.before(rater, criterion), production.in_words(rater)
    context: dict[str, Any] = {
        "study": study,
        "criterion": criterion,
        "rater": rater,
        "earlier": earlier,
        "line": versions.on(criterion).filter(name=rater.name).order_by("created")[:MOST_SHOWN],
        "words": words,
        "has_audit": not (rater.left_out or rater.repeats_another(criterion.name)),
        "form": form,
        "run_form": CapForm(auto_id="run_%s") if can_run else None,
        "run": rater.runs.filter(run="").order_by("pk").last(),
    }
    if earlier:
        result = StudyAudit(study, criterion.rubric).changes(criterion, rater, earlier)
        context |= {"result": result, "changes": result.value}
        if not (rater.blend and not earlier.blend):
            context["diff"] = _diff(production.in_words(earlier), words)
        for name in ("fixed", "broke") if result.value else ():
            context[name] = page_context.cards(result.value[name]["items"], criterion, rater.pk)
    return render(request, "calibration/tuner/version.html", context)


def _diff(before: str, after: str) -> list[tuple[str, str]]:
    """Each line, with its tone."""
    lines = list(unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return [("⋯", "") if line[0] == "@" else (line, TONES.get(line[0], "")) for line in lines][1:]


def _try(form: EditForm, criterion: Criterion, rater: Rater) -> Rater:
    study, judge = rater.study, form.edited(rater.name)
    identity = judge.identity(criterion.rubric)["identity"]
    if same := study.raters.filter(
        name=rater.name, identity=identity, kind=Rater.Kind.JUDGE
    ).first():
        raise InputError(f"That is {same.label()} as it stands. Change something to try it.")
    labels = HumanLabels(data := arrays.load(study), criterion)
    if not (items := sorted(data.items.ids[labels.sides[0] & labels.rated].tolist())):
        raise InputError(f"People have rated nothing on {criterion} yet, so it cannot be tried.")
    items = items[:: -(-len(items) // MOST_TRIED)]
    return start_run(study, judge, repeats=1, items=items, cap=form.cap, candidate=True).rater


@require_POST
@requires(Role.MAINTAINER)
def run(request: HttpRequest, **subject: int) -> HttpResponse:
    """Promote it if it is a candidate, and have it rate as the version before it did."""
    (criterion, rater), form = _subject(**subject), CapForm(request.POST)
    judge, is_candidate = judge_behind(rater, or_blend=True), rater.kind == Rater.Kind.CANDIDATE
    usual = rater.study.judge_runs.filter(
        rater__name=rater.name, run="", again=False, item_ids=None
    )
    plan = usual.order_by("pk").values("repeats", "probes", "only_rated").last() or {"repeats": 1}
    with input_errors.as_message(request):
        cap = form.cap
        if not judge or judge.identity(rater.study.rubric)["identity"] != rater.identity:
            raise InputError("It was imported, or the rubric has changed. Run a new judge instead.")
        if "promote" not in request.POST:
            plan["only_rated"] = False
        with transaction.atomic():
            if is_candidate:
                versions.promote(rater, request.user)
            start_run(rater.study, judge, cap=cap, **plan)
    return _page(criterion, rater)


@require_GET
@requires(Role.VIEWER)
def export(request: HttpRequest, **subject: int) -> HttpResponse:
    rater = _subject(**subject)[1]
    response = JsonResponse(production.exported(rater), json_dumps_params={"indent": 1})
    name = f"{slugify(rater.label()) or 'judge'}.json"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response
