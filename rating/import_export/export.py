"""A study as one long ratings file, which an import turns back into the same study."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from assay.tables import csv_lines
from rating.import_export import description
from rating.models import Criterion, EarlierRating, Item, Rating, Study

RATING_COLUMNS = (
    *("rater", "value", "criterion", "rater_kind", "prompt", "order", "run", "repeat"),
    *("comment", "seconds", "rated_at", "rubric_version", "rater_identity", "raw", "history"),
)
#: On each of an item's rows. Its other columns are filled on its first row only.
LABEL_COLUMNS = ("system", "system_b", "group", "sampling_probability")
TEXT_COLUMNS = ("text", "text_b", "input", "context", "code", "language")
COLUMNS = ("item", *RATING_COLUMNS, *LABEL_COLUMNS, *TEXT_COLUMNS, "item_details", "assay_study")
FORMATS = {"csv": "text/csv", "jsonl": "application/jsonl", "json": "application/json"}

_ITEMS_AT_ONCE = 500
_NO_RATING = (None,) * len(RATING_COLUMNS)


def export(study: Study, form: str = "csv") -> Iterator[str]:
    """The file's text, piece by piece."""
    rows = Export(study).rows()
    if form == "csv":
        return csv_lines(COLUMNS, rows)
    records = (json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in rows)
    if form == "jsonl":
        return (record + "\n" for record in records)
    opening = f'{{"version": {description.VERSION}, "study": {json.dumps(study.name)}, "ratings": ['
    listed = (f"{',' if index else ''}\n{record}" for index, record in enumerate(records))
    return chain([opening], listed, ["\n]}\n"])


class Export:
    """Reads a few items at a time and takes no lock, so rating goes on meanwhile."""

    def __init__(self, study: Study) -> None:
        self.study = study
        raters = list(study.raters.order_by("pk"))
        rubrics = list(study.rubrics.order_by("version").prefetch_related("criteria"))
        self.pieces = description.to_pieces(description.describe(study, rubrics, raters))
        self.raters = {rater.pk: rater for rater in raters}
        self.criteria = {
            criterion.pk: (criterion.name, rubric.version, _words(criterion))
            for rubric in rubrics
            for criterion in rubric.criteria.all()
        }

    def rows(self) -> Iterator[tuple[Any, ...]]:
        pieces = iter(self.pieces)
        row: tuple[Any, ...] = (None,) * (len(COLUMNS) - 1)
        for row in self._rows():
            yield (*row, next(pieces, None))
        for piece in pieces:
            yield (row[0], *[None] * (len(COLUMNS) - 2), piece)

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        last = 0
        items = self.study.items.order_by("pk")
        while page := list(items.filter(pk__gt=last)[:_ITEMS_AT_ONCE]):
            last = page[-1].pk
            ratings = self._ratings([item.pk for item in page])
            for item in page:
                labels = (item.system, item.system_b, item.group, item.probability)
                rest = (*(getattr(item, name) for name in TEXT_COLUMNS), _details(item))
                for rating in ratings[item.pk] or [_NO_RATING]:
                    yield (item.key, *rating, *labels, *rest)
                    rest = (None,) * len(rest)

    def _ratings(self, items: list[int]) -> dict[int, list[tuple[Any, ...]]]:
        history = defaultdict(list)
        for earlier in EarlierRating.objects.filter(rating__item__in=items).order_by("pk"):
            history[earlier.rating_id].append(description.dump(earlier))
        found = defaultdict(list)
        stored = Rating.objects.filter(item__in=items).values_list(
            *("item", "criterion", "rater", "order", "run", "repeat", "pk", "value", "comment"),
            *("seconds", "created", "raw"),
        )
        for item, criterion, rater_id, *occasion, pk, value, comment, seconds, at, raw in sorted(
            stored
        ):
            if rater_id not in self.raters or criterion not in self.criteria:
                continue  # It came after the description was written.
            rater, (name, version, words) = self.raters[rater_id], self.criteria[criterion]
            earlier_values = description.to_json(history[pk]) if pk in history else None
            opinion = rater.name, words.get(value, value), name, rater.kind, rater.prompt, *occasion
            record = comment, seconds, at.isoformat(), version, rater.identity, raw, earlier_values
            found[item].append(opinion + record)
        return found


def _words(criterion: Criterion) -> dict[float, str]:
    """The values that mean nothing as numbers."""
    if criterion.kind == Criterion.Kind.BINARY:
        return {Criterion.FAIL: "fail", Criterion.PASS: "pass"}
    if criterion.kind == Criterion.Kind.CATEGORIES:
        return {level["value"]: level["label"] for level in criterion.levels}
    return {}


def _details(item: Item) -> str | None:
    details = description.dump(item)
    defaults = {field.name: field.get_default() for field in Item._meta.concrete_fields}
    changed = {name: value for name, value in details.items() if value != defaults[name]}
    return description.to_json(changed) if changed else None
