"""A rater's pages. The secret in their address stands in for a session, and for a CSRF token."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.db.models import Count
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
from rating.queue import answering, handing, members
from rating.queue.handing import Pause
from rating.queue.sitting import Handed, Sitting, sitting
from rating.screen import material, sheet
from rating.views.invites import refuse

LONGEST_COMMENT = 5_000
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
    with sitting(secret) as desk:
        earlier = None if desk.revoked else desk.turn(_number(request.GET.get("turn", "")))
        if earlier and earlier.state != Turn.State.HELD:
            turn: Handed | Pause = earlier
            form = _own_answers(desk, earlier)
        else:
            turn, form = handing.current(desk), None
    return _page(request, desk, turn, form)


def _answer(request: HttpRequest, secret: str) -> HttpResponse:
    form = request.POST.dict()
    with sitting(secret, changes_ratings=True) as desk:
        turn = desk.turn(_number(form.get("turn", "")))
        if desk.revoked:
            return _page(request, desk, Pause.CLOSED, status=403)
        if turn is None:
            problem = "That answer was for an item that is not yours, so it was not saved."
            return _page(request, desk, handing.current(desk), problem=problem, status=400)
        try:
            turn = _record(desk, turn, form)
        except InputError as error:
            return _page(request, desk, turn, form, problem=str(error), status=400)
        if PART not in request.META:
            return redirect(request.path)
        following = handing.current(desk, turn if turn.number == desk.turns else None)
    return _page(request, desk, following)


def _record(desk: Sitting, turn: Handed, form: Mapping[str, str]) -> Handed:
    comment = form.get("comment", "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(comment) > LONGEST_COMMENT:
        raise InputError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
    if "skip" in form:
        if form["skip"] not in Turn.Reason.values:
            raise InputError("Choose a reason for skipping.")
        return answering.skip(desk, turn, form["skip"], comment)
    questions = sheet.kept(turn.rubric_id, desk.stamp)
    order = questions.order(turn.swapped)
    return answering.rate(desk, turn, answering.Answer(questions.read(form, order), comment, order))


def _own_answers(desk: Sitting, turn: Handed) -> dict[str, str]:
    ratings = list(answering.ratings_of(desk, turn))
    questions = sheet.kept(turn.rubric_id, desk.stamp)
    values = {rating.criterion_id: rating.value for rating in ratings}
    comment = ratings[0].comment if ratings else ""
    return questions.filled(values, questions.order(turn.swapped)) | {"comment": comment}


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _page(
    request: HttpRequest,
    desk: Sitting,
    turn: Handed | Pause,
    form: Mapping[str, str] | None = None,
    *,
    problem: str = "",
    status: int = 200,
) -> HttpResponse:
    # Numbers go in as text: a template would localise them, which is slow.
    context: dict[str, Any] = {"here": request.path, "problem": problem, "name": desk.name}
    if isinstance(turn, Pause):
        done = Turn.objects.filter(desk=desk.rater_id, state=Turn.State.RATED).count()
        context |= {"pause": turn.value, "done": done, "back": str(desk.turns or "")}
        part = render_to_string("rating/screen/pause.html", context)
    else:
        part = render_to_string("rating/screen/turn.html", context | _turn(desk, turn, form))
    if PART in request.META:
        return HttpResponse(part, status=status, headers={"X-Assay-Part": "1"})
    context |= {"part": part, "simulated": desk.simulated}
    return render(request, "rating/screen/screen.html", context, status=status)


def _turn(desk: Sitting, turn: Handed, form: Mapping[str, str] | None) -> dict[str, Any]:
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
        "rated": Rating.objects.filter(rater=rater).aggregate(n=Count("item", distinct=True))["n"],
    }
    return render(request, "rating/screen/own.html", context)
