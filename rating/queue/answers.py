"""Keep what a rater says about their turn. Saying it twice is the same as saying it once."""

import time
from dataclasses import dataclass

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from rating.models import Rating, Turn
from rating.queue import sql
from rating.queue.rater_session import RaterSession, TurnRow


@dataclass(frozen=True)
class GivenAnswer:
    #: By criterion id.
    values: dict[int, float]
    comment: str = ""
    #: Which output of a pair was shown first.
    order: str = ""


def rate(desk: RaterSession, turn: TurnRow, answer: GivenAnswer) -> TurnRow:
    """Kept even if the lease has run out and someone else has taken the item."""
    if turn.state == Turn.State.RATED:
        for rating in ratings_of(desk, turn):
            rating.revise(answer.values.get(rating.criterion_id, rating.value), answer.comment)
        return turn
    seconds = None if turn.state == Turn.State.SKIPPED else round(time.time() - turn.handed, 2)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    for criterion_id, value in answer.values.items():
        occasion = (turn.item_id, criterion_id, desk.rater_id, answer.order, turn.repeat)
        desk.database.execute(sql.ADD_RATING, (*occasion, value, answer.comment, seconds, now))
    return desk.move(turn, Turn.State.RATED)


def skip(desk: RaterSession, turn: TurnRow, reason: str, comment: str = "") -> TurnRow:
    """The item goes to someone else. A skip never undoes a rating."""
    if turn.state == Turn.State.RATED:
        return turn
    return desk.move(turn, Turn.State.SKIPPED, reason, comment)


def ratings_of(desk: RaterSession, turn: TurnRow) -> QuerySet[Rating]:
    """What this rater gave on that turn: up to one rating for each criterion."""
    return Rating.objects.filter(
        item=turn.item_id,
        rater=desk.rater_id,
        criterion__rubric=turn.rubric_id,
        repeat=turn.repeat,
        run="",
    )
