"""promptfoo's JSON or JSON Lines. Each assertion is a rater, and so is whoever clicked a thumb.

A click overwrites the row's own `success` and `score`, so those are never read as a judge's.
"""

from typing import Any

from rating.import_export import variants
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import Records, digest, key

NAME = "a file from promptfoo"
_PROVIDER_ERROR = 2
_MODEL_GRADED = (
    *("llm-rubric", "agent-rubric", "search-rubric", "g-eval", "factuality", "model-graded"),
    *("answer-relevance", "context-", "conversation-relevance", "select-best", "moderation"),
    *("classifier", "similar", "pi", "promptfoo:redteam", "trajectory:goal-success"),
)


def recognises(file: File) -> bool:
    return (
        file.mentions(rb'"results"\s*:\s*\{|"(promptIdx|gradingResult)"')
        and _rows(file) is not None
    )


def _rows(file: File) -> list[Any] | None:
    """`results.jsonl` holds the rows alone."""
    document = file.document
    summary = document.get("results") if isinstance(document, dict) else None
    if isinstance(summary, dict) and isinstance(summary.get("results"), list):
        return summary["results"]
    rows = document if isinstance(document, list) else [document]
    first = rows[0] if rows and isinstance(rows[0], dict) else {}
    return rows if all(isinstance(first.get(n), dict) for n in ("provider", "prompt")) else None


def _run(document: Any, rows: list[Any]) -> str:
    if isinstance(document, dict) and "results" in document:
        return str(document.get("evalId") or document["results"].get("timestamp") or digest(rows))
    return str(rows[0].get("evalId") or digest(sorted(map(digest, rows))))


def read(file: File) -> FileTable:
    rows, records = _rows(file) or [], Records(file.origin("result"), file.text.notes)
    run = _run(file.document, rows)
    for place, row in enumerate(rows, start=1):
        file.at = f"result {place}"
        output = (row.get("response") or {}).get("output")
        if output is None:
            records.skipped["Results left out because the provider gave no output"] += 1
            continue
        position = key(row["testIdx"], row["promptIdx"]) if "testIdx" in row else place
        variables = row.get("vars") or (row.get("testCase") or {}).get("vars") or {}
        item = {
            "item": f"{run}/{position}",
            "system": row["provider"].get("label") or row["provider"]["id"],
            variants.COLUMN: row["prompt"].get("label"),
            "group": f"test-{digest(variables) if variables else row.get('testIdx', place)}",
            "input": row["prompt"]["raw"],
            "context": variables.get("context"),
            "text": output,
            "cost": row.get("cost") or None,
            "tokens": (row["response"].get("tokenUsage") or {}).get("total"),
        }
        records.add(place, item, _ratings(row, item))
    return records.reading()


def _ratings(row: dict[str, Any], item: dict[str, Any]) -> list[dict[str, Any]]:
    """Assertions of one type and metric are one rater, which passes what they all pass."""
    grading = row.get("gradingResult") or {}
    by_rater: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for part in grading.get("componentResults") or [grading]:
        if assertion := part.get("assertion"):
            by_rater.setdefault((assertion["type"], assertion.get("metric", "")), []).append(part)
    ratings = []
    for (kind, metric), parts in by_rater.items():
        broken = row.get("failureReason") == _PROVIDER_ERROR or any(
            (part.get("metadata") or {}).get("graderError") for part in parts
        )
        verdict = "pass" if all(part["pass"] for part in parts) else "fail"
        if kind == "human":
            comment = parts[-1].get("comment") or grading.get("comment")
            ratings.append(
                {"rater": "human", "rater_kind": "human", "value": verdict, "comment": comment}
            )
            continue
        is_judge = kind.removeprefix("not-").startswith(_MODEL_GRADED)
        ratings.append(
            {
                "rater": kind,
                "rater_kind": "judge" if is_judge else "check",
                "judge_prompt": metric,
                # promptfoo records a grader that broke down as a failure of the output.
                "value": "" if broken else verdict,
                "comment": "\n\n".join(str(part.get("reason") or "") for part in parts),
            }
        )
        if is_judge and not broken:
            item[f"{metric or kind} (score)"] = sum(float(part["score"]) for part in parts) / len(
                parts
            )
    return ratings
