"""Choose a rater's next item, at a cost that does not grow with the study.

Places stand in one random order. A rater takes any of the first few that are open to them, so
that each has an order of their own, yet items fill their quota early and agreement can be
measured long before the end. Whatever has been rated at any moment is a random part of the sample.
"""

import random
import time
from enum import Enum

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from rating.models import Place, Queue, Turn
from rating.queue import sql
from rating.queue.places import EVERYONE, lock
from rating.queue.rater_session import RaterSession, TurnRow

LEASE_SECONDS = 600
WINDOW = 48
#: A hidden repeat comes at least this many turns after its first showing, or not at all.
REPEAT_GAP = 5


class Pause(Enum):
    """Why a rater has no item."""

    FINISHED = "finished"
    HELD_BY_OTHERS = "held"
    CLOSED = "closed"


def current(desk: RaterSession, last: TurnRow | None = None) -> TurnRow | Pause:
    """The turn that the rater holds, or else a new one. `last` is their latest, if just read."""
    if desk.revoked or desk.left_out:
        return Pause.CLOSED
    last = last or desk.turn(desk.turns)
    if last and last.rubric_id == desk.rubric_id and _can_go_on(last):
        return desk.move(last._replace(handed=time.time()), Turn.State.HELD)
    return _next(desk)


def _can_go_on(turn: TurnRow) -> bool:
    if turn.state == Turn.State.LAPSED:
        return bool(turn.repeat) or Place.objects.filter(item=turn.item_id, free__gt=0).exists()
    return turn.state == Turn.State.HELD


def _next(desk: RaterSession) -> TurnRow | Pause:
    chance = random.Random(f"{desk.seed} {desk.name} {desk.turns}")
    places = _open_places(desk)
    # Past the window, the places are taken to be open: raters work from the front.
    left = len(places) + (desk.size - 1 - places[-1][0] if len(places) == WINDOW else 0)
    planned = desk.firsts + left
    repeats = planned * desk.repeat_percent // 100 if planned > REPEAT_GAP else 0
    desk.goal = planned + max(desk.repeats, repeats)
    is_owed = desk.firsts * desk.repeat_percent // 100 > desk.repeats
    if is_owed and (again := _repeatable(desk)):
        desk.repeats += 1
        return _hand(desk, chance.choice(again), 1, chance)
    if places:
        desk.firsts += 1
        return _hand(desk, chance.choice(places)[1], 0, chance)
    return Pause.HELD_BY_OTHERS if _held_by_others(desk) else Pause.FINISHED


def _hand(desk: RaterSession, item_id: int, repeat: int, chance: random.Random) -> TurnRow:
    desk.turns += 1
    swapped = chance.random() < 0.5
    held = Turn.State.HELD.value
    turn = TurnRow(desk.turns, desk.rubric_id, item_id, repeat, swapped, held, time.time())
    desk.add(turn)
    return turn


def _open_places(desk: RaterSession) -> list[tuple[int, int]]:
    places = _window(desk, desk.cursor)
    if not (places and desk.firsts):
        # Items behind the cursor may have come back since.
        release(_expired().filter(rubric=desk.rubric_id), desk.rubric_id)
        # Gold items alone would test a newcomer who has no work to do.
        places = _window(desk, 0) if desk.firsts or _has_real_work(desk) else []
    if places:
        desk.cursor = places[0][0]
    return places


def _has_real_work(desk: RaterSession) -> bool:
    return Place.objects.filter(queue=desk.study_id, free__gt=0, free__lt=EVERYONE // 2).exists()


def _window(desk: RaterSession, start: int) -> list[tuple[int, int]]:
    where = [desk.study_id, start, desk.rater_id, desk.rubric_id]
    desk.database.execute(sql.OPEN_PLACES, [*where, WINDOW])
    return desk.database.fetchall()


def _own(desk: RaterSession) -> QuerySet[Turn]:
    return Turn.objects.filter(desk=desk.rater_id, rubric=desk.rubric_id)


def _repeatable(desk: RaterSession) -> list[int]:
    repeated = _own(desk).filter(item=OuterRef("item"), repeat=1)
    rated = _own(desk).filter(~Exists(repeated), state=Turn.State.RATED)
    recent = rated.filter(number__range=(desk.turns - 4 * WINDOW, desk.turns - REPEAT_GAP))
    return list(recent.order_by("number").values_list("item", flat=True))


def _held_by_others(desk: RaterSession) -> bool:
    """Whether an item could still come to this rater, should its holder walk away."""
    had = _own(desk).filter(item=OuterRef("item"))
    held = Turn.objects.filter(rubric=desk.rubric_id, state=Turn.State.HELD, repeat=0)
    return held.filter(~Exists(had), item__place__free__lte=0).exists()


def _expired() -> QuerySet[Turn]:
    return Turn.objects.filter(state=Turn.State.HELD, handed__lt=time.time() - LEASE_SECONDS)


def release(held: QuerySet[Turn], rubric_id: int) -> None:
    """End these leases. Call it with the study locked; `rubric_id` is its queue's."""
    for turn in held:
        Turn.objects.filter(pk=turn.pk).update(state=Turn.State.LAPSED)
        if not turn.repeat and turn.rubric_id == rubric_id:
            Place.objects.filter(item=turn.item_id).update(free=F("free") + 1)


def release_expired() -> None:
    """Periodic, so that an abandoned item does not wait for someone to run out of others."""
    for study_id in set(_expired().values_list("rubric__study", flat=True)):
        with transaction.atomic():
            lock(study_id)
            rubric_id = Queue.objects.get(study=study_id).rubric_id
            release(_expired().filter(rubric__study=study_id), rubric_id)
