from django.contrib.auth import login
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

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
@require_GET
def with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if refusal := FAILED_SIGN_INS.spend(request):
        return refusal
    if user := SignInLink.redeem(secret):
        login(request, user)
        FAILED_SIGN_INS.refund(request)
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "site/link_spent.html", status=410)
