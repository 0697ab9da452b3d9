"""Asks a provider which models it has. It costs nothing."""

from urllib.parse import quote

from assay.results import Json
from rounds.providers.catalogue import Model
from rounds.providers.clock import Clock
from rounds.providers.errors import Rejected
from rounds.providers.failures import failure
from rounds.providers.fields import objects, text
from rounds.providers.lanes import Server
from rounds.providers.receipts import Receipt
from rounds.providers.transport import exchange

SECONDS = 15


def models_of(provider: str) -> list[str]:
    """The names that the provider lists. Raises `ProviderError`, or `InputError` with no key."""
    model = Model(provider, "any")
    # Anthropic lists twenty at a time unless asked for more.
    body = _get(model, "/models?limit=1000" if model.endpoint().api == "messages" else "/models")
    if not isinstance(body.get("data"), list):
        address = model.endpoint().provider.variable("BASE_URL")
        raise Rejected("The answer is no list of models.", advice=f"Check {address}.")
    return [text(entry.get("id")).removeprefix("models/") for entry in objects(body["data"])]


def exists(model: Model, listed: list[str]) -> bool:
    """An alias may be missing from the list, and yet be known when it is asked for by name."""
    name = model.name.partition(":")[0] if model.provider == "openrouter" else model.name
    if not {model.name, name, f"{name}:latest"}.isdisjoint(listed):
        return True
    if model.provider == "llama" and len(listed) == 1:
        return True  # With one model, llama.cpp answers to any name.
    try:
        found = _get(model, f"/models/{quote(model.name, safe=':')}")
    except Rejected:
        return False
    return bool(found.get("id")) and found.get("lifecycle") != "retired"


def _get(model: Model, path: str) -> Json:
    endpoint = model.endpoint()
    clock = Clock(SECONDS, SECONDS, Server(is_local=False, may_queue=False))
    response = exchange(endpoint, path, None, clock)
    if response.status != 200:
        error = response.body.get("error") or response.body
        raise failure(endpoint, response.status, response.headers, error, Receipt())
    return response.body
