"""One column of a table, read as text, identifiers, classes, numbers or dates."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.errors import MORE_FAULTS, MOST_FAULTS, Faults
from assay.scales import numbered_steps
from assay.tables.cells import TRUTHS, as_key, as_label, number_text, quoted
from assay.tables.coded import Coded
from assay.tables.dates import date_readings
from assay.tables.limits import TableError
from assay.tables.numbers import Readings, out_of, readings

_NOT_A_NUMBER = Readings(None, None)
_ROWS_NAMED = 8
EMPTY = "it is empty. Fill it in or delete the row."
#: What is wrong with a cell, or a function that says so from its index.
Cause = str | Callable[[int], str]


def not_a_number(cell: str) -> str:
    """What to tell the user of a word in a column of numbers."""
    return f"{quoted(cell)} is not a number. Correct it, or leave it empty if it is unscored."


@dataclass(frozen=True)
class Origin:
    """Where a table's rows came from, for messages that point at one."""

    name: str
    unit: str = "row"
    decimal_comma: bool = False
    #: While their block lasts, a refusal is noted there and reading goes on with a stand-in.
    faults: Faults = field(default_factory=Faults, compare=False)
    #: The numbers of the rows that hold a stand-in, and so cannot be held against other rows.
    faulty: set[int] = field(default_factory=set, compare=False)

    def pass_over(self, place: int, cause: str) -> None:
        """Refuse a row that cannot be read into cells."""
        self.faults.note(TableError(f"{self.name}, {self.unit} {place}{cause}"))
        self.faulty.add(place)

    def empty(self, lack: str) -> TableError:
        """For a file that yields no table. Rows that were passed over have already said why."""
        return TableError() if self.faulty else TableError(f"{self.name} {lack}.")


@dataclass(frozen=True, eq=False)
class Column(Coded[str]):
    """Cells as they were written, with the number of each one's row in its file."""

    name: str
    places: NDArray[np.int32]
    origin: Origin
    #: It takes the place of a column that is missing, so its cells have no faults.
    is_stand_in: bool = False

    def take(self, indices: NDArray[np.integer] | NDArray[np.bool_]) -> "Column":
        """Some of the rows, which keep their row numbers and are interpreted on their own."""
        used, codes = np.unique(self.codes[indices], return_inverse=True)
        distinct = [self.distinct[code] for code in used.tolist()]
        return replace(
            self, distinct=distinct, codes=codes.astype(np.int32), places=self.places[indices]
        )

    def named(self, name: str) -> "Column":
        return replace(self, name=name)

    def holding(self, cells: Coded[str]) -> "Column":
        """The same column, with other cells."""
        return replace(self, distinct=cells.distinct, codes=cells.codes)

    def error(self, rows: Any, cause: Cause) -> TableError:
        """A fault for each different cell among `rows`: an index, several, or a mask."""
        rows, unit = np.atleast_1d(np.arange(len(self))[rows]), self.origin.unit
        faults: list[str] = []
        while rows.size and len(faults) < MOST_FAULTS:
            alike = self.codes[rows] == self.codes[rows[0]]
            first, *later = np.unique(self.places[rows[alike]]).tolist()
            fault = f"{self.origin.name}, {unit} {first}, column {quoted(self.name)}: "
            fault += cause if isinstance(cause, str) else cause(int(rows[0]))
            if later:
                fault += f" Also in {unit}{'s' * (len(later) > 1)} "
                fault += ", ".join(map(str, later[:_ROWS_NAMED]))
                fault += f" and {len(later) - _ROWS_NAMED:,} more." if later[_ROWS_NAMED:] else "."
            faults.append(fault)
            rows = rows[~alike]
        return TableError(*faults, *[MORE_FAULTS] * bool(rows.size))

    def refuse(self, rows: Any, cause: Cause) -> None:
        """Note the `error` in these `rows`, if there are any, among its origin's faults."""
        if (places := self.places[rows]).size and not self.is_stand_in:
            self.origin.faults.note(self.error(rows, cause))
            self.origin.faulty.update(np.atleast_1d(places).tolist())

    @property
    def sound(self) -> NDArray[np.bool_]:
        """The rows in which nothing has been refused so far."""
        return ~np.isin(self.places, list(self.origin.faulty))

    def texts(self) -> list[str]:
        return self.spread(self.distinct)

    def keys(self, *, required: bool = False) -> list[str]:
        keys = [as_key(cell) for cell in self.distinct]
        if required and "" in keys:
            self.refuse(self.where(lambda cell: not as_key(cell)), EMPTY)
        return self.spread(keys)

    def labels(self) -> list[str | None]:
        if self.is_numeric:
            numbers = self.distinct_numbers
            return self.spread([None if n is None else number_text(n) for n in numbers])
        return self.spread(self.distinct_labels)

    def numbers(self) -> NDArray[np.float64]:
        return np.array(self.distinct_numbers, dtype=float)[self.codes]

    def values(self) -> list[float | str | None]:
        """Numbers or classes, whichever the column holds. A stray word among numbers is refused."""
        distinct = self.distinct_numbers if self.is_mostly_numeric else self.distinct_labels
        return self.spread(distinct)

    def truths(self) -> NDArray[np.float64] | None:
        labels = self.distinct_labels
        if not any(labels) or any(label and label not in TRUTHS for label in labels):
            return None
        return np.array([TRUTHS.get(label or "", np.nan) for label in labels])[self.codes]

    def dates(self) -> list[datetime] | None:
        both = []
        for cell in self.distinct:
            both.append(date_readings(as_key(cell)))
            if not any(both[-1]):
                return None
        day_first = [moment for moment, _ in both if moment]
        month_first = [moment for _, moment in both if moment]
        possible = [way for way in (day_first, month_first) if len(way) == len(both)]
        if len(possible) == 1 or day_first == month_first:
            return self.spread(possible[0])
        code = next(code for code, (one, other) in enumerate(both) if one != other)
        raise self.error(
            self.first_with(code),
            f"the column does not show whether {quoted(self.distinct[code])} has the day or the "
            "month first. Write dates like 2024-01-31.",
        )

    @property
    def is_numeric(self) -> bool:
        pairs = zip(self.distinct_labels, self._readings, strict=True)
        scored = [reading.is_number for label, reading in pairs if label is not None]
        return bool(scored) and all(scored)

    @property
    def is_mostly_numeric(self) -> bool:
        """More numbers than words, where `1` and `0` beside `pass` and `fail` count as words."""
        if self.is_numeric:
            return True
        if self.truths() is not None:
            return False
        scored = np.array([label is not None for label in self.distinct_labels], dtype=bool)
        numeric = np.array([reading.is_number for reading in self._readings], dtype=bool)
        return bool(2 * numeric[self.codes].sum() > scored[self.codes].sum())

    @cached_property
    def distinct_labels(self) -> list[str | None]:
        labels = [as_label(cell) for cell in self.distinct]
        # "None" is a class beside "minor" and "severe", but Python's blank beside 4 or "pass".
        if "none" in labels and all(
            label in (None, "none") or label in TRUTHS or readings(label or "").is_number
            for label in labels
        ):
            return [None if label == "none" else label for label in labels]
        return labels

    @cached_property
    def distinct_numbers(self) -> list[float | None]:
        numbers = self.distinct_numbers_among_words
        words = [bool(a) and n is None for a, n in zip(self.distinct_labels, numbers, strict=True)]
        self.refuse(np.array(words, bool)[self.codes], lambda row: not_a_number(self[row]))
        return numbers

    @cached_property
    def distinct_numbers_among_words(self) -> list[float | None]:
        """None for a word as well as for a blank. A number with two readings is refused."""
        if not self.has_unclear_numbers:
            return self._numbers
        self.refuse(Coded(self._numbers, self.codes).where(_is_unclear), self._two_readings)
        both = zip(self._numbers, self._readings, strict=True)
        return [reading.point if _is_unclear(number) else number for number, reading in both]

    @property
    def has_unclear_numbers(self) -> bool:
        return any(map(_is_unclear, self._numbers))

    def _two_readings(self, row: int) -> str:
        one, other = (number_text(number or 0) for number in self._readings[self.codes[row]])
        return (
            f"{quoted(self[row])} could be {one} or {other}. "
            "Write the column with decimal points and no thousands separators."
        )

    @cached_property
    def _numbers(self) -> list[float | None]:
        decimal: set[str] = set()
        grouping: set[str] = set()
        for cell, (point, comma) in zip(self.distinct, self._readings, strict=True):
            if (point is None) != (comma is None):
                mark, other = (".", ",") if comma is None else (",", ".")
                decimal |= {mark} & set(cell)
                grouping |= {other} & set(cell)
        if not decimal:
            decimal = {".", ","} if self.origin.decimal_comma else {"."}
        return [self._number(code, decimal, grouping) for code in range(len(self.distinct))]

    @cached_property
    def _readings(self) -> list[Readings]:
        # From the cell, not its label: as a label, "1,000" has already become "1".
        marks = [out_of(cell) for cell in self.distinct]
        on_one_scale = len({mark.top for mark in marks if mark}) == 1
        steps = {label: Readings(n, n) for label, n in numbered_steps(self.distinct_labels).items()}
        return [
            Readings(mark.points, mark.points)
            if mark and on_one_scale
            else _NOT_A_NUMBER
            if label is None
            else steps.get(label) or readings(cell)
            for cell, label, mark in zip(self.distinct, self.distinct_labels, marks, strict=True)
        ]

    def _number(self, code: int, decimal: set[str], grouping: set[str]) -> float | None:
        """A cell's number. 1,234 goes by how the other cells use its mark, or else is NaN."""
        cell = self.distinct[code]
        point, comma = self._readings[code]
        if point is None or comma is None or point == comma:
            return comma if point is None else point
        mark, fraction, thousands = (".", point, comma) if "." in cell else (",", comma, point)
        if (mark in decimal) != (mark in grouping):
            return fraction if mark in decimal else thousands
        return math.nan


def _is_unclear(number: float | None) -> bool:
    return number is not None and math.isnan(number)
