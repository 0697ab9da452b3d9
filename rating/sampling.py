"""Draw the items that people will rate, and record each item's chance of being drawn."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet

from assay.errors import InputError
from rating import arrays
from rating.models import Criterion, Item, Study

BATCH = 10_000
#: A judge that scores on no declared scale has its numbers cut into this many strata.
BANDS = 4


@transaction.atomic
def draw(study: Study) -> None:
    """Make the draw among the items that have not been through one, which at first is all.

    Later arrivals fill what room the sample has left. Once it is full they are drawn at its
    rate, because an item with no chance of being rated would bias every estimate.
    """
    study.touch()
    new = study.items.filter(probability=None)
    if not (waiting := new.count()):
        return
    size = waiting
    if study.sample_size:
        room = study.sample_size - study.items.filter(drawn=True).count()
        size = max(room, math.ceil(waiting * study.sample_size / study.items.count()))
    if size >= waiting:
        new.update(drawn=True, probability=1, stratum="")
        return
    strata = _strata(study, new)
    shares = allocate({name: len(members) for name, members in strata.items()}, size)
    for name, members in strata.items():
        _update((pk for pk, _ in members), stratum=name, probability=shares[name] / len(members))
        _update(_pick(members, shares[name], f"{study.seed}"), drawn=True)


def allocate(sizes: dict[str, int], total: int) -> dict[str, int]:
    """Equal shares, so that a rare stratum gets rated, and at least one item from each."""
    shares = {}
    for done, name in enumerate(sorted(sizes, key=lambda name: (sizes[name], name))):
        shares[name] = min(sizes[name], max(1, total // (len(sizes) - done)))
        total -= shares[name]
    return shares


@transaction.atomic
def draw_more(study: Study, count: int, system: str | None = None) -> int:
    """Add `count` items to the sample, of one system or of any. Returns how many there were.

    An item's chance p becomes p + (1 - p) q, where q is the share of the undrawn items taken now.
    """
    if count < 1:
        raise InputError(f"Cannot draw {count} items. Ask for at least one.")
    study.touch()
    if study.items.filter(drawn=True).exists():
        draw(study)
    else:
        _start_from_earlier_ratings(study)
    scope = study.items.all() if system is None else study.items.filter(system=system)
    undrawn = list(scope.filter(drawn=False).values_list("pk", "key"))
    if not undrawn:
        return 0
    already = study.items.filter(drawn=True).count()
    chosen = _pick(undrawn, count, f"{study.seed} after {already}")
    _update(chosen, drawn=True)
    missed = 1 - len(chosen) / len(undrawn)
    scope.update(probability=1.0 - (1.0 - F("probability")) * missed)
    study.sample_size = already + len(chosen)
    Study.objects.filter(pk=study.pk).update(sample_size=study.sample_size)
    return len(chosen)


def forget(study: Study) -> None:
    """Undo the draw. That is sound only while nobody has been handed an item."""
    study.items.update(drawn=False, probability=None, stratum="")


def _start_from_earlier_ratings(study: Study) -> None:
    """Items rated elsewhere are the first draw if the owner vouches for them, and else none is."""
    study.items.update(probability=0)
    if study.declared_random:
        data = arrays.load(study)
        rated: set[int] = set()
        for criterion in data.criteria:
            rated.update(data.items.ids[data.opinions(criterion).scored().item].tolist())
        _update(rated, drawn=True)
        study.items.update(probability=len(rated) / max(len(data.items), 1))


def _pick(members: list[tuple[int, str]], count: int, seed: str) -> list[int]:
    """By key, so that the same seed draws the same items on any site."""
    lots = sorted((hashlib.sha256(f"{seed} {key}".encode()).digest(), pk) for pk, key in members)
    return [pk for _, pk in lots[:count]]


def _update(pks: Iterable[int], **fields: Any) -> None:
    pks = iter(pks)
    while batch := list(islice(pks, BATCH)):
        Item.objects.filter(pk__in=batch).update(**fields)


def _strata(study: Study, items: QuerySet[Item]) -> dict[str, list[tuple[int, str]]]:
    verdicts = _verdicts(study) if study.stratify_by == Study.Strata.VERDICT else {}
    strata = defaultdict(list)
    for pk, key, system in items.values_list("pk", "key", "system"):
        name = system if study.stratify_by == Study.Strata.SYSTEM else verdicts.get(pk, "")
        strata[name].append((pk, key))
    return strata


def _verdicts(study: Study) -> dict[int, str]:
    """Each item's verdict on the first criterion that the study's chosen judge has rated."""
    data = arrays.load(study)
    judges = [study.stratify_judge] if study.stratify_judge else data.judges + data.checks
    for judge in judges:
        for criterion in data.criteria:
            values = data.scores(criterion, judge).values
            if not np.isnan(values).all():
                return dict(zip(data.items.ids.tolist(), _bands(values, criterion), strict=True))
    raise InputError(
        "The sample is to be stratified by a judge's verdict, but no judge has rated these items "
        "under the current rubric. Run or import a judge first, or stratify by something else."
    )


def _bands(values: arrays.tables.Floats, criterion: Criterion) -> list[str]:
    scored = values[~np.isnan(values)]
    if len(np.unique(scored)) <= max(len(criterion.levels), BANDS):
        names = [criterion.label(value) for value in values]
    else:
        cuts = np.quantile(scored, np.arange(1, BANDS) / BANDS)
        names = [f"band {band + 1} of {BANDS}" for band in np.searchsorted(cuts, values)]
    return ["unscored" if gap else name for name, gap in zip(names, np.isnan(values), strict=True)]
