"""A round's own page: its progress, then its board, then its reveal."""

from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe
from django_htmx.http import HttpResponseClientRefresh

from assay_site.access import requires
from assay_site.models import Role
from assay_site.pagination import paged
from rounds import reruns
from rounds.blind_view import blind_board, check_errors, heading, progress
from rounds.errors import provider_errors
from rounds.models import Round, Run, Scoreboard
from rounds.scoreboard.counter import conditions_of
from rounds.scoreboard.summary import summarise_round
from rounds.views.generation import round_page
from rounds.views.scoreboard import asked_k, rates_context

CASES_PER_PAGE = 40


@requires(Role.VIEWER)
@require_safe
def show(request: HttpRequest, round_id: UUID) -> HttpResponse:
    round_ = get_object_or_404(Round.objects.select_related("pack", "version"), pk=round_id)
    if not round_.has_attempts:
        return round_page(request, round_)
    if blind := Run.objects.hiding(round_.pk):
        return redirect(blind)
    if "HX-Request" in request.headers and round_.status != Round.Status.RUNNING:
        return HttpResponseClientRefresh()
    if round_.status == Round.Status.RUNNING:
        context = {"round": heading(round_), "progress": progress(round_)}
        return render(request, "rounds/running.html", context)
    if round_.kind == Round.Kind.REPEAT:
        return _repeat(request, round_)
    return _board(request, round_)


def _board(request: HttpRequest, round_: Round) -> HttpResponse:
    board = blind_board(round_)
    shows_all = request.GET.get("cases") == "all" or not board.wrong_cases
    context = {
        "round": heading(round_),
        "board": board,
        "again": reruns.offer(round_),
        "has_code": any(attempt.files for attempt in board.attempts),
        "shows_all": shows_all,
        "page": paged(
            request, board.cases if shows_all else board.wrong_cases, size=CASES_PER_PAGE
        ),
    }
    if not round_.is_revealed:
        reasons = {"notes": board.notes, "check_errors": partial(check_errors, round_)}
        return render(request, "rounds/board.html", context | reasons)
    receipts = list(round_.attempts.counted().in_order().defer("artefact", "check_result"))
    chosen = next((attempt for attempt in receipts if attempt.label == round_.choice), None)
    reveal = {"revealed": round_, "receipts": receipts, "chosen": chosen}
    reveal["scoreboard_url"] = _scoreboard_url(round_)
    return render(request, "rounds/reveal.html", context | reveal)


def _scoreboard_url(round_: Round) -> str:
    """That of the round's own version and policy."""
    own = Scoreboard.objects.filter(**conditions_of(round_)).first()
    return own.get_absolute_url() if own else reverse("rounds:scoreboard")


def _repeat(request: HttpRequest, round_: Round) -> HttpResponse:
    attempts = round_.attempts.counted().in_order().defer("artefact", "check_result")
    context = {
        "round": heading(round_),
        "revealed": round_,
        "scoreboard_url": _scoreboard_url(round_),
        "again": reruns.offer(round_),
        "notes": provider_errors(attempts.unjudged()),
        "page": paged(request, attempts, search=["model", "outcome"]),
        **rates_context(request, summarise_round(round_, asked_k(request))),
    }
    return render(request, "rounds/repeat.html", context)
