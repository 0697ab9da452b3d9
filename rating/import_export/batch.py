"""Items and ratings that have been read but not yet stored: all that storing needs to know."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assay.errors import InputError
from assay.tables.coded import Coded, Indices

MAX_RATINGS = 2_000_000
MAX_RATERS = 20_000
MAX_CRITERIA = 200
DEFAULT_CRITERION = "overall"


class Answer(NamedTuple):
    """A value as it was given. What it is worth depends on its criterion's scale."""

    text: str
    #: None for a blank or a placeholder.
    label: str | None
    number: float | None
    #: The 5 of "4/5".
    top: int | None = None


class Who(NamedTuple):
    name: str
    prompt: str = ""
    identity: str = ""
    #: Blank where the file does not say.
    kind: str = ""


class CriterionKey(NamedTuple):
    """A criterion. With no name, the study's only one; with no version, the current rubric's."""

    name: str
    version: int | None


@dataclass
class Items:
    """One list per field of `Item`, in step with `keys`. None leaves a stored value as it is."""

    keys: list[str]
    fields: dict[str, list[Any]] = field(default_factory=dict)
    extras: dict[str, list[Any]] = field(default_factory=dict)

    def given(self, index: int) -> dict[str, Any]:
        values = {n: v[index] for n, v in self.fields.items() if v[index] is not None}
        if extra := {n: v[index] for n, v in self.extras.items() if v[index] is not None}:
            values["extra"] = values.get("extra", {}) | extra
        return values

    @property
    def are_pairs(self) -> bool:
        return any(any(self.fields.get(name, ())) for name in ("text_b", "system_b", "is_pair"))


@dataclass
class RatingColumns:
    """One entry per rating in each column."""

    item: Coded[str]
    question: Coded[CriterionKey]
    who: Coded[Who]
    answer: Coded[Answer]
    order: Coded[str]
    run: Coded[str]
    repeat: Coded[int]
    comment: Coded[str]
    seconds: Coded[float | None]
    created: Coded[datetime | None]
    #: From an export: what an unscored rating held, and a rating's earlier values.
    raw: Coded[str]
    history: Coded[list[dict[str, Any]]]
    source: str
    #: Whether the file names its items. Otherwise they are known by their texts.
    keyed: bool
    #: False for a rating whose row was refused in part, and so is not held against others.
    sound: NDArray[np.bool_]
    #: An error that points at where some ratings came from, and one's place alone, as "row 7".
    error: Callable[[Indices, str], InputError]
    place: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.item)


@dataclass
class ImportBatch:
    items: Items
    ratings: RatingColumns | None = None
    #: From an export: the study's settings, rubrics and raters.
    description: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)
    #: What the owner says that unrated items are to be rated on.
    criterion: str = ""
    #: It was brought to compare systems, so it is spoken of as results or votes.
    to_compare: bool = False
