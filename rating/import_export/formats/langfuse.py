"""Langfuse's scores, from its table, its API or its export to storage."""

from collections import Counter

from assay.tables.cells import name_key
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Record, Records, key, structure

NAME = "a file from Langfuse"
_KINDS = {"ANNOTATION": "human", "EVAL": "judge", "API": ""}
_SUBJECTS = ("traceId", "sessionId", "datasetRunId", "subject")
_UNKNOWN = (
    "Scores sent through the API left out, as nothing says who gave them. To take them, name the "
    "rater API and its kind (--people API, --judges API or --checks API). Scores left out"
)


def recognises(file: File) -> bool:
    table = file.table
    if not (table.has("source", "name") and table.find("value", "stringValue")):
        return False
    sources = {cell.strip().upper() for cell in table.column("source").distinct}
    return bool(table.find(*_SUBJECTS)) and bool(sources & _KINDS.keys())


def read(file: File) -> FileTable:
    records = Records.in_place_of(file.table)
    rows = [(n, {name_key(k): v for k, v in row.items()}) for n, row in file.table.records()]
    scores: dict[tuple[object, ...], tuple[int, Record]] = {}
    repeats: Counter[tuple[object, ...]] = Counter()
    for place, row in sorted(rows, key=lambda entry: entry[1].get("timestamp", "")):
        file.at = f"{records.origin.unit} {place}"
        source = row["source"].strip().upper()
        kind = _KINDS[source] or file.choices.kind_of(source)
        if row.get("datatype", "").strip().upper() in ("TEXT", "CORRECTION"):
            records.skipped["Texts and corrections left out, as they are no ratings"] += 1
        elif not kind:
            records.skipped[_UNKNOWN] += 1
        else:
            author = row.get("authoruserid") or row.get("authorusername") or row.get("author")
            rater = author if author and source == "ANNOTATION" else source
            occasion = _item(row), row["name"], rater
            rating = {"item": occasion[0], "criterion": row["name"], "value": _value(row)}
            rating |= {"rater": rater, "rater_kind": kind, "comment": row.get("comment", "")}
            # A person's later score replaces their earlier one. A judge's is a repeat.
            repeat = 0 if kind == "human" else repeats[occasion]
            if (*occasion, repeat) in scores:
                records.skipped["Scores left out for the same rater's later one"] += 1
            scores[*occasion, repeat] = place, rating | ({"repeat": repeat} if repeat else {})
            repeats[occasion] += 1
    for place, rating in sorted(scores.values(), key=lambda entry: entry[0]):
        records.add(place, {"item": rating["item"]}, [rating])
    return records.reading()


def _item(row: dict[str, str]) -> str:
    if isinstance(subject := structure(row.get("subject", "")), dict):
        return key(*filter(None, [subject.get("traceId"), subject["id"]]))
    trace = filter(None, [row.get("traceid"), row.get("observationid")])
    return key(*trace) or row.get("sessionid") or row.get("datasetrunid", "")


def _value(row: dict[str, str]) -> str:
    """A category is in `stringValue`. Its `value` is a code, or a filler 0."""
    words, number = row.get("stringvalue", ""), row.get("value", "")
    if row.get("datatype", "").strip().upper() == "CATEGORICAL":
        return words if "stringvalue" in row else number
    return words or number
