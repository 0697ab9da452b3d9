"""Examine the providers' keys, without sending one anywhere or showing it."""

from collections.abc import Iterator

from django.conf import settings

from assay.errors import InputError
from assay_site.diagnosis import Finding, Health
from rounds.providers import Model, available_providers, default_models
from rounds.providers.catalogue import PROVIDERS
from rounds.providers.keys import KEYS_FILE, source


def examine() -> Iterator[Finding]:
    try:
        providers = available_providers()
        yield from map(_key, providers)
        yield _defaults() if providers or source("ASSAY_MODELS") else _no_key()
    except InputError as error:
        yield Finding("keys", Health.BROKEN, "The providers' settings cannot be read.", str(error))


def _key(provider: str) -> Finding:
    variable = PROVIDERS[provider].variable("API_KEY")
    found = f"{variable} is set in {source(variable)}"
    try:
        Model(provider, "any").endpoint()
    except InputError as error:
        return Finding("keys", Health.BROKEN, f"{found}, but cannot be used.", str(error))
    return Finding("keys", Health.OK, f"{found}. It has not been tried.")


def _defaults() -> Finding:
    return Finding("default models", Health.OK, ", ".join(map(str, default_models())))


def _no_key() -> Finding:
    variables = ", ".join(p.variable("API_KEY") for p in PROVIDERS.values() if p.needs_key)
    return Finding(
        "keys",
        Health.WARNING,
        "No provider's key is set, so only simulated and local models can run.",
        f"Set one of {variables} in the environment or in {settings.ASSAY_HOME / KEYS_FILE}.",
    )
