"""One plain sentence for each attempt: what it passed, or what its mistake was."""

from collections.abc import Callable
from itertools import zip_longest

from packs.hidden_checks import CheckResult, Row
from rounds.board.white_space import look_alike, spelled_out
from rounds.outcomes import Outcome, Stop

#: Not `Stop.LIMIT`: only an agent stops there, so to say so would tell who it was.
CEILINGS = (Stop.TURNS, Stop.TOKENS, Stop.WALL_CLOCK, Stop.CONTEXT)


def sentence(
    outcome: Outcome, stop: Stop, result: CheckResult | None, show: Callable[[str], str]
) -> str:
    """What came of an attempt, in words. Text from the check goes through `show`."""
    if stop.is_cut_off and outcome is not Outcome.CHECK_ERROR:
        return _cut_off(stop, result if outcome is Outcome.PASS else None)
    if result is None:
        return _unchecked(outcome, stop)
    if outcome is Outcome.PASS:
        return _passed(result)
    mistake = _ended(show(_mistake(result).strip()))
    return f"It {stop.label}. {mistake}" if stop in CEILINGS else mistake


def _cut_off(stop: Stop, passing: CheckResult | None) -> str:
    if passing:
        return f"{_passed(passing)} It {stop.label} before it finished, so no rate counts it."
    cause = "Its provider returned an error" if stop is Stop.PROVIDER else f"It {stop.label}"
    return f"{cause}, which says nothing about the model."


def _unchecked(outcome: Outcome, stop: Stop) -> str:
    ceiling = f"It {stop.label}" if stop in CEILINGS else ""
    if outcome is Outcome.NO_ARTEFACT:
        return f"{ceiling or 'It replied, but stopped'} without changing any file."
    if outcome is Outcome.EMPTY_OUTPUT:
        return f"{ceiling} before it said anything." if ceiling else "Its reply was empty."
    if stop is Stop.INTERRUPTED:
        return "The run was interrupted on our side, which says nothing about the model."
    if stop is Stop.FAULT:
        return "It met a fault in its set-up, which says nothing about the model."
    if outcome is Outcome.CHECK_ERROR:
        return "The check could not run, which is our fault or the pack's and not the model's."
    if stop is Stop.WALL_CLOCK:
        return "Its provider never answered in the time allowed, so there is nothing to judge."
    return "Its provider returned an error, which says nothing about the model."


def _passed(result: CheckResult) -> str:
    checks = "the check" if result.total <= 1 else f"all {result.total:,} checks"
    if result.outcome and (wrong := [row for row in result.outcome.rows if row.wrong]):
        return f"It passed {checks}, yet gets {len(wrong)} of the cases shown here wrong."
    return f"It passed {checks}."


def _mistake(result: CheckResult) -> str:
    wrong = [row for row in result.outcome.rows if row.wrong] if result.outcome else []
    if result.crash:
        return result.crash
    if explained := next((row for row in wrong if row.why), None):
        why = explained.why
        stands_alone = why[0].isupper() and why.endswith(".")
        said = why if stands_alone else f"It fails “{_short(explained.label)}”: {why}"
        return _ended(said) + _hint(explained)
    if wrong:
        row = wrong[0]
        got, wanted = (
            ", ".join(map(spelled_out, filter(None, cells))) or "nothing"
            for cells in (row.cells, row.expected)
        )
        return f"For “{row.label}” it gives {got} instead of {wanted}.{_hint(row)}"
    if result.failures:
        return f"It fails “{result.failures[0].case}”: {result.failures[0].problem}"
    return f"It passed only {result.passed_count} of {result.total} checks"


def _hint(row: Row) -> str:
    pairs = zip_longest(row.cells, row.expected, fillvalue="")
    is_unseen = all(look_alike(got, wanted) for got, wanted in pairs)
    return " Only the white space differs." if is_unseen else ""


def _short(label: str) -> str:
    """A test's own name, without the module and class before it."""
    return label.rpartition("::")[2] or label


def _ended(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
