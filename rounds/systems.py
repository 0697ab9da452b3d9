"""Who takes part in a round: `provider:name`, or `HARNESS+provider:name`."""

from collections.abc import Iterable
from dataclasses import dataclass

from assay.errors import InputError
from packs.kinds import kind_named
from packs.models import PackVersion
from rounds.harnesses import harness_named
from rounds.harnesses.agents.files import agent_files
from rounds.models.attempts import system_name
from rounds.providers import Model, default_models, parse_model
from rounds.providers.catalogue import default_names, model_names, split_harness

MOST_COLUMNS = 12


@dataclass(frozen=True)
class System:
    """A model, and its harness as that identifies itself."""

    model: Model
    harness: str

    def __str__(self) -> str:
        return system_name(self.harness, str(self.model))


Systems = str | Iterable[str | Model | System] | None


def entrants(version: PackVersion, named: Systems = None) -> list[System]:
    """The systems `named`, or the default ones. Raises `InputError` if one cannot run the pack.

    In a workspace, a system that is named twice makes two attempts.
    """
    kind = kind_named(version.kind)
    kind.require_prompt(version.load())
    names = model_names(named or "")
    names = names or (default_names() if kind.in_workspace else [str(default_models()[0])])
    systems = [_system(name, version, kind.in_workspace) for name in names]
    if not kind.in_workspace and len(systems := list(dict.fromkeys(systems))) > MOST_COLUMNS:
        raise InputError(f"A round holds at most {MOST_COLUMNS} models. Name fewer.")
    if len({system.model.is_simulated for system in systems}) > 1:
        raise InputError("Simulated and real models cannot share a round. Leave one kind out.")
    for system in dict.fromkeys(systems):
        system.model.endpoint()
    return systems


def parse_systems(named: str | Iterable[str]) -> list[System]:
    """The systems in a list of names, as they are written: none is looked for or identified."""
    return [_parse(name, "loop") for name in model_names(named)]


def unversioned(system: str) -> str:
    """The name by which a new round takes this system, with whichever version is installed."""
    harness, model = split_harness(system)
    return system_name(harness.partition("@")[0] or "loop", model)


def _parse(text: str, usual: str) -> System:
    harness, model = split_harness(text)
    if ":" not in model and model.lower() in agent_files():
        raise InputError(f"{model} is an agent, and needs a model. Write {model}+provider:name.")
    return System(parse_model(model), harness or usual)


def _system(text: str, version: PackVersion, in_workspace: bool) -> System:
    written = _parse(text, "loop" if in_workspace else "call")
    name, model = written.harness, written.model
    harness = None if name.partition("@")[0] == "call" else harness_named(name)
    if (harness is not None) != in_workspace:
        raise InputError(f"{name} cannot run {version.name}, which is a {version.kind} pack.")
    return System(model, harness.identify(model) if harness else "call")
