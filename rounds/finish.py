"""Records how an attempt ended and, with the last of them, that its round has."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from assay_site import statements
from assay_site.jobs import Lease
from rounds.models import Attempt, Call, Round, Run
from rounds.models.calls import RECEIPT_FIELDS
from rounds.outcomes import Outcome, Stop
from rounds.providers import Receipt
from rounds.scoreboard.counter import count


def record_ending(attempt: Attempt, lease: Lease, fields: dict[str, Any]) -> None:
    """Finish the attempt with `fields` and its receipt, and its round if it was the last."""
    used = _used(attempt)
    with transaction.atomic():
        lease.finish(**used | fields)
        _settle(attempt.round)


def record_cut_short(attempt: Attempt) -> None:
    """A crash or an interruption on our side is never the model's failure."""
    stop = Stop.INTERRUPTED if attempt.state == Attempt.State.INTERRUPTED else Stop.FAULT
    row = Attempt.objects.filter(pk=attempt.pk)
    row.update(outcome=Outcome.CHECK_ERROR, stop=stop, **_used(attempt))
    _settle(attempt.round)


def unseal(run: Run) -> None:
    """Reveal and count the rounds of a run that was blind. Call it in the transaction of that."""
    for round_ in run.rounds.filter(status=Round.Status.SEALED).order_by("created"):
        Round.objects.filter(pk=round_.pk).update(status=Round.Status.RUNNING)
        _settle(round_)


def _used(attempt: Attempt) -> dict[str, Any]:
    calls = Call.objects.of(attempt).billed().values_list("state", "served_by", *RECEIPT_FIELDS)
    names = [name for state, name, *_ in calls if state == Call.State.ANSWERED]
    receipt = Receipt.total(Receipt(*call[2:]) for call in calls)
    served_by = "\n".join(dict.fromkeys(" ".join(name.split())[:200] for name in names if name))
    return receipt.as_json() | {"turns": len(names), "served_by": served_by}


def _settle(round_: Round) -> None:
    where = {"pk": round_.pk, "status": Round.Status.RUNNING}
    # This locks the round: of two attempts that end at once, the second then sees the first.
    if not statements.update(Round, where, status=Round.Status.RUNNING):
        return
    if statements.value(Attempt, {"round": round_.pk, "outcome": ""}, "state"):
        return
    running = Round.objects.filter(**where)
    if Run.objects.blind().filter(rounds=round_).exists():
        running.update(status=Round.Status.SEALED)
        return
    judged = round_.attempts.judged()
    totals = {"judged": judged.count(), "passed": judged.filter(outcome=Outcome.PASS).count()}
    if round_.kind == Round.Kind.BLIND:
        running.update(status=Round.Status.READY, **totals)
    else:
        running.update(status=Round.Status.FINISHED, revealed_at=timezone.now(), **totals)
        count(round_)
