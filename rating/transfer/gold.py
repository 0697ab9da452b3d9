"""Gold answers are stored as values of the current rubric, and follow their levels to another."""

from collections.abc import Iterable, Mapping
from typing import Any

from assay.errors import InputError
from assay.tables.cells import fold, quoted
from rating.models import Criterion, Study
from rating.transfer.scales import Scale

Scales = Mapping[str, Scale]


def scales_of(criteria: Iterable[Criterion]) -> Scales:
    return {criterion.name: Scale.of(criterion) for criterion in criteria}


def stored_answers(study: Study, before: Scales, after: Scales) -> dict[str, Any]:
    """By item's key, the study's gold answers that have other values `after`."""
    if not study.pk or before == after:
        return {}
    stored = study.items.filter(gold__isnull=False).values_list("key", "gold")
    moved = ((key, gold, followed(key, gold, before, after)) for key, gold in stored)
    return {key: new for key, gold, new in moved if new != gold}


def followed(key: str, gold: dict[str, Any], before: Scales, after: Scales) -> dict[str, Any]:
    moved = dict(gold)
    for name in gold.keys() & before.keys() & after.keys():
        old, new = before[name], after[name]
        label = dict(old.levels).get(gold[name])
        if label is None or old == new:
            continue
        same = (value for value, other in new.levels if fold(other) == fold(label))
        moved[name] = next(same, None)
        if moved[name] is None and not old.words and not new.words and new.holds(gold[name]):
            moved[name] = gold[name]
        if moved[name] is None:
            raise InputError(
                f"Item {quoted(key)} has the gold answer {quoted(label)} for {quoted(name)}, which "
                f"the scale {new} lacks. Change that answer first, or import into a new study."
            )
    return moved
