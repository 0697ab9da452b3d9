"""Several graders' marks as one grade, in the form that is stored with an output."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from packs.graders.judge import WAITING
from packs.graders.protocol import Grader, Mark

THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
LONGEST_KEPT = 500


def said(reply: str) -> str:
    """The reply without a local model's thinking."""
    return THINKING.sub("", reply).strip()


def entry(grader: Grader, mark: Mark) -> dict[str, Any]:
    """One grader's mark as it is stored, with long texts cut."""
    answer = mark.answer and mark.answer[:LONGEST_KEPT]
    why = mark.why[: 4 * LONGEST_KEPT]
    return {
        "name": grader.name,
        "type": grader.type,
        "value": mark.value,
        "answer": answer,
        "why": why,
    }


def is_waiting(entry: Mapping[str, Any]) -> bool:
    """Whether a grader's entry still waits for a judge's verdict."""
    return entry["value"] is None and entry["why"] == WAITING


def combined(entries: Sequence[Mapping[str, Any]]) -> tuple[float | None, dict[str, Any]]:
    """The lowest of the marks, and the details.

    If one grader gave none, neither does the case, even where another failed it: whether an output
    counts must not depend on its verdict.
    """
    details: dict[str, Any] = {"graders": list(entries)}
    if unmarked := [each for each in entries if each["value"] is None]:
        waiting = {"waiting": True} if any(map(is_waiting, unmarked)) else {}
        return None, details | {"fault": unmarked[0]["why"]} | waiting
    if any(each["answer"] is None for each in entries):
        details["no_answer"] = True
    return min((each["value"] for each in entries), default=None), details
