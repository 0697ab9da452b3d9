"""How an output fared, and why, in words for a page."""

from collections.abc import Iterator

from assay.figures import percent
from rounds.models import Document


def verdict(output: Document) -> str:
    """Pass, Fail or a part mark. A reply with no readable answer fails, and says so."""
    if output.value is None:
        return "Not graded" if output.counts else "Not counted"
    if output.grade.get("no_answer"):
        return "Fail: no answer found"
    return {1: "Pass", 0: "Fail"}.get(output.value, percent(output.value))  # type: ignore[call-overload]


def tone(output: Document) -> str:
    """A page's colour for the output's value: good, bad, warn for part marks, or unknown."""
    return {1: "good", 0: "bad", None: "unknown"}.get(output.value, "warn")  # type: ignore[arg-type]


def reasons(output: Document) -> Iterator[tuple[str, str]]:
    """What befell the reply, and each grader's name with what it found."""
    if output.outcome not in (Document.Outcome.WRITTEN, Document.Outcome.EMPTY):
        blame = "Graded as it stood." if output.is_answered else "It says nothing of the model."
        yield output.get_outcome_display(), blame
    for mark in output.grade.get("graders", ()):
        value = mark["value"]
        word = {1: "Passed", 0: "Failed", None: "No verdict"}.get(value) or f"Gave {percent(value)}"
        read = f"It read “{mark['answer']}”." if mark["answer"] else ""
        yield f"{mark['name'].capitalize()} grader", f"{word}. {mark['why'] or read}".strip()
