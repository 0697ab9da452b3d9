"""One rater's desk and turns, while their study is locked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from assay_site import tokens
from rating.models import Desk, Turn
from rating.queue import sql


class TurnRow(NamedTuple):
    """A `Turn`, without the cost of a model."""

    number: int
    rubric_id: int
    item_id: int
    repeat: int
    swapped: bool
    state: str
    handed: float


@dataclass
class RaterSession:
    database: CursorWrapper
    rater_id: int
    name: str
    left_out: bool
    revoked: bool
    study_id: int
    seed: int
    repeat_percent: int
    simulated: bool
    rubric_id: int
    size: int
    stamp: object
    turns: int
    firsts: int
    repeats: int
    cursor: int
    goal: int

    def turn(self, number: int) -> TurnRow | None:
        if not 1 <= number <= self.turns:
            return None
        self.database.execute(sql.READ_TURN, [self.rater_id, number])
        return TurnRow(*row) if (row := self.database.fetchone()) else None

    def add(self, turn: TurnRow) -> None:
        self.database.execute(sql.ADD_TURN, [self.rater_id, *turn])
        self._use_quota(turn, 1)
        counts = [self.turns, self.firsts, self.repeats, self.cursor, self.goal]
        self.database.execute(sql.SAVE_DESK, [*counts, self.rater_id])

    def move(self, turn: TurnRow, state: str, reason: str = "", comment: str = "") -> TurnRow:
        """Change a turn's state, and with it whether the turn uses up some of its item's quota."""
        keeps_draft = state == Turn.State.HELD
        change = (state, turn.handed, reason, comment, keeps_draft)
        self.database.execute(sql.SAVE_TURN, (*change, self.rater_id, turn.number))
        uses = (Turn.State.HELD, Turn.State.RATED)
        counts = state == Turn.State.HELD or (state == Turn.State.RATED and not self.left_out)
        self._use_quota(turn, counts - (turn.state in uses))
        return turn._replace(state=state)

    def _use_quota(self, turn: TurnRow, shares: int) -> None:
        if shares and not turn.repeat and turn.rubric_id == self.rubric_id:
            self.database.execute(sql.SHIFT_PLACE, [-shares, turn.item_id])


@contextmanager
def open_session(secret: str, *, changes_ratings: bool = False) -> Iterator[RaterSession]:
    """A transaction at the desk that this private link opens. Raises `Desk.DoesNotExist`."""
    digest = tokens.digest(secret)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(sql.LOCK_STUDY, [int(changes_ratings), digest])
        cursor.execute(sql.READ_DESK, [digest])
        if not (row := cursor.fetchone()):
            raise Desk.DoesNotExist
        yield RaterSession(cursor, *row)
