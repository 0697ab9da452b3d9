"""A table with the role of each of its columns."""

from dataclasses import dataclass, field, replace

from assay.errors import InputError
from assay.tables import Column, Table
from assay.tables.cells import name_key, quoted
from rating.import_export import headers
from rating.import_export.roles import (
    RATER_ROLES,
    SHARED_ROLES,
    WIDE_ROLES,
    Roles,
    advice,
    flag,
    having,
    title,
)


@dataclass
class Layout:
    table: Table
    #: In the columns' order. While they are being guessed, only those found so far.
    roles: Roles
    #: Whether it was given as the ratings file.
    for_ratings: bool = False
    #: The name of whoever gave every value, where no column says.
    sole_rater: str = ""
    #: The rater and the criterion of a column that is named after both.
    headings: dict[Column, tuple[str, str]] = field(default_factory=dict)
    #: Columns that may hold ratings, but were not taken for any.
    doubtful: list[Column] = field(default_factory=list)
    #: Whether its items are the questions of another file, or their outputs by system.
    by_question: bool = False
    #: The file's own table, where its format made every column of `table` anew.
    as_written: Table | None = None

    def all(self, *roles: str) -> list[Column]:
        return having(self.roles, *roles)

    def one(self, *roles: str) -> Column | None:
        return next(iter(self.all(*roles)), None)

    def with_role(self, column: Column | None, role: str) -> "Layout":
        return replace(self, roles={c: role if c is column else r for c, r in self.roles.items()})

    @property
    def has_ratings(self) -> bool:
        return bool(self.all("value", "rater", *WIDE_ROLES))

    @property
    def is_export(self) -> bool:
        return "assay_study" in self.roles.values()

    @property
    def question(self) -> Column | None:
        """The column that says which question each output answers."""
        return self.one("item") if self.one("item_system") else self.one("group")

    def refuse(self, fault: str) -> Column:
        return self.table.refuse(InputError(fault))

    def check(self) -> None:
        for role in dict.fromkeys(self.roles.values()):
            columns = self.all(role)
            names = [name_key(column.name) for column in columns]
            twins = role != "ignore" and len(set(names)) < len(names)
            if twins or (role not in SHARED_ROLES and len(columns) > 1):
                self.refuse(
                    f"{self.table.name}: the columns {listed(columns)} compete for the role "
                    f"{title(role)}. Rename or leave out all but one."
                )
        if self.all(*RATER_ROLES):
            self._refuse_beside("a column per rater", "rater", "value", "scores")
        elif self.has_ratings:
            if not self.one("rater") and not self.sole_rater:
                self.refuse(self.no_rater())
            if self.all("scores"):
                self._refuse_beside("a column per criterion", "criterion", "value")
            else:
                self.require("value")

    def require(self, role: str) -> Column:
        column = self.one(role)
        if column is None:
            likely = self.doubtful[0].name if self.doubtful and role == "value" else "NAME"
            return self.refuse(
                f'{self.table.name} has no column "{role}". {self.table.listing()} '
                f"Rename one, or give it the role {advice(likely, role)}."
            )
        return column

    def no_rater(self) -> str:
        """The question to ask about a file that does not say whose values it holds."""
        said = f'{self.table.name} has no column "rater"'
        if self.sole_rater:
            return (
                f"{self.table.name} has no rater {quoted(self.sole_rater)}, nor a column that is "
                f"plainly a criterion's. {self.table.listing()} If that rater gave a column's "
                f"values, give it the role {advice('NAME', 'scores')}."
            )
        values = self.all("value", "scores") or self.doubtful
        if not values:
            return (
                f"{said}, nor one that is plainly a rater's. {self.table.listing()} Give the "
                f"column of raters' names the role {advice('NAME', 'rater')}, or each rater's "
                f"column the role {title('person')} (--people A,B) or "
                f"{title('judge')} (--judges A,B)."
            )
        ways = [
            "If one rater gave them all, name that rater (--judges NAME, --people NAME or "
            "--checks NAME).",
            f"If a column names the raters, give it the role {advice('NAME', 'rater')}.",
        ]
        if not self.has_ratings and all(headers.is_criterion(c.name) for c in values):
            ways.pop()
        elif not self.has_ratings:
            names = ",".join(column.name for column in values[:20])
            ways[1] = (
                f"If each column is a rater's, give it the role {title('person')} "
                f"({flag('--people', names)}) or {title('judge')} (--judges)."
            )
        return f"{said}, so who gave the values in {listed(values)}? {' '.join(ways)}"

    def _refuse_beside(self, shape: str, *roles: str) -> None:
        if column := self.one(*roles):
            self.refuse(
                f"{self.table.name} has {shape}, so {quoted(column.name)} cannot have the role "
                f"{title(self.roles[column])}."
            )


def listed(columns: list[Column]) -> str:
    """For a message: the names of the first 20 columns, in quotes."""
    return ", ".join(quoted(column.name) for column in columns[:20])
