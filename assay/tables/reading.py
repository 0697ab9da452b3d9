"""From a path or bytes to a table. The content decides the format, not the file's name."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path

from bs4.dammit import UnicodeDammit

from assay.tables.cells import name_key
from assay.tables.delimited import read_delimited
from assay.tables.limits import MAX_BYTES, TableError, check_bytes
from assay.tables.records import looks_like_json, read_json
from assay.tables.table import Table
from assay.tables.workbook import SIGNATURES, read_workbook

#: Tried in this order, unless a byte-order mark says otherwise.
_ENCODINGS = ["utf-8", "windows-1252"]
_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")
_BINARY = re.compile(r"%PDF|[^\n]{0,200}?[\x01-\x08]|.{0,500}?\x00.\x00.\x00", re.S)


def read_table(
    source: str | os.PathLike[str] | bytes,
    name: str | None = None,
    *,
    expect: Iterable[str] = (),
    sheet: str | None = None,
) -> Table:
    """Read CSV, TSV, JSON, JSON Lines or xlsx, or raise `TableError` with the place and cause.

    `expect` lists column names that the file may have. They help to find the header under a title,
    and the sheet, unless `sheet` names it.
    """
    if not isinstance(source, bytes):
        name, source = name or Path(source).name, read_bytes(source)
    name = name or "The file"
    check_bytes(name, len(source))
    expected = {name_key(column) for column in expect if column}
    if source.startswith(SIGNATURES):
        return read_workbook(name, source, expected, sheet)
    text = decode(source)
    if _BINARY.match(text):
        raise TableError(f"{name} is not a table. Save it as CSV, TSV, JSON, JSON Lines or xlsx.")
    if looks_like_json(text):
        return read_json(name, text, expected)
    return read_delimited(name, text, expected)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_bytes(Path(path).name, size)
            data = file.read(size or MAX_BYTES + 1)  # A pipe has no size.
    except OSError as error:
        raise TableError(f"{path} cannot be read: {(error.strerror or '').lower()}.") from error
    check_bytes(Path(path).name, len(data))
    return data


def decode(data: bytes) -> str:
    if len(data) <= len(BOM_UTF8):
        return ""
    return _unfenced(UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or "")


def _unfenced(text: str) -> str:
    """Without the code fence that copying from a chat or a README leaves."""
    fence = _FENCE.match(text)
    return text[fence.end() :].rstrip().removesuffix("```") if fence else text
