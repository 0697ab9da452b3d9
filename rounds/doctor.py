"""Examine the agents, the providers' keys and, if asked, their models. No key is ever shown."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from shlex import quote
from stat import S_IROTH, S_IXOTH

from django.conf import settings

from assay.errors import InputError
from assay_site.diagnosis import Diagnosis, Health
from packs.sandbox import SandboxError
from rounds.harnesses import harness_named
from rounds.harnesses.agents.files import BUILTIN, agent_files
from rounds.harnesses.agents.installation import NotInstalled, locate
from rounds.providers import Model, ProviderError, available_providers
from rounds.providers.catalogue import PROVIDERS, default_names, defaults_of, models_in
from rounds.providers.keys import KEYS_FILE, key_files, setting, source
from rounds.systems import parse_systems

MOST_NAMED = 12
# Other tools' names for the same keys.
ALSO_CALLED = {"GOOGLE_API_KEY": "GEMINI_API_KEY", "CLAUDE_API_KEY": "ANTHROPIC_API_KEY"}


def examine() -> Iterator[Diagnosis]:
    """What `assay doctor` says of the providers and the agents."""
    yield from examine_keys()
    yield from (_agent(name, file) for name, file in agent_files().items())


def examine_keys() -> Iterator[Diagnosis]:
    """What it says of the providers' keys and settings."""
    try:
        providers = available_providers()
        local = [n for n, p in PROVIDERS.items() if source(p.variable("BASE_URL"))]
        yield from map(_provider, dict.fromkeys([*providers, *local]))
        yield _defaults() if providers or source("ASSAY_MODELS") else _no_defaults(local)
        yield from _open_files()
    except InputError as error:
        yield Diagnosis(
            "keys", Health.BROKEN, "The providers' settings cannot be read.", str(error)
        )


def _agent(name: str, file: Path) -> Diagnosis:
    try:
        found = locate(file)
    except NotInstalled as error:  # Nobody needs every built-in agent.
        return Diagnosis(
            "agents", Health.OK if file.parent == BUILTIN else Health.WARNING, str(error)
        )
    except (InputError, SandboxError) as error:
        return Diagnosis("agents", Health.WARNING, f"{name} cannot run.", str(error))
    return Diagnosis("agents", Health.OK, f"{name} {found.version} is at {found.command[0]}.")


def examine_live() -> Iterator[Diagnosis]:
    """Ask each configured provider whether it has the models that Assay would use."""
    try:
        named = [*models_in("ASSAY_MODELS"), *models_in("ASSAY_JUDGE")]
        configured = [n for n, p in PROVIDERS.items() if source(p.variable("BASE_URL"))]
        wanted: dict[str, list[Model]] = {n: [] for n in [*available_providers(), *configured]}
        if not setting("ASSAY_MODELS"):
            wanted = {name: defaults_of(PROVIDERS[name]) for name in wanted}
    except InputError:
        return  # `examine` has reported it.
    for model in named:
        if not model.is_simulated:
            wanted.setdefault(model.provider, []).append(model)
    for name, models in wanted.items():
        try:
            yield from _models(name, list(dict.fromkeys(models)))
        except ProviderError as error:
            found = f"{name} did not list its models. {error.cause}"
            yield Diagnosis("models", Health.BROKEN, found, error.advice)
        except InputError as error:
            yield Diagnosis("models", Health.BROKEN, f"{name} was not asked.", str(error))


def _models(provider: str, models: list[Model]) -> Iterator[Diagnosis]:
    from rounds.providers import model_list  # Only --live needs HTTP.

    listed = model_list.models_of(provider)
    yield Diagnosis("models", Health.OK, f"{provider} answers, and lists {_some(listed)}.")
    for model in models:
        if model_list.exists(model, listed):
            yield Diagnosis("models", Health.OK, f"{model} exists.")
            continue
        nearest = get_close_matches(model.name, listed, cutoff=0.4)
        variables = ["ASSAY_MODELS", "ASSAY_JUDGE"]
        where = [v for v in variables if model in models_in(v)]
        variable = where[0] if where else PROVIDERS[provider].variable("MODELS")
        such_as = f", such as {', '.join(nearest)}" if nearest else ""
        remedy = f"In {variable}, name a model that {provider} has{such_as}."
        yield Diagnosis("models", Health.BROKEN, f"{model} does not exist.", remedy)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(sorted(names)[:MOST_NAMED]) + more if names else "no model"


def _provider(name: str) -> Diagnosis:
    variables = map(PROVIDERS[name].variable, ("API_KEY", "BASE_URL"))
    found = ", and ".join(f"{v} is set in {source(v)}" for v in variables if source(v))
    try:
        Model(name, "any").endpoint()
    except InputError as error:
        return Diagnosis("keys", Health.BROKEN, f"{found}, but {name} cannot be used.", str(error))
    return Diagnosis("keys", Health.OK, f"{found}. `assay doctor --live` tries it.")


def _defaults() -> Diagnosis:
    systems = parse_systems(default_names())
    names = ", ".join(map(str, systems))
    for system in dict.fromkeys(systems):
        try:
            (model := system.model).endpoint()
            harness_named(system.harness).identify(model)
        except (InputError, SandboxError) as error:
            return Diagnosis("default models", Health.BROKEN, f"{names}.", str(error))
        provider = PROVIDERS.get(model.provider)
        if provider and source(provider.variable("BASE_URL")) and model.name in provider.defaults:
            found = f"{names}. The server at {provider.variable('BASE_URL')} may have other names."
            remedy = f"If so, list its models in {provider.variable('MODELS')}."
            return Diagnosis("default models", Health.WARNING, found, remedy)
    return Diagnosis("default models", Health.OK, names)


def _no_defaults(local: list[str]) -> Diagnosis:
    for other, ours in ALSO_CALLED.items():
        if source(other):
            found = f"{other} is set, but Assay does not read it."
            return Diagnosis("keys", Health.WARNING, found, f"Set {ours} to the same key.")
    if local:
        remedy = f"Pass --models {local[0]}:NAME, or set ASSAY_MODELS={local[0]}:NAME."
        return Diagnosis("default models", Health.WARNING, "There are none.", remedy)
    variables = ", ".join(p.variable("API_KEY") for p in PROVIDERS.values() if p.needs_key)
    return Diagnosis(
        "keys",
        Health.WARNING,
        "No provider's key is set, so only simulated and local models can run.",
        f"Export one of {variables}, or write it as NAME=key in {settings.ASSAY_HOME / KEYS_FILE}. "
        "For a local model, set ASSAY_MODELS, as in ASSAY_MODELS=ollama:qwen3.",
    )


def _open_files() -> Iterator[Diagnosis]:
    for path in dict.fromkeys(path.resolve() for path in key_files()):
        is_reachable = all(place.stat().st_mode & S_IXOTH for place in path.parents)
        if is_reachable and path.stat().st_mode & S_IROTH:
            found = f"Every user of this machine can read {path}."
            yield Diagnosis("keys", Health.WARNING, found, f"Run chmod 600 {quote(str(path))}")
