"""Label Studio's CSV and JSON-MIN: a row per annotation, with the task's data beside it.

Nothing there marks which columns are the controls, so only those that show it become criteria.
"""

from typing import Any

from assay.tables import Column, Table
from assay.tables.cells import as_key, as_text, name_key
from rating.import_export import evidence, guesses, headers
from rating.import_export.formats import label_studio
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Records, is_comment, structure
from rating.import_export.roles import names_for

NAME = label_studio.NAME
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_CONTROLS = {"rating", "number", "choices", "selected"}


def recognises(file: File) -> bool:
    return file.table.has("id", "annotator", "annotation_id")


def read(file: File) -> FileTable:
    table, people = file.table, Records.in_place_of(file.table)
    task, annotator = table.column("id"), table.column("annotator")
    others = [
        column for column in table.columns if name_key(column.name) not in map(name_key, _OWN)
    ]
    shown = [file.column_for(role) for role in ("text", "text_b", "input", "context", "system")]
    controls = _controls(table, [column for column in others if column not in shown], task)
    data = Table(table.name, [column for column in others if column not in controls])
    roles = dict.fromkeys(table.columns, "ignore") | guesses.lay_out(data, ratings=False).roles
    roles |= {c: "extra" for c in data.columns if roles[c] == "item" and c.name != "item"}
    roles |= {c: "system" for c in data.columns if roles[c] == "item_system"}
    roles |= {column: "seconds" for column in table.columns if column.name == "lead_time"}
    for column in controls:
        answers = column.holding(column.map(lambda cell: _answer(structure(cell))))
        del roles[column]
        if not is_comment(column.name, answers.distinct):
            roles[answers] = "scores" if evidence.sort_of(answers) else "ignore"
        else:
            roles[answers] = "ignore" if "comment" in roles.values() else "comment"
    names = annotator.map(
        lambda cell: (
            cell and label_studio.annotator({"completed_by": structure(as_key(cell))}, people)
        )
    )
    del roles[annotator], roles[task]
    roles[annotator.holding(names)] = "rater"
    if "item" not in roles.values():
        roles[task.holding(task.map(lambda cell: f"task-{as_key(cell)}"))] = "item"
    table.columns = list(roles)
    roles[table.add("rater_kind", ["human"] * len(table))] = "rater_kind"
    return FileTable(table, roles)


def _controls(table: Table, others: list[Column], task: Column) -> list[Column]:
    possible = [c for c in others if not headers.is_fact(c.name) or is_comment(c.name, c.distinct)]
    sure = [
        column
        for column in others
        if _is_structured(column)
        or (column in possible and evidence.differs_within(column, [task]))
    ]
    unsure = [column for column in possible if column not in sure]
    order = {name_key(name): place for place, name in enumerate(table.headers)}
    if 0 < order["id"] < order["annotator"] < order["annotationid"]:
        # JSON-MIN writes the data, the id, the controls and then the annotator.
        return sure + [column for column in unsure if order[name_key(column.name)] > order["id"]]
    found = any(not is_comment(column.name, column.distinct) for column in sure)
    if found and len(set(task.keys())) < len(task):
        return sure  # What several annotators never differ on is likelier to be the task's data.
    short = [c for c in unsure if evidence.sort_of(c) not in ("", evidence.NUMBERS)]
    named = [column for column in short if headers.is_quality(column.name)]
    usual = [c for c in short if name_key(c.name) in (*names_for("value"), "choice")]
    comments = [c for c in unsure if "" in c.distinct and is_comment(c.name, c.distinct)]
    return sure + comments + (named or (usual if len(usual) == 1 and not found else []))


def _is_structured(column: Column) -> bool:
    first = structure(next(filter(None, column.distinct), ""))
    first = first[0] if isinstance(first, list) and first else first
    return isinstance(first, dict) and bool(_CONTROLS & first.keys())


def _answer(value: Any) -> str:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict) or "start" in value:
        return as_text(value)
    if "choices" in value:
        return " + ".join(sorted(map(str, value["choices"])))
    if "selected" in value:
        return label_studio.SIDES[value["selected"]]
    return as_text(value.get("rating", value.get("number", value)))
