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
    cookie = f"assay_rater_{invite.study_id}"
    own = request.COOKIES.get(cookie, "")
    desks = Desk.objects.filter(invite__study=invite.study_id, invite__revoked=False)
    known = desks.filter(digest=tokens.digest(own)).select_related("rater").first()
    if not (invite.is_open or known):
        return render(request, "rating/screen/no_invite.html", status=410)
    if request.method != "POST" or not invite.is_open:
        context = {
            "name": known.rater.name if known else "",
            "here": reverse("rating:rate", args=[own]) if known else "",
            "is_open": invite.is_open,
            "simulated": invite.study.simulated,
        }
        return render(request, "rating/screen/invite.html", context)
    # A form sent again must not make a second rater of one person.
    if known and "another" not in request.POST:
        return redirect("rating:rate", own)
    if refusal := JOINS.spend(request):
        return refusal
    own = members.join(invite)
    response = redirect(reverse("rating:rater-page", args=[own]) + "?new")
    response.set_cookie(
        cookie,
        own,
        max_age=REMEMBERED_SECONDS,
        path="/invite/",
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response
