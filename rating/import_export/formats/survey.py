"""Exports from Qualtrics and SurveyMonkey, whose headers take two or three rows."""

import re

import numpy as np

from assay.tables import Column, Table
from assay.tables.cells import as_label, name_key
from rating.import_export.formats import questions
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import without

NAME = "a survey's responses"
_IMPORT_ID = re.compile(r'\{\s*"+ImportId"+\s*:\s*"+([^"]*)')
_RESPONSES = ("ResponseId", "Respondent ID")
_PEOPLE = ("PROLIFIC_PID", "RecipientEmail", "Email Address")
#: Qualtrics's previews, tests and spam, in words and by number.
_TRIALS = ("survey preview", "survey test", "spam", "survey preview spam", "1", "2", "8", "9")
_MONKEYS_OWN = re.compile(
    r"(respondent|collector)id|(start|end)date|(ip|email)address|(first|last)name|customdata\d*"
)


def recognises(file: File) -> bool:
    return bool(_header_rows(file.table))


def read(file: File) -> FileTable:
    rows = _header_rows(file.table)
    monkey = file.table.has("Respondent ID")
    wordings = _monkey(file.table) if monkey else _qualtrics(file.table, rows)
    table = without(file.table, np.arange(len(file.table)) < rows, "Further rows of headers")
    if not monkey and (status := table.find("Status")):
        trials = status.where(lambda cell: as_label(cell) in _TRIALS)
        table = without(table, trials, "Previews, tests and spam left out")
    named = file.column_for("rater")
    who = [table.find(name) for name in (*([named.name] if named else []), *_PEOPLE, *_RESPONSES)]
    ids = zip(*(column.keys() for column in who if column), strict=True)
    raters = [next(filter(None, row), "") for row in ids] or [""] * len(table)
    both = zip(table.columns, wordings, strict=True)
    left_out = file.choices.set_aside
    asked = {c: w for c, w in both if w and c not in who and name_key(c.name) not in left_out}
    return questions.read(file, table, raters, asked)


def _header_rows(table: Table) -> int:
    """How many of the table's first rows belong to its header."""
    for row in range(min(2, len(table))):
        if any(_IMPORT_ID.match(column[row]) for column in table.columns):
            return row + 1
    response = table.find(*_RESPONSES)
    if response is None:
        return 0
    is_monkey = table.has("Respondent ID", "Collector ID") and not response[0]
    return int(is_monkey or name_key(response[0]) == "responseid")


def _qualtrics(table: Table, rows: int) -> list[str]:
    """Each column's question, or blank for one of the tool's own, such as a timer."""

    def wording(column: Column) -> str:
        found = _IMPORT_ID.match(column[rows - 1])
        tag = found[1] if found else column.name
        if not re.fullmatch(r"(\d+_)?Q(ID)?\d+([_.#]\d+)*(_TEXT)?", tag):
            return ""
        text = column.name if found and rows == 1 else column[0] or column.name
        loop = re.match(r"\d+(?=_Q)", tag)
        return f"{text} [{loop[0]}]" if loop and not text.startswith(loop[0]) else text

    return list(map(wording, table.columns))


def _monkey(table: Table) -> list[str]:
    """A question with several rows is named once, above the first."""
    wordings, question = [], ""
    for column in table.columns:
        question = question if re.fullmatch(r"column \d+", column.name) else column.name
        row = "" if column[0].endswith("Response") else column[0]
        is_own = _MONKEYS_OWN.fullmatch(name_key(question))
        wordings.append("" if is_own else f"{question} [{row}]" if row else question)
    return wordings
