"""From a file, as people save it, to results or votes."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.comparison.roles import KNOWN_NAMES, Roles, assign, is_shared, unused
from assay.errors import Faults, InputError
from assay.scales import ladder_of
from assay.stats.columns import Floats
from assay.stats.leaderboard.ballots import UnknownWinner, ballots_of
from assay.stats.leaderboard.sentences import MOST_NAMED, listed
from assay.stats.leaderboard.sources import Results, Votes
from assay.tables import Column, Table, TableError, read_table
from assay.tables.cells import TRUTHS, as_key, fold, name_key, quoted, spellings
from assay.tables.coded import Coded, zipped

_PLAIN = re.compile(r"(-?\d{1,20}(\.\d+)?(e-?\d\d?)?)?", re.ASCII)
_NOT_SYSTEMS = ("index", "row", "unnamed", "column", "latency", "seconds", "time", "length", "seed")


def read_file(
    path: str | os.PathLike[str],
    columns: Mapping[str, str] | None = None,
    *,
    metric: str | None = None,
    rater: str | None = None,
    slices: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Results | Votes:
    """The results or votes in any table that Assay reads, ready for `compare`.

    `columns` maps a column's name to its role, where the name does not tell. `metric` and `rater`
    keep the rows of one; `metric` may also name the column of values. `slices` names columns to
    slice by. Raises `InputError`, with the row and the cause.
    """
    with Faults(TableError) as faults:
        expect = [*KNOWN_NAMES, *(columns or ())]
        table = read_table(path, expect=expect, sheet=sheet, encoding=encoding, faults=faults)
        return source_of(table, columns, metric=metric, rater=rater, slices=slices)


def source_of(
    table: Table,
    columns: Mapping[str, str] | None = None,
    *,
    metric: str | None = None,
    rater: str | None = None,
    slices: Sequence[str] = (),
) -> Results | Votes:
    """As `read_file`, for a table that has been read."""
    columns = dict(columns or {})
    roles = assign(table, columns)
    if metric and "metric" not in roles:
        roles, metric = assign(table, columns | {metric: "value"}), None
    sheet = _Sheet(table, roles, list(table.notes))
    if guessed := [
        f"{quoted(column.name)} as {role}"
        for role, found in roles.items()
        for column in found
        if name_key(column.name) != name_key(role) and column.name not in columns
    ]:
        sheet.notes.append(f"Read {', '.join(guessed)}.")
    sheet = sheet.only("metric", metric).only("rater", rater)
    if len(metrics := sheet.choices("metric")) > 1:
        raise InputError(
            f"{table.name} has {len(metrics)} metrics, which cannot be averaged: "
            f"{', '.join(metrics[:20])}. Choose one with --metric."
        )
    if len(raters := sheet.choices("rater")) > 1:
        who = listed(raters) if len(raters) <= MOST_NAMED else f"{len(raters):,} raters"
        sheet.notes.append(f"This pools the opinions of {who}. --rater takes one.")
    if "system_b" in roles:
        return sheet.votes(slices)
    return sheet.results(slices) if "system" in roles or "value" in roles else sheet.wide(slices)


def raters_in(table: Table, columns: Mapping[str, str] | None = None) -> list[str]:
    """The names in the table's column of raters, if it has one."""
    return _Sheet(table, assign(table, columns or {}), []).choices("rater")


def amounts_in(column: Column) -> Floats:
    """Costs or counts, with NaN for a blank. Raises `InputError` at a cell that is neither."""
    bare = [cell.replace("US$", "").replace("USD", "").strip("$ ") for cell in column.distinct]
    column = replace(column, distinct=bare)
    amounts = column.numbers() if (plain := _plain(column)) is None else plain
    column.refuse(amounts < 0, "it is negative. Leave it empty.")
    return amounts


@dataclass(frozen=True)
class _Sheet:
    table: Table
    roles: Roles
    notes: list[str]

    def choices(self, role: str) -> list[str]:
        found = _spellings(self.roles.get(role, []))
        return sorted(set(found.values()) - {""})

    def only(self, role: str, wanted: str | None) -> "_Sheet":
        """The rows of one metric or rater."""
        if wanted is None:
            return self
        if self.need(role).is_stand_in:
            return self
        rows = self.need(role).where(lambda cell: fold(cell) == fold(wanted))
        if not rows.any():
            raise InputError(
                f"{self.table.name} has no {role} {quoted(wanted)}. "
                f"It has: {', '.join(self.choices(role)[:20])}."
            )
        taken = {column: column.take(rows) for column in self.table.columns}
        roles = {name: [taken[c] for c in found] for name, found in self.roles.items()}
        return _Sheet(Table(self.table.name, list(taken.values())), roles, self.notes)

    def need(self, role: str) -> Column:
        if role not in self.roles:
            lack = f"{self.table.name} has no column for the {role}. {self.table.listing()}"
            error = InputError(f"{lack} Say which it is with --column NAME={role}.")
            self.roles[role] = [self.table.refuse(error)]
        return self.roles[role][0]

    def names(self, role: str, *, required: bool = False) -> Any:
        """Each row's name, joined from the role's columns. None if there are none."""
        if required:
            self.need(role).keys(required=True)
        if role not in self.roles:
            return None
        if role.startswith("system"):
            spell = _spellings([*self.roles["system"], *self.roles.get("system_b", [])])
            parts, joint = [c.map(spell.__getitem__) for c in self.roles[role]], " + "
        else:
            parts, joint = [c.map(as_key) for c in self.roles[role]], "/"
        joined = zipped(*parts).map(lambda cells: joint.join(filter(None, cells)))
        return _objects(joined.distinct)[joined.codes]

    def amounts(self, role: str) -> Floats | None:
        return amounts_in(self.roles[role][0]) if role in self.roles else None

    def votes(self, slices: Sequence[str]) -> Votes:
        column = self.need("value")
        labels = set(column.distinct_labels) - {None}
        if "0" in labels and labels <= {"0", "1"}:
            raise column.error(
                column.first_with(column.distinct_labels.index("0")),
                'with only 0 and 1, "0" could be the first system, the second or a tie. '
                "Write A, B or tie.",
            )
        first, second = self.names("system", required=True), self.names("system_b", required=True)
        usual = {fold(name): name for name in {*first, *second}}
        words = [usual.get(fold(cell), as_key(cell)) for cell in column.distinct]
        winners = _objects(words)[column.codes]
        groups, item = self.names("group"), self.names("item")
        while (rows := np.flatnonzero(column.sound)).size:
            try:
                ballots_of(Votes(first[rows], second[rows], winners[rows]))
                break
            except UnknownWinner as error:
                word = winners[rows[error.row]]
                wrong = (winners == word) & (first != word) & (second != word)
                column.refuse([rows[error.row], *np.flatnonzero(wrong)], str(error))
        return Votes(first, second, winners, groups, item, self.notes, self._slices(slices))

    def results(self, slices: Sequence[str]) -> Results:
        system, item = self.names("system", required=True), self.names("item", required=True)
        groups, column = self.names("group"), self._value_column()
        values, trials = values_in(column, self.notes), self.amounts("trials")
        if trials is not None:
            possible = (values >= 0) & (values <= trials) & (values % 1 == 0) & (trials % 1 == 0)
            column.refuse(
                ~possible & ~np.isnan(values) & self.roles["trials"][0].sound,
                lambda row: (
                    f"{values[row]:g} successes in {trials[row]:g} trials is impossible. "
                    "If the values are not counts, rename the column of trials "
                    f"(--column {self.roles['trials'][0].name}=ignore)."
                ),
            )
        if groups is not None and all(groups) and not is_shared(self.roles["item"], self.roles):
            self.notes.append("No two systems share an item, so they are paired by group.")
            item, groups = groups, None
        text = self.roles.get("text", [None])[0]
        return Results(
            system,
            item,
            values,
            groups,
            trials=trials,
            cost=self.amounts("cost"),
            tokens=self.amounts("tokens"),
            input_tokens=self.amounts("input_tokens"),
            output_tokens=self.amounts("output_tokens"),
            text=None if text is None else _objects(text.distinct)[text.codes],
            slices=self._slices(slices),
            notes=self.notes,
        )

    def wide(self, slices: Sequence[str]) -> Results:
        """A row for each item, and a column for each system."""
        sliced = self._slices(slices)
        columns = [
            c
            for c in scored_columns(self.table, self.roles)
            if c not in map(self.table.find, slices)
        ]
        if len(columns) < 2 or "text" in self.roles:  # Then they are one output's metrics.
            self.need("system")
            return self.results(slices)
        item, groups, times = self.names("item"), self.names("group"), len(columns)
        if item is None:
            item = np.arange(1, len(self.table) + 1)
        self.notes.append(
            f"Each of these columns is a system: {listed([c.name for c in columns])}."
        )
        return Results(
            np.repeat(_objects([column.name for column in columns]), len(item)),
            np.tile(item, times),
            np.concatenate([values_in(column, self.notes) for column in columns]),
            None if groups is None else np.tile(groups, times),
            slices={name: np.tile(labels, times) for name, labels in sliced.items()},
            notes=self.notes,
        )

    def _value_column(self) -> Column:
        if "value" not in self.roles and len(scored := scored_columns(self.table, self.roles)) == 1:
            self.notes.append(f"Read {quoted(scored[0].name)} as value.")
            return scored[0]
        return self.need("value")

    def _slices(self, names: Sequence[str]) -> dict[str, Any]:
        wanted = [name for name in names if not (name == "group" and "group" in self.roles)]
        return {name: _objects(self.table.column(name).keys()) for name in wanted}


def scored_columns(table: Table, roles: Roles) -> list[Column]:
    """The columns without a role that could hold values."""
    return [
        column
        for column in unused(table, roles)
        if (column.is_mostly_numeric or _mostly_truths(column))
        and not name_key(column.name).startswith(_NOT_SYSTEMS)
    ]


def _mostly_truths(column: Column) -> bool:
    """A slip among a system's passes and failures must not drop that system."""
    labels = Coded(column.distinct_labels, column.codes)
    return bool(2 * labels.where(TRUTHS.__contains__).sum() > labels.where(bool).sum())


def values_in(column: Column, notes: list[str]) -> Floats:
    """Numbers, passes and failures, or the steps of a well-known scale of words."""
    if (plain := _plain(column)) is not None:
        return plain
    if (truths := column.truths()) is not None:
        return truths
    labels = column.distinct_labels
    if ladder := ladder_of({label for label in labels if label}):
        notes.append(f"The values count from 1 in this order: {', '.join(ladder)}.")
        steps = [ladder.index(label) + 1 if label else np.nan for label in labels]
        return np.array(steps, dtype=float)[column.codes]
    if column.is_mostly_numeric:
        return column.numbers()
    column.refuse(
        Coded(labels, column.codes).where(lambda label: label and label not in TRUTHS),
        lambda row: (
            f"{quoted(column[row])} is not a number, a pass or a fail. "
            "Correct it, or leave it empty if there is no result."
        ),
    )
    return np.full(len(column), np.nan)


def _plain(column: Column) -> Floats | None:
    """Numbers as a program writes them. A million different ones are slow to read with care."""
    if column.origin.decimal_comma or not all(map(_PLAIN.fullmatch, column.distinct)):
        return None
    return np.array([float(cell or "nan") for cell in column.distinct])[column.codes]


def _spellings(columns: Sequence[Column]) -> dict[str, str]:
    """Each cell's name. Those that differ only as "Lark" and "lark." do take the commonest."""
    usual = spellings(sum((column.map(as_key).uses() for column in columns), Counter()))
    return {cell: usual[as_key(cell)] for column in columns for cell in column.distinct}


def _objects(texts: Sequence[str]) -> NDArray[Any]:
    return np.array(texts, dtype=object)
