"""Draw the items that people will rate, and record each item's chance of being drawn."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from assay.chunks import chunks
from assay.errors import InputError
from rating import arrays
from rating.models import Criterion, Item, Queue, Study

BATCH = 10_000
#: A judge that scores on no declared scale has its numbers cut into this many strata.
BANDS = 4
#: A class, such as the failures, gets this many items if it can: fewer tell nothing about it.
FEWEST_OF_A_CLASS = 10
#: The wave of a sample that people had rated before there was a queue.
RATED_BEFORE = 0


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
    wave = _next_wave(study)
    if size >= waiting:
        new.update(drawn=True, wave=wave, probability=1, stratum="")
        return
    strata, are_classes = _strata(study, new)
    least = (
        size if study.stratify_by == Study.Strata.RARE else FEWEST_OF_A_CLASS if are_classes else 1
    )
    shares = allocate({name: len(members) for name, members in strata.items()}, size, least)
    for name, members in strata.items():
        _update((pk for pk, _ in members), stratum=name, probability=shares[name] / len(members))
        _update(_pick(members, shares[name], f"{study.seed}"), drawn=True, wave=wave)


def allocate(sizes: dict[str, int], total: int, least: int = 1) -> dict[str, int]:
    """Shares in proportion to the strata's sizes, and at least one item from each.

    A small stratum is topped up to `least` items, but never beyond an equal share.
    """
    shares, left = {}, sum(sizes.values())
    for done, name in enumerate(sorted(sizes, key=lambda name: (sizes[name], name))):
        topped_up = min(least, total // (len(sizes) - done))
        shares[name] = min(sizes[name], max(1, topped_up, round(total * sizes[name] / left)))
        total, left = total - shares[name], left - sizes[name]
    return shares


def items_of(study: Study, system: str | None) -> QuerySet[Item]:
    """The items that hold an output of the system, on either side of a pair. None is any."""
    return study.items.filter(Q() if system is None else Q(system=system) | Q(system_b=system))


@transaction.atomic
def draw_more(study: Study, count: int, system: str | None = None) -> int:
    """Add `count` items to the sample, of one system or of any. Returns how many there were.

    An item's chance p becomes p + (1 - p) q, where q is the share of the undrawn items taken now.
    """
    if count < 1:
        raise InputError(f"Cannot draw {count} items. Ask for at least one.")
    study.touch()
    if not study.items.filter(drawn=True).exists():
        _start_from_earlier_ratings(study)
    if not Queue.objects.filter(study=study).exists():
        _close_rated_sample(study)
    draw(study)
    scope = items_of(study, system)
    undrawn = list(scope.filter(drawn=False).values_list("pk", "key"))
    if not undrawn:
        return 0
    already = study.items.filter(drawn=True).count()
    chosen = _pick(undrawn, count, f"{study.seed} after {already}")
    _update(chosen, drawn=True, wave=_next_wave(study))
    missed = 1 - len(chosen) / len(undrawn)
    scope.update(probability=1.0 - (1.0 - F("probability")) * missed)
    study.sample_size = already + len(chosen)
    Study.objects.filter(pk=study.pk).update(sample_size=study.sample_size)
    return len(chosen)


def forget(study: Study) -> None:
    """Undo the draw. That is sound only while nobody has been handed an item."""
    study.items.update(drawn=False, wave=None, probability=None, stratum="")


def _start_from_earlier_ratings(study: Study) -> None:
    """Items rated elsewhere are the first draw if the owner vouches for them, and else none is."""
    study.items.update(probability=0)
    if study.declared_random:
        rated = _rated(study)
        _update(rated, drawn=True)
        study.items.update(probability=len(rated) / max(study.items.count(), 1))


def _close_rated_sample(study: Study) -> None:
    """Keep a sample that was rated elsewhere out of the queue, which gets only what was asked for.

    A file often gives no probability for the items that its draw passed over.
    """
    sample = study.items.filter(drawn=True)
    if (drawn := set(sample.values_list("pk", flat=True))) and drawn <= _rated(study):
        if sample.filter(wave=None).exists():
            study.items.filter(probability=None).update(
                probability=len(drawn) / study.items.count()
            )
        sample.update(wave=RATED_BEFORE)


def _rated(study: Study) -> set[int]:
    data = arrays.load(study)
    by_criterion = (data.opinions(criterion).scored().item for criterion in data.criteria)
    return {pk for rated in by_criterion for pk in data.items.ids[rated].tolist()}


def _next_wave(study: Study) -> int:
    return study.items.aggregate(last=Max("wave", default=0))["last"] + 1


def _pick(members: list[tuple[int, str]], count: int, seed: str) -> list[int]:
    """By key, so that the same seed draws the same items on any site."""
    lots = sorted((hashlib.sha256(f"{seed} {key}".encode()).digest(), pk) for pk, key in members)
    return [pk for _, pk in lots[:count]]


def _update(pks: Iterable[int], **fields: Any) -> None:
    for batch in chunks(pks, BATCH):
        Item.objects.filter(pk__in=batch).update(**fields)


def _strata(study: Study, items: QuerySet[Item]) -> tuple[dict[str, list[tuple[int, str]]], bool]:
    """Each stratum's items, and whether the strata are classes, such as pass and fail."""
    by_verdict = study.stratify_by in (Study.Strata.VERDICT, Study.Strata.RARE)
    verdicts, kind = _verdicts(study) if by_verdict else ({}, "")
    strata = defaultdict(list)
    for pk, key, system in items.values_list("pk", "key", "system"):
        name = system if study.stratify_by == Study.Strata.SYSTEM else verdicts.get(pk, "")
        strata[name].append((pk, key))
    return strata, kind in (Criterion.Kind.BINARY, Criterion.Kind.CATEGORIES)


def _verdicts(study: Study) -> tuple[dict[int, str], str]:
    """Each item's verdict on the first criterion that the chosen judge has rated, and its kind."""
    data = arrays.load(study)
    judges = [study.stratify_judge] if study.stratify_judge else data.judges + data.checks
    for judge in judges:
        for criterion in data.criteria:
            values = data.scores(criterion, judge).values
            if not np.isnan(values).all():
                bands = _bands(values, criterion)
                return dict(zip(data.items.ids.tolist(), bands, strict=True)), criterion.kind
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
