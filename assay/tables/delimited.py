"""CSV and its kin: any of four separators, with quotes as spreadsheets write them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import islice
from typing import Any

from assay.tables.cells import FORMULA
from assay.tables.column import Origin
from assay.tables.grid import HEAD_ROWS, filled, from_grid, header_index, matches
from assay.tables.limits import MAX_CELL_CHARACTERS
from assay.tables.table import Row, Table

_SEPARATORS = "\t;,|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_DECLARED = re.compile(r'"?sep=([\t;,|])"?(?=[\r\n])', re.I)
_HEAD_CHARACTERS = 1_000_000


def read_delimited(origin: Origin, text: str, expected: Set[str]) -> Table:
    """The table in `text`. The `expected` names help to find its separator and header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate, expected))
    head = _head(text, separator)
    names = head[header_index(head, expected)][1] if head else []
    spaced = any(cell.startswith(" ") for cell in names[1:])
    first_line = _LINE.match(text)
    carriage_returns = bool(first_line and "\r" in first_line[0])

    def tidy(cell: str) -> str:
        if carriage_returns:
            cell = cell.replace("\r\n", "\n").replace("\r", "\n")
        return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell

    origin = replace(origin, decimal_comma=separator == ";")
    options: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced}
    unspaced = _without_spaces_round_quotes(text, separator)
    if separator == "\t" and _is_unquoted(text, unspaced, **options):
        unspaced, options["quoting"] = text, csv.QUOTE_NONE
    return from_grid(origin, _rows(origin, unspaced, **options), expected, tidy)


def _is_unquoted(text: str, unspaced: str, **options: Any) -> bool:
    """Tab-separated files are often written with no quoting at all."""
    try:
        deque(csv.reader(_lines(unspaced if '"' in text else ""), strict=True, **options), 0)
    except csv.Error:
        return len({line.count("\t") for line in _lines(text) if line.strip()}) == 1
    return False


def _lines(text: str) -> Iterator[str]:
    # Not StringIO, which would hold a copy at four bytes a character.
    return (match[0] for match in _LINE.finditer(text))


def _rows(origin: Origin, text: str, **options: Any) -> Iterator[Row]:
    """Past a stray quote there is no telling where rows end, so only those before it are read."""
    place = 0
    try:
        for place, cells in enumerate(csv.reader(_lines(text), strict=True, **options), start=1):
            yield place, cells
    except csv.Error as error:
        origin.pass_over(
            place + 1,
            f": a cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters, or its "
            "quote is never closed."
            if "field limit" in str(error)
            else ": a cell opens with a quote but does not end with one. Close it, and write a "
            'quote inside a cell twice (""). The rows below it could not be checked.',
        )


def _head(text: str, separator: str) -> list[Row]:
    rows = csv.reader(_lines(text[:_HEAD_CHARACTERS]), delimiter=separator)
    return list(islice(filled(enumerate(rows, start=1)), HEAD_ROWS))


def _fit(text: str, separator: str, expected: Set[str]) -> tuple[int, float, int]:
    """How well a separator splits the first rows: names found, then evenness, then width."""
    head = _head(text, separator)
    widths = Counter(len(cells) for _, cells in head if len(cells) > 1)
    if not widths:
        return max((matches(cells, expected) for _, cells in head[:1]), default=0), 0, 1
    width, rows = widths.most_common(1)[0]
    return max(matches(cells, expected) for _, cells in head), rows / len(head), width


def _without_spaces_round_quotes(text: str, separator: str) -> str:
    if not any(stray in text for stray in (' "', '" ')):
        return text
    edge = re.escape(separator) + r"\r\n"
    cell = re.compile(rf'(?<![^{edge}]) *+("(?:[^"]++|"")*+") *+(?![^{edge}])')
    if all(match[0] == match[1] for match in cell.finditer(text)):
        return text
    return cell.sub(r"\1", text)
