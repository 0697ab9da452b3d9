"""A study's lasting split into development and held-out groups, and each look at the latter."""

from typing import Any

import numpy as np
from django.db import transaction

from assay import splits
from assay.results import CannotCheck
from assay.splits import Split
from rating.arrays import StudyData
from rating.arrays.tables import Floats
from rating.models import GateVersion, Holdout, Rubric, Study


def group_names(data: StudyData) -> list[str]:
    """Each item's group, as the split names it. An item with none is a group of its own."""
    items, known = data.items, len(data.items.group_names)
    return [
        items.group_names[code] if code < known else f"item {key}"
        for key, code in zip(items.keys, items.groups, strict=True)
    ]


def stored_split(study: Study) -> Split | None:
    """The groups that have been dealt so far. None if nothing has needed a split."""
    stored = Holdout.objects.filter(study=study).first()
    return Split.from_json(stored.split) if stored else None


@transaction.atomic
def split_of(data: StudyData, human: Floats) -> Split | CannotCheck:
    """The stored split, after dealing any group that people have rated since.

    `human` is people's score for each item, NaN where unrated. It stratifies the new groups.
    """
    rated = ~np.isnan(human)
    groups = [name for name, is_rated in zip(group_names(data), rated, strict=True) if is_rated]
    Study.objects.select_for_update().get(pk=data.study.pk)
    kept = stored_split(data.study)
    split = splits.split(groups, human[rated], keep=kept)
    if isinstance(split, Split) and split != kept:
        Holdout.objects.update_or_create(study=data.study, defaults={"split": split.as_json()})
    return split


@transaction.atomic
def record_look(rubric: Rubric, criterion: str, key: str, subject: str, **details: Any) -> int:
    """Record that `subject` was tried on a criterion's held-out labels, unless `key` has been.

    `details` are a `Look`'s `by` and `at`. Returns which look at those labels it was, from 1.
    """
    Study.objects.select_for_update().get(pk=rubric.study_id)
    defaults = {"subject": subject, **details}
    look, _ = rubric.looks.get_or_create(criterion=criterion, key=key, defaults=defaults)
    return rubric.looks.filter(criterion=criterion, pk__lte=look.pk).count()


def record_gate_look(version: GateVersion) -> None:
    """A gate's test is a look at each criterion that it predicts."""
    subject, details = (
        f"gate version {version.number}",
        {"by": version.looked_by, "at": version.looked_at},
    )
    for name in version.gate["predicts"]:
        record_look(version.rubric, name, version.digest, subject, **details)
