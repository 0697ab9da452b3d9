"""What the owner says about the files, with flags or in the preview."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from assay.errors import InputError
from assay.tables.cells import name_key, quoted


@dataclass(frozen=True)
class Choices:
    #: By column name, for whichever file has the column.
    roles: Mapping[str, str] = field(default_factory=dict)
    #: Raters, or columns of their values. Once judges are named, all others are people.
    judges: Collection[str] | None = None
    people: Collection[str] = ()
    checks: Collection[str] = ()
    #: For a file that names none.
    criterion: str = ""
    sheet: str | None = None
    encoding: str | None = None
    #: Read ordinary tables, whatever format they resemble.
    plain: bool = False
    #: The key of the `Goal` that the file was brought for, if any. Each needs ratings.
    goal: str = ""
    #: Where nothing will be stored, people need no pseudonyms, whose key is in the database.
    nameless: bool = False

    @cached_property
    def raters(self) -> dict[str, tuple[str, str]]:
        """The name and kind of each rater that is named, by `name_key`."""
        found: dict[str, tuple[str, str]] = {}
        named = {"human": self.people, "judge": self.judges or (), "check": self.checks}
        for kind, names in named.items():
            for name in names:
                if found.setdefault(name_key(name), (name, kind))[1] != kind:
                    raise InputError(f"{quoted(name)} is named as two kinds of rater. Choose one.")
        return found

    @property
    def to_compare(self) -> bool:
        """If so, results that name no rater are a check's."""
        return self.goal == "comparison"

    def kind_of(self, name: str) -> str:
        """Blank for a name that the owner has not mentioned."""
        return self.raters.get(name_key(name), ("", ""))[1]

    @property
    def set_aside(self) -> set[str]:
        """The columns that the owner says hold no ratings, by `name_key`."""
        return {name_key(name) for name, role in self.roles.items() if role in ("ignore", "extra")}
