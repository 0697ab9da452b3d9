"""One event, from the permission check to the pull request.

The thread is the record. Each run reads it and does whatever is still undone, so a rerun, a
duplicate or a crash changes nothing, and a choice whose own run was dropped still counts first.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field

from django.utils import timezone

from assay.errors import InputError
from rounds import decision
from rounds.github import markdown as md
from rounds.github import new_round, pulls, round_state, scoreboard_branch
from rounds.github.api import GitHub, GitHubError
from rounds.github.checkouts import DefaultBranch
from rounds.github.crypto import UNREADABLE, Marker, Seal
from rounds.github.events import Comment, Event, Ignored
from rounds.github.issue_commands import choice_in
from rounds.github.reveal import reveal_comment
from rounds.github.scoreboard_file import settle
from rounds.github.thread import Posted, Thread
from rounds.models import Exposure, IssueRound
from rounds.outcomes import Outcome

RELABEL = "When that is mended, remove the label and add it again."


@dataclass(frozen=True)
class Host:
    """What differs between a workflow's runner and a site."""

    ran: IssueRound.Ran
    secret: str
    checkout: Callable[[], AbstractContextManager[DefaultBranch]]


@dataclass
class IssueState:
    """Where the issue stands. It may be logged, so it names no model."""

    link: IssueRound | None = None
    problems: list[str] = field(default_factory=list)


def require_writer(github: GitHub, event: Event) -> None:
    """Call it before anything else."""
    if event.sender and not github.may_write(event.sender):
        raise Ignored("The sender has no write access.")


def handle(github: GitHub, event: Event, host: Host) -> IssueState:
    """Act on a writer's event. What goes wrong is said in the issue, and listed in the result."""
    try:
        seal = Seal(host.secret, event.repository, event.issue)
    except InputError as error:
        Thread(github, event.issue, None).post_unsigned(md.prose(str(error)))
        raise
    return _Visit(Thread(github, event.issue, seal), seal, event, host).run()


class _Visit:
    def __init__(self, thread: Thread, seal: Seal, event: Event, host: Host) -> None:
        self.thread, self.seal, self.event, self.host = thread, seal, event, host
        self.result = IssueState()
        self.comments = self._with_own_comment()

    def run(self) -> IssueState:
        boards = self.thread.every("board")
        if self.event.is_label and self._wants_new_round(boards):
            with self._explaining("No round was started.", RELABEL):
                link = new_round.unposted(self.event) or self._start()
            if not self.result.problems:
                self._advance(new_round.post_board(self.thread, self.seal, link, str(len(boards))))
        elif self.event.sender:
            with self._explaining("No choice was made."):
                self._advance(self._board_meant(boards))
        else:
            for board in boards:
                if self._stored(board):
                    self._advance(board)
        return self.result

    def _start(self) -> IssueRound:
        with self.host.checkout() as checkout:
            return new_round.start(self.thread, self.event, checkout, self.host.ran)

    def _wants_new_round(self, boards: list[Posted]) -> bool:
        """Only a label added after the last reveal starts another round."""
        if not boards:
            return True
        reveal = self.thread.find("reveal", boards[-1].marker.facts["round"])
        is_seen = any(board.marker.facts["labelled"] == self.event.updated for board in boards)
        return bool(reveal and not is_seen and self.event.updated > reveal.comment.created)

    def _with_own_comment(self) -> list[Comment]:
        """The event's comment counts as it was written, whatever has become of it since."""
        comments, own = list(self.thread.comments), self.event.comment
        if own is None:
            return comments
        known = [(comment.id, comment.author) for comment in comments]
        if (own.id, own.author) in known:
            comments[known.index((own.id, own.author))] = own
            return comments
        later = (c for c in comments if c.id > own.id and own.created and c.created > own.created)
        first = next(later, None)
        comments.insert(comments.index(first) if first else len(comments), own)
        return comments

    def _board_meant(self, boards: list[Posted]) -> Posted:
        """A command is about the last board before it."""
        own = self.event.comment
        earlier = self.comments[: self.comments.index(own)] if own else self.comments
        if before := [board for board in boards if board.comment in earlier]:
            return before[-1]
        if boards:
            raise InputError("That reply came before the board. Read the board, and reply again.")
        if self.thread.has_unreadable_board():
            raise InputError(UNREADABLE)
        raise InputError("This issue has no board yet. Add the `assay` label to start a round.")

    def _stored(self, board: Posted) -> IssueRound | None:
        return IssueRound.objects.filter(round=board.marker.facts["round"]).first()

    def _advance(self, board: Posted) -> None:
        link = self._stored(board)
        if not link or link.ran == IssueRound.Ran.ELSEWHERE:
            link = round_state.unpack(self.thread, board, self.seal)
        self.result.link, round_ = link, link.round
        link.is_posted = True
        if self.event.sender:
            link.base_branch = self.event.default_branch
        link.save(update_fields=["is_posted", "base_branch"])
        if link.is_public:
            Exposure.record(round_.version.hash, link.url, timezone.now())
        self._decide(link, board)
        if round_.is_revealed:
            self._reveal(link)
        if round_.choice:
            with self._explaining("The pull request was not opened."):
                link.pull_url = pulls.open_pull_request(self.thread.github, link)
                link.save(update_fields=["pull_url"])
        with self._explaining("The scoreboard file was not updated.", "A rerun will do it."):
            scoreboard_branch.enter(self.thread.github, link)

    def _decide(self, link: IssueRound, board: Posted) -> None:
        round_ = link.round
        if (reveal := self.thread.find("reveal", link.key)) and not round_.is_revealed:
            with suppress(decision.AlreadyDecided):
                settle(round_, **reveal.marker.facts)
        for comment in self._replies_to(board):
            if comment is self.event.comment:
                with self._explaining("No choice was made."):
                    self._choose(link, comment)
            elif not round_.is_revealed and self.thread.is_from_writer(comment):
                with suppress(InputError):  # Its own run answers it.
                    self._choose(link, comment)

    def _replies_to(self, board: Posted) -> Iterator[Comment]:
        if board.comment not in self.comments:  # It has only just been posted.
            return
        boards = [posted.comment for posted in self.thread.every("board")]
        for comment in self.comments[self.comments.index(board.comment) + 1 :]:
            if comment in boards:
                return
            if not comment.is_edited and comment.commands:
                yield comment

    def _choose(self, link: IssueRound, comment: Comment) -> None:
        round_, label = link.round, choice_in(comment.commands)
        not_carried = round_.attempts.filter(outcome=Outcome.PASS, artefact=None)
        if not round_.is_revealed and not_carried.filter(label=label).exists():
            raise InputError(f"The changes of attempt {label} were too large to keep in an issue.")
        try:
            decision.choose(round_, label, by=comment.author)
        except decision.AlreadyDecided:
            if comment is self.event.comment and label != (round_.choice or "NONE"):
                self._reveal(link)
                self._say(f"The first choice stands. {round_.decision}")

    def _reveal(self, link: IssueRound) -> None:
        round_ = link.round
        facts = {"status": round_.status, "choice": round_.choice, "by": round_.revealed_by}
        posted = self.thread.post_once(reveal_comment(link), Marker("reveal", link.key, facts))
        if posted.marker.facts["choice"] != round_.choice:
            raise InputError("Another run has revealed this round with an earlier choice.")

    @contextmanager
    def _explaining(self, opening_words: str, closing_words: str = "") -> Iterator[None]:
        """Say in the issue why a step failed, and go on. If GitHub is away, just stop."""
        try:
            yield
        except InputError as error:
            if isinstance(error, GitHubError) and (error.is_outage or error.status in (401, 429)):
                raise
            self.result.problems.append(f"{opening_words} {error}")
            self._say(f"**{opening_words}** {md.prose(str(error))} {closing_words}".strip())

    def _say(self, text: str) -> None:
        """Once for each event, however often that is delivered."""
        cause = self.event.comment.id if self.event.comment else self.event.updated
        key = hashlib.sha256(f"{cause} {text}".encode()).hexdigest()[:16]
        self.thread.post_once(text, Marker("notice", key))
