"""Responses saved from Google Forms or Microsoft Forms."""

import re

from assay.tables import Column
from assay.tables.cells import as_key, name_key
from rating.import_export import headers
from rating.import_export.formats import questions
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.roles import RATER_ROLES

NAME = "a form's responses"
_STAMPS = ("Timestamp", "Completion time", "Zeitstempel", "Horodateur", "Marca temporal")
_OWN = re.compile(r"id|starttime|lastmodifiedtime|(total)?(score|points)|language")
_WHO = re.compile(
    r"(whatis|what's|please)?(enter)?(your)?(full|first|user|rater|reviewer)?"
    r"(name|e?mail(address)?|initials)\d?\W*|whoareyou\W*"
)


def recognises(file: File) -> bool:
    table = file.table
    stamps = [column for column in table.columns if name_key(column.name) in map(name_key, _STAMPS)]
    laid_out = {"value", "scores", *RATER_ROLES} & set(file.choices.roles.values())
    has_outputs = file.column_for("text") and not file.column_for("item")
    if not stamps or laid_out or has_outputs or table.find("value", "rating", "label"):
        return False
    asked = _questions(file).values()
    # With no question mark, only the timestamp's place tells a form from any other table.
    leads = stamps[0] in table.columns[:3] and not table.has("item")
    return any(headers.is_question(n) or (leads and ("[" in n or n.count(" ") > 1)) for n in asked)


def read(file: File) -> FileTable:
    table = file.table
    who = [
        file.column_for("rater"),
        *(c for c in table.columns if _WHO.fullmatch(name_key(c.name))),
    ]
    names = [[_name(cell) for cell in column.texts()] for column in who if column]
    stamps = table.column(*_STAMPS).keys()
    # With no name, each response is taken for another person's.
    nameless = [f"Response {row + 1}, {stamp}" for row, stamp in enumerate(stamps)]
    raters = [next(filter(None, row)) for row in zip(*names, nameless, strict=True)]
    if count := sum(map(str.__eq__, raters, nameless)):
        table.notes.append(f"Responses with no name, each taken for another person's: {count:,}.")
    return questions.read(file, table, raters, _questions(file))


def _name(cell: str) -> str:
    return "" if cell.strip().lower() == "anonymous" else as_key(cell)


def _questions(file: File) -> dict[Column, str]:
    rater = file.column_for("rater")
    left_out = file.choices.set_aside | set(map(name_key, _STAMPS))
    return {
        column: column.name
        for column in file.table.columns
        if column is not rater
        and (name := name_key(column.name)) not in left_out
        and not (_OWN.fullmatch(name) or _WHO.fullmatch(name))
        and not column.name.startswith(("Points - ", "Feedback - "))
        and (" " in column.name or not headers.is_fact(column.name) or name.startswith("comment"))
    }
