"""Lay out a queue from its study's sample and ratings."""

import random
from collections import Counter, defaultdict
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Count, F, Q, QuerySet

from assay.chunks import chunks
from rating import sampler
from rating.models import Desk, Item, Place, Queue, Rater, Rating, Rubric, Study, Turn
from rating.queue import sql

#: A gold item's quota: every rater gets it.
EVERYONE = 10**9
#: Gold items stand this far apart on average, from the front, so a short stint meets some too.
GOLD_SPACING = 8
BATCH = 5_000


def lock(study_id: int) -> None:
    """Hold the study's row until the transaction ends, as `Study.touch` does too."""
    Study.objects.filter(pk=study_id).update(revision=F("revision"))


def refresh(study: Study) -> None:
    """Call this after changing a study's items, criteria or human ratings."""
    if Queue.objects.filter(study=study).exists():
        rebuild(study)


@transaction.atomic
def queue_more(study: Study, count: int, system: str | None = None) -> int:
    """Draw more items for people to rate, of one system or of any. Returns how many there were."""
    drawn = sampler.draw_more(study, count, system)
    refresh(study)
    return drawn


@transaction.atomic
def rebuild(study: Study) -> None:
    """Draw among any new items, and give each drawn or gold item its place. No turn is lost."""
    study.touch()
    study.refresh_from_db()
    sampler.draw(study)
    rubric = study.rubric
    queued = study.items.filter(
        Q(drawn=True) & ~Q(wave=sampler.RATED_BEFORE) | Q(gold__isnull=False)
    )
    free = _free(study, rubric, queued, Rating.objects.all())
    fields = {"rubric": rubric, "size": len(free), "stamp": uuid4()}
    queue, _ = Queue.objects.update_or_create(study=study, defaults=fields)
    queue.places.all().delete()
    line = _line(free, random.Random(study.seed))
    with connection.cursor() as cursor:
        places = [(pk, queue.pk, position, free[pk]) for position, pk in enumerate(line)]
        cursor.executemany(sql.ADD_PLACE, sorted(places))
    _recount_desks(study, rubric)
    outdated = Turn.objects.filter(rubric__study=study, state=Turn.State.HELD).exclude(
        rubric=rubric
    )
    outdated.update(state=Turn.State.LAPSED)


def recount(study: Study, item_ids: list[int]) -> None:
    """Count these items' raters again, after some ratings have begun or ceased to count."""
    if not (queue := Queue.objects.filter(study=study).first()):
        return
    for batch in chunks(item_ids, BATCH):
        items, ratings = Item.objects.filter(pk__in=batch), Rating.objects.filter(item__in=batch)
        alike = defaultdict(list)
        for pk, free in _free(study, queue.rubric, items, ratings).items():
            alike[free].append(pk)
        for free, pks in alike.items():
            Place.objects.filter(pk__in=pks).update(free=free)
    Desk.objects.filter(invite__study=study).update(cursor=0)


def _free(
    study: Study, rubric: Rubric, items: QuerySet[Item], ratings: QuerySet[Rating]
) -> dict[int, int]:
    """An item is as far along as its least rated criterion. Imported ratings count too."""
    # No joins: straight after an import PostgreSQL takes the tables for small, and loops over them.
    others = study.raters.exclude(kind=Rater.Kind.HUMAN, left_out=False).values_list(
        "pk", flat=True
    )
    counted = ratings.filter(value__isnull=False).exclude(rater__in=list(others))
    raters = Count("rater", distinct=True)
    rated = [
        dict(counted.filter(criterion=criterion).values_list("item").annotate(n=raters))
        for criterion in rubric.criteria.all()
    ]
    holds = Turn.objects.filter(rubric=rubric, state=Turn.State.HELD, repeat=0)
    held = Counter(holds.values_list("item", flat=True))
    quota = study.raters_per_item
    return {
        pk: EVERYONE if gold else quota - held[pk] - min((n.get(pk, 0) for n in rated), default=0)
        for pk, gold in sorted(items.values_list("pk", "gold"), key=lambda row: row[0])
    }


def _line(free: dict[int, int], chance: random.Random) -> list[int]:
    """Full items go first, so that how far an open place is from the end tells how many remain."""
    full = [pk for pk, left in free.items() if left <= 0]
    gold = [pk for pk, left in free.items() if left == EVERYONE]
    rest = [pk for pk, left in free.items() if 0 < left < EVERYONE]
    chance.shuffle(rest)
    front = gold + rest[: len(gold) * GOLD_SPACING]
    chance.shuffle(front)
    return full + front + rest[len(gold) * GOLD_SPACING :]


def _recount_desks(study: Study, rubric: Rubric) -> None:
    desks = list(Desk.objects.filter(invite__study=study))
    turns = Turn.objects.filter(desk__in=desks, rubric=rubric)
    counts = turns.values_list("desk", "repeat").annotate(n=Count("pk"))
    had = Counter({(desk, repeat): n for desk, repeat, n in counts})
    for desk in desks:
        desk.cursor, desk.firsts, desk.repeats = 0, had[desk.pk, 0], had[desk.pk, 1]
    Desk.objects.bulk_update(desks, ["cursor", "firsts", "repeats"], batch_size=200)
