"""The admins' pages: people, API tokens and the audit log."""

from django.contrib import messages
from django.db import transaction
from django.forms import modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from assay_site.access import requires
from assay_site.addresses import link_to, works_only_locally
from assay_site.forms import ask_first, guard, one_at_a_time
from assay_site.models import ApiToken, LogEntry, Role, SignInLink, User
from assay_site.pagination import paged

NewPersonForm = modelform_factory(User, fields=["username", "role"])
PersonForm = modelform_factory(
    User, fields=["role", "is_active"], labels={"is_active": "May sign in"}
)
TokenForm = modelform_factory(
    ApiToken,
    fields=["name", "role"],
    help_texts={"role": "A viewer's token reads verdicts. A maintainer's also sends data."},
)


@requires(Role.ADMIN)
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            form.instance.set_unusable_password()
            user = form.save()
            LogEntry.record(request.user, "added", user, user.get_role_display())
        return new_link(request, user.pk)
    page = paged(request, User.objects.order_by("username"), search=["username"])
    return render(request, "site/people.html", {"form": form, "page": page})


@requires(Role.ADMIN)
@one_at_a_time
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    form = PersonForm(request.POST or None, instance=user)
    guard(request, form)
    if form.is_valid() and user == request.user and form.has_changed():
        form.add_error(None, "You cannot change your own access. Ask another admin.")
    if form.is_valid():
        with transaction.atomic():
            form.save()
            access = user.get_role_display() if user.is_active else "May not sign in"
            LogEntry.record(request.user, "changed the access of", user, access)
        messages.success(request, f"Saved {user}.")
        return redirect("site:people")
    return render(request, "site/person.html", {"form": form, "person": user})


@requires(Role.ADMIN)
@require_POST
@never_cache
def new_link(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    if not user.is_active:
        messages.warning(request, f"{user} may not sign in. Allow that first, then make a link.")
        return redirect("site:person", user.pk)
    with transaction.atomic():
        link = link_to(SignInLink.issue(user), request)
        LogEntry.record(request.user, "made a sign-in link for", user)
    context = {"person": user, "link": link, "only_local": works_only_locally(link)}
    return render(request, "site/new_link.html", context | {"days": SignInLink.LIFETIME.days})


@requires(Role.ADMIN)
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        with transaction.atomic():
            secret = ApiToken.issue(**form.cleaned_data)
            LogEntry.record(request.user, "made", form.instance)
        form = TokenForm()
    page = paged(request, ApiToken.objects.order_by("name"), search=["name"])
    return render(request, "site/tokens.html", {"form": form, "secret": secret, "page": page})


@requires(Role.ADMIN)
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(ApiToken, pk=token_id)
    consequence = "Whatever uses it is refused from then on. This cannot be undone."
    ask_first(request, f"Revoke the {token}?", consequence, "Revoke")
    with transaction.atomic():
        LogEntry.record(request.user, "revoked", token)
        token.delete()
    messages.success(request, f"Revoked {token}.")
    return redirect("site:tokens")


@requires(Role.ADMIN)
@require_GET
def audit_log(request: HttpRequest) -> HttpResponse:
    entries = LogEntry.objects.order_by("-pk")
    page = paged(request, entries, search=["actor", "action", "subject", "detail"])
    return render(request, "site/log.html", {"page": page})
