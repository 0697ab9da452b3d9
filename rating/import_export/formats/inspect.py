"""Inspect's logs, as `.json` or as `.eval` archives. Each scorer is a rater.

A score that someone edited gives two ratings: the scorer's original and that person's. One that
someone added gives theirs alone. A scorer is a judge if it asks a model, and otherwise a check.
"""

import json
import math
import re
import sys
import zlib
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from typing import Any

from assay.tables import TableError
from assay.tables.limits import check_unpacked
from rating.import_export import people
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Records, digest, key

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

NAME = "a file from Inspect"
#: Correct, partial, incorrect and no answer, valued as Inspect's own metrics value them.
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_MECHANICAL = {"includes", "match", "pattern", "answer", "exact", "f1", "choice", "math"}
_HEADERS = ("header.json", "_journal/start.json")
_READ = (
    *("id", "epoch", "input", "target", "output", "scores", "error", "attachments"),
    *("invalidation", "model_usage"),
)
_MODEL_GRADED = re.compile(r"model_graded|rubric|g_?eval")


def recognises(file: File) -> bool:
    if file.data.startswith(b"PK"):
        try:
            return not set(_HEADERS).isdisjoint(zipfile.ZipFile(BytesIO(file.data)).namelist())
        except zipfile.BadZipFile:
            if file.name.lower().endswith(".eval"):
                raise _damaged(file.name) from None
            return False
    document = file.document if file.mentions(rb'"eval"\s*:\s*\{') else None
    spec = document.get("eval") if isinstance(document, dict) else None
    return isinstance(spec, dict) and {"task", "model"} <= spec.keys()


def _damaged(name: str) -> TableError:
    return TableError(f"{name} is damaged or cut short. Copy the log again.")


def _unpack(name: str, data: bytes) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The description of an `.eval` archive's run, and its samples."""
    archive = zipfile.ZipFile(BytesIO(data))
    # A sample that was run again is in the archive twice, and the later entry counts.
    entries = {entry.filename: entry for entry in archive.infolist()}
    header = next(path for path in _HEADERS if path in entries)
    paths = sorted(
        path for path in entries if path.startswith("samples/") and path.endswith(".json")
    )
    check_unpacked(name, sum(entries[path].file_size for path in (header, *paths)))
    try:
        samples = [_trimmed(json.loads(archive.read(path))) for path in paths]
        return json.loads(archive.read(header))["eval"], samples
    except (
        zipfile.BadZipFile,
        ZstdError,
        zlib.error,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
    ) as error:
        raise _damaged(name) from error


def _trimmed(sample: dict[str, Any]) -> dict[str, Any]:
    """Of its events, most of a log, keep only which scorers ran and which asked a model."""
    scorer_of: dict[str, str] = {}
    asked: dict[str, bool] = {}
    for event in sample.get("events") or []:
        if event["event"] == "span_begin" and event.get("type") == "scorer":
            scorer_of[event["id"]] = event["name"]
            asked.setdefault(event["name"], False)
        elif event["event"] == "span_begin" and event.get("parent_id") in scorer_of:
            scorer_of[event["id"]] = scorer_of[event["parent_id"]]
        elif event["event"] == "model" and event.get("span_id") in scorer_of:
            asked[scorer_of[event["span_id"]]] = True
    return {part: sample[part] for part in _READ if part in sample} | {"asked": asked}


def read(file: File) -> FileTable:
    if file.data.startswith(b"PK"):
        (spec, samples), notes = _unpack(file.name, file.data), []
    else:
        spec, notes = file.document["eval"], file.text.notes
        samples = list(map(_trimmed, file.document.get("samples") or []))
    records, run = Records(file.origin("sample"), notes), spec.get("task_id") or digest(spec)
    if file.choices.nameless:
        records.pseudonym = cache(lambda _: "human")
    scorers = _scorers(spec, samples)
    samples.sort(key=lambda sample: (sample["epoch"], str(sample["id"]).zfill(20)))
    for place, sample in enumerate(samples, start=1):
        file.at = f"sample {sample['id']}"
        if sample.get("invalidation"):
            records.skipped["Samples left out because someone invalidated them"] += 1
            continue
        if sample.get("error") and not sample.get("scores"):
            records.skipped["Samples left out because they ended in an error"] += 1
            continue
        target = sample.get("target") or []
        usage = (sample.get("model_usage") or {}).get(spec["model"]) or {}
        item = {
            "item": key(run, sample["id"], sample["epoch"]),
            "system": spec["model"],
            "group": key(spec["task"], sample["id"]),
            "input": _input(sample),
            "text": _output(sample),
            "target": target if isinstance(target, str) else "\n".join(target),
            "tokens": usage.get("total_tokens"),
            "cost": usage.get("total_cost"),
        }
        ratings = [
            rating
            for scorer, score in (sample.get("scores") or {}).items()
            for rating in _ratings(scorers[scorer], score, records)
        ]
        records.add(place, item, ratings)
    return records.reading()


def _scorers(spec: dict[str, Any], samples: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """The columns of a rating that depend on the score's name alone."""
    options = {_bare(one["name"]): one.get("options") or {} for one in spec.get("scorers") or []}
    scores: dict[str, list[dict[str, Any]]] = {}
    for sample in samples:
        for name, score in (sample.get("scores") or {}).items():
            scores.setdefault(name, []).append(score)
    added = [name for name, found in scores.items() if all(map(_was_added, found))]
    others = {model for s in samples for model in s.get("model_usage") or {}} - {spec["model"]}
    unexplained = others - {str(given.get("model")) for given in options.values()}
    scorers = {}
    for name, found in scores.items():
        given = options.get(_bare(name), {})
        seen = [sample["asked"][name] for sample in samples if name in sample["asked"]]
        is_judge = _bare(name).rstrip("0123456789") not in _MECHANICAL and (
            any(seen)
            or bool(_MODEL_GRADED.search(name) or people.kind_by_name(name) == "judge")
            or any("model" in option and value for option, value in given.items())
            or any("grading" in (score.get("metadata") or {}) for score in found)
            or (not seen and bool(unexplained))
        )
        # What people added is a second opinion on the scorers' question only if it is a grade.
        grades = all(_value(score.get("value")) in (0, 0.5, 1) for score in found)
        own_question = name in added and (len(added) > 1 or not grades)
        scorers[name] = {
            "rater": name,
            "rater_kind": "judge" if is_judge else "check",
            "judge_prompt": given["model"] if isinstance(given.get("model"), str) else "",
            "criterion": name if own_question else "overall",
        }
    return scorers


def _bare(name: str) -> str:
    return name.rpartition("/")[2]


def _was_added(score: dict[str, Any]) -> bool:
    """Its history then starts with an edit, and not with a copy of what the scorer gave."""
    first = (score.get("history") or [{}])[0]
    return bool(first.get("provenance")) or "UNCHANGED" in first.values()


def _input(sample: dict[str, Any]) -> Any:
    if isinstance(sample["input"], str):
        return _text(sample["input"], sample)
    return [{"role": m["role"], "content": _text(m["content"], sample)} for m in sample["input"]]


def _output(sample: dict[str, Any]) -> str:
    output = sample.get("output") or {}
    choices = output.get("choices")
    return _text(
        output.get("completion") or (choices[0]["message"]["content"] if choices else ""), sample
    )


def _text(content: Any, sample: dict[str, Any]) -> str:
    if not isinstance(content, str):
        return "\n".join(_text(part["text"], sample) for part in content if part["type"] == "text")
    if content.startswith("attachment://"):
        return str((sample.get("attachments") or {}).get(content.removeprefix("attachment://"), ""))
    return content


def _ratings(
    scorer: dict[str, Any], score: dict[str, Any], records: Records
) -> Iterator[dict[str, Any]]:
    edits = list(score.get("history") or [score])
    originals = [] if _was_added(score) else [edits.pop(0)]
    by_author = {
        (edit.get("provenance") or {}).get("author", "unnamed"): edit
        for edit in edits
        if edit.get("value") != "UNCHANGED"
    }
    given = [(scorer, one.get("value"), one.get("explanation")) for one in originals]
    for author, edit in by_author.items():
        person = {"rater": records.pseudonym(author), "rater_kind": "human"}
        given.append((person, edit.get("value"), (edit.get("provenance") or {}).get("reason")))
    for rater, value, comment in given:
        parts = value if isinstance(value, dict) else {scorer["criterion"]: value}
        for criterion, part in parts.items():
            yield rater | {"criterion": criterion, "value": _value(part), "comment": comment}


def _value(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return ""
    return _GRADES.get(value, value) if isinstance(value, str) else value
