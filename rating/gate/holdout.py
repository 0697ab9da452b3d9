"""People's view of each document, and the study's lasting split into development and test."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from assay import splits
from assay.results import CannotCheck
from assay.splits import Split
from rating.arrays import StudyData
from rating.arrays.tables import Floats
from rating.gate.composite import Gate
from rating.gate.opinions import Scale, people_mean
from rating.models import Holdout, Study


def target(data: StudyData, scales: dict[str, Scale], predicts: Sequence[str]) -> Floats:
    """People's mean on these criteria, from 0 to 1 and at their starting weights. Else NaN."""
    weights = Gate.starting(predicts).criteria
    shares = [scales[name].shares(people_mean(data, scales[name])) for name in weights]
    return np.average(shares, axis=0, weights=list(weights.values()))


def group_names(data: StudyData) -> list[str]:
    items, known = data.items, len(data.items.group_names)
    return [
        items.group_names[code] if code < known else f"item {key}"
        for key, code in zip(items.keys, items.groups, strict=True)
    ]


@transaction.atomic
def split_of(data: StudyData, human: Floats) -> Split | CannotCheck:
    """The stored split, after dealing any group that people have rated since."""
    rated = ~np.isnan(human)
    groups = [name for name, is_rated in zip(group_names(data), rated, strict=True) if is_rated]
    Study.objects.select_for_update().get(pk=data.study.pk)
    stored = Holdout.objects.filter(study=data.study).first()
    kept = Split.from_json(stored.split) if stored else None
    split = splits.split(groups, human[rated], keep=kept)
    if isinstance(split, Split) and split != kept:
        Holdout.objects.update_or_create(study=data.study, defaults={"split": split.as_json()})
    return split
