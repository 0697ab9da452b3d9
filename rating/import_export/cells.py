"""A table's columns as the checked values that a study stores."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

import numpy as np

from assay.errors import InputError
from assay.tables import Column
from assay.tables.cells import as_key, as_label, quoted, spellings
from assay.tables.coded import Coded, constant
from assay.tables.dates import date_readings

T = TypeVar("T")


def converted(column: Column, convert: Callable[[str], T]) -> Coded[T]:
    """`convert` refuses a cell with an `InputError`, which gains the cell's place."""
    values = []
    for code, cell in enumerate(column.distinct):
        try:
            values.append(convert(cell))
        except InputError as error:
            raise column.error(column.first_with(code), str(error)) from error
    return Coded(values, column.codes)


def optional(column: Column | None, rows: int, convert: Callable[[str], T]) -> Coded[T]:
    return constant(convert(""), rows) if column is None else converted(column, convert)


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
    uses: Counter[str] = Counter()
    counts = np.bincount(names.codes, minlength=len(names.distinct)).tolist()
    for name, count in zip(names.distinct, counts, strict=True):
        uses[name] += count
    return names.map(spellings(uses).__getitem__)


def times(column: Column | None, rows: int) -> Coded[datetime | None]:
    """One date that can only have its day first settles the whole column, and likewise months."""
    if column is None:
        return constant(None, rows)
    found = list(map(_iso_time, column.distinct))
    cells = zip(column.distinct, found, strict=True)
    codes = [code for code, (cell, time) in enumerate(cells) if not time and as_label(cell)]
    spelled = np.isin(column.codes, codes)
    dates = column.take(spelled).dates() if codes else []
    if dates is None:
        code = next(c for c in codes if not any(date_readings(as_key(column.distinct[c]))))
        raise column.error(
            column.first_with(code),
            f"{quoted(column.distinct[code])} is not a time. Write it like 2024-01-31 14:05.",
        )
    for code, date in zip(column.codes[spelled].tolist(), dates, strict=True):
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
    if column is None:
        return constant(None, rows)
    for code, number in enumerate(column.distinct_numbers):
        if number is not None and not allowed(number):
            raise column.error(column.first_with(code), f"{number:g} is not {wanted}.")
    return Coded(column.distinct_numbers, column.codes)
