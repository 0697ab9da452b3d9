"""Results that name no rater, brought in to be compared: read as `assay compare` reads them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from assay.comparison.files import scored_columns, source_of
from assay.comparison.roles import USAGE, Roles, assign, unused
from assay.stats.leaderboard.sources import Results
from assay.tables import Table
from assay.tables.cells import as_key, fold, name_key, number_text
from assay.tables.coded import Indices
from rating.import_export import evidence, headers
from rating.import_export.batch import MAX_CRITERIA
from rating.import_export.formats.protocol import File, FileTable

NAME = "results to compare"


def recognises(file: File) -> bool:
    if not (file.choices.to_compare and file.holds_ratings):
        return False
    roles = assign(file.table, {})
    if {"rater", "system_b"} & roles.keys():
        return False
    # With a column missing, the owner is shown the file's own columns to choose from.
    scored = scored_columns(file.table, roles)
    if "system" in roles:
        return "item" in roles and bool(
            "value" in roles
            or len(scored) == 1
            or ("metric" not in roles and _metrics(file.table, roles))
        )
    return len(scored) > 1 and not {"value", "text", "metric"} & roles.keys()


def read(file: File) -> FileTable:
    """A row for each output and metric, whose result is a check's."""
    source, own = file.table, assign(file.table, {})
    metrics = _metrics(source, own) or {"": np.arange(len(source))}
    cells: dict[tuple[str, str], list[str]] = defaultdict(list)
    taken, notes = [], []
    for metric, rows in list(metrics.items())[: MAX_CRITERIA + 1]:
        found = source_of(source, metric=metric or None)
        assert isinstance(found, Results)
        for heading, texts in _columns(found, metric * (len(metrics) > 1)):
            cells[heading] += texts
        # A file with a column for each system gives several rows here for each of its own.
        taken.append(np.resize(rows, len(list(found.item))))
        notes.append(found.notes)
    rows = np.concatenate(taken)
    shared = [note for note in notes[0] if all(note in other for other in notes)]
    table = Table(source.name, [source.columns[0].take(rows).named("")], shared)
    roles = {table.add(name, texts): role for (name, role), texts in cells.items()}
    del table.columns[0]
    for column in unused(source, own) if "system" in own else ():
        if column.name not in metrics:
            roles[table.add(column.name, column.at(rows))] = "extra"
    return FileTable(table, roles, as_written=source)


def _metrics(table: Table, roles: Roles) -> dict[str, Indices]:
    """The rows of each metric, whether a column names it or it has a column of its own."""
    if "metric" in roles:
        named = roles["metric"][0]
        names = {fold(key): key for key in named.keys(required=any(named.distinct)) if key}
        folded = named.map(lambda cell: fold(as_key(cell)))
        return {name: np.flatnonzero(folded.where(key.__eq__)) for key, name in names.items()}
    first = roles.get("value", [])
    if (
        "system" not in roles
        or "trials" in roles
        or any(name_key(c.name) == "value" for c in first)
    ):
        return {}
    scored = scored_columns(table, roles)
    # What is the same for every system describes the item.
    measured = [
        column
        for column in scored
        if not headers.is_fact(column.name)
        and (not first or evidence.differs_within(column, roles["item"]))
    ]
    return {column.name: np.arange(len(table)) for column in [*first, *measured]}


def _columns(found: Results, metric: str) -> Iterator[tuple[tuple[str, str], Iterable[str]]]:
    """Each column's name and role, and its cells."""
    items, systems = ([*map(str, names)] for names in (found.item, found.system))
    values = np.asarray(found.value, float)
    if found.trials is not None:
        trials = np.asarray(found.trials, float)
        values = values / np.where(trials > 0, trials, np.nan)
    yield ("item", "item"), _keys(items, systems)
    yield ("system", "system"), systems
    yield ("group", "group"), items if found.groups is None else map(str, found.groups)
    yield ("result", "check"), _texts(values)
    if metric:
        yield ("criterion", "criterion"), [metric] * len(items)
    if found.text is not None:
        yield ("text", "text"), found.text
    for name in USAGE:
        if (amounts := getattr(found, name)) is not None:
            yield (name, "extra"), _texts(amounts)


def _keys(items: list[str], systems: list[str]) -> Iterator[str]:
    """As an import joins a case and a system. A repeat is an item of its own."""
    seen: Counter[str] = Counter()
    for key in map("/".join, zip(items, systems, strict=True)):
        seen[key] += 1
        yield key if seen[key] == 1 else f"{key}#{seen[key]}"


def _texts(numbers: ArrayLike) -> Iterator[str]:
    return ("" if np.isnan(n) else number_text(n) for n in np.asarray(numbers, float).tolist())
