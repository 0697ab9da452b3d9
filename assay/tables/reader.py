"""From a path or bytes to a table. The content decides the format, not the file's name."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import chardet

from assay.errors import Faults
from assay.tables.cells import name_key, quoted
from assay.tables.column import Origin
from assay.tables.delimited import read_delimited
from assay.tables.limits import MAX_BYTES, TableError, check_bytes
from assay.tables.records import looks_like_json, read_json
from assay.tables.table import Table
from assay.tables.workbook import SIGNATURES, read_workbook

_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")
_BINARY = re.compile(r"%PDF|[^\n]{0,200}?[\x01-\x08]|.{0,500}?\x00.\x00.\x00", re.S)


def read_table(
    source: str | os.PathLike[str] | bytes,
    name: str | None = None,
    *,
    expect: Iterable[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    faults: Faults | None = None,
) -> Table:
    """Read CSV, TSV, JSON, JSON Lines or xlsx, or raise `TableError` with the place and cause.

    `expect` lists column names that the file may have. They help to find the header under a title,
    and the sheet, unless `sheet` names it. The `encoding` is detected unless it is given, and the
    table's notes name any but UTF-8. `source` is a path or bytes, and `name` is what errors call
    it. Returns a `Table`.

    Within the block of `faults`, a broken row, a missing column or a refused cell is noted there,
    and reading goes on with a stand-in. Nothing that is read may be acted on before the block ends.
    """
    if faults is None:
        with Faults(TableError) as own:
            return read_table(
                source, name, expect=expect, sheet=sheet, encoding=encoding, faults=own
            )
    if not isinstance(source, bytes):
        name, source = name or Path(source).name, read_bytes(source)
    name = name or "The file"
    check_bytes(name, len(source))
    expected = {name_key(column) for column in expect if column}
    origin = Origin(name, faults=faults)
    if source.startswith(SIGNATURES):
        return read_workbook(origin, source, expected, sheet)
    text, notes = read_text(source, name, encoding)
    if _BINARY.match(text):
        raise TableError(f"{name} is not a table. Save it as CSV, TSV, JSON, JSON Lines or xlsx.")
    table = (read_json if looks_like_json(text) else read_delimited)(origin, text, expected)
    table.notes[:0] = notes
    return table


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The content of a file or pipe. Raises `TableError` if it is unreadable or too large."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_bytes(Path(path).name, size)
            data = file.read(size or MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise TableError(f"{path} cannot be read: {(error.strerror or '').lower()}.") from error
    check_bytes(Path(path).name, len(data))
    return data


class Text(NamedTuple):
    text: str
    notes: list[str]


def read_text(data: bytes, name: str = "The file", encoding: str | None = None) -> Text:
    """A file's text, with a note that names its encoding unless that is UTF-8."""
    encoding = encoding or _detected(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise TableError(
            f"{name} is not text in the encoding {encoding}. Save it as UTF-8 in CSV, TSV, JSON or "
            "JSON Lines, or as xlsx (assay import --encoding names another)."
        ) from error
    except (LookupError, ValueError) as error:
        raise TableError(
            f"There is no encoding {quoted(encoding)}. Name one such as utf-8 or windows-1251."
        ) from error
    note = (
        f"{name} was read in the encoding {encoding}. If letters look wrong, save it as UTF-8 "
        "(assay import --encoding names another)."
    )
    is_ascii = text.isascii() and len(text) == len(data)
    is_utf8 = is_ascii or name_key(encoding) in ("utf8", "utf8sig")
    return Text(_unfenced(text), [] if is_utf8 else [note])


def _detected(data: bytes) -> str:
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=MAX_BYTES)
    return found["encoding"] or "utf-8"


def _unfenced(text: str) -> str:
    """Without the code fence that copying from a chat or a README leaves."""
    fence = _FENCE.match(text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text
