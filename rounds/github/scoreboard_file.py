"""The scoreboard file: every revealed round of a repository, and the pack versions it has spent."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from uuid import UUID

from django.db import transaction

from assay.errors import InputError
from packs.hidden_checks.results import clip
from packs.pack import builtin_names
from packs.store import store_builtins
from rounds import decision
from rounds.github import records
from rounds.models import Exposure, IssueRound, Round

#: The file's first key. Its value is the format's version.
KEY = "assay_scoreboard"
FORMAT = 1
#: GitHub's limit on one file.
LARGEST_FILE = 100 * 2**20


@dataclass
class ScoreboardFile:
    spent: list[dict[str, Any]] = field(default_factory=list)
    rounds: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> Self:
        try:
            data = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON: {error}.") from None
        with _reading(name):
            if data[KEY] > FORMAT:
                raise InputError(f"{name} was written by a newer Assay. Upgrade to read it.")
            return cls(list(map(dict, data["spent"])), list(map(dict, data["rounds"])))

    def text(self) -> str:
        """An entry a line, so that a round is one line in a diff."""
        spent, rounds = (",\n".join(map(json.dumps, part)) for part in (self.spent, self.rounds))
        return f'{{"{KEY}": {FORMAT},\n"spent": [\n{spent}\n],\n"rounds": [\n{rounds}\n]}}\n'

    def add(self, link: IssueRound) -> bool:
        """Enter what the round has made known so far. False if it is all here already."""
        round_, before = link.round, len(self.spent) + len(self.rounds)
        version = round_.version
        exposure = Exposure.of(version.hash)
        if exposure and all(entry.get("hash") != version.hash for entry in self.spent):
            named = {"pack": version.name, "version": version.version, "hash": version.hash}
            self.spent.append(named | {"url": exposure.url, "at": exposure.at.isoformat()})
        if round_.revealed_at and all(entry.get("id") != str(round_.pk) for entry in self.rounds):
            ending = {
                "status": round_.status,
                "choice": round_.choice or None,
                "revealed_at": round_.revealed_at.isoformat(),
                "revealed_by": round_.revealed_by,
            }
            self.rounds.append(records.record_of(link) | ending)
        return len(self.spent) + len(self.rounds) > before

    def load_spent(self, name: str) -> int:
        """Mark the file's pack versions as spent on this site. Returns how many were not yet."""
        new = 0
        for number, entry in enumerate(self.spent, 1):
            with _reading(f"{name}, spent version {number},"):
                records.require_hash(entry["hash"])
                url, at = records.web_address(entry["url"]), records.moment(entry["at"])
                new += Exposure.record(entry["hash"], url, at)
        return new


@dataclass(frozen=True)
class Imported:
    rounds: int
    already_here: int
    spent: int


def is_scoreboard(path: str | None) -> bool:
    """Judged by the file's start, whatever it is called. A pipe is left unread."""
    try:
        if not path or not Path(path).expanduser().is_file():
            return False
        with Path(path).expanduser().open("rb") as file:
            start = file.read(1_000).replace(b"\0", b"")  # PowerShell's `>` writes UTF-16.
    except OSError:
        return False
    return re.search(rf'"{KEY}"\s*:'.encode(), start) is not None


def import_file(path: Path, *, dry_run: bool = False) -> Imported:
    """All of it or none. A round that the site has already counted is not counted again."""
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is larger than {LARGEST_FILE >> 20} MB, which is the limit.")
    file = ScoreboardFile.from_bytes(path.read_bytes(), str(path))
    with transaction.atomic():
        spent, new = file.load_spent(str(path)), 0
        for number, record in enumerate(file.rounds, 1):
            with _reading(f"{path}, round {number},"):
                new += _import_round(record)
        transaction.set_rollback(dry_run)
    return Imported(new, len(file.rounds) - new, spent)


def _import_round(record: dict[str, Any]) -> bool:
    round_ = Round.objects.filter(pk=UUID(record["id"])).first()
    if round_ and round_.is_revealed:
        return False
    if record["pack"]["name"] in builtin_names():
        store_builtins()
    round_ = round_ or records.restore(record).round
    by = clip(record["revealed_by"])
    try:
        settle(round_, record["status"], record["choice"], by)
    except InputError as error:
        raise ValueError(str(error).partition(". Choose")[0]) from None
    Round.objects.filter(pk=round_.pk).update(revealed_at=records.moment(record["revealed_at"]))
    return True


def settle(round_: Round, status: str, choice: str | None, by: str) -> None:
    """Record here an ending that was reached elsewhere."""
    if status == Round.Status.ABANDONED:
        decision.abandon(round_, by=by)
    elif status == Round.Status.DECIDED:
        decision.choose(round_, choice or decision.NONE, by=by)
    else:
        raise InputError("status must be decided or abandoned")


@contextmanager
def _reading(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{where} has no {error}. Restore the file from git.") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{where} cannot be read: {error}. Restore the file from git.") from None
