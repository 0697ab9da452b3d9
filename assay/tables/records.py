"""JSON and JSON Lines: records, columns, or rows under a header."""

import json
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from assay.tables.cells import as_text, quoted
from assay.tables.column import Origin
from assay.tables.grid import from_grid, matches
from assay.tables.limits import TableError
from assay.tables.table import Table, from_records

_LEAD = r"(?:\s|//[^\r\n]*+)*+"
_SPACE = re.compile(_LEAD)
_LOOKS_LIKE_JSON = re.compile(_LEAD + r"(?:\{\s*[\"'}]|\[\s*[{\[\]])")
_LIST_OF_RECORDS = re.compile(_LEAD + r"\[(?=\s*\{)")
#: A whole line that the next one does not carry on, as it would in one long document.
_LINE_OF_ITS_OWN = re.compile(
    r"(?<![^\n])[^\n]{3,}+(?<![,\[])(?<![,\[]\r)(?=\s*+\Z|\n++[^\s\"}\]])"
)
_LISTS_IN_A_ROW = {"messages", "conversation", "conversations", "chat"}
_DECODER = json.JSONDecoder()


def looks_like_json(text: str) -> bool:
    """Whether `text` opens as JSON records or rows do. Nothing is parsed."""
    return bool(_LOOKS_LIKE_JSON.match(text))


def _not_json(error: json.JSONDecodeError) -> str:
    cause = error.msg.removesuffix(" at").lower()
    return f", column {error.colno}: this is not valid JSON ({cause})."


@contextmanager
def json_errors(name: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise TableError(f"{name}, line {error.lineno}{_not_json(error)}") from error
    except RecursionError as error:
        raise TableError(f"{name} is nested too deeply to be a table.") from error
    except TableError:
        raise
    except ValueError as error:
        raise TableError(f"{name} holds a number with too many digits.") from error


def read_json(origin: Origin, text: str, expected: Set[str]) -> Table:
    """The table in JSON or JSON Lines. The `expected` names settle which way it is laid out."""
    records, lines = replace(origin, unit="record"), replace(origin, unit="line")
    with json_errors(origin.name):
        if opening := _LIST_OF_RECORDS.match(text):
            return _records(records, enumerate(_list(text, opening.end()), 1))
        values = _values(text, lines)
        first = list(islice(values, 2))
        if len(first) == 1 and not origin.faulty:
            return _document(origin, first[0][1], expected)
        if first and isinstance(first[0][1], list):
            return _grid(lines, chain(first, values), expected)
        return _records(lines, chain(first, values))


def parse_json(name: str, text: str) -> Any:
    """A whole document, with the same leniency. JSON Lines comes back as a list."""
    with json_errors(name):
        if opening := _LIST_OF_RECORDS.match(text):
            return list(_list(text, opening.end()))
        values = [value for _, value in _values(text, Origin(name, "line"))]
        return values[0] if len(values) == 1 else values


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _values(text: str, origin: Origin) -> Iterator[tuple[int, Any]]:
    """Each top-level value, with its first line. In JSON Lines, a broken line hides no other."""
    line, counted, position = 1, 0, _skip(text, 0)
    while position < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
            yield line, value
        except json.JSONDecodeError:
            if not (own := _LINE_OF_ITS_OWN.match(text, position)):
                raise
            try:
                _DECODER.raw_decode(own[0].rstrip())
            except json.JSONDecodeError as error:
                origin.pass_over(line, _not_json(error))
            position = own.end()
        position = _skip(text, position + text.startswith(",", position))


def _list(text: str, position: int) -> Iterator[Any]:
    """A list's entries one at a time: a million records held at once would take a gigabyte."""
    while not text.startswith("]", position := _skip(text, position)):
        value, position = _DECODER.raw_decode(text, position)
        yield value
        position = _skip(text, position)
        if text.startswith(",", position):
            position += 1
        elif not text.startswith("]", position):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
    if (end := _skip(text, position + 1)) < len(text):
        raise json.JSONDecodeError("Extra data after the list", text, end)


def _records(origin: Origin, values: Iterable[tuple[int, Any]]) -> Table:
    return from_records(origin, (row for row in _all_of(dict, origin, values) if row[1]))


def _grid(origin: Origin, values: Iterable[tuple[int, Any]], expected: Set[str]) -> Table:
    rows = ((place, list(map(as_text, row))) for place, row in _all_of(list, origin, values))
    return from_grid(origin, rows, expected)


def _all_of(
    kind: type, origin: Origin, values: Iterable[tuple[int, Any]]
) -> Iterator[tuple[int, Any]]:
    for place, value in values:
        if isinstance(value, kind):
            yield place, value
        elif value is not None:
            wanted = "an object" if kind is dict else "a list"
            origin.pass_over(
                place, f": {quoted(as_text(value))} is not {wanted}, as a row must be."
            )


def _document(rows: Origin, document: Any, expected: Set[str]) -> Table:
    name, origin = rows.name, replace(rows, unit="record")
    if isinstance(document, list):
        return _grid(rows, enumerate(document, 1), expected)
    if not isinstance(document, dict):
        raise TableError(f"{name} holds one value, not a table.")
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys():
        return _grid(rows, enumerate([lists["columns"], *lists["data"]], 1), expected)
    nested = [key for key, value in lists.items() if value and isinstance(value[0], dict)]
    if matches(nested, _LISTS_IN_A_ROW) or isinstance(document.get("fields"), dict):
        return _records(origin, [(1, document)])  # One line of a file, such as a chat's messages.
    if nested and matches(list(document), expected) < 2:
        return _best_list(origin, {key: lists[key] for key in nested}, expected)
    if lists and len(lists) == len(document):
        return _records(origin, enumerate(_columns(name, lists), 1))
    if document and all(isinstance(value, dict) for value in document.values()):
        return _records(origin, enumerate(_keyed(document, expected), 1))
    return _records(origin, [(1, document)])


def _best_list(origin: Origin, lists: dict[str, list[Any]], expected: Set[str]) -> Table:
    """The records inside a wrapper such as {"ratings": [...]}."""
    fits = {key: matches(list(records[0]), expected) for key, records in lists.items()}
    best = [key for key, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise TableError(
            f"{origin.name} holds several tables: {', '.join(map(quoted, best[:10]))}. "
            "Save each in a file of its own."
        )
    table = _records(origin, enumerate(lists[best[0]], 1))
    if len(lists) > 1:
        table.notes.append(f"{origin.name}: only the list {quoted(best[0])} was read.")
    return table


def _columns(name: str, columns: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    (first, size), *others = ((key, len(cells)) for key, cells in columns.items())
    if uneven := [
        f"{name}: column {quoted(key)} has {length} values but {quoted(first)} has {size}, so the "
        "rows cannot be lined up. Write null for a gap."
        for key, length in others
        if length != size
    ]:
        raise TableError(*uneven)
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _keyed(document: dict[str, dict[str, Any]], expected: Set[str]) -> Iterator[dict[str, Any]]:
    """{column: {row: cell}}, as pandas writes by default, or {row: {column: cell}}."""
    inner = list(dict.fromkeys(key for cells in document.values() for key in cells))
    if matches(inner, expected) > matches(list(document), expected):
        return ({"index": row, **cells} for row, cells in document.items())
    numbered = inner == [str(number) for number in range(len(inner))]
    return (
        ({} if numbered else {"index": row})
        | {column: cells.get(row) for column, cells in document.items()}
        for row in inner
    )
