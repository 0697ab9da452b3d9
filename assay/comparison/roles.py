"""Which column of a table is which, for a comparison: by its name, or as the owner says."""

from collections.abc import Mapping

from assay.errors import InputError
from assay.tables import Column, Table
from assay.tables.cells import name_key, quoted
from assay.tables.coded import combinations

#: The other names of each role, the best first.
NAMES = {
    "system": "system_id system_name model model_name model_id model_name_or_path agent agent_name "
    "submission generator llm harness variant candidate provider",
    "item": "item_id task task_id instance_id case case_id question_id problem_id sample_id "
    "example_id test_id doc_id prompt_id id task_name problem instance test_case test example "
    "sample key uid question input query instruction prompt",
    "value": "score resolved is_correct correct passed pass success solved is_resolved successes "
    "n_success num_successes passes n_correct num_correct result reward accuracy acc exact_match "
    "rating grade verdict outcome label",
    "group": "group_id cluster",
    "trials": "n_trials num_trials n_samples num_samples n_attempts",
    "metric": "criterion criteria dimension aspect metric_name",
    "rater": "rater_id annotator annotator_id worker worker_id reviewer voter judge grader scorer",
    "cost": "cost_usd total_cost total_cost_usd usd cost($) cost(usd) instance_cost price",
    "tokens": "total_tokens tokens_used n_tokens num_tokens",
    "input_tokens": "prompt_tokens tokens_in",
    "output_tokens": "completion_tokens tokens_out",
    "text": "output response completion generation model_output",
}
_SIDES = [
    *(
        (f"{word}_{first}", f"{word}_{second}")
        for word in ("system", "model", "generator", "agent")
        for first, second in ("ab", "12", ("left", "right"))
    ),
    *((word, f"{word}_b") for word in ("system", "model")),
    *(("left_model", "right_model"), ("left", "right"), ("first", "second"), ("a", "b")),
]
VOTE_NAMES = {
    "value": "winner preference preferred choice vote verdict label result outcome",
    "group": "group_id cluster question_id prompt_id task_id instruction_id query_id task prompt "
    "question instruction input",
    "item": "item_id pair pair_id battle_id comparison_id",
    "metric": NAMES["metric"],
    "rater": NAMES["rater"],
}
ROLES = (*NAMES, "system_b", "ignore")
#: The roles that say what a result used up.
USAGE = ("cost", "tokens", "input_tokens", "output_tokens")
KNOWN_NAMES = [
    *(name for names in (NAMES, VOTE_NAMES) for r, n in names.items() for name in (r, *n.split())),
    *(name for both in _SIDES[:-1] for name in both),
]
#: Columns that can tell two systems with one model apart.
_SETTINGS = "prompt prompt_name prompt_version prompt_id template config version temperature effort"
#: Columns within which the items' numbers may start again.
_COLLECTIONS = "task task_name dataset benchmark suite subset split subject category language turn"
#: Several columns may make up one of these.
_JOINED = ("system", "item", "group", "ignore")

Roles = dict[str, list[Column]]


def assign(table: Table, chosen: Mapping[str, str]) -> Roles:
    """The columns of each role. `chosen` maps a column's name to its role, and comes first."""
    roles: Roles = {}
    for name, role in chosen.items():
        known = next((each for each in ROLES if name_key(each) == name_key(role)), None)
        if known is None:
            raise InputError(f"There is no role {quoted(role)}. The roles are {', '.join(ROLES)}.")
        roles.setdefault(known, []).append(table.column(name))
        if len(roles[known]) > 1 and known not in _JOINED:
            raise InputError(f"Only one column can be the {known}.")
    for first, second in _SIDES:
        a, b = _free(table, roles, first), _free(table, roles, second)
        is_pair = (a or "system" in roles) and "system_b" not in roles
        if is_pair and b and _names_systems(b, table, roles):
            roles = {"system": [a] if a else [], "system_b": [b]} | roles
    names = {"system": NAMES["system"]} | VOTE_NAMES if "system_b" in roles else NAMES
    for role, others in names.items():
        if role not in roles and (found := _free(table, roles, role, *others.split())):
            roles[role] = [found]
    if "system_b" not in roles:
        _add_counts(table, roles)
        _complete_keys(table, roles, set(map(name_key, chosen.values())))
    return roles


def is_shared(item: list[Column], roles: Roles) -> bool:
    """Whether two systems have an item in common, or there is only one system."""
    return _kinds(*item, *roles["system"]) > _kinds(*item) or _kinds(*roles["system"]) == 1


def unused(table: Table, roles: Roles) -> list[Column]:
    """The table's columns that have none of the `roles`."""
    return [c for c in table.columns if not any(c in columns for columns in roles.values())]


def _free(table: Table, roles: Roles, *names: str) -> Column | None:
    found = (table.find(name) for name in names)
    free = unused(table, roles)
    return next((column for column in found if column is not None and column in free), None)


def _names_systems(column: Column, table: Table, roles: Roles) -> bool:
    """A column called `model_b` may instead hold that model's scores, if no other holds votes."""
    has_votes = "value" in roles or _free(table, roles, "value", *VOTE_NAMES["value"].split())
    return bool(has_votes) or not (column.is_numeric or column.truths() is not None)


def _add_counts(table: Table, roles: Roles) -> None:
    """Beside a count of successes, vaguer names mean its trials."""
    counts = ("successes", "passes", "ncorrect", "numcorrect", "nsuccess", "numsuccesses")
    is_count = "value" in roles and name_key(roles["value"][0].name) in counts
    if is_count and (found := _free(table, roles, "attempts", "runs", "total", "n")):
        roles.setdefault("trials", [found])


def _complete_keys(table: Table, roles: Roles, chosen: set[str]) -> None:
    if "system" not in roles or "item" not in roles:
        return
    if "item" not in chosen:
        _share_items(table, roles)
        _tell_apart(table, roles, "item", _COLLECTIONS)
    if "system" not in chosen:
        _tell_apart(table, roles, "system", f"{NAMES['system']} {_SETTINGS}")


def _share_items(table: Table, roles: Roles) -> None:
    """An `id` may number the rows, and a column beside it name what the systems were asked."""
    if "group" not in roles and not is_shared(roles["item"], roles):
        others = filter(None, (_free(table, roles, name) for name in NAMES["item"].split()))
        roles["item"] = next(([c] for c in others if is_shared([c], roles)), roles["item"])


def _tell_apart(table: Table, roles: Roles, role: str, names: str) -> None:
    """Add each of these columns to a role, if rows that differ in it would pass for repeats."""
    for name in names.split():
        if column := _free(table, roles, name):
            keys = [*roles["system"], *roles["item"], *roles.get("group", [])]
            if _kinds(*keys, column) > _kinds(*keys):
                roles[role].append(column)


def _kinds(*columns: Column) -> int:
    return len(combinations(*columns)[0])
