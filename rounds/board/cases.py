"""The board's table: what each attempt gave for each case, beside what it should have."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from packs.hidden_checks import CheckResult, Row
from packs.hidden_checks.results import WHOLE_CHECK
from rounds.board.masks import Mask
from rounds.board.values import BoardCase, CaseOutput, Cell

PASSES = "passes"

Results = Sequence[CheckResult | None]


def cases_of(results: Results, mask: Mask) -> tuple[BoardCase, ...]:
    """The rows of the pack's outcome, and then each failure that those rows do not show."""
    unshown = dict.fromkeys(case for r in results if r for case in _unshown(r))
    problems = [{f.case: f.problem for f in r.failures} if r else {} for r in results]
    failed = (
        BoardCase(
            mask(case),
            "",
            ("Result",),
            (PASSES,),
            tuple(
                _verdict(case, r, p.get(case), mask) for r, p in zip(results, problems, strict=True)
            ),
        )
        for case in unshown
    )
    return (*_produced(results, mask), *failed)


def _produced(results: Results, mask: Mask) -> Iterable[BoardCase]:
    """Rows are matched across attempts by label."""
    outcomes = [result and result.outcome for result in results]
    headings = next((outcome.columns for outcome in outcomes if outcome), ())
    tables = [{row.label: row for row in outcome.rows} if outcome else {} for outcome in outcomes]
    for label in dict.fromkeys(label for table in tables for label in table):
        rows = [table.get(label) for table in tables]
        given = [row for row in rows if row]
        # A row that crashed may come without its expected values.
        fullest = max(given, key=lambda row: len(row.expected))
        width = max(len(headings), len(fullest.expected), *(len(row.cells) for row in given))
        yield BoardCase(
            label=mask(label),
            note=mask(fullest.note),
            headings=tuple(map(mask, _padded(headings, width))),
            expected=tuple(map(mask, _padded(fullest.expected, width))),
            answers=tuple(_answer(row, width, mask) if row else None for row in rows),
        )


def _answer(row: Row, width: int, mask: Mask) -> CaseOutput:
    pairs = zip_longest(_padded(row.cells, width), row.expected, fillvalue="")
    cells = tuple(Cell(mask(got), row.wrong and got != wanted) for got, wanted in pairs)
    return CaseOutput(cells, mask(row.why) if row.wrong else "")


def _unshown(result: CheckResult) -> list[str]:
    """The cases that this attempt failed, and that no wrong row of its own stands for."""
    rows = result.outcome.rows if result.outcome else ()
    wrong = {row.label for row in rows if any(a != b for a, b in _pairs(row))}
    failed = dict.fromkeys(failure.case for failure in result.failures)
    unmatched = [case for case in failed if case not in wrong]
    if not result.passed and not failed and not wrong:
        return [WHOLE_CHECK]
    # The two scripts may word their cases differently. Then only the count can show a gap.
    labels = {row.label for row in rows}
    is_reworded = labels.isdisjoint(failed) and len(wrong) >= len(unmatched)
    return [] if is_reworded else unmatched


def _pairs(row: Row) -> Iterable[tuple[str, str]]:
    return zip_longest(row.cells, row.expected, fillvalue="") if row.wrong else ()


def _verdict(
    case: str, result: CheckResult | None, problem: str | None, mask: Mask
) -> CaseOutput | None:
    if result is None:
        return None
    if problem is not None or (case == WHOLE_CHECK and not result.passed):
        return CaseOutput((Cell(mask(problem or "fails"), wrong=True),))
    # A check may list only its first few failures; then silence is no pass.
    is_whole = result.failures and result.passed_count + len(result.failures) == result.total
    return CaseOutput((Cell(PASSES),)) if result.passed or (is_whole and not result.crash) else None


def _padded(values: Sequence[str], width: int) -> list[str]:
    return [*values, *[""] * (width - len(values))]
