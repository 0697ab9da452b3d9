"""Simulated writers of documentation, and the demo's round of them."""

import re
import tomllib
import zlib
from functools import cache
from pathlib import Path

from assay_site import jobs
from packs.store import named
from rounds.models import Generation
from rounds.providers.scripted import Asked
from rounds.start import start_round

PACK = "library-docs"
WRITERS = ("simulated:thorough-writer", "simulated:loose-writer")


def populate(by: str) -> Generation:
    """The same request gives the same round, so a second demo adds nothing."""
    generation = start_round(named(PACK), WRITERS, by=by).generation
    jobs.wait(Generation.objects.filter(pk=generation.pk))
    return generation


def thorough(asked: Asked) -> str:
    """A sound document for a built-in symbol, and a stock line for any other."""
    name = _subject(asked)
    return _known().get(name, f"Describes `{name.rpartition('.')[2]}`, in simulated words.")


def loose(asked: Asked) -> str:
    """By the symbol's name: sound, thin, vague, or with a name that the code does not have."""
    name, sound = _subject(asked), thorough(asked)
    summary, _, rest = sound.partition("\n\n")
    return (
        summary,
        f"{summary} Pass `strict_mode` to check the input first.\n\n{rest}",
        "This is a useful helper that handles the data as needed.",
        sound.rpartition("\n\n## Returns")[0] or sound,
    )[zlib.crc32(name.encode()) % 4]


def _subject(asked: Asked) -> str:
    found = re.search(r"`(.+?)`", asked.messages[-1]["content"])
    return found[1] if found else "it"


@cache
def _known() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
