"""Receipts and pass rates in a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from assay.figures import UNKNOWN, dollars, duration, tokens
from assay.results import CannotCheck, Estimate
from rounds.models import Attempt, Round, Scoreboard
from rounds.outcomes import Stop
from rounds.scoreboard.summary import Summary, SystemScore


def reveal(round_: Round, attempts: Iterable[Attempt]) -> RenderableType:
    """Lines, as a table of eight columns would cut models' names in an ordinary terminal."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold")
    grid.add_column(overflow="fold")
    for attempt in attempts:
        chosen = " (chosen)" if attempt.label == round_.choice else ""
        outcome, stop = attempt.outcome.replace("_", " "), Stop(attempt.stop).label
        lines = [
            Text(attempt.system + chosen, "bold"),
            Text(f"Outcome: {outcome}. Stop: {stop}. Time: {duration(attempt.seconds)}."),
            Text(
                f"Completion tokens: {tokens(attempt.completion_tokens)}. "
                f"Reasoning tokens: {tokens(attempt.reasoning_tokens)}. "
                f"Cost: {dollars(attempt.cost)}."
            ),
        ]
        if attempt.counted_as != attempt.outcome:
            lines.append(Text("Its provider cut it off, so no rate counts it.", "yellow"))
        if attempt.problem:
            lines.append(Text(attempt.problem, "yellow"))
        grid.add_row(Text(attempt.label), Group(*lines))
    return grid


def rates(of: Round | Scoreboard, summary: Summary) -> RenderableType:
    """A repeat's or a scoreboard's `summary`, for a terminal."""
    simulated = " · simulated" if of.simulated else ""
    table = _table("", *(standing.model for standing in summary.standings))
    columns = [_figures(standing) for standing in summary.standings]
    for name in columns[0] if columns else ():
        table.add_row(Text(name, "dim"), *(Text(column[name]) for column in columns))
    return Group(
        Text(f"{of.version}{simulated}", "dim"),
        Text(summary.headline, "bold"),
        Text(),
        table,
        *(Text(f"\n{s.alias_note}", "yellow") for s in summary.standings if s.alias_note),
        *(Text(f"\n{comparison.sentence}") for comparison in summary.comparisons),
        *(line for standing in summary.standings for line in _failing(standing)),
        Text(),
        Text(of.policy, "dim"),
    )


def _figures(standing: SystemScore) -> dict[str, str]:
    tally, k = standing.tally, standing.k

    def rate(result: Estimate | CannotCheck, refusal: str) -> str:
        if isinstance(result, CannotCheck):
            return f"cannot check: {refusal}"
        return "{} [{}, {}]".format(*result.figures(percent=True))

    return {
        "Passed / n": f"{tally.passed:,}/{tally.judged:,}",
        "Pass rate": rate(standing.pass_rate, "n = 0"),
        f"pass@{k} (any of {k})": rate(standing.pass_at_k, f"n < {k}"),
        f"pass^{k} (all of {k})": rate(standing.pass_power_k, f"n < {k}"),
        "Tokens min/median/max": " / ".join(map(tokens, tally.tokens)) or UNKNOWN,
        "Cost per pass": dollars(standing.cost_per_pass) if tally.passed else "no pass",
        "Errors, not in n": standing.errors or "none",
    }


def _failing(standing: SystemScore) -> list[Text]:
    lines = [f"  {n}× {what}" for what, n in standing.unproductive]
    lines += [f"  {case['times']}× {case['case']}: {case['problem']}" for case in standing.failing]
    return [Text(f"\n{standing.model} failed:", "bold"), *map(Text, lines)] if lines else []


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    return table
