"""A table with named columns, and how one is built from rows."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.chunks import chunks
from assay.errors import Faults, InputError
from assay.tables.cells import as_key, as_text, name_key, quoted, storable
from assay.tables.coded import coded, constant
from assay.tables.column import Column, Origin
from assay.tables.limits import MAX_CELL_CHARACTERS, TableError, check_shape

Row = tuple[int, Sequence[str]]
_CHUNK_ROWS = 2_000


@dataclass(eq=False)
class Table:
    """`notes` tell of what was passed over in reading: a totals row, another sheet."""

    name: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def headers(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names, ignoring case, spaces, `_` and `-`."""
        for name in names:
            found = [c for c in self.columns if c.name == name] or [
                c for c in self.columns if name_key(c.name) == name_key(name)
            ]
            if len(found) > 1:
                twins = f"{self.name} has {len(found)} columns called {quoted(name)}."
                self.refuse(TableError(f"{twins} Rename or delete all but one."))
            if found:
                return found[0]
        return None

    def column(self, *names: str) -> Column:
        if (found := self.find(*names)) is None:
            missing = f"{self.name} has no column {quoted(names[0])}. {self.listing()}"
            return self.refuse(TableError(missing)).named(names[0])
        return found

    @property
    def faults(self) -> Faults:
        return self.columns[0].origin.faults if self.columns else Faults()

    def refuse(self, error: InputError) -> Column:
        """Note a fault of the whole table. Returns a blank stand-in for a column that it lacks."""
        self.faults.note(error)
        first = self.columns[0]
        first.origin.faulty.update(first.places.tolist())
        return replace(first.holding(constant("", len(self))), is_stand_in=True)

    def has(self, *names: str) -> bool:
        """Whether it has a column by each of these names."""
        return set(map(name_key, names)) <= set(map(name_key, self.headers))

    def take(self, rows: NDArray[np.bool_]) -> "Table":
        return Table(self.name, [column.take(rows) for column in self.columns], list(self.notes))

    def add(self, name: str, cells: Iterable[str]) -> Column:
        """Add a column with one cell per row, under a name that no other has."""
        while self.has(name):
            name += "*"
        first, found = self.columns[0], coded(map(storable, cells))
        self.columns.append(Column(found.distinct, found.codes, name, first.places, first.origin))
        return self.columns[-1]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number in its file, and its cells by column."""
        for row, place in enumerate(self.columns[0].places.tolist()):
            yield place, {column.name: column[row] for column in self.columns}

    def listing(self) -> str:
        more = f" and {len(self.columns) - 20} more" if len(self.columns) > 20 else ""
        return f"Its columns are {', '.join(map(quoted, self.headers[:20]))}{more}."


class _Cells:
    """A growing column."""

    def __init__(self, blanks: int = 0) -> None:
        self.index: defaultdict[str, int] = defaultdict(count().__next__)
        self.codes = array("i")
        self.extend([""] * blanks)

    def extend(self, cells: Iterable[str]) -> None:
        self.codes.extend(map(self.index.__getitem__, cells))


def from_rows(
    origin: Origin, headers: Sequence[str], rows: Iterable[Row], tidy: Callable[[str], str] = str
) -> Table:
    """Build a table from numbered rows that are as wide as `headers`."""
    growing = [_Cells() for _ in headers]
    places = array("i")
    for chunk in chunks(rows, _CHUNK_ROWS):
        places.extend(place for place, _ in chunk)
        check_shape(origin.name, len(places), len(headers))
        for cells, values in zip(
            growing, zip(*(row for _, row in chunk), strict=True), strict=True
        ):
            cells.extend(values)
    return _finish(origin, zip(headers, growing, strict=True), places, tidy)


def from_records(origin: Origin, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Table:
    """Build a table from numbered records, whose keys may differ from one to the next."""
    growing: dict[str, _Cells] = {}
    places = array("i")
    for chunk in chunks(records, _CHUNK_ROWS):
        names = dict.fromkeys(name for _, record in chunk for name in record)
        check_shape(origin.name, len(places) + len(chunk), len(growing.keys() | names))
        growing |= {name: _Cells(len(places)) for name in names if name not in growing}
        places.extend(place for place, _ in chunk)
        for name, cells in growing.items():
            cells.extend([as_text(record.get(name)) for _, record in chunk])
    return _finish(origin, growing.items(), places, str)


def _finish(
    origin: Origin,
    growing: Iterable[tuple[str, _Cells]],
    places: Sequence[int],
    tidy: Callable[[str], str],
) -> Table:
    numbers = np.asarray(places, dtype=np.int32)
    if not len(numbers):
        raise origin.empty("has no rows of data")
    columns = []
    for position, (header, cells) in enumerate(growing, start=1):
        name = as_key(storable(tidy(header)))
        distinct = [storable(tidy(cell)) if cell.strip() else "" for cell in cells.index]
        if name or any(distinct):
            codes = np.asarray(cells.codes, dtype=np.int32)
            columns.append(Column(distinct, codes, name or f"column {position}", numbers, origin))
            _check_cell_sizes(columns[-1])
    return Table(origin.name, columns)


def _check_cell_sizes(column: Column) -> None:
    if max(map(len, column.distinct)) > MAX_CELL_CHARACTERS:
        raise column.error(
            column.where(lambda cell: len(cell) > MAX_CELL_CHARACTERS),
            f"the cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters.",
        )
