"""What a rater had ticked or typed on a turn that they left unrated. No analysis reads it."""

from collections.abc import Mapping

from rating.models import Turn
from rating.queue.rater_session import RaterSession, TurnRow


def keep(desk: RaterSession, turn: TurnRow, fields: Mapping[str, str]) -> None:
    """A skipped turn's comment is one that the owner reads, so it changes too."""
    comment = {"comment": fields["comment"]} if turn.state == Turn.State.SKIPPED else {}
    Turn.objects.filter(desk=desk.rater_id, number=turn.number).update(draft=fields, **comment)


def read(desk: RaterSession, turn: TurnRow) -> dict[str, str]:
    """The form's fields as the rater left them."""
    kept = Turn.objects.values_list("comment", "draft")
    comment, draft = kept.get(desk=desk.rater_id, number=turn.number)
    return draft or {"comment": comment}
