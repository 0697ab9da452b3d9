"""Label Studio's JSON export. Each control is a criterion; predictions are judges' ratings."""

import re
from dataclasses import replace
from typing import Any

from assay.tables import Table
from assay.tables.cells import as_key, name_key
from rating.transfer.formats.results import Results, key
from rating.transfer.people import pseudonym
from rating.transfer.roles import ITEM_ROLES, KNOWN_NAMES, names_for

NAME, UNIT = "Label Studio", "task"
_STARS = re.compile(r'\[\{"(?:rating|number)": ?(-?[\d.]+)\}\]')
_SIDES = {"left": "a", "right": "b", "none": "tie"}
_ABOUT_ITEMS = {name for role in ITEM_ROLES if role != "item" for name in names_for(role)}


def recognises(document: Any) -> bool:
    task = document[0] if isinstance(document, list) and document else document
    return (
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and isinstance(task.get("annotations", task.get("completions")), list)
    )


def read(document: Any, results: Results) -> None:
    for place, task in enumerate(document if isinstance(document, list) else [document], start=1):
        results.reading = f"task {place}"
        data = task["data"]
        item = {_column(name): value for name, value in data.items() if name != "item"}
        # An `item` in the task's data lets the annotations join ratings made elsewhere.
        item["item"] = data["item"] if "item" in data else f"task-{key(task['id'])}"
        ratings = []
        for annotation in _latest(task.get("annotations", task.get("completions")), results):
            person = {"rater": _annotator(annotation), "rater_kind": "human"}
            ratings += _ratings(
                annotation, person | {"seconds": annotation.get("lead_time")}, results
            )
        predictions = [p for p in task.get("predictions") or [] if isinstance(p, dict)]
        if lacking := len(task.get("predictions") or []) - len(predictions):
            results.skipped["Predictions that the export names but does not hold"] += lacking
        for name, prediction in {
            p.get("model_version") or "prediction": p for p in predictions
        }.items():
            ratings += _ratings(prediction, {"rater": name, "rater_kind": "judge"}, results)
        results.add(place, item, ratings)


def unwrap(table: Table) -> Table:
    """Its CSV and JSON-MIN exports are tables already, with a row per annotation."""
    if not {"id", "annotator", "annotation_id"} <= set(table.headers):
        return table

    def cell(column: str, text: str) -> str:
        if column == "id":
            return f"task-{as_key(text)}"
        if column == "annotator":
            return text and _annotator({"completed_by": as_key(text)})
        stars = _STARS.fullmatch(text)
        return stars[1] if stars else text

    table.columns = [
        replace(column, distinct=[cell(column.name, text) for text in column.distinct])
        for column in table.columns
        if column.name not in ("annotation_id", "created_at", "updated_at")
    ]
    return table


def _column(name: str) -> str:
    """A field of the task's data must not pass for a column of the ratings."""
    if name_key(name) == "prompt":
        return "instruction"
    taken = name_key(name) in KNOWN_NAMES and name_key(name) not in _ABOUT_ITEMS
    return f"data.{name}" if taken else name


def _latest(annotations: list[dict[str, Any]], results: Results) -> list[dict[str, Any]]:
    """Each person's last word on a task."""
    done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    done.sort(key=lambda annotation: annotation.get("updated_at") or "")
    latest = {_annotator(annotation): annotation for annotation in done}
    for what, count in (
        ("Cancelled annotations left out", len(annotations) - len(done)),
        ("Annotations left out for the same person's later one", len(done) - len(latest)),
    ):
        if count:
            results.skipped[what] += count
    return list(latest.values())


def _annotator(annotation: dict[str, Any]) -> str:
    """By number where there is one: some exports have the email as well, and others do not."""
    who = annotation.get("completed_by")
    if isinstance(who, dict):
        who = who.get("id") or who.get("email")
    return pseudonym(str(who) if "@" in str(who) else f"Label Studio user {key(who)}")


def _ratings(
    annotation: dict[str, Any], rater: dict[str, Any], results: Results
) -> list[dict[str, Any]]:
    values, comments = {}, []
    for control in annotation.get("result") or []:
        kind, value = control.get("type"), control.get("value") or {}
        if kind == "textarea":
            comments += value["text"] if isinstance(value["text"], list) else [value["text"]]
        elif kind in ("rating", "number") and "start" not in value:
            values[control["from_name"]] = value[kind]
        elif kind == "choices" and "start" not in value:
            values[control["from_name"]] = " + ".join(sorted(map(str, value["choices"])))
        elif kind == "pairwise":
            values[control["from_name"]] = _SIDES[value["selected"]]
        else:
            results.skipped[
                f"Results of the type {kind} left out, as they rate no whole output"
            ] += 1
    comment = "\n".join(comments)
    return [rater | {"criterion": c, "value": v, "comment": comment} for c, v in values.items()]
