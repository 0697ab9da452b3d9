"""A judge's unscored ratings, and replacing them when it is asked again."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q, QuerySet

from rating.models import EarlierRating, Rater, Rating

KEPT = ("value", "raw", "comment", "seconds", "created")


def of(judge: Rater, run: str = "") -> QuerySet[Rating]:
    """Its own and its probes'."""
    raters = Rater.objects.filter(Q(pk=judge.pk) | Q(probe_of=judge))
    return Rating.objects.filter(rater__in=list(raters), run=run, value=None)


def asked_at(ratings: QuerySet[Rating], before: datetime) -> dict[int, datetime]:
    """When each item that has been unscored since `before` was last asked about."""
    waiting = ratings.filter(value=None, created__lt=before).order_by("created")
    return dict(waiting.values_list("item", "created"))


def replace(ratings: Sequence[Rating]) -> list[Rating]:
    """Put each in the place of an unscored rating, whose reply stays in its history.

    A criterion that the first reply did score keeps that score. Returns the ratings that were
    used. Call it in a transaction.
    """
    used = []
    for new in ratings:
        occasion = ("item_id", "criterion", "rater", "order", "run", "repeat")
        place = Rating.objects.filter(value=None, **{name: getattr(new, name) for name in occasion})
        if old := place.values("pk", *KEPT).first():
            EarlierRating.objects.create(rating_id=old.pop("pk"), **old)
            place.update(**{name: getattr(new, name) for name in KEPT})
            used.append(new)
    return used
