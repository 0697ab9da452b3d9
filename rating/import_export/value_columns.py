"""Which columns hold ratings, in a file that lacks a column of raters or one of values.

A column is taken for a rater or a criterion only on evidence. Any other stays with the item.
"""

from assay.tables import Column
from assay.tables.cells import name_key
from rating.import_export import evidence, headers, people
from rating.import_export.choices import Choices
from rating.import_export.evidence import NUMBERS, TRUTHS, WORDS, sort_of
from rating.import_export.layout import Layout
from rating.import_export.roles import RATER_ROLES, RESULTS, ROLES, Roles


def find(found: Layout, settled: Roles, choices: Choices) -> None:
    """Add to what has been `found` so far, of which the `settled` roles are not guesses."""
    if not found.all("rater", *RATER_ROLES):
        _find_names(found)
    if not found.all("rater", *RATER_ROLES) and len(choices.raters) == 1:
        [(found.sole_rater, _)] = choices.raters.values()
    if found.all("rater") or found.sole_rater:
        if not found.all("value"):
            _find_criteria(found)
    elif not any(c in settled or name_key(c.name) == "value" for c in found.all("value", "scores")):
        _find_raters(found, names_allowed=not choices.people)
    if choices.to_compare and not (found.sole_rater or found.all("rater", *RATER_ROLES)):
        found.sole_rater = RESULTS
        if not found.all("value"):
            _find_criteria(found)


def _free(found: Layout) -> list[Column]:
    return [column for column in found.table.columns if column not in found.roles]


def _find_names(found: Layout) -> None:
    """A column headed `judge` or `person` holds either that rater's values or raters' names."""
    free = _free(found)
    criteria = [c for c in free if _headed_as(c) == "scores" or headers.is_quality(c.name)]
    for column in free:
        if name_key(column.name) in ("judge", "person") and not evidence.holds_scores(column):
            named = (people.kind_by_name(cell) for cell in column.distinct if cell)
            beside_criteria = criteria and _holds_names(column, free)
            if found.all("value") or beside_criteria or (any(column.distinct) and all(named)):
                found.roles[column] = "rater"
                return


def _find_criteria(found: Layout) -> None:
    items = found.all("item", "item_system") or found.all("text")
    possible = [c for c in _free(found) if not headers.is_fact(c.name) and sort_of(c)]
    criteria = [
        column
        for column in possible
        if headers.is_criterion(column.name)
        or headers.is_check(column.name)
        or _headed_as(column) == "scores"
        or (sort_of(column) != NUMBERS and evidence.differs_within(column, items))
    ]
    if not criteria and len(possible) == 1 and not found.all("scores"):
        criteria = possible  # The rater gave something.
    found.roles |= dict.fromkeys(criteria, "scores")
    found.doubtful = [column for column in possible if column not in criteria]


def _find_raters(found: Layout, *, names_allowed: bool) -> None:
    value = found.one("value")
    free = _free(found)
    named = {column: role for column in free if (role := _rater_role(column))}
    rated = [c for c in (*free, value) if c and (c in named or not headers.is_fact(c.name))]
    named = {c: role for c, role in named.items() if not _holds_names(c, rated)}
    found.roles |= {column: role for column, role in named.items() if role != "check"}
    possible = [c for c in free if c not in named and not headers.is_fact(c.name) and sort_of(c)]
    if names_allowed and "person" not in named.values():
        plain_label = [value] if value and name_key(value.name) in ("label", "rating") else []
        names = _bare_names(possible, found)
        raters = found.all("person", "judge")
        found.roles |= dict.fromkeys(_alike(names, raters) or _alike(plain_label, raters), "person")
    elif value and not found.all("judge") and name_key(value.name) in ("score", "verdict"):
        found.roles |= dict.fromkeys(_alike([value], found.all("person")), "judge")
    raters = found.all("person", "judge")
    if all(sort_of(rater) == TRUTHS for rater in found.all("person") or raters):
        found.roles |= {column: role for column, role in named.items() if role == "check"}
    if value and found.roles[value] == "value" and found.all(*RATER_ROLES):
        del found.roles[value]
        possible.append(value)
    found.headings = _headings([c for c in raters if c in named], found)
    found.doubtful = [column for column in possible if column not in found.roles]


def _bare_names(possible: list[Column], found: Layout) -> list[Column]:
    """A word that Assay does not know may be a person's name, but it may as well be `irony`."""
    words = [column for column in possible if headers.could_be_a_name(column.name)]
    unclear = [column for column in words if headers.is_also_a_word(column.name)]
    known = [c for c in words if c not in unclear and headers.is_a_name(c.name)]
    has_capitals = bool(known) and all(column.name[:1].isupper() for column in known)
    # In `id, text, Priya, Max`, only the names have capitals. In `Id, Priya, Max` nothing tells.
    others = found.all("item", "text")
    if has_capitals and others and all(column.name.islower() for column in others):
        known += [c for c in unclear if _is_written_as_a_name(c)]
    words = [
        column
        for column in words
        if column in known or not (column in unclear or (has_capitals and column.name.islower()))
    ]
    known = [column for column in words if column in known]
    if len(known) + len(found.all("judge")[:1]) > 1 or found.all("text"):
        return known
    return words


def _is_written_as_a_name(column: Column) -> bool:
    """One word with a capital, over values that vary, as a top mark does not."""
    varies = len(set(filter(None, column.distinct_labels))) > 1
    return column.name.isalpha() and column.name.istitle() and varies


def _headed_as(column: Column) -> str:
    name = name_key(column.name)
    return next((r for r in (*RATER_ROLES, "scores") if name in (r, name_key(ROLES[r].title))), "")


def _rater_role(column: Column) -> str:
    """By what its name says of who gave it."""
    name = column.name
    if _headed_as(column) in RATER_ROLES:
        return _headed_as(column) if sort_of(column) or not any(column.distinct_labels) else ""
    if headers.is_check(name) or headers.is_grader(name):
        sorts = (TRUTHS, NUMBERS) if headers.is_grader(name) else (TRUTHS,)
        return "check" if sort_of(column) in sorts else ""
    kind = "human" if people.EMAIL.search(name) else people.kind_by_name(name)
    kind = "judge" if name_key(name) == "claude" else kind
    if (
        kind not in ("human", "judge")
        or headers.is_question(name)
        or name_key(name) in ("user", "author")
    ):
        return ""
    if headers.is_fact(name):
        return ""
    if kind == "judge":
        return "judge" if sort_of(column) or not any(column.distinct_labels) else ""
    return "person" if sort_of(column) else ""


def _holds_names(column: Column, rated: list[Column]) -> bool:
    """Words that no other column uses, under `expert` or `model`, are names and not classes."""
    others = [other for other in rated if other is not column and sort_of(other)]
    if sort_of(column) != WORDS or not others:
        return False
    return not any(evidence.on_one_scale(column, other) for other in others)


def _alike(names: list[Column], raters: list[Column]) -> list[Column]:
    """Of columns with bare names, those on the scale of another rater. None, if that is unclear."""
    names = [column for column in names if sort_of(column) not in (NUMBERS, "")]
    sorts = {column: sort_of(column) for column in names}
    groups = {
        tuple(c for c in names if c is first or evidence.on_one_scale(first, c))
        for first in names[:20]
    }

    def company(group: tuple[Column, ...]) -> int:
        fitting = [r for r in raters if not sort_of(r) or evidence.on_one_scale(group[0], r)]
        return len(group) + len(fitting)

    ranked = sorted(groups, key=company, reverse=True)
    if not ranked or company(ranked[0]) < 2:
        return []
    best = list(ranked[0])
    rivals = [g for g in ranked[1:] if company(g) == company(ranked[0]) and not {*g} & {*best}]
    if rivals or evidence.stranger_among([*best, *raters]) in sorts:
        return []
    return best


def _headings(named: list[Column], found: Layout) -> dict[Column, tuple[str, str]]:
    """`human_tone` and `human_depth` are one person's ratings on two criteria, not two people."""
    halves = {c: half for c in named if (half := headers.rater_and_quality(c.name))}
    several = len({quality for _, quality in halves.values()}) > 1
    return halves if several and not found.all("criterion") else {}
