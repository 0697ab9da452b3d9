"""Enters a revealed round on its scoreboard."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from rounds.models import Attempt, Round, Score, Scoreboard
from rounds.scoreboard.tally import Tally


def by_model(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """The attempts by `Attempt.system`, which is what a `Score` calls its model."""
    grouped = defaultdict(list)
    for attempt in attempts:
        grouped[attempt.system].append(attempt)
    return grouped


def conditions_of(round_: Round) -> dict[str, Any]:
    """The fields that find the round's scoreboard."""
    return round_.policy_fields | {"version_id": round_.version_id, "simulated": round_.simulated}


@transaction.atomic
def count(round_: Round) -> None:
    """Call it in the transaction that reveals the round, or that ends its rerun."""
    scoreboard, new = _locked_scoreboard(round_), round_.attempts.counted().defer("artefact")
    row = Round.objects.filter(pk=round_.pk)
    if rerun := row.get().rerun:
        new = new.filter(label__in=rerun)
        row.update(rerun=[])
    for model, attempts in by_model(new).items():
        score, _ = Score.objects.get_or_create(scoreboard=scoreboard, model=model)
        tally = Tally(**score.tally)
        tally.add(attempts, round_.created, score.token_counts)
        tally.chosen += any(attempt.label == round_.choice for attempt in attempts)
        score.tally = asdict(tally)
        score.save()


def uncount(round_: Round, unjudged: Iterable[Attempt]) -> None:
    """Take back attempts that no rate counts. All that a tally holds of them is their number."""
    scoreboard = _locked_scoreboard(round_)
    for model, attempts in by_model(unjudged).items():
        score = Score.objects.get(scoreboard=scoreboard, model=model)
        errors = Counter(attempt.counted_as.value for attempt in attempts)
        score.tally["outcomes"] = dict(Counter(score.tally["outcomes"]) - errors)
        stops = Counter(str(attempt.stop) for attempt in attempts)
        score.tally["blocked"] = dict(Counter(score.tally.get("blocked")) - stops)
        score.save()


def _locked_scoreboard(round_: Round) -> Scoreboard:
    scoreboard, _ = Scoreboard.objects.get_or_create(**conditions_of(round_))
    # The update also locks the row, so that two rounds never add to one total at once.
    Scoreboard.objects.filter(pk=scoreboard.pk).update(updated=timezone.now())
    return scoreboard
