"""What stands between a model and a case. Each is one module with a `Harness`, listed here."""

from assay.errors import InputError
from rounds.harnesses.call import PlainCall
from rounds.harnesses.loop import ToolLoop
from rounds.harnesses.protocol import Harness

HARNESSES: dict[str, Harness] = {"loop": ToolLoop(), "call": PlainCall()}


def harness_named(identity: str) -> Harness:
    """The harness that NAME or NAME@VERSION means. Raises `InputError` if there is none."""
    if (name := identity.partition("@")[0]) not in HARNESSES:
        raise InputError(f"There is no harness {name!r}. Write a model as provider:name.")
    return HARNESSES[name]
