"""The board in a terminal. Every string goes in as `Text`, so none is read as markup."""

from collections.abc import Iterator
from itertools import chain

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from rounds.board.values import Board, BoardCase, Cell
from rounds.board.white_space import spelled_out
from rounds.outcomes import Outcome

MOST_CASES = 12
WIDEST_CELL = 40


def render(board: Board, *, all_cases: bool = False) -> RenderableType:
    """The board for a terminal: the cases that someone got wrong, or else `all_cases`."""
    cases = list(board.cases) if all_cases else board.wrong_cases[:MOST_CASES]
    simulated = " · simulated: scripted models, real check" if board.simulated else ""
    parts: list[RenderableType] = [
        Text(f"{board.pack} {board.version}{simulated}", "dim"),
        Text(board.headline, "bold"),
        Text(),
        _verdicts(board),
        *(Text(note, "yellow") for note in board.notes),
    ]
    if cases:
        parts += [Text(), Text(board.title, "bold"), *_cases(board, cases)]
    if cases and len(cases) < len(board.cases):
        wrong = f"Somebody got {len(board.wrong_cases)} of the {len(board.cases)} cases wrong"
        parts.append(Text(f"{wrong}. Cases shown: {len(cases)}.", "dim"))
    return Group(*parts, Text(), Text(board.policy, "dim"))


def _verdicts(board: Board) -> Table:
    table = Table.grid(padding=(0, 2))
    for attempt in board.attempts:
        sign, style = {Outcome.PASS: ("✓", "green"), Outcome.FAIL: ("✗", "red")}.get(
            attempt.outcome, ("–", "yellow")
        )
        table.add_row(
            Text(f"Attempt {attempt.label}", "bold"),
            Text(f"{sign} {attempt.status}", style),
            Text(" ".join([attempt.sentence, *attempt.flags])),
        )
    for column in table.columns[:2]:
        column.no_wrap = True
    return table


def _cases(board: Board, cases: list[BoardCase]) -> Iterator[RenderableType]:
    """A table for each case, under its name. They share their widths, so the columns line up."""
    heading = [Text(), *(Text(name, "bold") for name in ("Should be", *board.labels))]
    bodies = [
        [
            [Text(ln.heading, "dim"), Text(spelled_out(ln.expected)), *map(_cell, ln.cells)]
            for ln in case.lines
        ]
        for case in cases
    ]
    rows = [heading, *chain.from_iterable(bodies)]
    widths = [max(text.cell_len for text in column) for column in zip(*rows, strict=True)]
    yield _grid([heading], widths)
    for case, body in zip(cases, bodies, strict=True):
        yield Text.assemble((case.label, "bold"), (f"  {case.note}", "dim"))
        yield _grid(body, widths)


def _grid(rows: list[list[Text]], widths: list[int]) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 1))
    for width in widths:
        table.add_column(width=min(width, WIDEST_CELL), overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _cell(cell: Cell | None) -> Text:
    if cell is None:
        return Text("–", "dim")
    text = spelled_out(cell.text)
    return Text(f"✗ {text or 'nothing'}", "bold red") if cell.wrong else Text(text)
