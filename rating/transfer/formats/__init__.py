"""Other tools' result files, each turned into the records of an ordinary long ratings file."""

import re
from typing import Any

from assay.tables import Table, TableError
from assay.tables.column import Origin
from assay.tables.reader import read_text
from assay.tables.records import looks_like_json, parse_json
from assay.tables.table import from_records
from rating.transfer.formats import inspect, label_studio, promptfoo
from rating.transfer.formats.results import Results

_HEAD_BYTES = 1_000_000
# Only a file with one of these near its start is worth parsing whole to find out.
_TELLTALES = re.compile(rb'"(results|eval)"\s*:\s*\{|"(annotations|completions)"\s*:\s*\[')


def read_results(name: str, data: bytes) -> Table | None:
    """None if no tool that Assay knows wrote this file."""
    document = inspect.unpack(name, data) if data.startswith(b"PK") else _json(name, data)
    for tool in (promptfoo, inspect, label_studio):
        if tool.recognises(document):
            results = Results()
            try:
                tool.read(document, results)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                raise TableError(
                    f"{name} looks like a file from {tool.NAME}, but {results.reading} is not in "
                    f"the form that Assay knows ({type(error).__name__}: {error})."
                ) from error
            if not results.records:
                raise TableError(f"{name} is from {tool.NAME}, but holds no outputs to import.")
            table = from_records(Origin(name, tool.UNIT), results.records)
            table.notes = [f"{name} was read as a file from {tool.NAME}.", *results.notes()]
            return table
    return None


def _json(name: str, data: bytes) -> Any:
    # Without its zero bytes, UTF-16 spells these words as every other encoding does.
    if not _TELLTALES.search(data[:_HEAD_BYTES].replace(b"\x00", b"")):
        return None
    text = read_text(data, name).text
    return parse_json(name, text) if looks_like_json(text) else None
