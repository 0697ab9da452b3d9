"""From files to a batch: recognise each one's format, map its columns, and parse them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assay.errors import Faults
from assay.tables import Column, Table
from assay.tables.cells import name_key
from assay.tables.reader import read_bytes
from rating.import_export import formats, guesses, joins
from rating.import_export.batch import ImportBatch
from rating.import_export.choices import Choices
from rating.import_export.formats.protocol import File
from rating.import_export.layout import Layout
from rating.import_export.parser import parse
from rating.import_export.roles import role_named

FilePath = str | Path


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes
    holds_ratings: bool
    #: The owner's roles from the preview, by the column's position.
    roles: Mapping[int, str] = field(default_factory=dict)


def sources_at(ratings: FilePath | None, *items: FilePath | None) -> list[Source]:
    """The contents of a ratings file and any items files."""
    return [
        Source(Path(path).name, read_bytes(path), holds_ratings=not index)
        for index, path in enumerate([ratings, *items])
        if path
    ]


def read_sources(
    sources: Sequence[Source], choices: Choices, faults: Faults | None = None
) -> ImportBatch:
    """The batch that `sources` hold between them. `faults` is as in `read_table`."""
    return parse(lay_out_files(sources, choices, faults), choices)


def lay_out_files(
    sources: Sequence[Source], choices: Choices, faults: Faults | None = None
) -> list[Layout]:
    """A layout for each source, up to one that cannot be read. The later add to the first."""
    wanted = {name_key(name): role_named(role) for name, role in choices.roles.items()}
    layouts: list[Layout] = []
    unfound, noted = set(wanted), faults or Faults()
    for index, source in enumerate(sources):
        file = File(source.name, source.data, choices, source.holds_ratings, faults)
        if not (reading := noted.read(None, formats.read, file)) or index > len(layouts):
            continue
        columns = reading.table.columns
        chosen = {c: wanted[name] for name in wanted for c in _called(reading.table, name)}
        chosen |= {columns[i]: role for i, role in source.roles.items() if i < len(columns)}
        unfound -= {name for name in wanted if _called(reading.table, name)} | file.names_as_saved
        layout = guesses.lay_out(
            reading.table,
            ratings=source.holds_ratings,
            chosen=chosen,
            known=reading.roles,
            choices=choices,
        )
        layout.as_written = reading.as_written
        if layouts:
            layouts[0], layout = joins.linked(layouts[0], layout)
            for column, role in chosen.items():
                layout = layout if role == "system" else layout.with_role(column, role)
        layouts.append(layout)
    if sources and not layouts:
        raise noted.errors.pop()
    for name in choices.roles if len(layouts) == len(sources) > 0 else ():
        if name_key(name) in unfound:
            layouts[0].table.column(name)  # It notes that there is none.
    return layouts


def _called(table: Table, key: str) -> list[Column]:
    """A crowd batch's `Answer.fluency` has become `fluency`."""
    for name in (key, key.removeprefix("answer.").removeprefix("output:")):
        if found := [column for column in table.columns if name_key(column.name) == name]:
            return found
    return []
