"""The choice, which is final, and the reveal that follows it."""

from django.db import transaction
from django.utils import timezone

from assay.errors import InputError
from assay_site.jobs.claims import give_up
from assay_site.models import LogEntry
from rounds.models import Attempt, Round
from rounds.models.rounds import round_revealed
from rounds.outcomes import Outcome
from rounds.scoreboard.counter import count

NONE = "none"


class AlreadyDecided(InputError):
    """Somebody else was first. Their choice stands."""

    def __init__(self, round_: Round) -> None:
        super().__init__(
            f"{str(round_).capitalize()} is over, and that is final. {round_.decision}"
        )


def choose(round_: Round, label: str, *, by: object = None) -> None:
    """Choose a passing attempt by its label, or "none". `by` is a user or anyone's name."""
    round_.refresh_from_db()
    _refuse_if_over(round_)
    if round_.kind != Round.Kind.BLIND or round_.status == Round.Status.RUNNING:
        raise InputError(f"{str(round_).capitalize()} is still running. Wait for it to end.")
    choice = label.strip().upper().removeprefix("ATTEMPT").strip()
    if choice == NONE.upper():
        _reveal(round_, Round.Status.DECIDED, "", by, "chose no attempt in")
        return
    outcomes = dict(round_.attempts.in_order().values_list("label", "outcome"))
    if outcomes.get(choice) != Outcome.PASS:
        cause = (
            f"Attempt {choice} did not pass, so it cannot be chosen"
            if choice in outcomes
            else f"There is no attempt {label[:20]!r}"
        )
        options = [label for label, outcome in outcomes.items() if outcome == Outcome.PASS]
        raise InputError(f"{cause}. Choose {' or '.join([*options, NONE])}.")
    _reveal(round_, Round.Status.DECIDED, choice, by, f"chose {choice} in")


def abandon(round_: Round, *, by: object = None) -> None:
    """Reveal and count a round without a choice. Attempts still at work end as interrupted."""
    round_.refresh_from_db()
    _refuse_if_over(round_)
    unfinished = round_.attempts.filter(state__in=Attempt.UNFINISHED)
    give_up(unfinished, Attempt.State.INTERRUPTED, "It was stopped before it finished.")
    if round_.kind == Round.Kind.BLIND:
        _reveal(round_, Round.Status.ABANDONED, "", by, "abandoned")
    else:
        LogEntry.record(by, "stopped", round_)
        round_.refresh_from_db()


@transaction.atomic
def _reveal(round_: Round, status: Round.Status, choice: str, by: object, action: str) -> None:
    is_first = (
        Round.objects.awaiting_choice()
        .filter(pk=round_.pk)
        .update(status=status, choice=choice, revealed_at=timezone.now(), revealed_by=str(by or ""))
    )
    round_.refresh_from_db()
    if not is_first:
        raise AlreadyDecided(round_)
    count(round_)
    LogEntry.record(by, action, round_)
    round_revealed.send(Round, round=round_)


def _refuse_if_over(round_: Round) -> None:
    if not round_.has_attempts:
        raise InputError(f"{str(round_).capitalize()} has no attempts. {round_.decision}")
    if round_.is_revealed:
        raise AlreadyDecided(round_)
