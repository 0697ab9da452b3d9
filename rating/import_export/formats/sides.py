"""Votes on x and y, and on y and x, are votes on one pair in its two orders."""

import numpy as np
from numpy.typing import NDArray

from assay.scales import FIRST, PAIR_WORDS, SECOND
from assay.tables import Column, Table
from assay.tables.cells import as_label, fold, name_key
from assay.tables.coded import coded
from rating.import_export.roles import Roles

Flags = NDArray[np.bool_]
_OPPOSITE: dict[float | None, str] = {FIRST: "B", SECOND: "A"}


def backwards(roles: Roles, rows: int) -> Flags:
    """The rows whose second side sorts before the first: by system, and failing that by text."""
    signs = np.zeros(rows, int)
    for first, second in _sides(roles):
        plain = fold if roles[first] == "system" else str.strip
        names = [list(map(plain, side.distinct)) for side in (first, second)]
        place = {name: at for at, name in enumerate(sorted({*names[0], *names[1]}))}
        one, other = (np.array([place[name] for name in own], int) for own in names)
        signs = np.where(signs, signs, one[first.codes] - other[second.codes])
    return signs > 0


def exchanged(roles: Roles, rows: Flags) -> dict[Column, Column]:
    """For each column of a side, one that holds the other side's cells in these rows."""
    return {
        own: _taking(own, other, rows)
        for pair in _sides(roles)
        for own, other in (pair, pair[::-1])
    }


def face_alike(table: Table, roles: Roles, keys: list[str], is_backwards: Flags) -> Roles:
    """Turn each row to face as its item's first row does, and keep the order that was shown."""
    _, firsts, items = np.unique(coded(keys).codes, return_index=True, return_inverse=True)
    turned = is_backwards != is_backwards[firsts][items]
    new = exchanged(roles, turned)
    for votes in (column for column, role in roles.items() if role == "value"):
        new[votes] = _taking(votes, votes.holding(votes.map(_opposite)), turned)
    table.columns = [new.get(column, column) for column in table.columns]
    order = table.add("order shown", np.where(turned, "ba", "ab").tolist())
    return {new.get(column, column): role for column, role in roles.items()} | {order: "order"}


def _sides(roles: Roles) -> list[tuple[Column, Column]]:
    by_role = {role: column for column, role in roles.items()}
    names = (name for name in ("system", "text") if {name, f"{name}_b"} <= by_role.keys())
    return [(by_role[name], by_role[f"{name}_b"]) for name in names]


def _taking(own: Column, other: Column, rows: Flags) -> Column:
    if not rows.any():
        return own
    cells = zip(own.texts(), other.texts(), rows.tolist(), strict=True)
    return own.holding(coded(theirs if turn else ours for ours, theirs, turn in cells))


def _opposite(vote: str) -> str:
    return _OPPOSITE.get(PAIR_WORDS.get(name_key(as_label(vote) or "")), vote)
