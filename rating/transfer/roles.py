"""What a column of an imported file can stand for, and the names that it goes by."""

from typing import NamedTuple

from assay.tables.cells import name_key


class Role(NamedTuple):
    title: str
    aliases: str = ""


def _side(number: int, letter: str, *words: str) -> str:
    return " ".join(f"{word}_{mark}" for word in words for mark in (number, letter))


_OUTPUTS = ("text", "output", "response", "answer", "completion", "summary")

RATING_ROLES = {
    "rater": Role(
        "Rater",
        "rater_id rater_name annotator annotator_id reviewer reviewer_id worker worker_id "
        "labeler labeller evaluator grader coder completed_by",
    ),
    "value": Role("Value", "score rating label verdict grade vote"),
    "criterion": Role("Criterion", "criteria metric dimension aspect"),
    "rater_kind": Role("Rater's kind", "rater_type annotator_type kind"),
    "prompt": Role("Judge's prompt", "judge_prompt prompt_name"),
    "order": Role("Order of a pair"),
    "run": Role("Run", "run_id"),
    "repeat": Role("Repeat"),
    "comment": Role("Comment", "comments note notes reason reasoning rationale explanation"),
    "seconds": Role("Seconds taken", "lead_time"),
    "rated_at": Role("Time of rating"),
    "rubric_version": Role("Rubric version"),
}
#: In a wide file, the column's name is that of a rater or a criterion, and its cells are values.
WIDE_ROLES = {
    "person": Role("One person's values"),
    "judge": Role("One judge's values"),
    "scores": Role("One criterion's values"),
}
ITEM_ROLES = {
    "item": Role("Item", "item_id item_key sample_id example_id output_id id key uid"),
    "system": Role("System", "system_id model model_name " + _side(1, "a", "system", "model")),
    "item_system": Role("System, as part of the item's key"),
    "group": Role("Group", "group_id"),
    "text": Role("Output", " ".join(_OUTPUTS) + " generation " + _side(1, "a", *_OUTPUTS)),
    "text_b": Role("Second output", _side(2, "b", *_OUTPUTS)),
    "system_b": Role("Second system", _side(2, "b", "system", "model")),
    "input": Role("Input", "instruction question query messages conversation chat"),
    "context": Role("Context", "contexts passages retrieved_contexts"),
    "code": Role("Source code", "source_code"),
    "language": Role("Language of the code"),
    "sampling_probability": Role("Chance of being drawn"),
}
OTHER_ROLES = {"extra": Role("Keep with the item"), "ignore": Role("Leave out")}
#: Only an export has these.
EXPORT_ROLES = ("rater_identity", "raw", "history", "item_details", "assay_study")

ROLES = ITEM_ROLES | RATING_ROLES | WIDE_ROLES | OTHER_ROLES
#: Several columns may have one of these. Keys are joined by a slash, texts by an empty line.
SHARED_ROLES = {"item", "input", "context", *WIDE_ROLES, *OTHER_ROLES}


def names_for(role: str) -> list[str]:
    """Best first."""
    own = [] if role == "item_system" else [role]
    return [name_key(name) for name in (*own, *ROLES[role].aliases.split())]


KNOWN_NAMES = [name for role in (*ITEM_ROLES, *RATING_ROLES) for name in names_for(role)]
