"""An issue's comments: which are Assay's own, and posting each of those exactly once."""

import time
from dataclasses import dataclass

from rounds.github import api
from rounds.github.api import GitHub, GitHubError
from rounds.github.crypto import MARKER, Marker, Seal
from rounds.github.events import Comment

#: GitHub refuses more than 65,536 characters. Counting bytes is safe however it counts those.
LARGEST_BODY = 65_000


@dataclass(frozen=True)
class Posted:
    comment: Comment
    marker: Marker


class Thread:
    def __init__(self, github: GitHub, issue: int, seal: Seal | None) -> None:
        """Without a seal no comment is recognised, but Assay can still say what is wrong."""
        self.github, self.seal = github, seal
        self._path = f"issues/{issue}/comments"
        self.refresh()

    def refresh(self) -> None:
        self.comments = [Comment.from_json(data) for data in self.github.pages(self._path)]
        self._own: dict[tuple[str, str], Posted] = {}
        for comment in self.comments:
            marker = self.seal and self.seal.marker_in(comment.body)
            # A signature can be copied. Assay posts as a bot, or with the token of a writer.
            if marker and (comment.is_bot or self.is_from_writer(comment)):
                self._own.setdefault((marker.kind, marker.key), Posted(comment, marker))

    def is_from_writer(self, comment: Comment) -> bool:
        return bool(comment.author) and self.github.may_write(comment.author)

    def find(self, kind: str, key: str) -> Posted | None:
        return self._own.get((kind, key))

    def every(self, kind: str) -> list[Posted]:
        return [posted for posted in self._own.values() if posted.marker.kind == kind]

    def has_unreadable_board(self) -> bool:
        """Whether a bot's comment looks like a board. Good for an error message, and no more."""
        found = (MARKER.search(comment.body) for comment in self.comments if comment.is_bot)
        return any(marker and marker[2] == "board" for marker in found)

    def room_beside(self, marker: Marker) -> int:
        return LARGEST_BODY - len(self._signed("", marker))

    def post_once(self, text: str, marker: Marker) -> Posted:
        """The comment that stands under this marker's kind and key: an earlier one, or this."""
        body = {"body": self._signed(text, marker)}
        for pause in (*api.RETRY_SECONDS, None):
            if earlier := self.find(marker.kind, marker.key):
                return earlier
            try:
                comment = Comment.from_json(self.github.post(self._path, body, repeatable=False))
                break
            except GitHubError as error:
                if not error.is_outage or pause is None:
                    raise
                time.sleep(pause)
                self.refresh()  # It may have been posted all the same.
        self.refresh()
        first = self._own.setdefault((marker.kind, marker.key), Posted(comment, marker))
        if first.comment.id != comment.id:  # Another run was at the same step.
            self.github.delete(f"issues/comments/{comment.id}")
        return first

    def post_unsigned(self, text: str) -> None:
        if not any(comment.is_bot and comment.body.strip() == text for comment in self.comments):
            self.github.post(self._path, {"body": text}, repeatable=False)

    def _signed(self, text: str, marker: Marker) -> str:
        assert self.seal
        return f"{text}\n\n{self.seal.line(marker)}"
