from django.contrib.auth import login
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from assay_site.access import public
from assay_site.models import SignInLink
from assay_site.throttle import Limit

FAILED_SIGN_INS = Limit("sign-in", times=10)

sign_out = public(LogoutView.as_view())


@public
def with_password(request: HttpRequest) -> HttpResponseBase:
    trying = request.method not in ("GET", "HEAD")
    if trying and (refusal := FAILED_SIGN_INS.spend(request)):
        return refusal
    response = LoginView.as_view(template_name="site/sign_in.html")(request)
    if trying and response.status_code == 302:
        FAILED_SIGN_INS.refund(request)
    return response


@public
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def with_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only the button uses the link up: chat previews and mail scanners open links too."""
    if refusal := FAILED_SIGN_INS.spend(request):
        return refusal
    if link := SignInLink.find(secret):
        FAILED_SIGN_INS.refund(request)
        if request.method != "POST":
            return render(request, "site/sign_in_link.html", {"person": link.user})
        if link.redeem():
            login(request, link.user)
            # Someone added on the Team page. The first admin is asked on the home page instead.
            if not link.user.has_usable_password():
                return redirect(reverse("site:account", query={"welcome": 1}))
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "site/link_spent.html", status=410)
