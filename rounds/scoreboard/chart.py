"""Each model's pass rate as the attempts accumulated, with its interval."""

from datetime import datetime, timedelta
from typing import Any

from assay import stats
from assay.results import Estimate
from assay_site import charts
from rounds.scoreboard.summary import Summary, SystemScore

MOST_LINES = 6
#: Around a single moment, Plotly would divide the axis into parts of a millisecond.
LEAST_MARGIN = timedelta(minutes=5)
LONE_MARGIN = timedelta(days=3)


def over_time(summary: Summary) -> charts.Chart | None:
    """A line for each of the leading systems, or None if none has a pass rate."""
    shown = [standing for standing in summary.standings if standing.tally.judged][:MOST_LINES]
    if not shown:
        return None
    latest = "; ".join(f"{s.model} {s.pass_rate.text(percent=True)}" for s in shown)
    return charts.Chart(
        f"Each model's pass rate over all its attempts up to each date. Now: {latest}.",
        [trace for index, standing in enumerate(shown) for trace in _traces(index, standing)],
        {
            "yaxis": {"range": [-0.03, 1.03], "tickformat": ".0%"},
            "xaxis": _time_axis([point[0] for each in shown for point in each.tally.history]),
            "showlegend": True,
        },
        height=360,
    )


def _time_axis(times: list[str]) -> dict[str, Any]:
    """Days around one round, and whole minutes at the finest around several."""
    first, last = (datetime.fromisoformat(end(times)).replace(tzinfo=None) for end in (min, max))
    margin = max((last - first) * 0.04, LEAST_MARGIN) if last > first else LONE_MARGIN
    ends = [moment.isoformat(timespec="seconds") for moment in (first - margin, last + margin)]
    return {"type": "date", "range": ends, "hoverformat": "%-d %b %Y, %H:%M UTC"}


def _traces(index: int, standing: SystemScore) -> list[dict[str, Any]]:
    times, rates = [], []
    passed = judged = 0
    for time, more_passed, more_judged in standing.tally.history:
        passed, judged = passed + more_passed, judged + more_judged
        if isinstance(rate := stats.pass_rate(passed, judged), Estimate):
            times.append(time)
            rates.append(rate)
    style, name = charts.series(index), charts.label(standing.model)
    band = {
        "x": times + times[::-1],
        "y": [rate.high for rate in rates] + [rate.low for rate in reversed(rates)],
        "mode": "lines",
        "fill": "toself",
        "fillcolor": style["line"]["color"],
        "line": {"color": style["line"]["color"], "width": 0 if len(times) > 1 else 12},
        "opacity": 0.08,
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": name,
    }
    line = {
        "x": times,
        "y": [rate.value for rate in rates],
        "mode": "lines+markers",
        "name": name,
        "legendgroup": name,
        "text": [f"{name}: {rate.text(percent=True)}" for rate in rates],
        "hoverinfo": "x+text",
        **style,
    }
    return [band, line]
