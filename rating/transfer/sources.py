"""From a file to a table with its roles, whether a person or another tool wrote it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from assay.errors import InputError
from assay.tables import Table, read_table
from assay.tables.cells import name_key, quoted
from assay.tables.reader import read_bytes
from rating.transfer import formats
from rating.transfer.batch import Batch
from rating.transfer.formats import label_studio
from rating.transfer.layout import Layout, check_role, lay_out
from rating.transfer.parser import parse
from rating.transfer.roles import KNOWN_NAMES


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def at(cls, path: str | Path) -> "Source":
        return cls(Path(path).name, read_bytes(path))

    def table(self, sheet: str | None = None, also_expected: Iterable[str] = ()) -> Table:
        if results := formats.read_results(self.name, self.data):
            return results
        expected = [*KNOWN_NAMES, *also_expected]
        return label_studio.unwrap(read_table(self.data, self.name, expect=expected, sheet=sheet))


def read_files(
    ratings: str | Path | None,
    items: str | Path | None = None,
    *,
    roles: Mapping[str, str] | None = None,
    sheet: str | None = None,
    criterion: str = "",
    judges: Collection[str] | None = None,
) -> Batch:
    roles = roles or {}
    layouts = _lay_out_by_name(
        Source.at(ratings).table(sheet, roles) if ratings else None,
        Source.at(items).table(None, roles) if items else None,
        roles,
    )
    return parse(*layouts, criterion=criterion, judges=judges)


def _lay_out_by_name(
    ratings: Table | None, items: Table | None, roles: Mapping[str, str]
) -> tuple[Layout | None, Layout | None]:
    """`roles` is by column name, and applies to whichever file has the column."""
    wanted = {name_key(name): check_role(role) for name, role in roles.items()}
    tables = [table for table in (ratings, items) if table]
    for name in roles:
        if not any(name_key(name) == name_key(h) for table in tables for h in table.headers):
            raise InputError(
                f"{tables[0].name} has no column {quoted(name)}. {tables[0].listing()}"
            )

    def layout(table: Table | None, *, holds_ratings: bool) -> Layout | None:
        if table is None:
            return None
        names = enumerate(map(name_key, table.headers))
        chosen = {index: wanted[name] for index, name in names if name in wanted}
        return lay_out(table, chosen, ratings=holds_ratings)

    return layout(ratings, holds_ratings=True), layout(items, holds_ratings=False)
