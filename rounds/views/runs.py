"""A run's page: its progress, its blind board if it has one, then its comparison."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from assay_site import input_errors, jobs
from assay_site.access import requires
from assay_site.comparison import Question, ShownOutput, asked_refs, page_context, side_by_side
from assay_site.comparison.question import WINDOW
from assay_site.forms import ask_first
from assay_site.jobs import cache
from assay_site.models import LogEntry, Role
from assay_site.pagination import PAGE_SIZE, Page, page_number
from packs.kinds import kind_named
from rounds import blind_runs, grades, suite_notes
from rounds.batch.caps import CapForm
from rounds.models import Attempt, Document, Generation, Run
from rounds.run_answers import answer
from rounds.runs import resume_run
from rounds.suite_job import stop_own_work
from rounds.views.suites import ModelsForm

#: A run of no more outputs than this lists them all, as a trial needs.
FEW_OUTPUTS = 60
FEW_FAILURES = 5


@requires(Role.VIEWER)
@require_safe
def show(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    context, has_ended = _about(run), run.has_ended
    batches = list(run.generations.defer("case_numbers"))
    is_shown = has_ended and not (run.is_blind and run.is_cut_short)
    found = answer(run, Question.of(request)) if is_shown else cache.Cached(None)
    context |= {"has_ended": has_ended, "answer": found, "batches": batches}
    if not has_ended:
        context |= _progress(run, batches)
    elif short := [job for job in ([run.job] if run.suite else batches) if job.can_resume]:
        budget = {"max_tokens": short[0].max_tokens, "max_cost": short[0].max_cost}
        context["resume_form"] = CapForm(initial=budget, auto_id="resume_%s")
    if run.is_blind:
        context["page"] = _board_page(request, run, found.value) if found.value else None
    elif has_ended:
        context |= page_context(request, found.value, reverse("rounds:outputs", args=[run.pk]))
        is_few = context["size"] <= FEW_OUTPUTS and context["version"]
        context |= {"outputs": _few_outputs(run) if is_few else (), "trial": _trial(run)}
        if run.suite:
            context |= {"tasks": suite_notes.tasks(run), "race": list(suite_notes.race_notes(run))}
            context["add_form"] = None if run.suite["terms"]["fresh"] else ModelsForm()
    kind = context["version"].kind if context["version"] else "runs"
    return render(request, [f"rounds/{kind}/run.html", "rounds/runs/run.html"], context)


def _about(run: Run) -> dict[str, Any]:
    """`version` is that of the run's only pack, and None for a suite."""
    rounds = list(run.rounds.select_related("version__pack").order_by("created"))
    version = run.versions[0] if len(run.versions) == 1 else None
    return {
        "run": run,
        "rounds": rounds,
        "version": version,
        "title": run.title,
        "simulated": run.job.simulated if run.suite else any(each.simulated for each in rounds),
        "size": run.size,
    }


def _progress(run: Run, batches: list[Generation]) -> dict[str, Any]:
    done = sum(job.progress_done for job in batches)
    if not run.suite:
        return {"done": done, "doing": "Answering" if done < run.size else "Grading"}
    job = run.job
    doing = "Running" if job.progress_total else "Validating the packs"
    if job.state == job.State.QUEUED:
        doing = "Waiting to start"
    elif job.error or job.has_ended:
        doing = "Stopping"
    done += Attempt.objects.filter(round__runs=run, state=Attempt.State.DONE).count()
    size = job.progress_total or run.size
    return {"done": min(done, size), "size": size, "doing": doing}


def _board_page(request: HttpRequest, run: Run, board: dict[str, Any]) -> Page:
    number = page_number(request, "page")
    start = (number - 1) * PAGE_SIZE % WINDOW
    rows = blind_runs.board_rows(run, board["places"][start : start + PAGE_SIZE])
    return Page(rows, number, has_next=number * PAGE_SIZE < board["differing"], query="")


def _few_outputs(run: Run) -> list[Document]:
    found = Document.objects.filter(generation__in=run.generations).select_related("generation")
    return list(found.order_by(*Document.ORDER))


def _trial(run: Run) -> Generation | None:
    """The job of a run that asked models about only some of its one pack's cases."""
    batches = run.generations.defer("case_numbers")
    return (
        batches.filter(is_sent=False, case_numbers__isnull=False).first()
        if not run.suite and run.rounds.count() == 1
        else None
    )


@requires(Role.VIEWER)
@require_safe
def outputs(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if run.is_blind:
        return redirect(run)
    left, right = (
        [row for ref in refs if (row := _behind(run, ref))] for refs in asked_refs(request)
    )
    if not (shown := [*right, *left]):
        raise Http404("The run has no such output.")
    context = _about(run) | side_by_side(*([*map(_output, side)] for side in (left, right)))
    if isinstance(first := shown[0], Document):
        version = first.generation.round.version
        cases = kind_named(version.kind).cases(version, first.generation.corpus)
        context |= {"asked": cases.asked(first.number), "expected": cases.expected(first.number)}
    context["case"] = first.name if isinstance(first, Document) else first.round.pack.name
    context["is_attempt"] = isinstance(first, Attempt)
    context["names"] = [side[0].system for side in (left, right) if side]
    return render(request, "rounds/runs/outputs.html", context)


def _behind(run: Run, ref: str) -> Attempt | Document | None:
    with suppress(ValueError, OverflowError):
        if ref.startswith("a"):
            return Attempt.objects.counted().filter(round__runs=run, pk=UUID(ref[1:])).first()
        return Document.objects.filter(generation__in=run.generations, pk=int(ref[1:])).first()
    return None


def _output(row: Attempt | Document) -> ShownOutput:
    url = row.get_absolute_url()
    if isinstance(row, Document):
        return ShownOutput(
            row.system, row.text, grades.verdict(row), url, list(grades.reasons(row))
        )
    diff = "".join(change.diff() for change in row.changes or ())
    failures = result.failures if (result := row.result) else ()
    facts = [(each.case, each.problem) for each in failures[:FEW_FAILURES]]
    if more := len(failures) - len(facts):
        facts.append(("Other failures", f"{more:,}"))
    return ShownOutput(row.system, diff, row.get_outcome_display(), url, facts)


@requires(Role.MAINTAINER)
@require_POST
def choose(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if request.POST.get("label") == "none" and run.is_blind:
        consequence = "The systems are revealed, and none can be chosen afterwards."
        ask_first(request, "Choose none of these systems?", consequence, "Choose none")
    with input_errors.as_message(request, messages.WARNING):
        blind_runs.choose(run, request.POST.get("label", ""), by=request.user)
    return redirect(run)


@requires(Role.MAINTAINER)
@require_POST
def resume(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run, form = get_object_or_404(Run, pk=run_id), CapForm(request.POST)
    with input_errors.as_message(request):
        resume_run(run, form.cap)
    return redirect(run)


@requires(Role.MAINTAINER)
@require_POST
def stop(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if sum(jobs.stop(job) for job in ([run.job] if run.suite else run.generations)):
        LogEntry.record(request.user, "stopped", run)
    if run.suite:  # Its job may be busy making an attempt itself.
        stop_own_work(run.job)
    return redirect(run)
