"""What an import format is: one module with a `NAME`, `recognises` and `read`."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from assay.errors import Faults
from assay.tables import Column, Table, read_table
from assay.tables.cells import name_key
from assay.tables.column import Origin
from assay.tables.reader import Text, read_text
from assay.tables.records import looks_like_json, parse_json
from rating.import_export.choices import Choices
from rating.import_export.roles import KNOWN_NAMES, names_for, role_named

_HEAD_BYTES = 1_000_000
#: With the roles' names, these tell a table's header from a title above it or a row below.
_OTHER_HEADERS = (
    *("Respondent ID", "Collector ID", "Response ID", "Start Date", "End Date", "IP Address"),
    *("HITId", "traceId", "Timestamp"),
)


@dataclass
class FileTable:
    """A table, and the roles that its format knows. The other columns go by their names."""

    table: Table
    roles: dict[Column, str] = field(default_factory=dict)
    #: The file's own table, where the format made every column of `table` anew.
    as_written: Table | None = None


class Format(Protocol):
    #: Completes "The file was read as …".
    NAME: str

    def recognises(self, file: "File") -> bool: ...

    def read(self, file: "File") -> FileTable: ...


@dataclass
class File:
    """A file that can be looked at as a table or as a JSON document. Each is read once."""

    name: str
    data: bytes
    choices: Choices
    holds_ratings: bool
    #: As in `read_table`.
    faults: Faults | None = None
    #: Where its format has got to, for a message.
    at: str = "its outline"
    #: Those of its table before any format reshaped it, by `name_key`.
    names_as_saved: set[str] = field(default_factory=set)

    @cached_property
    def table(self) -> Table:
        table = read_table(
            self.data,
            self.name,
            expect=[*KNOWN_NAMES, *_OTHER_HEADERS, *self.choices.roles],
            sheet=self.choices.sheet if self.holds_ratings else None,
            encoding=self.choices.encoding,
            faults=self.faults,
        )
        self.names_as_saved = set(map(name_key, table.headers))
        return table

    @cached_property
    def text(self) -> Text:
        return read_text(self.data, self.name, self.choices.encoding)

    @cached_property
    def document(self) -> Any:
        """JSON Lines is a list, and what is not JSON is None."""
        return parse_json(self.name, self.text.text) if looks_like_json(self.text.text) else None

    def origin(self, unit: str) -> Origin:
        """For a table that a format builds from the document's records, each called a `unit`."""
        return Origin(self.name, unit, faults=self.faults or Faults())

    def mentions(self, pattern: bytes) -> bool:
        """Near its start. Ask before `document`, which is costly for a large table."""
        # Without its zero bytes, UTF-16 spells words as every other encoding does.
        return bool(re.search(pattern, self.data[:_HEAD_BYTES].replace(b"\x00", b"")))

    def column_for(self, role: str, *other_names: str) -> Column | None:
        """The column that the owner gave this role, or else the one whose name suggests it."""
        chosen = {name_key(name): role_named(given) for name, given in self.choices.roles.items()}
        names = [name for name, given in chosen.items() if given == role]
        names += [n for n in (*names_for(role), *map(name_key, other_names)) if n not in chosen]
        columns = {name_key(column.name): column for column in reversed(self.table.columns)}
        return next((columns[name] for name in names if name in columns), None)
