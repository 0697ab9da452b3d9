"""Lays finished attempts side by side."""

from collections.abc import Iterable

from packs.changes import Change
from packs.hidden_checks import CheckResult
from rounds.board.cases import cases_of
from rounds.board.masks import Mask
from rounds.board.sentences import sentence
from rounds.board.values import Board, BoardColumn, FileChange
from rounds.models import Attempt, Round
from rounds.outcomes import Outcome, Stop

LONGEST_SENTENCE = 500
LONGEST_CODE = 100_000
MOST_FILES = 100


def build_board(round_: Round, attempts: Iterable[Attempt], notes: Iterable[str]) -> Board:
    """The board of the round's finished `attempts`, with names masked until its reveal."""
    attempts = sorted(attempts, key=lambda attempt: (len(attempt.label), attempt.label))
    version, mask = round_.version, Mask(attempt.system for attempt in attempts)
    mask = mask.lifted() if round_.is_revealed else mask
    results = [None if Outcome(a.outcome).is_error else a.result for a in attempts]
    shown = next((result.outcome for result in results if result and result.outcome), None)
    # What the attempts produce is about the pack's cases. Their code is where they sign it.
    rows = (row for result in results if result and result.outcome for row in result.outcome.rows)
    answers = " ".join(dict.fromkeys(cell for row in rows for cell in row.expected))
    # A name in the pack's own brief and cases tells nothing of any author.
    own_text = (lambda: version.load().case_text) if version.has_files else str
    show = mask.sparing(lambda: f"{answers} {own_text()}")
    return Board(
        pack=version.name,
        version=version.version,
        task=version.summary,
        title=show(shown.title) if shown else "The checks, case by case",
        subtitle=show(shown.subtitle) if shown else "",
        policy=round_.policy,
        attempts=tuple(_column(*pair, mask, show) for pair in zip(attempts, results, strict=True)),
        cases=cases_of(results, show),
        notes=tuple(notes),
        simulated=round_.simulated,
    )


def _column(attempt: Attempt, result: CheckResult | None, mask: Mask, show: Mask) -> BoardColumn:
    outcome, changes = Outcome(attempt.outcome), list(attempt.changes or ())
    files: list[FileChange] = []
    room = LONGEST_CODE
    for change in changes[:MOST_FILES]:
        files.append(_file(change, mask, room))
        room = max(room - len(files[-1].text), 0)
    return BoardColumn(
        label=attempt.label,
        outcome=outcome,
        sentence=sentence(outcome, Stop(attempt.stop), result, lambda text: _brief(text, show)),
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
