"""Accepting an invite. Opening the link changes nothing, since chat programs open links too."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from assay_site import tokens
from assay_site.access import public
from assay_site.throttle import Limit
from rating.models import Desk, Invite
from rating.queue import members

#: A whole office may share one address.
JOINS = Limit("invite", times=100)
GUESSES = Limit("unknown invite", times=30)
COOKIE = "assay_rater_{}"
REMEMBERED_SECONDS = 90 * 24 * 3600


def refuse(request: HttpRequest, template: str) -> HttpResponse:
    """For a link that opens nothing."""
    return GUESSES.spend(request) or render(request, template, status=404)


@public
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    invite = Invite.objects.select_related("study").filter(secret=secret).first()
    if invite is None:
        return refuse(request, "rating/screen/no_invite.html")
    own = request.COOKIES.get(COOKIE.format(invite.study_id), "")
    desks = Desk.objects.filter(invite__study=invite.study_id).select_related("rater", "invite")
    known = desks.filter(digest=tokens.digest(own)).first()
    if not (invite.is_open or (known and not known.invite.revoked)):
        return render(request, "rating/screen/no_invite.html", status=410)
    if request.method != "POST":
        context = {
            "name": known.rater.name if known else "",
            "is_open": invite.is_open,
            "simulated": invite.study.simulated,
        }
        return render(request, "rating/screen/invite.html", context)
    if not known or ("another" in request.POST and invite.is_open):
        if refusal := JOINS.spend(request):
            return refusal
        own, known = tokens.new(), None
    members.join(invite, own)
    if known and known.turns:
        response = redirect("rating:rate", own)
    else:
        response = redirect(reverse("rating:rater-page", args=[own]) + "?new")
    remember(request, response, invite.study_id, own)
    return response


def remember(request: HttpRequest, response: HttpResponse, study_id: int, secret: str) -> None:
    """Have this browser come back as the same rater, by any invite to the study."""
    response.set_cookie(
        COOKIE.format(study_id),
        secret,
        max_age=REMEMBERED_SECONDS,
        path="/invite/",
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
