"""What stands between a model and a case. One that works in a workspace is listed here."""

from assay.errors import InputError
from rounds.harnesses.loop import ToolLoop
from rounds.harnesses.protocol import Harness

HARNESSES: dict[str, Harness] = {"loop": ToolLoop()}


def harness_named(identity: str) -> Harness:
    """The harness that NAME or NAME@VERSION means. Raises `InputError` if there is none."""
    if (name := identity.partition("@")[0]) not in HARNESSES:
        raise InputError(f"There is no harness {name!r}. Write a model as provider:name.")
    return HARNESSES[name]
