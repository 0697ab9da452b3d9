from typing import cast

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assay_site.access import requires
from assay_site.models import LogEntry, Role, User


@requires(Role.VIEWER, post=Role.VIEWER)
def account(request: HttpRequest) -> HttpResponse:
    # No old password is asked for: a sign-in link is also the way back in after forgetting one.
    user = cast(User, request.user)
    form = SetPasswordForm(user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 8 characters, and not a common password."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        LogEntry.record(user, "set the password of", user)
        messages.success(request, "Your password is set.")
        return redirect("/" if "welcome" in request.GET else "site:account")
    return render(request, "site/account.html", {"form": form})
