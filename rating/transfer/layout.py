"""Which role each column of a table has: guessed from its name and cells, or set by the owner."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from assay.errors import InputError
from assay.tables import Column, Table
from assay.tables.cells import name_key, quoted
from rating.transfer import people
from rating.transfer.roles import (
    EXPORT_ROLES,
    ITEM_ROLES,
    RATING_ROLES,
    ROLES,
    SHARED_ROLES,
    WIDE_ROLES,
    names_for,
)
from rating.transfer.scales import MAX_CATEGORIES, MAX_LEVEL

_NOT_A_RATING = re.compile(
    r"(?<![a-z])(id|index|length|len|tokens|words|chars|cost|latency|time|date|count|mean|avg"
    r"|average|median|total|sum|std|unnamed"
    r"|created|updated|timestamp|majority|consensus)(?![a-z])|^column \d+$"
)
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Layout:
    table: Table
    #: One per column.
    roles: list[str]

    def all(self, *roles: str) -> list[Column]:
        return [c for c, role in zip(self.table.columns, self.roles, strict=True) if role in roles]

    def one(self, *roles: str) -> Column | None:
        return next(iter(self.all(*roles)), None)

    @property
    def has_ratings(self) -> bool:
        return bool(self.all("value", "rater", *WIDE_ROLES))

    @property
    def is_export(self) -> bool:
        return "assay_study" in self.roles

    def check(self) -> None:
        for role in dict.fromkeys(self.roles):
            columns = self.all(role)
            names = [name_key(column.name) for column in columns]
            twins = role != "ignore" and len(set(names)) < len(names)
            if twins or (role not in SHARED_ROLES and len(columns) > 1):
                listed = ", ".join(quoted(column.name) for column in columns)
                raise InputError(
                    f"{self.table.name}: the columns {listed} compete for the role {role}. "
                    "Rename or leave out all but one."
                )
        if self.all("person", "judge"):
            self._refuse_beside("a column per rater", "rater", "value", "scores")
        elif self.has_ratings:
            self.require("rater")
            if self.all("scores"):
                self._refuse_beside("a column per criterion", "criterion", "value")
            else:
                self.require("value")

    def require(self, role: str) -> Column:
        column = self.one(role)
        if column is None:
            raise InputError(
                f'{self.table.name} has no column "{role}". {self.table.listing()} '
                f"Rename one, or give it the role {role}."
                + (" If each rater has a column, give those the role person." * (role == "rater"))
            )
        return column

    def _refuse_beside(self, shape: str, *roles: str) -> None:
        if column := self.one(*roles):
            raise InputError(
                f"{self.table.name} has {shape}, so {quoted(column.name)} cannot have the role "
                f"{self.roles[self.table.columns.index(column)]}."
            )


def lay_out(table: Table, chosen: Mapping[int, str], *, ratings: bool) -> Layout:
    """`chosen` holds the owner's roles by position. An items file has no roles of a rating."""
    roles = dict(chosen)
    names = [name_key(header) for header in table.headers]
    if ratings and name_key("assay_study") in names:
        fixed = {name_key(role): role for role in (*ITEM_ROLES, *RATING_ROLES, *EXPORT_ROLES)}
        roles = {i: fixed[name] for i, name in enumerate(names) if name in fixed} | roles
    else:
        _by_name(names, roles, [*ITEM_ROLES, *(RATING_ROLES if ratings else ())])
        _reconsider(table, names, roles, chosen)
        if ratings:
            _find_values(table, names, roles, chosen)
    rest = ["ignore" if people.PERSONAL_COLUMN.search(h) else "extra" for h in table.headers]
    return Layout(table, [roles.get(index, role) for index, role in enumerate(rest)])


def check_role(role: str) -> str:
    known = {name_key(name): name for name in ROLES}
    if name_key(role) not in known:
        raise InputError(f"There is no role {quoted(role)}. The roles are {', '.join(ROLES)}.")
    return known[name_key(role)]


def _by_name(names: list[str], roles: dict[int, str], wanted: list[str]) -> None:
    for role in wanted:
        for alias in names_for(role):
            if role not in roles.values() or role in ("input", "context"):
                roles |= {
                    i: role for i, name in enumerate(names) if name == alias and i not in roles
                }


def _reconsider(
    table: Table, names: list[str], roles: dict[int, str], chosen: Mapping[int, str]
) -> None:
    """Names that mean different things in different files."""
    for index, (name, column) in enumerate(zip(names, table.columns, strict=True)):
        if index in chosen:
            continue
        if name == "prompt" and (index not in roles or _reads_like_questions(column)):
            roles[index] = "input"
        elif name == "kind" and not {"human", "judge"} & set(column.distinct_labels):
            roles.pop(index, None)
    if "item" not in roles.values():
        for name in ("taskid", "questionid", "index"):
            if name in names and names.index(name) not in roles:
                roles[names.index(name)] = "item"
                return


def _reads_like_questions(column: Column) -> bool:
    """Where it names judges' prompts, it is short, and blank in people's rows."""
    sentences = all(len(cell.split()) > 2 for cell in column.distinct)
    return all(column.distinct) and (sentences or max(map(len, column.distinct)) > _LONGEST_NAME)


def _find_values(
    table: Table, names: list[str], roles: dict[int, str], chosen: Mapping[int, str]
) -> None:
    """With no column of raters' names, or none of values, the file is wide."""
    value = next((index for index, role in roles.items() if role == "value"), None)
    free = {i: column for i, column in enumerate(table.columns) if i not in roles}
    if "rater" in roles.values():
        if value is None:
            roles |= dict.fromkeys([i for i, c in free.items() if _holds_ratings(c)], "scores")
        return
    if value is not None:
        judges = next((i for i in free if names[i] == "judge"), None)
        if judges is not None and not _holds_scores(free[judges]):
            roles[judges] = "rater"
            return
        if value in chosen or names[value] == "value":
            return
        free[value] = table.columns[value]
    raters = _on_one_scale({i: c for i, c in free.items() if _holds_ratings(c)})
    if value is not None and raters.keys() <= {value} and not set(chosen.values()) & {*WIDE_ROLES}:
        return
    beside_humans = any(names[index].startswith("human") for index in raters)
    for index, column in raters.items():
        is_judge = people.sounds_like_a_judge(column.name) or (index == value and beside_humans)
        roles[index] = "judge" if is_judge else "person"
    if value is not None and value not in raters:
        del roles[value]


def _holds_scores(column: Column) -> bool:
    return column.is_mostly_numeric or column.truths() is not None


def _holds_ratings(column: Column) -> bool:
    if _NOT_A_RATING.search(column.name.lower()) and not people.EMAIL.search(column.name):
        return False
    if people.PERSONAL_COLUMN.search(column.name) and not people.EMAIL.search(column.name):
        return False
    if len(column.distinct) > 200 and not any(char.isdigit() for char in column[0] + column[-1]):
        return False
    labels = set(filter(None, column.distinct_labels))
    if any(label[0] in "[{" for label in labels):
        return False
    few_words = 0 < len(labels) <= MAX_CATEGORIES and max(map(len, labels)) <= 40
    all_unscored = not labels and people.sounds_like_a_judge(column.name)
    return few_words or all_unscored or column.is_mostly_numeric


def _on_one_scale(columns: dict[int, Column]) -> dict[int, Column]:
    """Without the likes of `topic` or `bleu`, whose cells resemble no other rater's."""
    labels = {i: set(filter(None, column.distinct_labels)) for i, column in columns.items()}
    numbers = {
        index: [number for number in column.distinct_numbers_among_words if number is not None]
        for index, column in columns.items()
        if column.is_mostly_numeric
    }
    judges = {i for i, column in columns.items() if people.sounds_like_a_judge(column.name)}
    points = [
        number
        for index, found in numbers.items()
        if index not in judges and all(n.is_integer() and abs(n) <= MAX_LEVEL for n in found)
        for number in found
    ]

    def fits(index: int) -> bool:
        if index in numbers and index not in judges and points:
            return bool(min(*points, 1) <= np.median(numbers[index]) <= MAX_LEVEL)
        alike = any(labels[index] & labels[other] for other in labels if other != index)
        return alike or index in judges or _holds_scores(columns[index])

    return {index: column for index, column in columns.items() if fits(index)}
