"""The one way from a stored round to what may be shown of it before the reveal."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Count, Q, Sum

from assay.errors import InputError
from rounds.board import Board, build_board
from rounds.errors import blind_errors, faults
from rounds.models import Attempt, Exposure, IssueRound, Round


@dataclass(frozen=True)
class Issue:
    """The GitHub issue that a round happens in. `trouble` is why the site could not update it."""

    name: str
    url: str
    pull_url: str
    is_imported: bool
    trouble: str


@dataclass(frozen=True)
class Heading:
    """What a page may say about a round. Unlike the row, it leads to no attempt."""

    id: UUID
    name: str
    is_repeat: bool
    pack: str
    pack_id: int
    version: str
    policy: str
    simulated: bool
    created: datetime
    #: The page of the round's own version, or blank if its files are not on this site.
    pack_url: str
    spent: Exposure | None
    issue: Issue | None


def heading(round_: Round) -> Heading:
    """What a page may say about the round, even while it is blind."""
    return Heading(
        id=round_.pk,
        name=str(round_).capitalize(),
        is_repeat=round_.kind == Round.Kind.REPEAT,
        pack=round_.pack.name,
        pack_id=round_.pack_id,
        version=f"{round_.version.label} ({round_.version.short_hash})",
        policy=round_.policy,
        simulated=round_.simulated,
        created=round_.created,
        pack_url=round_.version.get_absolute_url() if round_.version.has_files else "",
        spent=Exposure.before(round_),
        issue=_issue(round_),
    )


def _issue(round_: Round) -> Issue | None:
    if not (link := IssueRound.objects.filter(round=round_).first()):
        return None
    link.round = round_
    is_imported = link.ran == IssueRound.Ran.ELSEWHERE
    return Issue(str(link), link.url, link.pull_url, is_imported, link.trouble())


def blind_board(round_: Round) -> Board:
    """The round's board, with names masked until its reveal. Raises `InputError` while it runs."""
    attempts = list(round_.attempts.all())
    if not all(attempt.outcome for attempt in attempts):
        raise InputError(f"{str(round_).capitalize()} is still running, so it has no board yet.")
    return build_board(round_, attempts, blind_errors(attempts))


def check_errors(round_: Round) -> list[str]:
    """Why checks did not run. It may quote the check, so it is for admins only."""
    attempts = list(
        round_.attempts.only("round", "harness", "model", "outcome", "stop", "check_error")
    )
    return faults(attempts, is_revealed=round_.is_revealed)


def progress(round_: Round) -> dict[str, int]:
    """How far its attempts have got. Totals only: which ended first would tell a fast model."""
    return {"attempts": round_.size} | round_.attempts.aggregate(
        begun=Count("pk", filter=~Q(state=Attempt.State.QUEUED)),
        ended=Count("pk", filter=~Q(outcome="")),
        replies=Sum("turns", default=0),
    )
