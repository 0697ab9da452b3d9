"""Gold answers follow their levels when an import changes a rubric, and none is lost on the way."""

from collections.abc import Sequence
from typing import Any

from assay.errors import InputError
from assay.tables.cells import quoted
from rating import gold
from rating.import_export.scales import Scale
from rating.models import Criterion, Study

Criteria = Sequence[Criterion]


def stored_answers(study: Study, before: Criteria, after: Criteria) -> dict[str, Any]:
    """By item's key, the study's gold answers that have other values `after`."""
    stored = study.items.filter(gold__isnull=False).values_list("key", "gold") if study.pk else ()
    moved = ((key, old, followed(key, old or {}, before, after)) for key, old in stored)
    return {key: new for key, old, new in moved if new != old}


def followed(
    key: str, answers: dict[str, Any], before: Criteria, after: Criteria
) -> dict[str, Any]:
    """The gold `answers` of the item `key`, moved to the levels `after`, or an `InputError`."""
    moved, now = dict(answers), {criterion.name: criterion for criterion in after}
    for old in before:
        if old.name not in answers or old.name not in now:
            continue
        value, was, scale = answers[old.name], Scale.of(old), Scale.of(now[old.name])
        if was == scale or (not was.words and not scale.words and scale.holds(value)):
            continue  # Its number is its meaning, as when 1 to 4 gains a 5.
        moved[old.name] = gold.carried(answers, [old], after).get(old.name)
        if moved[old.name] is None:
            raise InputError(
                f"Item {quoted(key)} has the gold answer {quoted(old.label(value))} for "
                f"{quoted(old.name)}, which the scale {scale} lacks. Change that answer first, or "
                "import into a new study."
            )
    return moved
