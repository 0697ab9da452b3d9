"""One model under several prompts is several systems, and each keeps its name from file to file."""

import hashlib

from rating.import_export.batch import Items
from rating.models import Study

#: The column, kept with the items, in which a format gives the label of each one's prompt.
COLUMN = "prompt variant"
_LONGEST_LABEL = 60


def name_systems(study: Study, items: Items) -> None:
    """Add the prompt to each system's name. A model that comes with one alone keeps its own."""
    if COLUMN not in items.extras or "system" not in items.fields:
        return
    given = list(zip(items.fields["system"], items.extras[COLUMN], strict=True))
    stored = _stored(study)
    alone = len({label for _, label in given}) == 1
    names = {}
    for system, label in dict.fromkeys(given):
        full = f"{system}, {_short(label)}"[:500] if system and label else system
        is_first = alone and full not in stored and stored.get(system, {None}) == {None}
        names[system, label] = system if is_first or label in stored.get(system, ()) else full
    items.fields["system"] = [names[entry] for entry in given]


def _stored(study: Study) -> dict[str, set[str | None]]:
    found: dict[str, set[str | None]] = {}
    for system, extra in study.items.values_list("system", "extra").iterator() if study.pk else ():
        found.setdefault(system, set()).add(extra.get(COLUMN))
    return found


def _short(label: str) -> str:
    line = " ".join(label.split())
    if len(line) <= _LONGEST_LABEL:
        return line
    return f"{line[: _LONGEST_LABEL - 8]}… {hashlib.sha256(label.encode()).hexdigest()[:6]}"
