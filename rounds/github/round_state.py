"""Carries a blind round from the run that made it to the run that decides it, inside the issue.

The parcel rides in the board's marker. One too large for that is spread over comments before it.
"""

import base64
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from assay.errors import InputError
from packs.changes import Change, Changes
from packs.tree import File
from rounds.github import records
from rounds.github.crypto import UNREADABLE, Marker, Seal
from rounds.github.thread import Posted, Thread
from rounds.models import IssueRound
from rounds.outcomes import Outcome

LARGEST_INLINE = 24_000
PART = 64_000
#: GitHub allows 80 new comments a minute.
MOST_PARTS = 30
#: Past this, text cannot be expected to shrink into the parts, and is slow to try.
LARGEST_CHANGES = 32 * 2**20


@dataclass(frozen=True)
class SealedRound:
    """`left_out` has the labels of passing attempts whose changes were too large to carry."""

    text: str
    left_out: list[str]


def pack_up(link: IssueRound, seal: Seal) -> SealedRound:
    """Only a passing attempt can become a pull request, so only its work is carried."""
    passing = list(link.round.attempts.filter(outcome=Outcome.PASS))
    changes = {attempt.label: attempt.changes or Changes() for attempt in passing}
    produced = {attempt.label: (attempt.check_result or {}).get("outcome") for attempt in passing}
    kept = sorted(changes, key=lambda label: _size(changes[label]))
    kept = [label for label in kept if _size(changes[label]) <= LARGEST_CHANGES]
    while True:
        work = {
            label: {"produced": produced[label], "changes": list(map(_change, changes[label]))}
            for label in sorted(kept)
        }
        text = seal.close({"round": records.record_of(link), "work": work}, link.key)
        if len(text) <= PART * MOST_PARTS or not kept:
            return SealedRound(text, sorted(set(changes) - set(kept)))
        kept.pop()


def send_ahead(thread: Thread, link: IssueRound, parcel: SealedRound) -> tuple[list[str], str]:
    """Post what the board has no room for. Returns those comments' keys, and the rest."""
    if len(parcel.text) <= LARGEST_INLINE:
        return [], parcel.text
    parts = [parcel.text[at : at + PART] for at in range(0, len(parcel.text), PART)]
    # The nonce is in the key, so parts left by a run that crashed are never mixed with these.
    keys = [f"{link.key}/{parcel.text[:16]}/{at}" for at in range(len(parts))]
    for at, (key, part) in enumerate(zip(keys, parts, strict=True), 1):
        text = (
            f"Sealed data for Assay's next comment, part {at} of {len(parts)}. Leave it as it is."
        )
        thread.post_once(text, Marker("part", key, parcel=part))
    return keys, ""


@transaction.atomic
def unpack(thread: Thread, board: Posted, seal: Seal) -> IssueRound:
    """Restore the round that travelled, under `seal`, with this posted board."""
    parts = [thread.find("part", key) for key in board.marker.facts["parts"]]
    if not all(parts):
        raise InputError(UNREADABLE)
    text = "".join(posted.marker.parcel for posted in [*parts, board] if posted)
    content = seal.open(text, board.marker.facts["round"])
    known = IssueRound.objects.filter(round=content["round"]["id"]).first()
    link = known or records.restore(content["round"])
    for attempt in link.round.attempts.filter(label__in=content["work"]):
        work = content["work"][attempt.label]
        changes = (Change(path, _file(old), _file(new)) for path, old, new in work["changes"])
        attempt.artefact = Changes(changes).to_bytes()
        attempt.check_result = (attempt.check_result or {}) | {"outcome": work["produced"]}
        attempt.save(update_fields=["artefact", "check_result"])
    return link


def _size(changes: Changes) -> int:
    return sum(len(file.content) for c in changes for file in (c.before, c.after) if file)


def _change(change: Change) -> list[Any]:
    return [change.path, _file_json(change.before), _file_json(change.after)]


def _file_json(file: File | None) -> dict[str, str] | None:
    """Text stays text, so that what the attempts have in common is compressed away."""
    if file is None:
        return None
    if (text := file.text) is not None:
        return {"mode": file.mode, "text": text}
    return {"mode": file.mode, "base64": base64.b64encode(file.content).decode()}


def _file(data: dict[str, Any] | None) -> File | None:
    if data is None:
        return None
    content = data["text"].encode() if "text" in data else base64.b64decode(data["base64"])
    return File(content, data["mode"])
