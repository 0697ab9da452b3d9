"""What a column of an imported file can stand for, and the names that it goes by."""

import shlex
from typing import NamedTuple

from assay.errors import InputError
from assay.tables import Column
from assay.tables.cells import name_key, quoted

Roles = dict[Column, str]


class ColumnRole(NamedTuple):
    title: str
    aliases: str = ""


def _side(number: int, *words: str) -> str:
    letter, hand = ("a", "left") if number == 1 else ("b", "right")
    return " ".join(f"{w}_{number} {w}_{letter} {w}_{hand} {hand}_{w}" for w in words)


_OUTPUTS = ("text", "output", "response", "answer", "completion", "summary", "reply")
#: Names that say a model wrote it. Beside one, a bare `answer` or `summary` is the known one.
_WRITTEN = " ".join(
    f"{by}_{what}"
    for by in ("actual", "model", "generated", "predicted", "llm", "ai")
    for what in _OUTPUTS
)
_SYSTEMS = ("system", "model", "generator")

RATING_ROLES = {
    "rater": ColumnRole(
        "Rater",
        "rater_id rater_name annotator annotator_id reviewer reviewer_id worker worker_id "
        "labeler labeller evaluator grader coder completed_by",
    ),
    "value": ColumnRole("Value", "score rating label verdict grade vote"),
    "criterion": ColumnRole("Criterion", "criteria metric dimension aspect"),
    "rater_kind": ColumnRole("Rater's kind", "rater_type annotator_type kind"),
    "prompt": ColumnRole("Judge's prompt", "judge_prompt prompt_name"),
    "order": ColumnRole("Order of a pair"),
    "run": ColumnRole("Run", "run_id"),
    "repeat": ColumnRole("Repeat"),
    "comment": ColumnRole("Comment", "comments note notes reason reasoning rationale explanation"),
    "seconds": ColumnRole("Seconds taken", "lead_time"),
    "rated_at": ColumnRole("Time of rating"),
    "rubric_version": ColumnRole("Rubric version"),
}
#: In a wide file, the column's name is that of a rater or a criterion, and its cells are values.
WIDE_ROLES = {
    "person": ColumnRole("One person's values"),
    "judge": ColumnRole("One judge's values"),
    "check": ColumnRole("One check's results"),
    "scores": ColumnRole("One criterion's values"),
}
#: Those that make a rater, with its kind.
RATER_ROLES = {"person": "human", "judge": "judge", "check": "check"}
#: The check that is taken to have given results which name no rater.
RESULTS = "results"
ITEM_ROLES = {
    "item": ColumnRole("Item", "item_id item_key sample_id example_id output_id id key uid"),
    "system": ColumnRole("System", "system_id model model_name generator " + _side(1, *_SYSTEMS)),
    "item_system": ColumnRole("System, as part of the item's key"),
    "group": ColumnRole("Group", "group_id"),
    "text": ColumnRole(
        "Output",
        f"output response {_WRITTEN} generation completion answer summary reply "
        + _side(1, *_OUTPUTS),
    ),
    "text_b": ColumnRole("Second output", _side(2, *_OUTPUTS)),
    "system_b": ColumnRole("Second system", _side(2, *_SYSTEMS)),
    "input": ColumnRole(
        "Input", "instruction question query user_input messages conversation chat"
    ),
    "context": ColumnRole("Context", "contexts passages retrieved_contexts retrieval_context"),
    "code": ColumnRole("Source code", "source_code"),
    "language": ColumnRole("Language of the code"),
    "sampling_probability": ColumnRole("Chance of being drawn"),
}
OTHER_ROLES = {"extra": ColumnRole("Keep with the item"), "ignore": ColumnRole("Leave out")}
#: Only an export has these.
EXPORT_ROLES = ("rater_identity", "raw", "history", "item_details", "assay_study")

ROLES = ITEM_ROLES | RATING_ROLES | WIDE_ROLES | OTHER_ROLES
#: Several columns may have one of these. Keys are joined by a slash, texts by an empty line.
SHARED_ROLES = {"item", "input", "context", *WIDE_ROLES, *OTHER_ROLES}


def names_for(role: str) -> list[str]:
    """Best first."""
    names = (role, *ROLES[role].aliases.split(), ROLES[role].title)
    return list(dict.fromkeys(map(name_key, names)))


def having(roles: Roles, *wanted: str) -> list[Column]:
    """The columns with one of the `wanted` roles."""
    return [column for column, role in roles.items() if role in wanted]


def role_named(name: str) -> str:
    """The role with this name, or this title in the preview's menu."""
    known = {name_key(n): role for role, about in ROLES.items() for n in (about.title, role)}
    if name_key(name) not in known:
        raise InputError(f"There is no role {quoted(name)}. The roles are {', '.join(ROLES)}.")
    return known[name_key(name)]


def title(role: str) -> str:
    """For a message: the role as the preview's menu shows it."""
    return f"“{ROLES[role].title if role in ROLES else role}”"


def flag(name: str, value: str) -> str:
    """For a message: the flag `name` with its `value`, quoted for a shell."""
    return f"{name} {shlex.quote(value[:300])}"


def advice(column: str, role: str) -> str:
    """For a message that may be read in the preview or in a terminal."""
    return f"{title(role)} ({flag('--column', f'{column}={role}')})"


KNOWN_NAMES = [name for role in (*ITEM_ROLES, *RATING_ROLES) for name in names_for(role)]
