"""An admin adds a key or a server. It goes to `keys.local`, and to no page, log or database."""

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
from assay_site.forms.questions import ask_first
from assay_site.models import LogEntry, Role
from rounds.providers import keys, simulated
from rounds.providers.catalogue import PROVIDERS, Provider, is_address, saved_servers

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

    def save(self, by: object) -> str:
        """Returns what to say. Raises `InputError` if it is no key, or would not be used."""
        variable = self.cleaned_data["provider"]
        if not (key := keys.pasted_key(variable, self.cleaned_data["key"])):
            raise InputError("The key is empty. Copy it again from your provider.")
        _save({variable: key})
        LogEntry.record(by, "saved a key for", HOSTED[variable])
        return "The key is saved."


class ServerForm(forms.Form):
    server = forms.RegexField(
        r"^[A-Za-z][A-Za-z0-9_]*$",
        label="Name",
        max_length=40,
        help_text="If you call it local, its models are written local:NAME.",
        error_messages={"invalid": "Use one word of letters and digits, such as local."},
    )
    address = forms.RegexField(
        r"^[!-~]+$",
        max_length=500,
        help_text="Its OpenAI-compatible address, such as http://localhost:8080/v1.",
        error_messages={"invalid": "An address has no spaces or special characters."},
    )
    server_key = forms.CharField(
        label="Key, if it needs one",
        required=False,
        max_length=1_000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Saving a name again replaces both its address and its key.",
    )

    def clean_server(self) -> str:
        name: str = self.cleaned_data["server"].lower()
        if Provider(name).variable("API_KEY") in HOSTED or name == simulated.PROVIDER:
            raise forms.ValidationError(f"{name} is taken. Choose another name, such as local.")
        return name

    def clean_address(self) -> str:
        if not is_address(address := str(self.cleaned_data["address"])):
            raise forms.ValidationError("Give the whole address, starting http:// or https://.")
        return address

    def save(self, by: object) -> str:
        """Returns what to say. The address is only ever sent the key that was given with it."""
        own = Provider(self.cleaned_data["server"])
        key = keys.pasted_key(own.variable("API_KEY"), self.cleaned_data["server_key"])
        address = self.cleaned_data["address"]
        _save({own.variable("BASE_URL"): address, own.variable("API_KEY"): key})
        LogEntry.record(by, "saved the server", own.name)
        return f"The server is saved. Write its models as {own.name}:NAME."


def _save(values: dict[str, str]) -> None:
    if settings.ASSAY_HAS_BROKER:
        raise InputError("This site's workers read their own keys. Set the key there.")
    keys.save(values)


def _remove(request: HttpRequest, name: str) -> None:
    """Remove a hosted provider's key, given its variable, or a server, given its name."""
    if name in HOSTED:
        what, variables = f"the key for {HOSTED[name]}", [name]
    elif name in saved_servers():
        what = f"the server {name}"
        variables = [Provider(name).variable(suffix) for suffix in ("BASE_URL", "API_KEY")]
    else:
        return
    ask_first(
        request, f"Remove {what}?", "Runs, judges and monitors that use it will fail.", "Remove"
    )
    _save(dict.fromkeys(variables, ""))
    LogEntry.record(request.user, "removed", what)
    messages.success(request, f"Removed {what}.")


@requires(Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters("key", "server_key", "address")
def show(request: HttpRequest) -> HttpResponse:
    if "remove" in request.POST:
        with input_errors.as_message(request):
            _remove(request, request.POST["remove"])
        return redirect(request.get_full_path())
    is_server = "server" in request.POST
    form = KeyForm(request.POST if request.method == "POST" and not is_server else None)
    server_form = ServerForm(request.POST if is_server else None)
    if (sent := server_form if is_server else form).is_valid():
        with input_errors.on_form(sent):
            messages.success(request, sent.save(request.user))
            back = request.GET.get("next", "")
            is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
            return redirect(back if is_ours else request.path)
    context = {"form": form, "server_form": server_form, "has_workers": settings.ASSAY_HAS_BROKER}
    with input_errors.as_message(request):
        context["hosted"] = [(name, title, keys.source(name)) for name, title in HOSTED.items()]
        context["servers"] = saved_servers()
    return render(request, "rounds/keys.html", context | {"file": str(keys.home_file())})
