"""A table's columns as the checked values that a study stores."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

import numpy as np

from assay.errors import InputError
from assay.tables import Column
from assay.tables.cells import as_key, as_label, quoted, spellings
from assay.tables.coded import Coded, constant
from assay.tables.dates import date_readings

T = TypeVar("T")


def converted(column: Column, convert: Callable[[str], T], stand_in: Any = None) -> Coded[T]:
    """`convert` refuses a cell with an `InputError`, which gains the cell's place.

    The value of such a cell is the `stand_in`, or else its own text.
    """
    values, causes = [], {}
    for cell in column.distinct:
        try:
            values.append(convert(cell))
        except InputError as error:
            causes[cell] = str(error)
            values.append(cell if stand_in is None else stand_in)  # type: ignore[arg-type]
    if causes:
        column.refuse(column.where(causes.__contains__), lambda row: causes[column[row]])
    return Coded(values, column.codes)


def optional(column: Column | None, rows: int, convert: Callable[[str], T]) -> Coded[T]:
    """A cell that is refused counts as a blank."""
    blank = convert("")
    return constant(blank, rows) if column is None else converted(column, convert, blank)


def name_reader(limit: int, *, exact: bool) -> Callable[[str], str]:
    """An export's names are `exact`. Elsewhere they are tidied, and `-` may stand for a blank."""

    def read(cell: str) -> str:
        name = cell if exact else as_key(cell)
        if len(name) > limit:
            raise InputError(f"{quoted(name)} is longer than the limit of {limit} characters.")
        # "Na" is a name and "NA" a region.
        return "" if not exact and as_label(name) is None and name.lower() != "na" else name

    return read


def one_spelling(names: Coded[str]) -> Coded[str]:
    """`Ann` and `ann` are one rater, under the commoner spelling."""
    return names.map(spellings(names.uses()).__getitem__)


def times(column: Column | None, rows: int) -> Coded[datetime | None]:
    """One date that can only have its day first settles the whole column, and likewise months."""
    if column is None:
        return constant(None, rows)
    found = list(map(_iso_time, column.distinct))
    cells = zip(column.distinct, found, strict=True)
    codes = [code for code, (cell, time) in enumerate(cells) if not time and as_label(cell)]
    wrong = [code for code in codes if not any(date_readings(as_key(column.distinct[code])))]
    column.refuse(
        np.isin(column.codes, wrong),
        lambda row: f"{quoted(column[row])} is not a time. Write it like 2024-01-31 14:05.",
    )
    spelled = np.isin(column.codes, codes) & ~np.isin(column.codes, wrong)
    dates = column.origin.faults.read(None, column.take(spelled).dates) if spelled.any() else None
    for code, date in zip(column.codes[spelled].tolist(), dates or (), strict=False):
        found[code] = date
    return Coded(found, column.codes)


def _iso_time(cell: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell.strip())
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def numbers(
    column: Column | None, rows: int, allowed: Callable[[float], bool], wanted: str
) -> Coded[float | None]:
    """Its numbers, or `rows` of None. One that is not `allowed` is refused as not `wanted`."""
    if column is None:
        return constant(None, rows)
    found = Coded(column.distinct_numbers, column.codes)
    wrong = found.where(lambda number: number is not None and not allowed(number))
    column.refuse(wrong, lambda row: f"{found[row]:g} is not {wanted}.")
    return found
