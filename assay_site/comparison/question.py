"""What a reader asks of a comparison, as the address of its page says it."""

from dataclasses import asdict, dataclass
from typing import Any

from django.http import HttpRequest

from assay.comparison import Comparison
from assay.errors import InputError
from assay.tables.numbers import readings
from assay_site.pagination import PAGE_SIZE, page_number, search_text

#: A digest holds this many rows of each long list, so that turning a page seldom needs another.
WINDOW = 8 * PAGE_SIZE
LONGEST_NAME = 500


@dataclass(frozen=True)
class Question:
    """`system` is the one whose broken and fixed items are listed, and `search` narrows the grid.

    `margin` is as typed: "0.02" and "2%" are both 2 points of a rate. `grid_from` and
    `changes_from` say where the windows on those lists start.
    """

    baseline: str | None = None
    margin: str = ""
    system: str = ""
    slice: str = ""
    search: str = ""
    grid_from: int = 0
    changes_from: int = 0

    @classmethod
    def of(cls, request: HttpRequest) -> "Question":
        def text(name: str) -> str:
            return request.GET.get(name, "").replace("\0", "").strip()[:LONGEST_NAME]

        def window(name: str) -> int:
            return (page_number(request, name) - 1) * PAGE_SIZE // WINDOW * WINDOW

        return cls(
            baseline=text("baseline") or None,
            margin=text("margin"),
            system=text("system"),
            slice=text("slice"),
            search=search_text(request),
            grid_from=window("page"),
            changes_from=window("changes"),
        )

    def as_json(self) -> dict[str, Any]:
        """`Question(**these)` is the same question."""
        return asdict(self)

    @property
    def options(self) -> dict[str, Any]:
        """The arguments for `compare`. Raises `InputError` if the margin is no number."""
        return {"baseline": self.baseline, "margin": read_margin(self.margin)}


def read_margin(text: str | None) -> float | None:
    """A margin as someone types it, or None if it is blank."""
    if not (text := (text or "").strip()):
        return None
    number = next((reading for reading in readings(text) if reading is not None), None)
    if number is None:
        raise InputError(f"The margin is {text!r}, but must be a number, as in 0.02 or 2%.")
    return number / (100 if text.endswith("%") else 1)


def check_percent_sign(margin: str | None, comparison: Comparison) -> None:
    """Raise `InputError` for a margin such as 2% on scores that are not rates."""
    if (margin or "").strip().endswith("%") and not comparison.units.in_points:
        raise InputError("The scores are not rates, so give the margin in their units, with no %.")
