"""Gold answers, from one version of a rubric to another.

An item stores them as values under the current version. A value may be no more than its level's
position, so it has to follow the level when the levels change.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from rating.models import Criterion, Item, Study

Answers = dict[str, float]


def follow(
    study: Study,
    old: Sequence[Criterion],
    new: Sequence[Criterion],
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Store the study's gold answers under the `new` criteria. An item left with none is plain."""
    known = list(study.items.filter(gold__isnull=False).only("gold", "study"))
    for item in known:
        item.gold = carried(item.gold or {}, old, new, renamed) or None
    Item.objects.bulk_update(known, ["gold"], batch_size=500)


def count(study: Study) -> int:
    """How many gold answers the study has, over all items and criteria."""
    stored = study.items.filter(gold__isnull=False).values_list("gold", flat=True)
    return sum(len(answers or ()) for answers in stored)


def carried(
    answers: Mapping[str, float],
    old: Sequence[Criterion],
    new: Sequence[Criterion],
    renamed: Mapping[str, str] | None = None,
) -> Answers:
    """`answers` under the `new` criteria, less those whose criterion or level is gone.

    `renamed` maps a criterion's old name to its new one.
    """
    by_name = {criterion.name.casefold(): criterion for criterion in new}
    kept = {}
    for before in old:
        after = by_name.get((renamed or {}).get(before.name, before.name).casefold())
        if after and before.name in answers:
            value = _same_level(answers[before.name], before, after)
            if value is not None:
                kept[after.name] = value
    return kept


def _same_level(value: float, before: Criterion, after: Criterion) -> float | None:
    """A level is known by its words. On a scale whose steps are unchanged, its number will do."""
    level = next((level for level in before.levels if level["value"] == value), None)
    for words in (_name, _description):
        if level and words(level):
            alike = [other["value"] for other in after.levels if words(other) == words(level)]
            if len(alike) == 1:
                return alike[0]
    is_scale = before.kind == after.kind == Criterion.Kind.SCALE
    return value if is_scale and before.scale == after.scale else None


def _name(level: Mapping[str, Any]) -> str:
    return "" if level["label"] == f"{level['value']:g}" else level["label"].casefold()


def _description(level: Mapping[str, Any]) -> str:
    return level.get("description", "").casefold()
