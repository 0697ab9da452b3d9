"""CSV that a spreadsheet shows as text, and that `read_table` reads back unchanged."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from assay.tables.cells import FORMULA, as_text

# Semicolons and tabs too: a spreadsheet set to split on them would start a new cell there.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ | $')


def csv_lines(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield a line for `headers`, then one for each of `rows`. None is an empty cell."""
    for row in chain([headers], rows):
        yield ",".join(["" if cell is None or cell == "" else _cell(cell) for cell in row]) + "\n"


def _cell(value: Any) -> str:
    text = as_text(value)
    if isinstance(value, int | float):
        return text
    if FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
