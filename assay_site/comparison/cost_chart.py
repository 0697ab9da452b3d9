"""Score against cost, with the frontier drawn."""

import math
from typing import Any, NamedTuple

from assay.comparison import Comparison, Standing
from assay.results import Estimate
from assay.stats.leaderboard.sentences import listed, spent
from assay_site import charts

TITLES = {
    "cost": "Reported cost for an item",
    "tokens": "Tokens for an item",
    "at_your_prices": "Cost for an item, at your prices",
}
#: Costs that differ by more than this factor go on a logarithmic axis.
WIDE = 20
FEW_POWERS = 4


class CostChart(NamedTuple):
    """`frontier` has the name, cost and score of each numbered point."""

    figure: charts.Chart
    frontier: list[tuple[str, str, str]]


def cost_chart(result: Comparison, basis: str | None) -> CostChart | None:
    """`basis` is one of `TITLES`. None unless two systems have both a score and that figure."""
    if basis is None:
        return None
    known = [
        standing
        for standing in result.systems
        if isinstance(standing.score, Estimate) and getattr(standing.spend, basis) is not None
    ]
    if len(known) < 2:
        return None
    known.sort(key=lambda standing: getattr(standing.spend, basis))
    flag = "on_your_frontier" if basis == "at_your_prices" else "on_frontier"
    best = [standing for standing in known if getattr(standing, flag)]
    rest = [standing for standing in known if not getattr(standing, flag)]
    frontier = _trace(result, best, basis, charts.ACCENT) | {
        "name": "Frontier",
        "mode": "lines+markers+text",
        # Names would overlap, so the points are numbered and the page lists them.
        "text": [str(number) for number in range(1, len(best) + 1)],
        "textposition": "top left",
        "textfont": {"color": charts.INK},
        "cliponaxis": False,
        "line": {"color": charts.ACCENT, "shape": "hv", "width": 2},
        "marker": {"color": charts.ACCENT, "symbol": "diamond", "size": 11},
    }
    others = _trace(result, rest, basis, "var(--line-strong)") | {
        "name": "Others",
        "mode": "markers",
        "marker": {"color": charts.MUTED, "size": 7},
    }
    least, most = (getattr(known[end].spend, basis) for end in (0, -1))
    across: dict[str, Any] = {
        "title": {"text": TITLES[basis]},
        "tickprefix": "" if basis == "tokens" else "$",
    }
    across |= _logarithmic(least, most) if 0 < least * WIDE < most else {"rangemode": "tozero"}
    names = listed([standing.system for standing in best])
    figure = charts.Chart(
        f"On the frontier, from the cheapest: {names}. No system scores as well as one of these "
        "for less.",
        [others, frontier],
        {
            "xaxis": across,
            "yaxis": {"title": {"text": "Score"}, "tickformat": ".0%" * result.units.percent},
        },
        height=380,
    )
    key = [
        (s.system, spent(getattr(s.spend, basis), basis), result.units.score(s.score)) for s in best
    ]
    return CostChart(figure, key)


def _logarithmic(least: float, most: float) -> dict[str, Any]:
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    steps = (1, 3) if len(powers) <= FEW_POWERS else (1,)
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    return {"type": "log", "tickvals": ticks, "tickformat": ",~r"}


def _trace(result: Comparison, systems: list[Standing], basis: str, colour: str) -> dict[str, Any]:
    scores = [s.score for s in systems if isinstance(s.score, Estimate)]
    amounts = [getattr(s.spend, basis) for s in systems]
    return {
        "type": "scatter",
        "x": amounts,
        "y": [score.value for score in scores],
        "error_y": charts.error_bars([s.as_json() for s in scores], color=colour, thickness=1),
        "hoverinfo": "text",
        "hovertext": [
            f"{charts.label(s.system)}<br>{result.units.score(s.score)}, n = {score.n:,}"
            f"<br>{spent(amount, basis)}"
            for s, score, amount in zip(systems, scores, amounts, strict=True)
        ],
    }
