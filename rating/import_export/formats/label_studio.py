"""Label Studio's JSON export. Each control is a criterion; predictions are judges' ratings."""

from typing import Any

from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Records, about_the_item, key

NAME = "a file from Label Studio"
SIDES = {"left": "a", "right": "b", "none": "tie"}


def recognises(file: File) -> bool:
    document = file.document if file.mentions(rb'"(annotations|completions)"\s*:\s*\[') else None
    task = document[0] if isinstance(document, list) and document else document
    return (
        isinstance(task, dict)
        and isinstance(task.get("data"), dict)
        and isinstance(task.get("annotations", task.get("completions")), list)
    )


def read(file: File) -> FileTable:
    document, records = file.document, Records(file.origin("task"), file.text.notes)
    for place, task in enumerate(document if isinstance(document, list) else [document], start=1):
        file.at = f"task {place}"
        data = task["data"]
        item = about_the_item({name: value for name, value in data.items() if name != "item"})
        # An `item` in the task's data lets the annotations join ratings made elsewhere.
        item["item"] = data["item"] if "item" in data else f"task-{key(task['id'])}"
        ratings = []
        for annotation in _latest(task.get("annotations", task.get("completions")), records):
            person = {"rater": annotator(annotation, records), "rater_kind": "human"}
            ratings += _ratings(
                annotation, person | {"seconds": annotation.get("lead_time")}, records
            )
        predictions = [p for p in task.get("predictions") or [] if isinstance(p, dict)]
        if lacking := len(task.get("predictions") or []) - len(predictions):
            records.skipped["Predictions that the export names but does not hold"] += lacking
        for name, prediction in {
            p.get("model_version") or "prediction": p for p in predictions
        }.items():
            ratings += _ratings(prediction, {"rater": name, "rater_kind": "judge"}, records)
        records.add(place, item, ratings)
    return records.reading()


def _latest(annotations: list[dict[str, Any]], records: Records) -> list[dict[str, Any]]:
    """Each person's last word on a task."""
    done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    done.sort(key=lambda annotation: annotation.get("updated_at") or "")
    latest = {annotator(annotation, records): annotation for annotation in done}
    records.skipped["Cancelled annotations left out"] += len(annotations) - len(done)
    replaced = len(done) - len(latest)
    records.skipped["Annotations left out for the same person's later one"] += replaced
    return list(latest.values())


def annotator(annotation: dict[str, Any], records: Records) -> str:
    """By number where there is one: some exports have the email as well, and others do not."""
    who = annotation.get("completed_by")
    if isinstance(who, dict):
        who = who.get("id") or who.get("email")
    return records.pseudonym(str(who) if "@" in str(who) else f"Label Studio user {key(who)}")


def _ratings(
    annotation: dict[str, Any], rater: dict[str, Any], records: Records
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
            values[control["from_name"]] = SIDES[value["selected"]]
        else:
            records.skipped[
                f"Results of the type {kind} left out, as they rate no whole output"
            ] += 1
    comment = "\n".join(comments)
    return [rater | {"criterion": c, "value": v, "comment": comment} for c, v in values.items()]
