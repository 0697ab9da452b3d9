"""An admin adds a provider's key. It goes to `keys.local`, and to no page, log or database."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from assay.errors import InputError
from assay_site import input_errors
from assay_site.access import requires
from assay_site.models import LogEntry, Role
from rounds.providers import keys
from rounds.providers.catalogue import PROVIDERS

TITLES = {"openai": "OpenAI", "openrouter": "OpenRouter"}
HOSTED = {
    provider.variable("API_KEY"): TITLES.get(name, name.title())
    for name, provider in sorted(PROVIDERS.items())
    if provider.needs_key
}


class KeyForm(forms.Form):
    provider = forms.ChoiceField(choices={"": "Choose"} | HOSTED)
    key = forms.CharField(
        max_length=1_000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="It replaces that provider's saved key, and is never shown again.",
    )

    def save(self, by: object) -> None:
        """Raises `InputError` if the key is no key, or would not be the one that is used."""
        if settings.ASSAY_HAS_BROKER:
            raise InputError("This site's workers read their own keys. Set the key there.")
        keys.save_key(variable := self.cleaned_data["provider"], self.cleaned_data["key"])
        LogEntry.record(by, "saved a key for", HOSTED[variable])


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("key")
def show(request: HttpRequest) -> HttpResponse:
    form = KeyForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with input_errors.on_form(form):
            form.save(request.user)
            messages.success(request, "The key is saved.")
            back = request.GET.get("next", "")
            is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
            return redirect(back if is_ours else request.path)
    sources = {}
    with input_errors.as_message(request):
        sources = {title: keys.source(variable) for variable, title in HOSTED.items()}
    context = {"form": form, "sources": sources, "has_workers": settings.ASSAY_HAS_BROKER}
    return render(request, "rounds/keys.html", context | {"file": keys.home_file()})
