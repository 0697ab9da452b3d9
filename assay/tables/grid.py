"""Finding the table in a grid of cells: under a title, between empty rows, above a total."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import chain, islice

import numpy as np

from assay.tables.cells import as_label, name_key, quoted
from assay.tables.column import Column, Origin
from assay.tables.numbers import readings
from assay.tables.table import Row, Table, from_rows

HEAD_ROWS = 60
_TOTALS = {"total", "totals", "grand total", "sum", "average", "avg", "mean"}
_MARKDOWN_RULE = re.compile(r"\s*(:?-{3,}:?)?\s*")


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that have a cell which is not blank."""
    return (row for row in rows if "".join(row[1]).strip())


def matches(cells: Sequence[str], expected: Set[str]) -> int:
    """How many of the `expected` names, each a `name_key`, are among the `cells`."""
    return len(expected & {name_key(cell) for cell in cells if len(cell) < 200})


def header_index(head: Sequence[Row], expected: Set[str]) -> int:
    """The row that names most of the expected columns, or else the first as wide as the data."""
    extents = [max(i for i, cell in enumerate(cells, 1) if cell.strip()) for _, cells in head]
    usual = max(Counter(extents).items(), key=lambda entry: (entry[1], entry[0]))[0]
    counts = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    indent = min(next(i for i, cell in enumerate(cells) if cell.strip()) for _, cells in head)
    wide = [
        extent >= usual and 2 * number >= usual - indent + (number > 1)
        for extent, number in zip(extents, counts, strict=True)
    ]
    first_wide = wide.index(True) if any(wide) else 0
    found = [matches(cells, expected) for _, cells in head]
    # Below the first wide row, one match is more likely a value, such as "judge", than a name.
    ranks = [
        (number if number > 1 or index <= first_wide else 0, index == first_wide)
        for index, number in enumerate(found)
    ]
    return ranks.index(max(ranks))


def from_grid(
    origin: Origin, rows: Iterable[Row], expected: Set[str], tidy: Callable[[str], str] = str
) -> Table:
    """The table under the likeliest header of numbered `rows`. `tidy` is applied to each cell."""
    remaining = filled(rows)
    head = list(islice(remaining, HEAD_ROWS))
    if not head:
        raise origin.empty("is empty")
    start = header_index(head, expected)
    place, headers = head[start]
    below = head[start + 1 :]
    if below and all(_MARKDOWN_RULE.fullmatch(cell) for cell in below[0][1]):
        below.pop(0)
    notes = [f"{origin.name}: the table starts at {origin.unit} {place}."] if start else []
    body = _fitted(origin, headers, chain(below, remaining))
    table = from_rows(origin, headers, body, tidy)
    table.notes = notes
    _drop_totals(table)
    return table


def _fitted(origin: Origin, headers: Sequence[str], rows: Iterable[Row]) -> Iterator[Row]:
    """Rows as wide as the header, without its repeats, which joining two files leaves."""
    width = len(headers)
    for place, cells in rows:
        if len(cells) > width and (extra := "".join(cells[width:]).strip()):
            origin.pass_over(
                place,
                f", column {width + 1}: {quoted(extra)} lies beyond the header's {width} columns. "
                "Put quotes around a cell that holds the separator, such as a number with a "
                "decimal comma.",
            )
            continue
        if len(cells) != width:
            cells = [*cells, *[""] * width][:width]
        if cells != headers:
            yield place, cells


def _drop_totals(table: Table) -> None:
    """Leave out last rows such as `Total,,412`, whose first word is found nowhere above."""
    while len(table) > 1:
        scored = [column for column in table.columns if as_label(column[-1])]
        if not scored or (as_label(scored[0][-1]) or "").removesuffix(":") not in _TOTALS:
            return
        first, *others = scored
        if (first.codes == first.codes[-1]).sum() > 1:
            return
        if not others or not all(readings(column[-1]).is_number for column in others):
            return
        if "total" not in first[-1].lower() and not any(map(_ends_in_its_sum_or_mean, others)):
            return  # An item may well be called "sum".
        table.notes.append(
            f"{table.name}: {first.origin.unit} {first.places[-1]} ({quoted(first[-1])}) "
            "sums up the rows above it and was left out."
        )
        above = first.places < first.places[-1]
        table.columns = [column.take(above) for column in table.columns]


def _ends_in_its_sum_or_mean(column: Column) -> bool:
    numbers = np.array(column.distinct_numbers_among_words, dtype=float)[column.codes]
    above = numbers[:-1][~np.isnan(numbers[:-1])]
    return bool(
        above.size and np.isclose([above.sum(), above.mean()], numbers[-1], atol=0.05).any()
    )
