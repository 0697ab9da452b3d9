"""Run again those attempts of a round that no rate counts, from the turns that are paid for.

Which attempts those are follows from how they ended and never from their verdict, and each goes on
with its own conversation. So running them again moves no rate.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs.dispatch import INTERRUPTED
from assay_site.models import LogEntry
from packs.models import PackVersion
from rounds.errors import nothing_to_choose, withheld
from rounds.models import Attempt, Call, IssueRound, Round
from rounds.outcomes import Stop
from rounds.scoreboard.counter import uncount
from rounds.start import start_round
from rounds.systems import unversioned

#: A command that was cut short longer ago than this is started afresh.
RESUMED_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Offer:
    """How a page offers "Run again".

    `form` is the address of the form for a new round. It is empty while the models are secret.
    """

    attempts: int
    in_place: bool
    form: str
    #: An agent takes part, and those start afresh.
    has_agent: bool


def offer(round_: Round) -> Offer | None:
    """None if every attempt counts, or the pack is not on this site."""
    if not ((left := round_.uncounted) and round_.version.has_files):
        return None
    attempts = list(round_.attempts.only("round", "model", "harness", "outcome", "stop", "turns"))
    # Where no model got a word in, the likely cure is a changed name, and nothing is lost by it.
    has_work = left < len(attempts) or any(
        attempt.turns or attempt.stop == Stop.INTERRUPTED for attempt in attempts
    )
    may_name = round_.is_revealed or nothing_to_choose(attempts)
    form = _form(round_, attempts) if may_name else ""
    has_agent = any(attempt.harness != "loop" for attempt in attempts)
    return Offer(left, has_work and _can_reopen(round_), form, has_agent)


def _can_reopen(round_: Round) -> bool:
    if not round_.version.has_files or IssueRound.objects.filter(round=round_).exists():
        return False
    if round_.kind == Round.Kind.REPEAT:
        return round_.is_revealed
    if round_.status != Round.Status.READY:
        return False
    # Whoever mends one provider's error, or one agent, would learn whose attempt came back.
    attempts = list(round_.attempts.only("round", "harness", "outcome", "stop", "check_error"))
    tells = round_.attempts.unjudged().exclude(provider_error="").exists() or withheld(attempts)
    return not tells or nothing_to_choose(attempts)


def _form(round_: Round, attempts: Sequence[Attempt]) -> str:
    models = sorted(unversioned(attempt.system) for attempt in attempts)
    given: dict[str, object] = {"pack": round_.pack.name, "kind": round_.kind}
    given["version"] = round_.version.hash
    if round_.kind == Round.Kind.REPEAT:
        models = sorted(set(models))
        given["n"] = round_.size // len(models)
    if round_.tokens_overridden:
        given["max_tokens"] = round_.max_tokens
    query = urlencode(given | {"models": "\n".join(models)})
    return f"{reverse('rounds:new')}?{query}"


def run_again(round_: Round, *, by: object = None) -> Round:
    """The round, reopened. A board that reopening would give away gets a new round instead."""
    round_.refresh_from_db()
    if round_.status == Round.Status.READY and offer(round_) and not _can_reopen(round_):
        systems = list(map(unversioned, _systems(round_)))
        return start_round(round_.version, systems, max_tokens=round_.max_tokens, by=by)
    reopen(round_, by, is_allowed=_can_reopen)
    return round_


def _systems(round_: Round) -> list[str]:
    return [attempt.system for attempt in round_.attempts.only("round", "model", "harness")]


@transaction.atomic
def reopen(
    round_: Round, by: object, *, is_allowed: Callable[[Round], bool] = lambda _: True
) -> None:
    """Queue its attempts that no rate counts again. Raises `InputError` if there is none."""
    round_.refresh_from_db(from_queryset=Round.objects.select_for_update())
    left = list(round_.attempts.unjudged().defer("artefact"))
    if not (left and is_allowed(round_)):
        raise InputError(f"{str(round_).capitalize()} has no attempt that can be run again.")
    for attempt in left:
        if attempt.harness == "loop":
            _take_late_reply(attempt)
        else:  # An agent starts afresh. Its earlier calls stay on the bill, but are no turns.
            Call.objects.of(attempt).answered().update(state=Call.State.LATE)
    if round_.is_revealed:
        uncount(round_, left)
        round_.rerun = [attempt.label for attempt in left]
    round_.status, round_.passed, round_.judged = Round.Status.RUNNING, None, None
    round_.save()
    blank = dict.fromkeys(["outcome", "stop", "provider_error", "check_error"], "")
    round_.attempts.unjudged().update(
        artefact=None, check_result=None, seconds=None, turns=0, paid_by=None, **blank
    )
    for attempt in left:
        jobs.resume(attempt)
    LogEntry.record(by, "ran again", round_)


def _take_late_reply(attempt: Attempt) -> None:
    """The reply that was in flight when someone stopped the attempt is its next turn."""
    calls = Call.objects.of(attempt)
    if (last := calls.last()) is None:
        return
    if last.state == Call.State.LATE and last.message is not None:
        calls.filter(pk=last.pk).update(state=Call.State.ANSWERED)
    is_due = (timezone.now() - last.sent).total_seconds() < attempt.round.wall_seconds
    was_stopped = attempt.state == Attempt.State.INTERRUPTED and attempt.error != INTERRUPTED
    if last.state == Call.State.SENT and was_stopped and is_due:
        raise InputError("A reply that is paid for is still on its way. Try again in a moment.")


def earlier_round(
    version: PackVersion,
    kind: Round.Kind,
    models: Counter[str],
    max_tokens: int,
    *,
    after_errors: bool,
) -> Round | None:
    """The round that the same command last started, if it was cut short or `after_errors`.

    `models` gives the number of attempts by each.
    """
    alike = version.rounds.filter(
        kind=kind, size=models.total(), max_tokens=max_tokens, started_by=""
    )
    for round_ in alike.filter(created__gte=timezone.now() - RESUMED_WITHIN).order_by("-created"):
        if Counter(_systems(round_)) == models:
            left = (
                round_.attempts.unjudged()
                if after_errors
                else round_.attempts.filter(error=INTERRUPTED)
            )
            return round_ if _can_reopen(round_) and left.exists() else None
    return None
