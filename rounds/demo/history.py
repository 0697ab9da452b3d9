"""Earlier repeats for the demo's scoreboards, so that their control charts have a baseline.

A script gives the same answer each time, so these attempts are drawn from those that really ran.
"""

import copy
import random
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from packs.models import PackVersion
from rounds.models import Attempt, Call, Round
from rounds.models.calls import job_name
from rounds.scoreboard.counter import by_model, count

DAYS_AGO = range(72, 28, -2)


@transaction.atomic
def extend(version: PackVersion, by: str) -> None:
    """Add a repeat for each of `DAYS_AGO`, with one attempt of every model that has run.

    With more, a chart could not check the blind rounds, which would be smaller than its baseline's.
    """
    rounds = version.rounds.filter(simulated=True, started_by=by)
    ran = Attempt.objects.counted().judged().filter(round__in=rounds)
    models = by_model(ran.order_by("model", "outcome", "output_tokens"))
    calls = {each.pk: list(Call.objects.of(each)) for own in models.values() for each in own}
    chance, pattern = random.Random(3), rounds.filter(kind=Round.Kind.REPEAT).earliest("created")
    for days in DAYS_AGO:
        drawn = [chance.choice(own) for own in models.values()]
        when, passed = timezone.now() - timedelta(days=days), [a.outcome for a in drawn]
        totals = {"size": len(drawn), "judged": len(drawn), "passed": passed.count("pass")}
        round_ = twin(pattern, id=uuid4(), created=when, revealed_at=when, **totals)
        round_.save(force_insert=True)
        attempts = Attempt.objects.bulk_create(
            twin(each, id=uuid4(), round_id=round_.pk, position=at, label=str(at + 1))
            for at, each in enumerate(drawn)
        )
        Call.objects.bulk_create(
            twin(call, id=None, job=job_name(Attempt, attempt.pk), sent=when)
            for attempt, source in zip(attempts, drawn, strict=True)
            for call in calls[source.pk]
        )
        count(round_)


def twin(row: Any, **changes: Any) -> Any:
    """An unsaved copy of a database row, with `changes`."""
    other = copy.copy(row)
    for name, value in changes.items():
        setattr(other, name, value)
    return other
