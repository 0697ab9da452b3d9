"""What a round of plain calls produced: in a sentence, as JSON and as files."""

import re
from typing import Any

from assay_site.plurals import count
from packs.documentation.matcher import markdown_files
from rounds.models import Document, Generation


def headline(generation: Generation) -> str:
    """Who wrote, or is writing, how much, and what fell short."""
    size, models = generation.round.size, generation.writers
    who = models[0] if len(models) == 1 else f"{len(models)} models"
    documents = count(size, generation.round.output_noun)
    if not generation.has_ended:
        return f"{who} {'is' if len(models) == 1 else 'are'} writing {documents}."

    def total(name: str) -> int:
        return sum(row.get(name, 0) for row in generation.tally)

    written = total("written")
    parts = [f"{who} wrote {'' if written == size else f'{written:,} of '}{documents}."]
    for name, words in {
        "reused": "Taken from earlier rounds at no cost",
        "cut_off": "Cut off at the token ceiling",
        "empty": "Empty replies",
        "too_long": "Sources too long for the model",
        "filtered": "Stopped by the provider's content filter",
    }.items():
        if total(name):
            parts.append(f"{words}: {total(name):,}.")
    if generation.capped:
        parts.append("The round stopped at its budget cap.")
    return " ".join(parts)


def as_json(generation: Generation) -> dict[str, Any]:
    """The round's totals and receipt, as `--json` prints them."""
    round_ = generation.round
    return {
        "round": str(round_.pk),
        "pack": round_.version.name,
        "pack_hash": round_.version.hash,
        "prompt_hash": generation.prompt_hash,
        "simulated": round_.simulated,
        "complete": generation.is_complete,
        "capped": generation.capped,
        "error": generation.error or None,
        "wanted": round_.size,
        "documents": sum(row["documents"] for row in generation.tally),
        "models": generation.tally,
        "receipt": generation.receipt.as_json(),
    }


def markdown(generation: Generation) -> dict[str, str]:
    """A documentation round's files by path. Each of several models has a folder of its own."""
    documents = generation.documents.exclude(text="").select_related("symbol__snapshot")
    several = len(generation.writers) > 1
    return markdown_files(
        (
            f"{_folder(document.model)}/" * several + document.symbol.snapshot.name,
            document.symbol.symbol(),
            document.text,
        )
        for document in documents.order_by(*Document.ORDER).iterator()
        if document.symbol
    )


def _folder(model: str) -> str:
    return re.sub(r"[^\w.-]+", "-", model)
