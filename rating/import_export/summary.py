"""What an import holds, and what it did."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.utils.text import get_text_list

from assay_site.plurals import count


@dataclass
class CriterionSummary:
    name: str
    kind: str
    scale: str
    ratings: int
    unscored: int
    #: Judges' numbers outside the scale. They are kept.
    out_of_scale: int


@dataclass
class Summary:
    study: str
    created: bool
    items: int
    new_items: int = 0
    changed_items: int = 0
    new_ratings: int = 0
    changed_ratings: int = 0
    people: list[str] = field(default_factory=list)
    judges: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    criteria: list[CriterionSummary] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The contents as results or votes, if the file was brought to compare systems.
    compared: str = ""

    @property
    def ratings(self) -> int:
        return sum(criterion.ratings for criterion in self.criteria)

    @property
    def contents(self) -> str:
        if self.compared:
            return self.compared
        items = count(self.items, "item")
        if not self.ratings:
            return f"{items} and no ratings"
        kinds = (self.people, "person,people"), (self.judges, "judge"), (self.checks, "check")
        by = get_text_list([count(len(names), noun) for names, noun in kinds if names], "and")
        return f"{count(self.ratings, 'rating')} of {items}, by {by}"

    @property
    def outcome(self) -> str:
        if self.created:
            return f"Made the study {self.study} with {self.contents}."
        rating = "result" if self.compared else "rating"
        changes = [
            f"{verb} {count(number, noun)}{remark}"
            for verb, number, noun, remark in (
                ("added", self.new_items, "item", ""),
                ("updated", self.changed_items, "item", ""),
                ("added", self.new_ratings, rating, ""),
                ("changed", self.changed_ratings, rating, " (earlier values stay in history)"),
            )
            if number
        ]
        return f"Read {self.contents} into {self.study}: {', '.join(changes) or 'nothing was new'}."

    def as_json(self) -> dict[str, Any]:
        return {name: each for name, each in asdict(self).items() if name != "compared"} | {
            "ratings": self.ratings,
            "unscored": sum(criterion.unscored for criterion in self.criteria),
            "out_of_scale": sum(criterion.out_of_scale for criterion in self.criteria),
        }
