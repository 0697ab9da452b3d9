"""A fixed set of documents, known by its hash, on which a judge can be tried again."""

import numpy as np
from django.db.models import QuerySet

from assay.hashes import digest
from rating import arrays, holdout
from rating.models import GoldenSet, Item, Scorecard, Study
from rating.scoring.opinions import people_mean, scales_of

SIZE = 30
FIELDS = ("key", "group", "system", "input", "code", "language", "text")


def golden_set(study: Study) -> GoldenSet | None:
    """The set in force. If there is none, one is frozen from the documents scored so far."""
    return study.golden_sets.order_by("pk").last() or freeze_golden(arrays.load(study))


def golden_items(golden: GoldenSet) -> list[int]:
    """The ids of the study's items that are in the set."""
    keys = [document["key"] for document in golden.documents]
    return list(golden.study.items.filter(key__in=keys).order_by("pk").values_list("pk", flat=True))


def freeze_golden(data: arrays.StudyData, among: QuerySet[Item] | None = None) -> GoldenSet | None:
    """Documents spread from worst to best: those that people rated, if there are any.

    None comes from the test split, or each later look at the golden set would be one at that.
    They are taken from `among`, by default the items that have a scorecard.
    """
    study, items = data.study, data.items
    cards = Scorecard.objects.filter(item__study=study, empty=False)
    usable = np.isin(
        items.ids, list((cards if among is None else among).values_list("pk", flat=True))
    )
    if split := holdout.stored_split(study):
        usable &= ~split.masks(holdout.group_names(data))[1]
    people = {n: s.shares(people_mean(data, s)) for n, s in scales_of(data.rubric).items()}
    table = np.array(list(people.values())).reshape(len(people), len(items))
    rated = usable & ~np.isnan(table).all(axis=0)
    pool = np.flatnonzero(rated if rated.any() else usable)
    if not len(pool):
        return None
    pool = pool[np.argsort(np.nansum(table[:, pool], axis=0).round(9), kind="stable")]
    chosen = np.sort(pool[np.linspace(0, len(pool) - 1, min(SIZE, len(pool))).round().astype(int)])
    rows = Item.objects.in_bulk(items.ids[chosen].tolist())
    documents = [
        {name: getattr(rows[items.ids[at]], name) for name in FIELDS}
        | {"people": {n: round(float(v[at]), 6) for n, v in people.items() if not np.isnan(v[at])}}
        for at in chosen
    ]
    return put_in_force(study, documents)


def put_in_force(study: Study, documents: list[dict[str, object]]) -> GoldenSet:
    """Make these `documents` the study's golden set, unless they are already, and return it."""
    latest = study.golden_sets.order_by("pk").last()
    if latest and latest.hash == digest(documents):
        return latest
    return GoldenSet.objects.create(study=study, hash=digest(documents), documents=documents)
