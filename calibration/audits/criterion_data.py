"""What the audit reads, with the stored rows that it came from."""

from dataclasses import dataclass

from assay.judge import audit_data
from assay.judge.audit_data import NO_ORDER, Codes, Labelling, Mask
from assay.results import CannotCheck
from rating.models import Criterion, Rater

__all__ = ["NO_ORDER", "Codes", "Items", "Judged", "Labelling", "Mask", "Sheet"]


@dataclass(frozen=True, kw_only=True)
class Items(audit_data.Items):
    ids: Codes
    drawn: Mask
    #: The items whose human ratings are a random sample, and otherwise why there are none.
    at_random: Mask | CannotCheck


@dataclass(frozen=True, kw_only=True)
class Sheet(audit_data.Sheet):
    criterion: Criterion
    items: Items
    people: int

    @property
    def ends(self) -> tuple[float, float] | None:
        """The least and greatest score that people can give, if the criterion says."""
        levels = (0.0, 1.0) if self.is_rate else self.criterion.scale
        return (min(levels), max(levels)) if len(levels) > 1 else None


@dataclass(frozen=True, kw_only=True)
class Judged(audit_data.Judged):
    rater: Rater
    sheet: Sheet
    #: How many of its replies had no verdict.
    unscored: int
