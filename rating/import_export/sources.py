"""From files to a batch: recognise each one's format, map its columns, and parse them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from assay.errors import InputError
from assay.tables import Column, Table
from assay.tables.cells import name_key, quoted
from assay.tables.reader import read_bytes
from rating.import_export import formats, guesses, joins
from rating.import_export.batch import Batch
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
    #: Rows whose faults are known, by their numbers in the file.
    skipped: frozenset[int] = frozenset()


def sources_at(ratings: FilePath | None, *items: FilePath | None) -> list[Source]:
    """The contents of a ratings file and any items files."""
    return [
        Source(Path(path).name, read_bytes(path), holds_ratings=not index)
        for index, path in enumerate([ratings, *items])
        if path
    ]


def read_sources(sources: Sequence[Source], choices: Choices) -> Batch:
    """The batch that `sources` hold between them."""
    return parse(lay_out_files(sources, choices), choices)


def lay_out_files(sources: Sequence[Source], choices: Choices) -> list[Layout]:
    """A layout for each source. The later ones add to the items of the first."""
    wanted = {name_key(name): role_named(role) for name, role in choices.roles.items()}
    layouts: list[Layout] = []
    unfound = set(wanted)
    for source in sources:
        file = File(source.name, source.data, choices, source.holds_ratings, source.skipped)
        reading = formats.read(file)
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
        if layouts:
            layouts[0], layout = joins.linked(layouts[0], layout)
            for column, role in chosen.items():
                layout = layout if role == "system" else layout.with_role(column, role)
        layouts.append(layout)
    for name in choices.roles:
        if name_key(name) in unfound and layouts:
            table = layouts[0].table
            raise InputError(f"{table.name} has no column {quoted(name)}. {table.listing()}")
    return layouts


def _called(table: Table, key: str) -> list[Column]:
    """A crowd batch's `Answer.fluency` has become `fluency`."""
    for name in (key, key.removeprefix("answer.").removeprefix("output:")):
        if found := [column for column in table.columns if name_key(column.name) == name]:
            return found
    return []
