"""Batches from Mechanical Turk and Toloka. Answers are criteria, and rejected work is left out."""

import re
from typing import Any

from assay.tables import Column, Table
from assay.tables.cells import as_label, as_text, name_key
from rating.import_export import evidence, guesses, headers
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import digest, is_comment, structure, without

NAME = "a crowd batch"
_INPUT = re.compile(r"input[.:]\s*(.+)", re.I)
_ANSWER = re.compile(r"(?:answer\.|output:)\s*(.+)", re.I)
_WORKERS = ("WorkerId", "ASSIGNMENT:worker_id")
_STATUSES = ("AssignmentStatus", "ASSIGNMENT:status")
_UNUSED = ("rejected", "expired", "skipped", "active")


def recognises(file: File) -> bool:
    return bool(file.table.find(*_WORKERS)) and any(map(_ANSWER.match, file.table.headers))


def read(file: File) -> FileTable:
    table = file.table
    if status := table.find(*_STATUSES):
        unused = status.where(lambda cell: as_label(cell) in _UNUSED)
        table = without(table, unused, "Rejected or unfinished assignments left out")
    roles = dict.fromkeys(table.columns, "ignore") | _inputs(table)
    roles[table.column(*_WORKERS)] = "rater"
    if seconds := table.find("WorkTimeInSeconds"):
        roles[seconds] = "seconds"
    for name, cells in _answers(table).items():
        column = table.add(name, cells)
        if is_comment(name, column.distinct):
            roles[column] = "ignore" if "comment" in roles.values() else "comment"
        else:
            is_rating = evidence.sort_of(column) and not _is_about_the_work(name)
            roles[column] = "scores" if is_rating else "ignore"
    roles[table.add("rater_kind", ["human"] * len(table))] = "rater_kind"
    table.columns = [column for column in table.columns if not _ANSWER.match(column.name)]
    return FileTable(table, {column: roles[column] for column in table.columns})


def _is_about_the_work(name: str) -> bool:
    """Such as the time spent or a worker's age, which the task's page sent along."""
    own = {"time", "seconds", "duration", "ms", "id", "age", "gender", "consent", "browser", "code"}
    return not own.isdisjoint(headers.words(name))


def _inputs(table: Table) -> dict[Column, str]:
    inputs = {c: found[1] for c in table.columns if (found := _INPUT.fullmatch(c.name))}
    bare = Table(table.name, [column.named(name) for column, name in inputs.items()])
    roles = dict(zip(inputs, guesses.lay_out(bare, ratings=False).roles.values(), strict=True))
    if "text" not in roles.values():
        prose = [c for c, role in roles.items() if role == "extra" and " " in "".join(c.distinct)]
        roles |= dict.fromkeys(prose, "text") if len(prose) == 1 else {}
    named = [column for column, role in roles.items() if role == "item"]
    if named and name_key(inputs[named[0]]) in ("item", "itemid"):
        return roles
    roles |= dict.fromkeys(named, "extra") | {
        c: "system" for c in roles if roles[c] == "item_system"
    }
    rows = zip(*(column.keys() for column in inputs), strict=True)
    task = table.find("HITId", "ASSIGNMENT:task_id")
    if task or inputs:
        roles[task or table.add("task", map(digest, rows))] = "item"
    return roles


def _answers(table: Table) -> dict[str, list[str]]:
    """By question. Crowd elements write a tick for every option, as JSON or in columns."""
    columns = {found[1]: c for c in table.columns if (found := _ANSWER.fullmatch(c.name))}
    rows = []
    for row in range(len(table)):
        given: dict[str, Any] = {}
        for name, column in columns.items():
            question, _, option = name.partition(".")
            if name == "taskAnswers":
                given |= (structure(column[row]) or [{}])[0]
            elif option:
                given.setdefault(question, {})[option] = column[row]
            else:
                given[name] = column[row]
        rows.append(given)
    names = dict.fromkeys(name for given in rows for name in given)
    return {name: [_choice(given.get(name)) for given in rows] for name in names}


def _choice(answer: Any) -> str:
    if not isinstance(answer, dict):
        return as_text(answer)
    if len(answer) == 1:
        return as_text(next(iter(answer.values())))
    ticked = (name for name, tick in answer.items() if as_label(as_text(tick)) in ("true", "1"))
    return " + ".join(sorted(ticked))
