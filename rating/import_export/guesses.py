"""Map a table's columns to roles: as the owner says, else as its format does, else by name."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from assay.tables import Column, Table
from assay.tables.cells import name_key
from assay.tables.coded import combinations
from rating.import_export import evidence, people, value_columns
from rating.import_export.choices import Choices
from rating.import_export.layout import Layout
from rating.import_export.roles import (
    EXPORT_ROLES,
    ITEM_ROLES,
    OTHER_ROLES,
    RATER_ROLES,
    RATING_ROLES,
    SHARED_ROLES,
    Roles,
    having,
    names_for,
)

_LONGEST_NAME = 200
_TASK_KEYS = ("taskid", "questionid", "unitid")


def lay_out(
    table: Table,
    *,
    ratings: bool,
    chosen: Mapping[Column, str] | None = None,
    known: Mapping[Column, str] | None = None,
    choices: Choices | None = None,
) -> Layout:
    """`chosen` are the owner's roles and `known` the format's. Only `ratings` have a rating's."""
    choices, chosen = choices or Choices(), chosen or {}
    if ratings and table.has("assay_study"):
        fixed = {name_key(role): role for role in (*ITEM_ROLES, *RATING_ROLES, *EXPORT_ROLES)}
        found = {c: fixed[name_key(c.name)] for c in table.columns if name_key(c.name) in fixed}
        return _completed(Layout(table, found | dict(chosen)))
    settled = _not_overruled(known or {}, chosen, ratings=ratings) | dict(chosen)
    if ratings:
        settled = _named_as_raters(table, settled, choices) | settled
    roles = dict(settled)
    _by_name(table, roles, [*ITEM_ROLES, *OTHER_ROLES, *(RATING_ROLES if ratings else ())])
    _reconsider(table, roles, settled)
    _key_by_system(roles, settled)
    layout = Layout(table, roles, for_ratings=ratings)
    if ratings:
        value_columns.find(layout, settled, choices)
    return _completed(layout)


def is_crossed(item: Column, system: Column) -> bool:
    """Whether most items come under several systems, and so name questions, not outputs."""
    items, systems = item.map(str.strip), system.map(name_key)
    firsts, _ = combinations(items, systems)
    named = firsts[systems.where(bool)[firsts]]
    return bool(2 * (np.bincount(items.codes[named]) > 1).sum() > len(items.distinct))


def _completed(layout: Layout) -> Layout:
    def otherwise(column: Column) -> str:
        return "ignore" if people.PERSONAL_COLUMN.search(column.name) else "extra"

    roles = {c: layout.roles.get(c) or otherwise(c) for c in layout.table.columns}
    return replace(layout, roles=roles)


def _not_overruled(
    known: Mapping[Column, str], chosen: Mapping[Column, str], *, ratings: bool
) -> Roles:
    taken = {role for role in chosen.values() if role not in SHARED_ROLES or role == "item"}
    if taken & {"system", "item_system"}:
        taken |= {"system", "item_system"}
    if "value" in taken:
        taken |= {"scores", *RATER_ROLES}
    allowed = ITEM_ROLES | OTHER_ROLES
    return {
        column: role if role not in taken and (ratings or role in allowed) else "extra"
        for column, role in known.items()
    }


def _named_as_raters(table: Table, settled: Roles, choices: Choices) -> Roles:
    """The columns that --people, --judges and --checks name."""
    free = [column for column in table.columns if column not in settled]
    if "rater" in settled.values() or any(
        name_key(column.name) in names_for("rater") and not choices.kind_of(column.name)
        for column in free
    ):
        return {}
    role_for = {kind: role for role, kind in RATER_ROLES.items()}
    return {c: role_for[kind] for c in free if (kind := choices.kind_of(c.name))}


def _by_name(table: Table, roles: Roles, wanted: list[str]) -> None:
    names = {column: name_key(column.name) for column in table.columns}
    for role in wanted:
        for alias in names_for(role):
            if role not in roles.values() or role in ("input", "context", *OTHER_ROLES):
                roles |= {c: role for c, name in names.items() if name == alias and c not in roles}


def _reconsider(table: Table, roles: Roles, settled: Roles) -> None:
    """Names that mean different things in different files."""
    free = {name_key(column.name): column for column in table.columns if column not in settled}
    _find_prediction(free, roles)
    _find_shared_key(free, roles)
    prompt, only_outputs = free.get("prompt"), {"text", "rater"} & {*roles.values()} == {"text"}
    if prompt and (prompt not in roles or only_outputs or _holds_questions(prompt, roles)):
        roles[prompt] = "input"
    if (kind := free.get("kind")) and not {"human", "judge"} & set(kind.distinct_labels):
        roles.pop(kind, None)
    grader = None if "value" in roles.values() else free.get("grader")
    if grader and evidence.sort_of(grader) in (evidence.TRUTHS, evidence.NUMBERS):
        roles.pop(grader, None)
    order = free.get("order")
    if order and order.is_numeric and not {"12", "21"} & set(order.keys()):
        roles.pop(order, None)
    # A task's name is the key only where the outputs cannot be.
    last_resorts = () if "text" in roles.values() else ("task", "instanceid")
    for name in (*_TASK_KEYS, "index", *last_resorts):
        if "item" not in roles.values() and name in free and free[name] not in roles:
            roles[free[name]] = "item"


def _find_prediction(free: dict[str, Column], roles: Roles) -> None:
    """Beside an `answer` of its own sort, a `prediction` is the output, and not a verdict on it."""
    known, predicted = free.get("answer") or free.get("summary"), free.get("prediction")
    if known is None or predicted is None or roles.get(known) != "text" or predicted in roles:
        return
    if not evidence.sort_of(predicted) or evidence.on_one_scale(known, predicted):
        roles[predicted] = roles.pop(known)


def _find_shared_key(free: dict[str, Column], roles: Roles) -> None:
    """An `id` numbers the ratings, where a task's id gathers several raters on one output."""
    row_id, raters = free.get("id"), having(roles, "rater")
    if row_id is None or roles.get(row_id) != "item" or len(row_id.distinct) < len(row_id):
        return
    outputs = having(roles, "text", "text_b", "system", "system_b")
    for name in _TASK_KEYS if outputs else ("unitid",):
        task = free.get(name)
        if task is None or task in roles or not all(task.distinct):
            continue
        shared = any(evidence.differs_within(rater, [task]) for rater in raters)
        if shared and not any(evidence.differs_within(output, [task]) for output in outputs):
            roles |= {row_id: "ignore", task: "item"}
            return


def _holds_questions(prompt: Column, roles: Roles) -> bool:
    """Where it names judges' prompts, it is short, and blank in people's rows."""
    cells = prompt.distinct
    if not all(cells):
        return False
    if all(map(evidence.is_sentence, cells)) or max(map(len, cells)) > _LONGEST_NAME:
        return True
    items = having(roles, "item", "system", "text", "text_b")
    if len(cells) == 1 or evidence.differs_within(prompt, items):
        return False
    kinds = [kind for column in having(roles, "rater_kind") for kind in column.distinct]
    names = kinds or [name for column in having(roles, "rater") for name in column.distinct]
    by_people = any(people.kind_by_name(name) in ("", "human") for name in names)
    return (bool(items) and by_people) or 2 * sum(map(evidence.is_sentence, cells)) > len(cells)


def _key_by_system(roles: Roles, settled: Roles) -> None:
    columns = {role: column for column, role in roles.items()}
    item, system = columns.get("item"), columns.get("system")
    if item is None or system is None or system in settled:
        return
    # A file in Assay's own columns says that `item` is the key, so a clash there may be a slip.
    says_so = name_key(item.name) == "item" and "rater" in columns
    is_simple = list(roles.values()).count("item") == 1 and not columns.keys() & {
        "system_b",
        "item_system",
    }
    if is_simple and not says_so and is_crossed(item, system):
        roles[system] = "item_system"
