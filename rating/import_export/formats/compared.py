"""Results that name no rater, brought in to be compared: read as `assay compare` reads them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from assay.comparison.files import source_of
from assay.comparison.roles import assign, unused
from assay.errors import InputError
from assay.stats.leaderboard.sources import Results
from assay.tables import Table
from assay.tables.cells import number_text
from assay.tables.column import CellError
from rating.import_export.formats.protocol import File, FileTable

NAME = "results to compare"
_AMOUNTS = ("cost", "tokens", "input_tokens", "output_tokens")


def recognises(file: File) -> bool:
    if not (file.choices.to_compare and file.holds_ratings):
        return False
    if {"rater", "system_b"} & assign(file.table, {}).keys():
        return False
    try:
        source_of(file.table)
    except InputError as error:
        return isinstance(error, CellError)  # Any other is for the owner's choice of roles to mend.
    return True


def read(file: File) -> FileTable:
    """A row for each output, whose result is a check's."""
    found, source = source_of(file.table), file.table
    assert isinstance(found, Results)
    items, systems = ([*map(str, names)] for names in (found.item, found.system))
    values = np.asarray(found.value, float)
    if found.trials is not None:
        trials = np.asarray(found.trials, float)
        values = values / np.where(trials > 0, trials, np.nan)
    # A file with a column for each system gives several rows here for each of its own.
    places = source.columns[0].take(np.arange(len(items)) % len(source))
    table = Table(source.name, [places.named("")], list(found.notes))
    roles = {
        table.add("item", _keys(items, systems)): "item",
        table.add("system", systems): "system",
        table.add("group", items if found.groups is None else map(str, found.groups)): "group",
        table.add("result", _texts(values)): "check",
    }
    del table.columns[0]
    if found.text is not None:
        roles[table.add("text", found.text)] = "text"
    for name in _AMOUNTS:
        if (amounts := getattr(found, name)) is not None:
            roles[table.add(name, _texts(amounts))] = "extra"
    for column in unused(source, assign(source, {})) if len(items) == len(source) else ():
        roles[table.add(column.name, column.texts())] = "extra"
    return FileTable(table, roles)


def _keys(items: list[str], systems: list[str]) -> Iterator[str]:
    """As an import joins a case and a system. A repeat is an item of its own."""
    seen: Counter[str] = Counter()
    for key in map("/".join, zip(items, systems, strict=True)):
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}#{seen[key]}"


def _texts(numbers: ArrayLike) -> Iterator[str]:
    return ("" if np.isnan(n) else number_text(n) for n in np.asarray(numbers, float).tolist())
