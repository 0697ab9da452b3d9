"""Enters a revealed round on its scoreboard."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from rounds.models import Attempt, Round, Score, Scoreboard
from rounds.scoreboard.tally import Tally


def by_model(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    grouped = defaultdict(list)
    for attempt in attempts:
        grouped[attempt.model].append(attempt)
    return grouped


def conditions_of(round_: Round) -> dict[str, Any]:
    return asdict(round_.policy) | {"version_id": round_.version_id, "simulated": round_.simulated}


@transaction.atomic
def count(round_: Round) -> None:
    """Call it once, in the transaction that reveals the round."""
    scoreboard, _ = Scoreboard.objects.get_or_create(**conditions_of(round_))
    # The update also locks the row, so that two rounds never add to one total at once.
    Scoreboard.objects.filter(pk=scoreboard.pk).update(updated=timezone.now())
    for model, attempts in by_model(round_.attempts.counted().defer("artefact")).items():
        score, _ = Score.objects.get_or_create(scoreboard=scoreboard, model=model)
        tally = Tally(**score.tally)
        tally.add(attempts, round_.created, score.token_counts)
        tally.chosen += any(attempt.label == round_.choice for attempt in attempts)
        score.tally = asdict(tally)
        score.save()
