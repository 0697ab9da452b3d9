"""From the screen's form to what is stored, and back."""

from collections.abc import Mapping

from assay.errors import InputError
from rating.models import Turn
from rating.queue import answers, drafts
from rating.queue.rater_session import RaterSession, TurnRow
from rating.screen import sheet

LONGEST_COMMENT = 5_000
#: No level's code and no typed number is longer.
LONGEST_ANSWER = 400


def record(desk: RaterSession, turn: TurnRow, form: Mapping[str, str]) -> TurnRow:
    """Store the form as a rating or a skip. Raises `InputError` if it is neither."""
    if "skip" not in form:
        return answers.rate(desk, turn, _answer(desk, turn, form))
    if form["skip"] not in Turn.Reason.values:
        raise InputError("Choose a reason for skipping.")
    return answers.skip(desk, turn, form["skip"], _comment(form))


def leave(desk: RaterSession, turn: TurnRow, form: Mapping[str, str]) -> TurnRow:
    """Keep the form of a turn that the rater moves away from without saving.

    On an earlier turn, a whole answer is stored as if saved. Anything else becomes a draft.
    """
    questions = sheet.kept(turn.rubric_id, desk.stamp).questions
    given = {q.field: form.get(q.field, "").replace("\0", "")[:LONGEST_ANSWER] for q in questions}
    fields = given | {"comment": _comment(form)}
    if turn.state == Turn.State.RATED:
        # A blank form is from a tab that was opened before the rating was given.
        return record(desk, turn, fields) if any(fields.values()) else turn
    if turn.state != Turn.State.HELD and all(given.values()):
        return record(desk, turn, fields)
    drafts.keep(desk, turn, fields)
    return turn


def stored(desk: RaterSession, turn: TurnRow) -> dict[str, str]:
    """The form's fields for a turn that the rater has seen before."""
    if turn.state != Turn.State.RATED:
        return drafts.read(desk, turn)
    ratings = list(answers.ratings_of(desk, turn))
    questions = sheet.kept(turn.rubric_id, desk.stamp)
    values = {rating.criterion_id: rating.value for rating in ratings}
    comment = ratings[0].comment if ratings else ""
    return questions.filled(values, questions.order(turn.swapped)) | {"comment": comment}


def _answer(desk: RaterSession, turn: TurnRow, form: Mapping[str, str]) -> answers.GivenAnswer:
    questions = sheet.kept(turn.rubric_id, desk.stamp)
    order = questions.order(turn.swapped)
    return answers.GivenAnswer(questions.read(form, order), _comment(form), order)


def _comment(form: Mapping[str, str]) -> str:
    comment = form.get("comment", "").replace("\0", "").replace("\r\n", "\n").strip()
    if len(comment) > LONGEST_COMMENT:
        raise InputError(f"A comment can have at most {LONGEST_COMMENT:,} characters.")
    return comment
