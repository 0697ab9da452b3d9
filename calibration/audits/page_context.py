"""What the calibration pages share: the audit in an address, links, and items to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models.functions import Substr
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import urlencode

from assay.errors import InputError
from calibration.audits import charts
from calibration.audits.conclusion import Row
from calibration.audits.verdicts import StudyAudit, systems_named
from rating.models import Criterion, Item, Rating, Rubric, Study

EXCERPT = 500
TEXTS = ("input", "text", "text_b")


@dataclass(frozen=True)
class Address:
    """A study under one rubric version, perhaps without some systems."""

    study: Study
    rubric: Rubric
    without: list[str]

    @classmethod
    def of(cls, request: HttpRequest, rubric: Rubric) -> "Address":
        try:
            without = systems_named(rubric.study, request.GET.getlist("without")[:100])
        except InputError as error:
            raise Http404(str(error)) from error
        return cls(rubric.study, rubric, without)

    @property
    def audit(self) -> StudyAudit:
        return StudyAudit(
            self.study, self.rubric, {"without": self.without} if self.without else {}
        )

    def _url(self, view: str, *parts: int, **query: Any) -> str:
        path = reverse(f"calibration:{view}", args=[self.study.pk, *parts])
        query = {"without": self.without} | query
        return f"{path}?{urlencode(query, doseq=True)}".removesuffix("?")

    def overview(self, criterion: int, **query: Any) -> str:
        return self._url("study", criterion=criterion, **query)

    def judge(self, row: Row, view: str = "judge", /, **query: Any) -> str:
        return self._url(view, row["criterion_id"], row["judge_id"], **query)

    def cells(self, row: Row) -> charts.Link:
        return partial(self.judge, row, "cell")


def criterion_of(study_id: int, criterion_id: int) -> Criterion:
    """The criterion with its rubric and study loaded, or a 404 if it is not that study's."""
    criteria = Criterion.objects.select_related("rubric__study")
    return get_object_or_404(criteria, pk=criterion_id, rubric__study=study_id)


def agreement_charts(address: Address, criterion: Criterion, row: Row) -> dict[str, Any]:
    """The confusion `matrix` and the `scatter` of one judge's row, linked to their items."""
    link, pair = address.cells(row), criterion.kind == Criterion.Kind.PAIR
    return {
        "matrix": charts.matrix(row["confusion"], link),
        "scatter": charts.scatter(row["scatter"], link, pair=pair, same_scale=row["on_scale"]),
    }


def cards(listed: Sequence[list[Any]], criterion: Criterion, judge: int) -> list[dict[str, Any]]:
    """Listed items with the start of their texts, and the judge's reasoning."""
    ids = [item for item, *_ in listed]
    excerpts = {f"{name}_start": Substr(name, 1, EXCERPT + 1) for name in TEXTS}
    found = (
        Item.objects.only("study", "key", "system", "system_b", "is_pair")
        .annotate(**excerpts)
        .in_bulk(ids)
    )
    reasons: dict[int, list[Rating]] = {}
    ratings = Rating.objects.filter(criterion=criterion, rater=judge, item__in=ids)
    for rating in ratings.order_by("run", "repeat", "order"):
        earlier = reasons.setdefault(rating.item_id, [])
        has_words = rating.comment or (rating.value is None and rating.raw)
        if has_words and rating.order not in [each.order for each in earlier]:
            earlier.append(rating)
    return [
        {
            "item": found[item],
            "judge": ", ".join(map(criterion.label, said)) or "Unscored",
            "people": ", ".join(map(criterion.label, rated)) or "Not rated",
            "reasons": reasons.get(item, []),
        }
        for item, said, rated in listed
        if item in found
    ]
