"""Tell when two spellings name one model."""

import re
from collections.abc import Collection, Iterable

from assay.errors import InputError

_SNAPSHOT = re.compile(r"[-_@: ](latest|20\d\d-?\d\d-?\d\d|(0[1-9]|1[0-2])[0-3]\d)$")


def model_name(name: str) -> str:
    """The same for "openrouter:openai/GPT-4o", "GPT 4o" and "gpt-4o-2024-08-06".

    A size stays, as in Ollama's "llama3:8b", and so does the break in "4.1", which is not "41".
    """
    name = _SNAPSHOT.sub("", name.strip().casefold())
    provider, colon, rest = name.partition(":")
    if colon and provider.isalpha() and not rest[:1].isdigit():
        name = rest
    return " ".join(re.findall(r"\d+|[^\W\d_]+|\+", name.rpartition("/")[2]))


def check_own(names: Iterable[str], systems: Collection[str]) -> None:
    """Refuse a name that is no system's, which would quietly switch the check for favour off."""
    known = set(map(model_name, filter(None, systems)))
    for name in names:
        if model_name(name) not in known:
            listed = ", ".join(sorted(filter(None, systems))[:20]) or "none"
            raise InputError(f"--own is {name!r}, but no system is called so. There are: {listed}.")
