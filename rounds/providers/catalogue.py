"""Which providers exist, where each one listens, and what `provider:name` means."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import chain, cycle, islice, zip_longest
from urllib.parse import urlsplit

from assay.errors import InputError
from rounds.providers import simulated
from rounds.providers.keys import KEYS_FILE, api_key, saved, setting

DEFAULT_ATTEMPTS = 3
LONGEST_NAME = 200
MOST_AT_ONCE = 256
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
#: A harness, such as an agent, before a model's name.
HARNESS = re.compile(r"([\w.@-]+)\+(.+)")
#: The dialects, and the words by which PROVIDER_API may name each.
APIS = {
    "responses": "response",
    "messages": "message|anthropic",
    "chat": "chat|completion",
    "app": "^app",
}


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str = ""
    # Ollama and older llama.cpp silently ignore the newer field; OpenAI refuses the older one.
    limit_field: str = "max_tokens"
    needs_key: bool = False
    defaults: tuple[str, ...] = ()
    #: The dialect spoken at its own address.
    api: str = "chat"

    def variable(self, suffix: str) -> str:
        return f"{self.name.upper().replace('-', '_')}_{suffix}"


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openrouter",
            "https://openrouter.ai/api/v1",
            needs_key=True,
            defaults=(
                "openai/gpt-5.4-mini",
                "google/gemini-3-flash-preview",
                "anthropic/claude-haiku-4.5",
            ),
        ),
        Provider(
            "openai",
            "https://api.openai.com/v1",
            limit_field="max_completion_tokens",
            needs_key=True,
            defaults=("gpt-5.4-mini", "gpt-5.6-luna"),
            api="responses",
        ),
        Provider(
            "anthropic",
            "https://api.anthropic.com/v1",
            needs_key=True,
            defaults=("claude-haiku-4-5", "claude-sonnet-5-6"),
            api="messages",
        ),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            needs_key=True,
            # Flash and Flash-Lite are the families that the free tier serves.
            defaults=("gemini-flash-latest", "gemini-flash-lite-latest"),
        ),
        Provider("ollama", "http://localhost:11434/v1"),
        Provider("vllm", "http://localhost:8000/v1"),
        Provider("llama", "http://localhost:8080/v1"),
    )
}


@dataclass(frozen=True)
class Endpoint:
    """Where one request goes. Made for each call and never stored, since it holds the key."""

    provider: Provider
    base_url: str = field(repr=False)
    key: str = field(default="", repr=False)
    api: str = "chat"
    limit_field: str = "max_tokens"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    #: The most requests at once, if the user has set it.
    concurrency: int | None = None

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    @property
    def is_hosted(self) -> bool:
        """This is a hosted provider at its own address."""
        return self.provider.needs_key and self.host == urlsplit(self.provider.base_url).hostname

    @property
    def is_nearby(self) -> bool:
        """The address is on this machine or a private network."""
        try:
            return not ip_address(self.host).is_global
        except ValueError:
            return "." not in self.host or self.host.endswith((".local", ".internal", ".lan"))

    @property
    def is_local(self) -> bool:
        """The user runs this server. A hosted provider's name on a nearby address is a gateway."""
        if self.provider.needs_key or self.provider.name == simulated.PROVIDER:
            return False
        return self.provider.name in PROVIDERS or self.is_nearby


@dataclass(frozen=True)
class Model:
    """A model at a reasoning effort, if one is named. Another effort is another system."""

    provider: str
    name: str
    effort: str = ""

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" + (f"@{self.effort}" if self.effort else "")

    @property
    def is_simulated(self) -> bool:
        return self.provider == simulated.PROVIDER

    def endpoint(self) -> Endpoint:
        """Raises `InputError` when the provider is unknown, or its key or a setting is unusable."""
        provider = PROVIDERS.get(self.provider, Provider(self.provider))
        if self.is_simulated:
            return Endpoint(provider, simulated.base_url(self.name))
        place = Endpoint(provider, _base_url(provider))
        address = provider.variable("BASE_URL")
        key = api_key(provider.variable("API_KEY"), sent_to=address)
        if place.is_hosted and not key:
            raise InputError(
                f"{self} needs a key. Set {provider.variable('API_KEY')} in the environment "
                f"or in {KEYS_FILE}."
            )
        api = _api(provider) or (provider.api if place.is_hosted else "chat")
        if api == "messages" and self.effort == "minimal":
            raise InputError(f"{self} cannot run: Anthropic's lowest efforts are none and low.")
        base_url = place.base_url
        if not urlsplit(base_url).path and (place.is_hosted or api == "messages"):
            base_url += "/v1"  # Anthropic's own tools take its address without the version.
        if api == "app":
            base_url = setting(address) or base_url  # The whole address, to its last slash.
        is_anthropic = self.provider == "anthropic"
        workspace = api_key("ANTHROPIC_WORKSPACE_ID", sent_to=address) if is_anthropic else ""
        headers = {"anthropic-workspace-id": workspace} if workspace else {}
        return Endpoint(
            provider, base_url, key, api, _limit_field(provider), headers, _concurrency(provider)
        )


def parse_model(text: str) -> Model:
    """Read `provider:name` or `provider:name@effort`.

    Names such as `qwen3:8b` and `claude@20251001` hold colons and at signs of their own.
    """
    provider, _, name = (part.strip() for part in text.strip().strip("\"'`").partition(":"))
    if not re.fullmatch(r"[A-Za-z][\w-]*", provider, re.ASCII) or not re.fullmatch(r"[!-~]+", name):
        raise InputError(
            f"{text.strip()[:80]!r} is not a model. Write provider:name, as in openai:gpt-5.4."
        )
    if len(provider) + len(name) >= LONGEST_NAME:
        raise InputError(f"A model's name may have at most {LONGEST_NAME} characters.")
    base, _, effort = name.rpartition("@")
    if base and effort.lower() in EFFORTS:
        return Model(provider.lower(), base, effort.lower())
    return Model(provider.lower(), name)


def parse_models(models: str | Iterable[str | Model]) -> list[Model]:
    """The models in a list of names. One named twice runs twice."""
    return [parse_model(name) for name in model_names(models)]


def model_names(models: str | Iterable[object]) -> list[str]:
    """Each name in a list that is separated by commas, semicolons, spaces or lines."""
    text = models if isinstance(models, str) else ",".join(map(str, models))
    text = re.sub(r"[ \t]*:[ \t]*", ":", text)
    text = re.sub(r"(?<![^,;\s])([\w.@-]+)[ \t]*\+[ \t]*", r"\1+", text)  # After an agent's name.
    return [name for name in re.split(r"[,;\s]+", text) if name]


def split_harness(name: str) -> tuple[str, str]:
    """The harness that `name` starts with, in lower case, or nothing; and the rest of it."""
    found = HARNESS.fullmatch(name.strip("\"'`"))
    return (found[1].lower(), found[2]) if found else ("", name)


def models_in(variable: str) -> list[Model]:
    """The models that a setting lists, without their agents."""
    return [parse_model(split_harness(name)[1]) for name in model_names(setting(variable))]


def available_providers() -> list[str]:
    """The hosted providers that have a key."""
    return [
        name
        for name, provider in PROVIDERS.items()
        if provider.needs_key and setting(provider.variable("API_KEY"))
    ]


def saved_servers() -> list[str]:
    """The providers, other than the hosted ones, that have an address in the home's keys file."""
    names = (v.removesuffix("_BASE_URL").lower() for v in saved() if v.endswith("_BASE_URL"))
    return sorted(name for name in names if not PROVIDERS.get(name, Provider(name)).needs_key)


def default_models() -> list[Model]:
    """The models of `default_names`, for a plain call, which no agent can make."""
    return [parse_model(split_harness(name)[1]) for name in default_names()]


def default_names() -> list[str]:
    """Three attempts, spread over the providers that have a key, or what ASSAY_MODELS lists."""
    models = model_names(setting("ASSAY_MODELS"))
    if not models:
        in_turn = zip_longest(*(defaults_of(PROVIDERS[name]) for name in available_providers()))
        models = [str(model) for model in chain.from_iterable(in_turn) if model][:DEFAULT_ATTEMPTS]
    if not models:
        keys = ", ".join(p.variable("API_KEY") for p in PROVIDERS.values() if p.needs_key)
        raise InputError(
            f"No models were named and no key is set. Set one of {keys} in the environment or "
            f"in {KEYS_FILE}, or name a local model, as in ollama:qwen3."
        )
    return list(islice(cycle(models), max(len(models), DEFAULT_ATTEMPTS)))


def defaults_of(provider: Provider) -> list[Model]:
    """The models in PROVIDER_MODELS, or else those that Assay chooses for this provider."""
    names = setting(provider.variable("MODELS")).replace(",", " ").split() or provider.defaults
    return [
        parse_model(f"{provider.name}:{name.removeprefix(provider.name + ':')}") for name in names
    ]


def _base_url(provider: Provider) -> str:
    variable = provider.variable("BASE_URL")
    url = (setting(variable) or provider.base_url).rstrip("/")
    url = re.sub(r"(?<!/)/(chat/completions|responses|messages)$", "", url)
    if not url:
        raise InputError(
            f"There is no provider called {provider.name}. Use one of {', '.join(PROVIDERS)}, "
            f"or set {variable} to an OpenAI-compatible address."
        )
    if not is_address(url):
        raise InputError(f"{variable} must be an address such as http://localhost:8000/v1.")
    return url


def is_address(url: str) -> bool:
    """Whether a provider could listen at `url`."""
    try:
        parts = urlsplit(url)
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False


def _api(provider: Provider) -> str:
    variable = provider.variable("API")
    if not (value := setting(variable).lower()):
        return ""
    for api, words in APIS.items():
        if re.search(words, value):
            return api
    raise InputError(f"{variable} must be chat, responses, messages or app.")


def _concurrency(provider: Provider) -> int | None:
    variable = provider.variable("CONCURRENCY")
    if not (value := setting(variable)):
        return None
    if not (re.fullmatch(r"[0-9]{1,3}", value) and 1 <= int(value) <= MOST_AT_ONCE):
        raise InputError(f"{variable} must be a whole number from 1 to {MOST_AT_ONCE}.")
    return int(value)


def _limit_field(provider: Provider) -> str:
    variable = provider.variable("LIMIT_FIELD")
    name = setting(variable).lower() or provider.limit_field
    if name not in ("max_tokens", "max_completion_tokens"):
        raise InputError(f"{variable} must be max_tokens or max_completion_tokens.")
    return name
