"""Spreadsheet workbooks: the sheet that holds the table."""

import re
from collections.abc import Iterator, Set
from io import BytesIO
from itertools import islice
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from assay.tables.cells import as_text, name_key, quoted
from assay.tables.column import Origin
from assay.tables.grid import HEAD_ROWS, filled, from_grid, header_index, matches
from assay.tables.limits import TableError, check_shape, check_unpacked
from assay.tables.table import Row, Table

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')


def read_workbook(origin: Origin, data: bytes, expected: Set[str], sheet: str | None) -> Table:
    """The table on the named `sheet`, or else on the one with most of the `expected` names."""
    name = origin.name
    try:
        if data.startswith(b"PK"):
            _check_size(name, data)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = [book.get_sheet_by_name(title) for title in _titles(name, book, sheet)]
    except (CalamineError, BadZipFile) as error:
        raise TableError(
            f"{name} is not a workbook that can be opened: it may be damaged, protected by a "
            "password or another kind of archive. Save it again as xlsx or CSV."
        ) from error
    sheets = [one for one in sheets if one.start and any(filled(_rows(one)))]
    if not sheets:
        raise TableError(f"{name} is empty.")
    chosen = _choose(name, sheets, expected)
    table = from_grid(origin, _rows(chosen), expected)
    if len(sheets) > 1:
        table.notes.append(f"{name}: only the sheet {quoted(chosen.name)} was read.")
    return table


def _check_size(name: str, data: bytes) -> None:
    """Before opening: a sheet is held as a full rectangle, however few of its cells are used."""
    with ZipFile(BytesIO(data)) as archive:
        check_unpacked(name, sum(entry.file_size for entry in archive.infolist()))
        for path in archive.namelist():
            if not path.startswith("xl/worksheets/"):
                continue
            with archive.open(path) as part:
                if last := _LAST_CELL.search(part.read(4096)):
                    letters = reversed(last[1])
                    columns = sum((letter - 64) * 26**i for i, letter in enumerate(letters))
                    check_shape(name, int(last[2]), columns)


def _titles(name: str, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    titles = [title for title in book.sheet_names if name_key(title) == name_key(wanted)]
    if not titles:
        raise TableError(
            f"{name} has no sheet {quoted(wanted)}. "
            f"Its sheets are {', '.join(map(quoted, book.sheet_names))}."
        )
    return titles


def _choose(name: str, sheets: list[CalamineSheet], expected: Set[str]) -> CalamineSheet:
    heads = [list(islice(filled(_rows(sheet)), HEAD_ROWS)) for sheet in sheets]
    headers = [head[header_index(head, expected)][1] for head in heads]
    fits = [(matches(names, expected), len(names) > 1) for names in headers]
    best = fits.index(max(fits))
    alike = [s.name for s, names in zip(sheets, headers, strict=True) if names == headers[best]]
    if len(alike) > 1:
        raise TableError(
            f"{name}: the sheets {', '.join(map(quoted, alike))} have the same columns. "
            "Name the one to read, or put their rows on one sheet."
        )
    return sheets[best]


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    """A cell merged down several rows is stored in the first, and stands for all of them."""
    indent = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        merged.setdefault(top, []).append((left - indent, bottom))
    carried: list[tuple[int, int, str]] = []
    for index, values in enumerate(sheet.iter_rows()):
        cells = list(map(as_text, values))
        carried = [entry for entry in carried if entry[1] >= index]
        for column, _, text in carried:
            cells[column] = text
        for column, bottom in merged.get(index, []):
            if 0 <= column < len(cells):
                carried.append((column, bottom, cells[column]))
        yield index + 1, cells
