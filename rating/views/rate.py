"""A rater's pages. The secret in their address stands in for a session, and for a CSRF token."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from assay.errors import InputError
from assay_site import tokens
from assay_site.access import public
from assay_site.addresses import link_to, works_only_locally
from assay_site.models import LogEntry
from rating.models import Desk, Rating, Turn
from rating.queue import members, next_item
from rating.queue.next_item import Pause
from rating.queue.rater_session import RaterSession, TurnRow, open_session
from rating.screen import answers, material, sheet
from rating.views.invites import refuse, remember

#: Sent by the screen's script, which wants only the part of the page that changes.
PART = "HTTP_X_ASSAY_PART"

View = Callable[[HttpRequest, str], HttpResponse]


def for_raters(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, secret: str) -> HttpResponse:
        try:
            response = view(request, secret)
        except Desk.DoesNotExist:
            response = refuse(request, "rating/screen/no_desk.html")
        response["Cache-Control"] = "no-store"
        response["X-Robots-Tag"] = "noindex"
        return response

    return public(csrf_exempt(require_http_methods(["GET", "POST"])(checked)))


@for_raters
def screen(request: HttpRequest, secret: str) -> HttpResponse:
    return _answer(request, secret) if request.method == "POST" else _show(request, secret)


def _show(request: HttpRequest, secret: str) -> HttpResponse:
    with open_session(secret) as desk:
        turn, form = _open(desk, _number(request.GET.get("turn", "")))
    response = _page(request, desk, turn, form)
    if PART not in request.META:
        # The link may have been brought from another device, where the invite was accepted.
        remember(request, response, desk.study_id, secret)
    return response


def _answer(request: HttpRequest, secret: str) -> HttpResponse:
    form = request.POST.dict()
    wanted = _number(form.get("go", ""))
    with open_session(secret, changes_ratings=True) as desk:
        turn = desk.turn(_number(form.get("turn", "")))
        if desk.revoked:
            problem = "Your last answer came after it closed, and was not saved."
            return _page(request, desk, Pause.CLOSED, problem=problem, status=403)
        if turn is None:
            problem = "That answer was for an item that is not yours, so it was not saved."
            return _page(request, desk, *_open(desk, 0), problem=problem, status=400)
        if "skip" in form and turn.state == Turn.State.RATED:
            problem = "Your rating of this one had been saved, so it cannot be skipped now."
            return _page(request, desk, *_open(desk, turn.number), problem=problem, status=409)
        try:
            turn = (answers.leave if "go" in form else answers.record)(desk, turn, form)
        except InputError as error:
            return _page(request, desk, turn, form, problem=str(error), status=400)
        if PART not in request.META:
            return redirect(f"{request.path}?turn={wanted}" if wanted else request.path)
        following = _open(desk, wanted, turn if turn.number == desk.turns else None)
    return _page(request, desk, *following)


def _open(
    desk: RaterSession, number: int, last: TurnRow | None = None
) -> tuple[TurnRow | Pause, Mapping[str, str] | None]:
    """That turn or else the current one, with its form if the rater has seen it before."""
    seen = desk.turns
    earlier = None if desk.revoked else desk.turn(number)
    turn = (
        earlier if earlier and earlier.state != Turn.State.HELD else next_item.current(desk, last)
    )
    if isinstance(turn, Pause) or turn.number > seen:
        return turn, None
    return turn, answers.stored(desk, turn)


def _items_rated(rater_id: int, rubric_id: int) -> int:
    """As the study's owner counts them: a hidden repeat is not another item."""
    ratings = Rating.objects.filter(rater=rater_id, criterion__rubric=rubric_id)
    return ratings.values("item").distinct().count()


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _page(
    request: HttpRequest,
    desk: RaterSession,
    turn: TurnRow | Pause,
    form: Mapping[str, str] | None = None,
    *,
    problem: str = "",
    status: int = 200,
) -> HttpResponse:
    # Numbers go in as text: a template would localise them, which is slow.
    context: dict[str, Any] = {"here": request.path, "problem": problem, "name": desk.name}
    if isinstance(turn, Pause):
        done = _items_rated(desk.rater_id, desk.rubric_id)
        context |= {"pause": turn.value, "done": done, "back": str(desk.turns or "")}
        part = render_to_string("rating/screen/pause.html", context)
    else:
        part = render_to_string("rating/screen/turn.html", context | _turn(desk, turn, form))
    if PART in request.META:
        return HttpResponse(part, status=status, headers={"X-Assay-Part": "1"})
    context |= {"part": part, "simulated": desk.simulated}
    return render(request, "rating/screen/screen.html", context, status=status)


def _turn(desk: RaterSession, turn: TurnRow, form: Mapping[str, str] | None) -> dict[str, Any]:
    questions = sheet.kept(turn.rubric_id, desk.stamp)
    had = desk.firsts + desk.repeats
    position = max(1, had - (desk.turns - turn.number))
    return {
        "number": str(turn.number),
        "back": str(turn.number - 1 or ""),
        "position": str(position),
        "behind": str(position - 1),
        "goal": str(max(desk.goal, had, position)),
        "is_rated": turn.state == Turn.State.RATED,
        "is_earlier": turn.state != Turn.State.HELD and form is not None,
        "is_quick": questions.is_quick,
        "material": material.shown(turn.item_id, questions.order(turn.swapped), desk.stamp),
        "controls": questions.controls(form) if form else questions.blank_controls,
        "guide": questions.guide,
        "comment": form.get("comment", "") if form else "",
        "reasons": sheet.skip_reasons(),
    }


@for_raters
def own_page(request: HttpRequest, secret: str) -> HttpResponse:
    """The private link, what is stored, and the way to withdraw."""
    rater = Desk.objects.select_related("rater__study").get(digest=tokens.digest(secret)).rater
    if request.method == "POST" and request.POST.get("withdraw"):
        members.withdraw(rater)
        LogEntry.record("a rater", "withdrew from", rater.study)
        return render(request, "rating/screen/withdrawn.html")
    here = reverse("rating:rate", args=[secret])
    link = link_to(here, request)
    context = {
        "name": rater.name,
        "simulated": rater.study.simulated,
        "here": here,
        "link": link,
        "only_local": works_only_locally(link),
        "is_new": "new" in request.GET,
        "guidelines": rater.study.rubric.guidelines,
        "rated": _items_rated(rater.pk, rater.study.rubric.pk),
    }
    return render(request, "rating/screen/own.html", context)
