"""What stands between a model and a case. In a workspace: our loop, or an agent."""

from assay.errors import InputError
from rounds.harnesses.agents.files import agent_files, own_folder
from rounds.harnesses.agents.harness import Agent
from rounds.harnesses.loop import ToolLoop
from rounds.harnesses.protocol import Harness

HARNESSES: dict[str, Harness] = {"loop": ToolLoop()}


def harness_named(identity: str) -> Harness:
    """The harness that NAME or NAME@VERSION means. Raises `InputError` if there is none."""
    name, _, version = identity.partition("@")
    if name in HARNESSES:
        return HARNESSES[name]
    if name not in (files := agent_files()):
        raise InputError(
            f"There is no harness {name!r}. The agents are {', '.join(files)}, and your own go "
            f"in {own_folder()}."
        )
    return Agent(files[name], version)
