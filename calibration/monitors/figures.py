"""The control chart, the distribution and the agreement over time, as Plotly JSON."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from assay.drift import Status
from assay.figures import number
from assay.results import estimate_from_json
from assay_site import charts
from assay_site.charts import Chart, label

MOST_TICKS = 6
LEGEND = {"y": -0.09, "yanchor": "top", "traceorder": "normal"}


class Dot(NamedTuple):
    """A run on a chart, at position `x`."""

    x: int
    run: str
    mean: float
    n: int
    status: str
    centre: float | None
    average: float | None
    low: float | None
    high: float | None
    unscored: int | None = 0
    url: str = ""


class ChartNote(NamedTuple):
    x: float
    title: str
    detail: str

    def __str__(self) -> str:
        return f"{self.title} {self.detail}"


def control_chart(
    name: str, dots: Sequence[Dot], marks: Sequence[ChartNote], rate: float | None
) -> Chart:
    """Means, moving average and limits by run. With a `rate`'s scale, in percent."""

    def shown(value: float) -> float:
        return min(max(100 * value / rate, 0), 100) if rate else value

    def line(title: str, field: str, own: Sequence[Dot] = dots, **style: Any) -> dict[str, Any]:
        values = [getattr(dot, field) for dot in own]
        return {
            "name": title,
            "x": [dot.x for dot in own],
            "y": [None if value is None else shown(value) for value in values],
            "text": [
                f"Run {label(dot.run)}, n = {dot.n:,}<br>{title}: {number(shown(value or 0))}"
                for dot, value in zip(own, values, strict=True)
            ],
            "customdata": [dot.url for dot in own],
            "hoverinfo": "text",
            "mode": "lines",
        } | style

    limit = charts.DASHED | {"shape": "hvh"}
    traces = [
        line("Run's mean", "mean", mode="markers", marker=_marker(charts.MUTED, "circle-open", 6))
    ]
    if any(dot.average is not None for dot in dots):
        traces += [
            line("Limits", "low", line=limit, legendgroup="limits"),
            line("Limits", "high", line=limit, legendgroup="limits", showlegend=False),
            line("Baseline", "centre", line={"color": charts.MUTED, "width": 1}, showlegend=False),
            line(
                "Moving average",
                "average",
                mode="lines+markers",
                line={"color": charts.ACCENT, "width": 2.5},
                marker=_marker(charts.ACCENT, "circle", 4),
            ),
        ]
    for title, status, colour, symbol in (
        ("Drift", Status.WORSE, charts.BAD, "x"),
        ("Improved", Status.BETTER, charts.GOOD, "diamond"),
        ("Not confirmed", Status.UNCONFIRMED, charts.WARN, "square-open"),
        ("Under threshold", Status.SLIGHT, charts.WARN, "triangle-down"),
        ("Too few scores", Status.INCOMPLETE, charts.WARN, "diamond-open"),
    ):
        if own := [dot for dot in dots if dot.status == status]:
            traces.append(
                line(title, "average", own, mode="markers", marker=_marker(colour, symbol, 10))
            )
    worse = sum(dot.status == Status.WORSE for dot in dots)
    layout = _over_runs(dots, marks)
    layout["shapes"] += _baseline_shading(dots)
    if rate:
        lowest = min(shown(x) for dot in dots for x in (dot.mean, dot.low) if x is not None)
        bottom = max(0, lowest - 10)
        margin = (100 - bottom) * 0.03  # Room for a dot, but not for a tick above 100%.
        layout["yaxis"] = {"ticksuffix": "%", "range": [bottom - margin, 100 + margin]}
    description = f"Control chart of {name} over {len(dots)} runs, {worse} of them in drift."
    return Chart(description, traces, layout, height=380)


def unscored_chart(name: str, dots: Sequence[Dot], usual: float | None) -> Chart:
    """Each run's share of results with no score, beside the baseline's."""
    counts = [(dot.unscored or 0, dot.n + (dot.unscored or 0)) for dot in dots]
    places = [dot.x for dot in dots]
    traces: list[dict[str, Any]] = [
        {
            "name": "Unscored",
            "x": places,
            "y": [blank / total for blank, total in counts],
            "text": [
                f"Run {label(dot.run)}: {blank:,} of {total:,}"
                for dot, (blank, total) in zip(dots, counts, strict=True)
            ],
            "customdata": [dot.url for dot in dots],
            "hovertemplate": "%{text} (%{y:.0%})<extra></extra>",
            "mode": "lines+markers",
            "line": {"color": charts.ACCENT, "width": 1.5},
            "marker": _marker(charts.ACCENT, "circle", 5),
        }
    ]
    if usual is not None:
        ends = {"x": [places[0], places[-1]], "y": [usual, usual]}
        traces.append({"name": "Baseline", "mode": "lines", "line": charts.DASHED, **ends})
    layout = _over_runs(dots, []) | {"yaxis": {"tickformat": ".0%", "range": [-0.03, 1.03]}}
    layout["legend"] = LEGEND | {"y": -0.18}
    description = f"The share of {name} that is unscored, over {len(dots)} runs."
    return Chart(description, traces, layout, height=260)


def distribution_chart(name: str, shape: Mapping[str, Any]) -> Chart:
    """The baseline's and the latest share of scores in each of `shape`'s bins, as bars."""
    bars = [
        {
            "type": "bar",
            "name": f"{title} (n = {shape[f'n_{side}']:,})",
            "x": shape["bins"],
            "y": shape[f"shares_{side}"],
            "marker": marker,
            "hovertemplate": "%{y:.0%} at about %{x}<extra></extra>",
        }
        for title, side, marker in (
            (
                "Baseline",
                "before",
                {"color": charts.LINE, "line": {"color": charts.MUTED, "width": 1}},
            ),
            ("Latest", "now", {"color": charts.ACCENT}),
        )
    ]
    layout = {"xaxis": {"type": "category"}, "yaxis": {"tickformat": ".0%"}}
    return Chart(f"The latest scores of {name} beside the baseline's.", bars, layout, height=260)


def agreement_chart(dots: Sequence[Dot], estimates: Sequence[Mapping[str, Any]]) -> Chart:
    """The judge's rank correlation with people, from an estimate for each of the `dots`."""
    trace = {
        "x": [dot.x for dot in dots],
        "y": [own["value"] for own in estimates],
        "error_y": charts.error_bars(estimates, thickness=1),
        "text": [
            f"Run {label(dot.run)}: {estimate_from_json(own)}"
            for dot, own in zip(dots, estimates, strict=True)
        ],
        "hovertemplate": "%{text}<extra></extra>",
        "mode": "markers",
        "marker": _marker(charts.ACCENT, "circle", 6),
    }
    lowest = min(0, *(own["low"] for own in estimates))
    layout = _over_runs(dots, []) | {"yaxis": {"range": [lowest, 1.02]}}
    description = f"The judge's rank correlation with people over {len(dots)} runs."
    return Chart(description, [trace], layout, height=260)


def _marker(colour: str, symbol: str, size: int) -> dict[str, Any]:
    return {"color": colour, "symbol": symbol, "size": size}


def _over_runs(dots: Sequence[Dot], marks: Sequence[ChartNote]) -> dict[str, Any]:
    # Long names, such as dates, would be tilted into the legend on a phone.
    most = MOST_TICKS if max(len(dot.run) for dot in dots) <= 4 else MOST_TICKS // 2
    ticks = dots[:: -(-len(dots) // most)]
    texts = defaultdict(list)
    for mark in marks:
        texts[mark.x].append(mark)
    dotted = {"color": charts.WARN, "width": 1.5, "dash": "dot"}
    return {
        "xaxis": {
            "tickvals": [dot.x for dot in ticks],
            "ticktext": [label(dot.run[:12]) for dot in ticks],
            "tickangle": 0,
            "showgrid": False,
        },
        "legend": LEGEND,
        "margin": {"t": 24},
        "shapes": [charts.upright(x, x, line=dotted) for x in texts],
        "annotations": [
            {
                "x": x,
                "y": 1,
                "yref": "paper",
                "xanchor": "right" if x > (dots[0].x + dots[-1].x) / 2 else "left",
                "yanchor": "bottom",
                "showarrow": False,
                "font": {"color": charts.WARN},
                "text": label(own[0].title[:24] + "…" * (len(own) > 1)) if len(texts) == 1 else "▾",
                "hovertext": "<br>".join(label(str(mark)[:200]) for mark in own),
            }
            | ({} if len(texts) == 1 else {"xanchor": "center"})
            for x, own in texts.items()
        ],
    }


def _baseline_shading(dots: Sequence[Dot]) -> list[dict[str, Any]]:
    spans: list[list[int]] = []
    for before, dot in zip([None, *dots], dots, strict=False):
        if dot.status == Status.BASELINE:
            if before is None or before.status != Status.BASELINE:
                spans.append([dot.x, dot.x])
            spans[-1][1] = dot.x
    shade = {
        "fillcolor": charts.ACCENT_SOFT,
        "opacity": 0.6,
        "line": {"width": 0},
        "layer": "below",
    }
    name = {"text": "Baseline", "textposition": "bottom left"}
    return [charts.upright(a - 0.5, b + 0.5, **shade, label=name) for a, b in spans]
