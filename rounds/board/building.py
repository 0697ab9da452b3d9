"""Lays finished attempts side by side."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Protocol

from packs.changes import Change, Changes
from packs.checking import CheckResult, Row
from rounds.board.masking import Mask
from rounds.board.sentences import sentence
from rounds.board.values import Answer, Board, Case, Cell, Column, FileChange
from rounds.outcomes import Outcome, Stop
from rounds.policy import Policy

LONGEST_CELL = 300
LONGEST_SENTENCE = 500
LONGEST_CODE = 100_000
MOST_FILES = 100
PASSES = "passes"

Show = Callable[[str], str]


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
    pack: Task, policy: Policy, entries: Iterable[Entry], mask: Mask, *, simulated: bool = False
) -> Board:
    entries = sorted(entries, key=lambda entry: (len(entry.label), entry.label))
    results = [None if entry.outcome.is_error else entry.result for entry in entries]
    shown = next((result.outcome for result in results if result and result.outcome), None)

    def show(text: str) -> str:
        return _brief(text, mask, LONGEST_CELL)

    return Board(
        pack=pack.name,
        version=pack.version,
        task=pack.summary,
        title=show(shown.title) if shown else "The checks, case by case",
        subtitle=show(shown.subtitle) if shown else "",
        policy=str(policy),
        attempts=tuple(_column(entry, mask) for entry in entries),
        cases=_produced(results, shown.columns, show) if shown else _failed(results, show),
        simulated=simulated,
    )


def _column(entry: Entry, mask: Mask) -> Column:
    def show(text: str) -> str:
        return _brief(text, mask, LONGEST_SENTENCE)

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
        sentence=sentence(entry.outcome, entry.stop, result, show),
        checks=result.total if result else 0,
        checks_failed=result.total - result.passed_count if result else 0,
        flags=tuple(map(show, result.flags)) if result else (),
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
    return FileChange(
        mask(change.path), change.kind, mask(kept), not is_rewritten, added, removed, kept != text
    )


def _produced(
    results: Sequence[CheckResult | None], headings: Sequence[str], show: Show
) -> tuple[Case, ...]:
    """One case for each row of the pack's outcome, matched across attempts by label."""
    tables = [
        {row.label: row for row in r.outcome.rows} if r and r.outcome else {} for r in results
    ]
    cases = []
    for label in dict.fromkeys(label for table in tables for label in table):
        rows = [table.get(label) for table in tables]
        given = [row for row in rows if row]
        # A row that crashed may come without its expected values.
        fullest = max(given, key=lambda row: len(row.expected))
        width = max(len(headings), len(fullest.expected), *(len(row.cells) for row in given))
        cases.append(
            Case(
                label=show(label),
                note=show(fullest.note),
                headings=tuple(map(show, _padded(headings, width))),
                expected=tuple(map(show, _padded(fullest.expected, width))),
                answers=tuple(_answer(row, width, show) if row else None for row in rows),
            )
        )
    return tuple(cases)


def _answer(row: Row, width: int, show: Show) -> Answer:
    pairs = zip_longest(_padded(row.cells, width), row.expected, fillvalue="")
    cells = tuple(Cell(show(got), row.wrong and got != wanted) for got, wanted in pairs)
    return Answer(cells, show(row.why) if row.wrong else "")


def _failed(results: Sequence[CheckResult | None], show: Show) -> tuple[Case, ...]:
    """With no outcome to show, the check's own failures are the cases."""
    problems = [{f.case: f.problem for f in r.failures} if r else {} for r in results]

    def answer(result: CheckResult | None, problem: str | None) -> Answer | None:
        if problem is not None:
            return Answer((Cell(show(problem) or "fails", wrong=True),))
        # A check may list only its first few failures; then silence is no pass.
        whole = result and result.passed_count + len(result.failures) == result.total
        return Answer((Cell(PASSES),)) if result and whole and not result.crash else None

    return tuple(
        Case(
            show(case),
            "",
            ("Result",),
            (PASSES,),
            tuple(answer(r, p.get(case)) for r, p in zip(results, problems, strict=True)),
        )
        for case in dict.fromkeys(case for failed in problems for case in failed)
    )


def _padded(values: Sequence[str], width: int) -> list[str]:
    return [*values, *[""] * (width - len(values))]


def _brief(text: str, mask: Mask, longest: int) -> str:
    masked = mask(text[: 10 * longest])
    return masked if len(masked) <= longest else masked[: longest - 1] + "…"
