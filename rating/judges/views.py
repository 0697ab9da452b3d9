from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from rating.judges import repeatability, roster, runs, unscored
from rating.judges.forms import JudgeForm
from rating.judges.identity import Judge
from rating.judges.refusals import refusal_note
from rating.models import JudgeRun, Study
from rounds.batch.caps import Cap
from rounds.models import Call

UNSCORED_SHOWN = 10
JUDGES_SHOWN = 200


@requires(Role.VIEWER)
def judges(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    form = JudgeForm(study, request.POST or None)
    if form.is_valid():
        options = {name: form.cleaned_data[name] for name in ("repeats", "probes", "only_rated")}
        with input_errors.on_form(form):
            return redirect(runs.start_run(study, form.judge, cap=form.cap, **options))
    made = (
        study.judge_runs.select_related("rater__rubric").defer("item_ids", "judge").order_by("-pk")
    )
    context = {
        "study": study,
        "form": form,
        "page": paged(request, made, search=["rater__name", "run"]),
        "judges": roster.judges_of(study).count(),
        "roster": roster.judges_of(study)[:JUDGES_SHOWN],
    }
    return render(request, "rating/judges/list.html", context)


@requires(Role.VIEWER)
@require_GET
def judge_run(request: HttpRequest, study_id: int, run_id: int) -> HttpResponse:
    run = get_object_or_404(JudgeRun, study=study_id, pk=run_id)
    context: dict[str, object] = {"study": run.study, "run": run}
    if run.has_ended:
        blank = unscored.of(run.rater, run.run).select_related("item").order_by("pk")
        context |= {
            "receipt": Call.objects.of(run).receipt(),
            "refusal": refusal_note(run.rater),
            "repeats": repeatability.of(run),
            "unscored": blank[:UNSCORED_SHOWN],
            "unscored_now": blank.count(),
            "can_ask_again": not run.run and run.rater.rubric == run.study.rubric,
        }
    return render(request, "rating/judges/run.html", context)


@requires(Role.MAINTAINER)
@require_POST
def ask_again(request: HttpRequest, study_id: int, run_id: int) -> HttpResponse:
    run = get_object_or_404(JudgeRun, study=study_id, pk=run_id, run="")
    with input_errors.as_message(request):
        run = runs.ask_again(run.study, Judge(**run.judge), Cap(run.max_tokens, run.max_cost))
    return redirect(run)


@requires(Role.MAINTAINER)
@require_POST
def leave_out(request: HttpRequest, study_id: int, judge_id: int) -> HttpResponse:
    judge = get_object_or_404(roster.judges_of(get_object_or_404(Study, pk=study_id)), pk=judge_id)
    left_out = "restore" not in request.POST
    roster.leave_out(judge, left_out, request.user)
    words = "is left out. Its ratings are kept." if left_out else "counts again."
    messages.success(request, f"{judge} {words}")
    return redirect("rating:judges", study_id)
