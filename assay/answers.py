"""What `assay.Client` gives back. Each has `ok`, and prints well in a terminal and a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.results import estimate_from_json
from assay.stats.leaderboard.layout import Page, Section
from assay.stats.leaderboard.result import Comparison

#: The lists in an answer that are shown as tables, and their columns.
TABLES = {
    "judges": ("judge", "criterion", "verdict", "kappa", "spearman"),
    "series": ("metric", "golden", "status", "baseline", "change"),
    "alerts": ("kind", "cause", "run", "text"),
}


class Answer(dict[str, Any]):
    """One of the API's objects, with its fields as keys and as attributes.

    `ok` is true for a verdict of PASS, and for whatever was stored. So is the answer itself.
    """

    @property
    def ok(self) -> bool:
        return bool(self.get("ok", True))

    def as_json(self) -> dict[str, Any]:
        return dict(self)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"The answer has no field {name!r}.")
        return self[name]

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()

    def _page(self) -> Page:
        verdict = f"{self['verdict']}. " if "verdict" in self else ""
        sections = [
            Section(name.capitalize(), columns, [[_cell(row[c]) for c in columns] for row in rows])
            for name, columns in TABLES.items()
            if (rows := self.get(name)) and isinstance(rows[0], dict)
        ]
        return Page([verdict + self.get("text", "")], sections, self.get("notes", []))


def _cell(value: Any) -> str:
    return str(estimate_from_json(value) if isinstance(value, dict) else value or "")


@dataclass(frozen=True, eq=False, repr=False)
class StudyComparison(Comparison):
    """A `Comparison` that a site made. `as_json()` is all that it sent, any grid and slices too."""

    sent: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "StudyComparison":
        found = super().from_json(data)
        assert isinstance(found, cls)
        found.sent.update(data)
        return found

    @property
    def opinion(self) -> dict[str, Any]:
        """Whose it is: `by`, `kind`, `corrected`, `sentence` and, for a judge, its `verdict`."""
        return self.sent["opinion"]

    @property
    def judges(self) -> list[dict[str, Any]]:
        """For each judge, whether it ranks the systems as people do."""
        return self.sent["judges"]

    def as_json(self, *, grid: bool = False, slices: Sequence[str] = ()) -> dict[str, Any]:
        return dict(self.sent)

    def page(self, slices: Sequence[str] = ()) -> Page:
        page, whose = (
            super().page(slices),
            [row["sentence"] for row in (self.opinion, *self.judges)],
        )
        return page._replace(answer=[*page.answer, *whose])
