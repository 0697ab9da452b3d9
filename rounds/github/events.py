"""The two events that Assay acts on, read from a workflow's event file or a webhook's body."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from assay.errors import InputError
from rounds.github.crypto import MARKER
from rounds.github.issue_commands import commands_in

LABEL = "assay"
REPOSITORY = re.compile(r"[\w-][\w.-]{0,99}/(?!\.\.?$)[\w.-]{1,100}", re.ASCII)


class Ignored(Exception):
    """The event asks nothing of Assay. The message says why."""


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    created: str = ""
    is_bot: bool = False
    is_edited: bool = False

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        user, created = data.get("user") or {}, data.get("created_at") or ""
        return cls(
            id=int(data["id"]),
            author=user.get("login") or "",
            body=data.get("body") or "",
            created=created,
            is_bot=_is_bot(user),
            is_edited=(data.get("updated_at") or created) != created,
        )

    @property
    def commands(self) -> list[str]:
        """With a person's token, Assay's own comments come from that person. They hold none."""
        return [] if self.is_bot or MARKER.search(self.body) else commands_in(self.body)


@dataclass(frozen=True)
class Event:
    """A label or, with `comment`, a command. With no `sender`, it is a choice made on the site."""

    repository: str
    issue: int
    sender: str = ""
    url: str = ""
    body: str = ""
    #: When the issue last changed. It tells a label added again from an event sent again.
    updated: str = ""
    default_branch: str = "main"
    clone_url: str = ""
    is_private: bool = False
    comment: Comment | None = None

    @property
    def is_label(self) -> bool:
        return bool(self.sender) and self.comment is None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return replace(cls(**data), comment=data["comment"] and Comment(**data["comment"]))


def read_event(name: str, payload: Any, *, repository: str = "", server: str = "") -> Event:
    """`repository` and `server` stand in for what a payload leaves out. May raise `Ignored`."""
    try:
        return _read(name, payload, repository, server or "https://github.com")
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        if isinstance(error, InputError):
            raise
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has another type"
        raise InputError(f"This is not an {name} event as GitHub sends it: {cause}.") from None


def _read(name: str, payload: Any, repository: str, server: str) -> Event:
    _refuse_others(name, payload)
    issue, held = payload["issue"], payload.get("repository") or {}
    comment = None
    if name == "issue_comment":
        written = {"user": payload["sender"]} | payload["comment"] | {"updated_at": None}
        comment = Comment.from_json(written)
        if comment.author != payload["sender"]["login"] or not comment.commands:
            raise Ignored("The comment holds no command.")
    repository, number = held.get("full_name") or repository, int(issue["number"])
    if not REPOSITORY.fullmatch(repository) or not 0 < number < 2**31:
        raise InputError(f"{repository[:80]!r} and {number} do not name a repository's issue.")
    url = issue.get("html_url") or ""
    return Event(
        repository=repository,
        issue=number,
        sender=str(payload["sender"]["login"]),
        url=url if re.match("https?://", url) else f"{server}/{repository}/issues/{number}",
        body=(issue.get("body") or "").replace("\0", ""),
        updated=str(issue.get("updated_at") or ""),
        default_branch=str(held.get("default_branch") or "main"),
        clone_url=str(held.get("clone_url") or ""),
        is_private=held.get("private") is True,
        comment=comment,
    )


def _refuse_others(name: str, payload: Any) -> None:
    wanted = {"issues": "labeled", "issue_comment": "created"}
    if name not in wanted or payload.get("action") != wanted[name]:
        raise Ignored("Only a new label or a new comment on an issue starts anything.")
    if payload["issue"].get("pull_request") is not None:
        raise Ignored("This is a pull request, not an issue.")
    if _is_bot(payload["sender"]):
        raise Ignored("The sender is a bot.")
    if name == "issues" and (payload.get("label") or {}).get("name", "").lower() != LABEL:
        raise Ignored(f"The label is not {LABEL}.")


def _is_bot(user: dict[str, Any]) -> bool:
    return user.get("type") == "Bot" or (user.get("login") or "").endswith("[bot]")
