"""The blind board as a comment. It takes a `Board`, so it has no identity to leak."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from assay_site.plurals import count
from rounds.board import Board, BoardCase, BoardColumn, Cell, FileChange
from rounds.board.values import listed
from rounds.board.white_space import spelled_out
from rounds.github import markdown as md
from rounds.outcomes import Outcome

#: Kept back for the headings of folds and the sentence that says what was cut.
RESERVE = 1_500
SIGNS = {Outcome.PASS: "✅", Outcome.FAIL: "❌"}
MOST_FAILURES = 10


def board_comment(board: Board, room: int, warnings: Sequence[str] = ()) -> str:
    """At most `room` bytes. The verdicts always fit; mistakes come next, then code, then the rest.

    `warnings` are Markdown.
    """
    opening = md.paragraphs(
        f"## Blind board: {md.plain(board.pack)}",
        f"**{board.headline}** Who wrote which stays hidden until someone chooses.",
        board.task and f"The task: {md.plain(board.task)}",
        *(f"> [!WARNING]\n> {warning}" for warning in warnings),
        md.table(["Attempt", "Result", "What happened"], map(_verdict, board.attempts)),
        *(f"Error: {md.plain(note, 900)}" for note in board.notes[:3]),
        "Run again: after the choice, remove the label and add it once more."
        if board.notes and board.choosable
        else "",
        _invitation(board),
    )
    simulated = " The models are simulated; the check is real." if board.simulated else ""
    closing = f"**Policy.** {board.policy} Pack version {md.plain(board.version)}.{simulated}"
    room -= md.size(opening + closing) + RESERVE
    wanted_for_code = md.size(_code(board.attempts, room // 2)[0])
    cases, shown = _cases(board, room - wanted_for_code)
    code, cut_from = _code(board.attempts, room - md.size(cases))
    cuts = []
    if shown < len(board.cases):
        cuts.append(f"{len(board.cases) - shown:,} of the {count(len(board.cases), 'case')}")
    if cut_from:
        cuts.append(f"some of the code of {listed(cut_from)}")
    notice = cuts and (
        f"**Cut to fit a comment:** {', and '.join(cuts)}. The verdicts cover every case, and a "
        "pull request holds every file whole."
    )
    return md.paragraphs(opening, cases, code, notice or "", closing)


def _verdict(attempt: BoardColumn) -> str:
    flags = f"<br>**Flagged.** {md.plain(' '.join(attempt.flags), 600)}" if attempt.flags else ""
    return md.row(
        [
            f"**Attempt {attempt.label}**",
            f"{SIGNS.get(attempt.outcome, '➖')} {attempt.status}",
            md.plain(attempt.sentence, 800) + flags,
        ]
    )


def _invitation(board: Board) -> str:
    if not board.choosable:
        return (
            "Reply `/assay choose none` to see who was who. To run another round after that, "
            "remove the label and add it again."
        )
    replies = " or ".join(f"`/assay choose {label}`" for label in [*board.choosable, "none"])
    return f"**To choose,** reply {replies}. It needs write access, and the first choice is final."


def _cases(board: Board, room: int) -> tuple[str, int]:
    """The cases that somebody got wrong, then the others folded, and how many are shown."""
    if not board.cases:
        return "", 0
    wrong, right = board.wrong_cases, [case for case in board.cases if not case.wrong]
    headings = ["Case", "", "Should be", *board.labels]
    everyone = count(len(board.cases), "case")
    caption = (
        f"Somebody got {len(wrong):,} of {everyone} wrong." if wrong else "No answer is wrong."
    )
    opening = md.paragraphs(
        f"### {md.plain(board.title, 400) or 'The cases'}",
        f"{caption} {board.without_output} {md.plain(board.subtitle, 600)}".strip(),
    )
    room -= md.size(opening) + 2 * md.size(md.table(headings, []))
    rows = md.fitting(map(_case, [*wrong, *right]), room)
    first, rest = (rows[: len(wrong)], rows[len(wrong) :]) if wrong else (rows, [])
    others = md.folded(f"{count(len(rest), 'case')} with no mistake", md.table(headings, rest))
    tables = [md.table(headings, first) if first else "", others if rest else ""]
    return md.paragraphs(opening, *tables), len(rows)


def _case(case: BoardCase) -> str:
    name = _bold(case.label) + (f"<br>{md.plain(case.note)}" if case.note else "")
    rows = [
        [md.plain(line.heading), md.plain(spelled_out(line.expected)), *map(_cell, line.cells)]
        for line in case.lines
    ]
    if case.is_explained:
        rows.append(["*Why*", "", *(md.plain(a.why) if a else "" for a in case.answers)])
    return "\n".join(md.row(["" if at else name, *cells]) for at, cells in enumerate(rows or [[]]))


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return "–"
    text = spelled_out(cell.text)
    return f"❌ {_bold(text) or '**nothing**'}" if cell.wrong else md.plain(text)


def _bold(text: str) -> str:
    """Asterisks would not do: next to some punctuation they stay asterisks."""
    return f"<b>{md.plain(text)}</b>" if text.strip() else ""


def _code(attempts: Sequence[BoardColumn], room: int) -> tuple[str, list[str]]:
    """A fold for each attempt, and the labels of those that were cut. Each has an equal claim."""
    waiting = [attempt for attempt in attempts if attempt.files]
    waiting.sort(key=lambda attempt: sum(len(file.text) for file in attempt.files))
    folds, cut_from = {}, []
    for at, attempt in enumerate(waiting):
        folds[attempt.label], is_cut = _fold(attempt, room // (len(waiting) - at))
        room -= md.size(folds[attempt.label])
        cut_from += [attempt.label] if is_cut else []
    opening = (
        "### The code\n\nYou need not read it to choose. Names of models and their makers are "
        "shown as \\[hidden\\]."
    )
    text = md.paragraphs(opening, *(folds[label] for label in sorted(folds))) if folds else ""
    return text, sorted(cut_from)


def _fold(attempt: BoardColumn, room: int) -> tuple[str, bool]:
    total = len(attempt.files) + attempt.files_left_out
    summary = f"Attempt {attempt.label}: {count(total, 'file')}"
    room -= md.size(md.folded(summary, "00,000 more files are not shown.")) + 10
    parts, is_cut = [], False
    for file in attempt.files:
        text, is_whole = _file(file, room)
        is_cut |= not is_whole
        if not text:
            break
        parts.append(text)
        room -= md.size(text) + 2
    if left := total - len(parts):
        parts.append(f"{count(left, 'more file')} {'is' if left == 1 else 'are'} not shown.")
    failures = "\n".join(md.fitting(_failures(attempt), room))
    return md.folded(summary, md.paragraphs(failures, *parts)), is_cut or bool(left)


def _failures(attempt: BoardColumn) -> Iterator[str]:
    for case, problem in attempt.failures[:MOST_FAILURES]:
        yield f"- Fails {_bold(case)}: {md.plain(problem)}"
    if len(attempt.failures) > MOST_FAILURES:
        yield f"- These are the first {MOST_FAILURES} failed checks."


def _file(file: FileChange, room: int) -> tuple[str, bool]:
    """As much of the file as fits, or nothing, and whether that is all of it."""
    title = f"{file.kind.capitalize()} {md.code(file.path)}, +{file.added} −{file.removed}"
    language = "diff" if file.is_diff else PurePosixPath(file.path).suffix[1:].lower()
    kept = file.text[: max(room, 0)]
    while True:
        is_whole = kept == file.text and not file.is_cut
        if not is_whole and "\n" in kept.rstrip("\n"):
            kept = kept[: kept.rindex("\n") + 1]
        ending = "" if is_whole else "The rest of this file is cut."
        text = md.paragraphs(title, kept and md.fenced(kept, language), ending)
        if md.size(text) <= room:
            return text, is_whole
        if not kept:
            return "", False
        kept = kept[: len(kept) * 9 // 10]
