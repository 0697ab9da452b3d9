"""The admins' pages: people, API tokens and the audit log."""

from copy import copy

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models.functions import Lower
from django.forms import CharField, ModelForm, ValidationError, modelform_factory
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from assay_site.access import requires
from assay_site.addresses import link_to, works_only_locally
from assay_site.forms import ask_first, guard, one_at_a_time
from assay_site.models import ApiToken, LogEntry, Role, SignInLink, User
from assay_site.pagination import paged


class NewPersonForm(ModelForm):
    class Meta:
        model = User
        fields = ["username", "role"]
        labels = {"username": "Name", "is_active": "May sign in"}
        help_texts = {"username": "They sign in with it. It has no spaces, as in dana or dana.ek."}

    def clean_username(self) -> str:
        name = User.normalize_username(self.cleaned_data["username"]) or self.instance.username
        other = User.objects.alike(name).exclude(pk=self.instance.pk).first()
        if other and name != self.instance.username:
            raise ValidationError(f"There is already someone named {other}.")
        return name


class PersonForm(NewPersonForm):
    username = CharField(
        label="Name",
        max_length=80,
        required=False,
        help_text="A new name signs them out. Their past work keeps the old name.",
    )

    class Meta(NewPersonForm.Meta):
        fields = ["username", "role", "is_active"]


TokenForm = modelform_factory(
    ApiToken,
    fields=["name", "role"],
    help_texts={"role": "A viewer's token reads verdicts. A maintainer's also sends data."},
)


@requires(Role.ADMIN)
@one_at_a_time
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        form.instance.set_unusable_password()
        user = form.save()
        LogEntry.record(request.user, "added", user, user.get_role_display())
        return new_link(request, user.pk)
    page = paged(request, User.objects.order_by(Lower("username"), "pk"), search=["username"])
    return render(request, "site/people.html", {"form": form, "page": page})


@requires(Role.ADMIN)
@one_at_a_time
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    if "remove" in request.POST:
        return _remove(request, user)
    form = PersonForm(request.POST or None, instance=copy(user))
    guard(request, form)
    if form.is_valid() and user == request.user and {"role", "is_active"} & {*form.changed_data}:
        form.add_error(None, "You cannot change your own access. Ask another admin.")
    if not form.is_valid():
        return render(request, "site/person.html", {"form": form, "person": user})
    edited = form.instance
    _hold_admins(request)
    if edited.username != user.username:
        LogEntry.record(request.user, "renamed", user, f"to {edited}")
    form.save()
    if {"role", "is_active"} & {*form.changed_data}:
        access = edited.get_role_display() if edited.is_active else "May not sign in"
        LogEntry.record(request.user, "changed the access of", edited, access)
    messages.success(request, f"Saved {edited}.")
    if edited == request.user:
        update_session_auth_hash(request, edited)
    elif edited.username != user.username and not edited.has_password:
        messages.warning(request, f"{edited} has no password, so make them a new sign-in link.")
        return redirect("site:person", user.pk)
    return redirect("site:people")


def _remove(request: HttpRequest, user: User) -> HttpResponse:
    """Records name people in words, so none goes with the account."""
    if user == request.user:
        messages.error(request, "You cannot remove yourself. Ask another admin.")
        return redirect("site:person", user.pk)
    made = ApiToken.made_by(user.username)
    kept = "They are signed out for good. Their rounds, ratings and ledger entries stay."
    ask_first(request, f"Remove {user}?", f"{kept} {_loss_of(made)}", "Remove")
    _hold_admins(request)
    for token in made:
        token.revoke(request.user)
    LogEntry.record(request.user, "removed", user)
    user.delete()
    messages.success(request, f"Removed {user}.")
    return redirect("site:people")


def _hold_admins(request: HttpRequest) -> None:
    """Nobody ends their own access, so an admin is left unless two end each other's at once."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk")
    if request.user not in list(admins.select_for_update()):
        raise PermissionDenied("This needs the admin role.")


def _loss_of(made: list[ApiToken]) -> str:
    names = ", ".join(token.name for token in made)
    return names and f"The API tokens that they made are revoked: {names}."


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
    token.revoke(request.user)
    messages.success(request, f"Revoked {token}.")
    return redirect("site:tokens")


@requires(Role.ADMIN)
@require_GET
def audit_log(request: HttpRequest) -> HttpResponse:
    entries = LogEntry.objects.order_by("-pk")
    page = paged(request, entries, search=["actor", "action", "subject", "detail"])
    return render(request, "site/log.html", {"page": page})
