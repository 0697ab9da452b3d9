"""Lays finished attempts side by side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from packs.changes import Change, Changes
from packs.hidden_checks import CheckResult
from rounds.board.cases import cases_of
from rounds.board.masks import Mask
from rounds.board.sentences import sentence
from rounds.board.values import Board, Column, FileChange
from rounds.outcomes import Outcome, Stop
from rounds.policy import Policy

LONGEST_SENTENCE = 500
LONGEST_CODE = 100_000
MOST_FILES = 100


class Task(Protocol):
    """A pack, or its stored version: a board needs none of its files."""

    @property
    def name(self) -> str: ...
    @property
    def version(self) -> str: ...
    @property
    def summary(self) -> str: ...


@dataclass(frozen=True)
class Entry:
    """A finished attempt, without its model."""

    label: str
    outcome: Outcome
    stop: Stop
    result: CheckResult | None = None
    changes: Changes | None = None


def build_board(
    pack: Task,
    policy: Policy,
    entries: Iterable[Entry],
    mask: Mask,
    *,
    own_text: Callable[[], str] = str,
    simulated: bool = False,
) -> Board:
    """`own_text` gives the pack's brief and cases. A name in them tells nothing of any author."""
    entries = sorted(entries, key=lambda entry: (len(entry.label), entry.label))
    results = [None if entry.outcome.is_error else entry.result for entry in entries]
    shown = next((result.outcome for result in results if result and result.outcome), None)
    # What the attempts produce is about the pack's cases. Their code is where they sign it.
    rows = (row for result in results if result and result.outcome for row in result.outcome.rows)
    answers = " ".join(dict.fromkeys(cell for row in rows for cell in row.expected))
    show = mask.sparing(lambda: f"{answers} {own_text()}")
    return Board(
        pack=pack.name,
        version=pack.version,
        task=pack.summary,
        title=show(shown.title) if shown else "The checks, case by case",
        subtitle=show(shown.subtitle) if shown else "",
        policy=str(policy),
        attempts=tuple(_column(entry, mask, show) for entry in entries),
        cases=cases_of(results, show),
        simulated=simulated,
    )


def _column(entry: Entry, mask: Mask, show: Mask) -> Column:
    result = None if entry.outcome.is_error else entry.result
    changes = list(entry.changes or ())
    files: list[FileChange] = []
    room = LONGEST_CODE
    for change in changes[:MOST_FILES]:
        files.append(_file(change, mask, room))
        room = max(room - len(files[-1].text), 0)
    return Column(
        label=entry.label,
        outcome=entry.outcome,
        sentence=sentence(entry.outcome, entry.stop, result, lambda text: _brief(text, show)),
        checks=result.total if result else 0,
        checks_failed=result.total - result.passed_count if result else 0,
        flags=tuple(map(mask, result.flags)) if result else (),
        failures=tuple((show(f.case), show(f.problem)) for f in result.failures) if result else (),
        files=tuple(files),
        files_left_out=len(changes) - len(files),
    )


def _file(change: Change, mask: Mask, room: int) -> FileChange:
    lines = change.diff().split("\n")
    hunks = lines[next((i for i, line in enumerate(lines) if line.startswith("@@")), 0) :]
    added, removed = (sum(line.startswith(sign) for line in hunks) for sign in "+-")
    whole = change.after.text if change.after and change.after.mode != "link" else None
    is_rewritten = whole and added * 2 > whole.count("\n") and removed <= added
    text = whole if whole and is_rewritten else "\n".join(hunks)
    # Cutting between lines, before masking, leaves no half of a name behind.
    kept = text if len(text) <= room else text[: text.rfind("\n", 0, room) + 1]
    # The fixture's own lines and paths were written by none of the models.
    old = set((change.before.text or "").split("\n")) if change.before else set()
    start = 0 if is_rewritten else 1
    shown = "\n".join(line if line[start:] in old else mask(line) for line in kept.split("\n"))
    path = change.path if change.before else mask(change.path)
    return FileChange(path, change.kind, shown, not is_rewritten, added, removed, kept != text)


def _brief(text: str, mask: Mask) -> str:
    """The table has the whole of what a sentence quotes."""
    masked = mask(text)
    return masked if len(masked) <= LONGEST_SENTENCE else masked[: LONGEST_SENTENCE - 1] + "…"
