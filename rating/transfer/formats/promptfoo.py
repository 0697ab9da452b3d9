"""promptfoo's JSON output. Each assertion is a rater, and so is whoever clicked thumbs up or down.

A click overwrites the row's own `success` and `score`, so those are never read as a judge's.
"""

from typing import Any

from rating.transfer.formats.results import Results, digest, key

NAME, UNIT = "promptfoo", "result"
_PROVIDER_ERROR = 2
_MODEL_GRADED = (
    *("llm-rubric", "agent-rubric", "search-rubric", "g-eval", "factuality", "model-graded"),
    *("answer-relevance", "context-", "conversation-relevance", "select-best", "moderation"),
    *("classifier", "similar", "pi", "promptfoo:redteam", "trajectory:goal-success"),
)


def recognises(document: Any) -> bool:
    summary = document.get("results") if isinstance(document, dict) else None
    return isinstance(summary, dict) and isinstance(summary.get("results"), list)


def read(document: dict[str, Any], results: Results) -> None:
    rows = document["results"]["results"]
    run = document.get("evalId") or document["results"].get("timestamp") or digest(rows)
    prompts = list(dict.fromkeys(_prompt_label(row) for row in rows))
    for place, row in enumerate(rows, start=1):
        results.reading = f"result {place}"
        output = (row.get("response") or {}).get("output")
        if output is None:
            results.skipped["Results left out because the provider gave no output"] += 1
            continue
        system = row["provider"].get("label") or row["provider"]["id"]
        if len(prompts) > 1:
            system += f", prompt {prompts.index(_prompt_label(row)) + 1}"
        position = key(row["testIdx"], row["promptIdx"]) if "testIdx" in row else place
        variables = row.get("vars") or (row.get("testCase") or {}).get("vars") or {}
        item = {
            "item": f"{run}/{position}",
            "system": system,
            "group": f"test-{digest(variables) if variables else row.get('testIdx', place)}",
            "input": row["prompt"]["raw"],
            "context": variables.get("context"),
            "text": output,
        }
        results.add(place, item, _ratings(row, item))


def _prompt_label(row: dict[str, Any]) -> str:
    return str(row["prompt"].get("label", ""))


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
