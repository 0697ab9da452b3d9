"""Inspect's logs, as `.json` or as `.eval` archives. Each scorer is a rater.

A score that someone edited gives two ratings: the scorer's original and that person's.
"""

import json
import math
import sys
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from assay.tables import TableError
from assay.tables.limits import check_unpacked
from rating.transfer.formats.results import Results, digest, key
from rating.transfer.people import pseudonym

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

NAME, UNIT = "Inspect", "sample"
#: Correct, partial, incorrect and no answer, valued as Inspect's own metrics value them.
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_MECHANICAL = {"includes", "match", "pattern", "answer", "exact", "f1", "choice", "math"}
_HEADERS = ("header.json", "_journal/start.json")
_READ = ("id", "epoch", "input", "target", "output", "scores", "error", "attachments")


def unpack(name: str, data: bytes) -> dict[str, Any] | None:
    """An `.eval` archive as the `.json` log that it stands for, or None for any other file."""
    try:
        archive = zipfile.ZipFile(BytesIO(data))
    except zipfile.BadZipFile:
        if name.lower().endswith(".eval"):
            raise TableError(f"{name} is damaged or cut short. Copy the log again.") from None
        return None
    # A sample that was run again is in the archive twice, and the later entry counts.
    entries = {entry.filename: entry for entry in archive.infolist()}
    header = next((path for path in _HEADERS if path in entries), None)
    if header is None:
        return None
    paths = sorted(
        path for path in entries if path.startswith("samples/") and path.endswith(".json")
    )
    check_unpacked(name, sum(entries[path].file_size for path in (header, *paths)))
    try:
        samples = (json.loads(archive.read(path)) for path in paths)
        kept = [{part: sample[part] for part in _READ if part in sample} for sample in samples]
        return {"eval": json.loads(archive.read(header))["eval"], "samples": kept}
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
        raise TableError(f"{name} is damaged or cut short. Copy the log again.") from error


def recognises(document: Any) -> bool:
    spec = document.get("eval") if isinstance(document, dict) else None
    return isinstance(spec, dict) and {"task", "model"} <= spec.keys()


def read(document: dict[str, Any], results: Results) -> None:
    spec = document["eval"]
    run = spec.get("task_id") or digest(spec)
    options = {scorer["name"]: scorer.get("options") or {} for scorer in spec.get("scorers") or []}
    samples = sorted(
        document.get("samples") or [], key=lambda s: (s["epoch"], str(s["id"]).zfill(20))
    )
    for place, sample in enumerate(samples, start=1):
        results.reading = f"sample {sample['id']}"
        if sample.get("error") and not sample.get("scores"):
            results.skipped["Samples left out because they ended in an error"] += 1
            continue
        target = sample.get("target") or []
        item = {
            "item": key(run, sample["id"], sample["epoch"]),
            "system": spec["model"],
            "group": key(spec["task"], sample["id"]),
            "input": _input(sample),
            "text": _output(sample),
            "target": target if isinstance(target, str) else "\n".join(target),
        }
        ratings = [
            rating
            for scorer, score in (sample.get("scores") or {}).items()
            for rating in _ratings(scorer, score, options.get(scorer, {}))
        ]
        results.add(place, item, ratings)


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
    scorer: str, score: dict[str, Any], options: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    original, *edits = score.get("history") or [score]
    grader = options.get("model")
    machine = {
        "rater": scorer,
        "rater_kind": "check" if scorer.rstrip("0123456789") in _MECHANICAL else "judge",
        "judge_prompt": grader if isinstance(grader, str) else "",
    }
    by_author = {
        (edit.get("provenance") or {}).get("author", "unnamed"): edit
        for edit in edits
        if edit.get("value") != "UNCHANGED"
    }
    given = [(machine, original.get("value"), original.get("explanation"))]
    for author, edit in by_author.items():
        person = {"rater": pseudonym(author), "rater_kind": "human"}
        given.append((person, edit.get("value"), (edit.get("provenance") or {}).get("reason")))
    for rater, value, comment in given:
        for criterion, part in (value if isinstance(value, dict) else {"overall": value}).items():
            yield rater | {"criterion": criterion, "value": _value(part), "comment": comment}


def _value(value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        return ""
    return _GRADES.get(value, value) if isinstance(value, str) else value
