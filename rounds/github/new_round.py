"""From a label to a board."""

import logging

from django.db import transaction

from assay.errors import InputError
from assay_site import jobs
from packs.hidden_checks import prepare
from packs.sandbox import choose_sandbox
from rounds.blind_view import blind_board
from rounds.board.values import listed
from rounds.github import checkouts, round_state, scoreboard_branch
from rounds.github import markdown as md
from rounds.github.board import board_comment
from rounds.github.checkouts import DefaultBranch
from rounds.github.crypto import Marker, Seal
from rounds.github.events import Event
from rounds.github.issue_commands import request_in
from rounds.github.thread import Posted, Thread
from rounds.models import Attempt, Exposure, IssueRound
from rounds.providers.keys import setting
from rounds.start import start_round, validate_first

logger = logging.getLogger(__name__)


def unposted(event: Event) -> IssueRound | None:
    """A round that was paid for, but whose board a crash or an outage kept from the issue."""
    links = IssueRound.objects.filter(repository=event.repository, issue=event.issue)
    links = links.filter(is_posted=False, labelled=event.updated)
    killed = Attempt.objects.filter(local=True).exclude(state=Attempt.State.DONE)
    return links.exclude(round__attempts__in=killed).first()


def start(thread: Thread, event: Event, checkout: DefaultBranch, ran: IssueRound.Ran) -> IssueRound:
    """Everything that can be refused is refused before a model is called."""
    asked = request_in(event.body)
    placed = checkouts.place(thread.github, event, checkout, asked.pack or setting("ASSAY_PACK"))
    if (pack := placed.version.load()).setup:
        prepare(pack, choose_sandbox())
    validate_first(placed.version, asked.models)
    try:
        scoreboard_branch.read(thread.github)[1].load_spent(scoreboard_branch.NAME)
    except InputError as error:
        logger.warning("Whether this pack is spent cannot be checked: %s", error)
    with transaction.atomic():
        return IssueRound.objects.create(
            round=start_round(placed.version, asked.models, by=event.sender),
            repository=event.repository,
            issue=event.issue,
            url=event.url,
            is_public=not event.is_private,
            labelled=event.updated,
            ran=ran,
            base_branch=event.default_branch,
            base_commit=placed.commit,
            folder=placed.folder,
            holds_fixture=placed.holds_fixture,
        )


def post_board(thread: Thread, seal: Seal, link: IssueRound, key: str) -> Posted:
    """Wait for the attempts, and post their board unless another run has by then."""
    jobs.wait(link.round.attempts.all())
    link.round.refresh_from_db()
    thread.refresh()
    if earlier := thread.find("board", key):
        return earlier
    parcel = round_state.pack_up(link, seal)
    parts, rest = round_state.send_ahead(thread, link, parcel)
    facts = {"round": link.key, "labelled": link.labelled, "parts": parts}
    marker = Marker("board", key, facts, rest)
    warnings = []
    if exposure := Exposure.before(link.round):
        warnings.append(f"**This pack version is spent.** {md.prose(exposure.reason)}")
    if parcel.left_out and link.ran != IssueRound.Ran.WEBHOOK:
        warnings.append(
            f"The changes of {listed(parcel.left_out)} are too large to keep in an issue, and "
            "cannot be chosen. Run this pack with `assay run`, or from a site."
        )
    text = board_comment(blind_board(link.round), thread.room_beside(marker), warnings)
    return thread.post_once(text, marker)
