"""Argilla's records, flat or nested. Responses are people's ratings, and suggestions a judge's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from assay.tables.cells import as_text
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import (
    Record,
    Records,
    about_the_item,
    is_comment,
    structure,
)
from rating.import_export.roles import names_for

NAME = "a file from Argilla"
_FLAT = re.compile(r"(.+)\.(responses|suggestion)(\.\w+)?")
_OWN = {"id", "_server_id", "external_id", "status", "inserted_at", "updated_at", "vectors"}
_NESTED = {"fields", "metadata", "responses", "suggestions"}


class Given(NamedTuple):
    question: str
    rater: str
    kind: str
    value: Any
    status: str | None = None


def recognises(file: File) -> bool:
    table = file.table
    if any(_FLAT.fullmatch(name) for name in table.headers):
        return True
    nested = table.has("fields", "responses") or table.has("fields", "suggestions")
    return nested and isinstance(structure(table.column("fields")[0]), dict)


def read(file: File) -> FileTable:
    records, rows = Records.in_place_of(file.table), []
    answers = defaultdict(list)
    for place, row in file.table.records():
        file.at = f"{records.origin.unit} {place}"
        given = [*_flat(row), *_nested(row)]
        rows.append((place, _item(row), given))
        for one in given:
            answers[one.question].append(one.value)
    comments = {question for question, values in answers.items() if is_comment(question, values)}
    for place, item, given in rows:
        records.add(place, item, _ratings(given, comments, records))
    return records.reading()


def _item(row: dict[str, str]) -> Record:
    fields = structure(row.get("fields", "")) or {}
    flat = {n: cell for n, cell in row.items() if n not in _OWN | _NESTED and not _FLAT.match(n)}
    data = flat | (structure(row.get("metadata", "")) or {}) | fields
    if len(fields) == 1 and not any(name.lower() in names_for("text") for name in data):
        data["text"] = data.pop(next(iter(fields)))
    key = data.pop("item", "") or row.get("external_id") or row.get("id") or row["_server_id"]
    return about_the_item(data) | {"item": key}


def _flat(row: dict[str, str]) -> Iterator[Given]:
    for name, cell in row.items():
        found = _FLAT.fullmatch(name)
        if not found or found[3] or not cell:
            continue
        if found[2] == "suggestion":
            yield Given(
                found[1], row.get(f"{name}.agent") or "suggestion", "judge", structure(cell)
            )
            continue
        values, users = _list(cell), _list(row[f"{name}.users"])
        statuses = _list(row.get(f"{name}.status", "")) or [None] * len(values)
        for value, user, status in zip(values, users, statuses, strict=True):
            yield Given(found[1], as_text(user), "human", value, status)


def _list(cell: str) -> list[Any]:
    # NumPy, and so pandas, writes a list with spaces in place of commas.
    if cell.startswith("[") and "," not in cell:
        cell = re.sub(r"(?<=[\d'.])\s+(?=[\d-]|'\S)(?=(?:[^']*'[^']*')*[^']*\Z)", ", ", cell)
    found = structure(cell)
    return found if isinstance(found, list) else [found] if cell else []


def _nested(row: dict[str, str]) -> Iterator[Given]:
    """Version 2 has them by question. Version 1 has a list, with a response for each person."""
    responses = structure(row.get("responses", "")) or {}
    if isinstance(responses, dict):
        answers = [(q, one, one["value"]) for q, listed in responses.items() for one in listed]
    else:
        answers = [(q, r, a["value"]) for r in responses for q, a in (r["values"] or {}).items()]
    for question, response, value in answers:
        yield Given(question, as_text(response["user_id"]), "human", value, response.get("status"))
    suggestions = structure(row.get("suggestions", "")) or {}
    if isinstance(suggestions, list):
        suggestions = {one["question_name"]: one for one in suggestions}
    for question, one in suggestions.items():
        yield Given(question, one.get("agent") or "suggestion", "judge", one["value"])


def _ratings(given: list[Given], comments: set[str], records: Records) -> list[Record]:
    submitted = [one for one in given if one.status in (None, "submitted")]
    records.skipped["Drafts and discarded responses left out"] += len(given) - len(submitted)
    said: dict[str, list[str]] = defaultdict(list)
    for one in submitted:
        said[one.rater] += [as_text(one.value)] if one.question in comments else []
    ratings = []
    for question, rater, kind, value, _ in submitted:
        if isinstance(value, list) and not all(isinstance(part, str) for part in value):
            records.skipped["Rankings and spans left out, as they rate no whole output"] += 1
        elif question not in comments:
            value = " + ".join(sorted(value)) if isinstance(value, list) else value
            rating = {"rater": rater, "rater_kind": kind, "criterion": question, "value": value}
            ratings.append(rating | {"comment": "\n".join(said[rater])})
    return ratings
