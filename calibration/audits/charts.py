"""Charts of stored results. Each point stands for many items, and links to them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from assay.figures import number
from assay.results import Json, estimate_from_json
from assay_site import charts
from assay_site.charts import Chart, label

Link = Callable[..., str]

MOST_ROWS = 25
ROW_HEIGHT = 40


@dataclass(frozen=True)
class ForestRow:
    """One row of a forest plot."""

    name: str
    estimate: Json
    url: str = ""
    stressed: bool = False


def forest(
    lines: Sequence[ForestRow], title: str, *, rule: float = 0, ceiling: Json | None = None
) -> Chart | None:
    """Names sit above their intervals, so that a phone's width goes to the data."""
    lines = [line for line in lines if "value" in line.estimate][:MOST_ROWS]
    if not lines:
        return None
    shapes = [charts.upright(rule, rule, line=charts.DASHED, layer="below")]
    if ceiling and "value" in ceiling:
        lines.insert(0, ForestRow("People with each other", ceiling, stressed=True))
        band = {"fillcolor": charts.ACCENT_SOFT, "line": {"width": 0}, "layer": "below"}
        shapes.insert(0, charts.upright(ceiling["low"], ceiling["high"], **band))
    found = [line.estimate for line in lines]
    words = [f"{line.name}: {estimate_from_json(line.estimate)}" for line in lines]
    low, high = min(0, rule, *(e["low"] for e in found)), max(rule, *(e["high"] for e in found))
    margin = (high - low) * 0.05 or 0.1
    trace = {
        "mode": "markers",
        "x": [e["value"] for e in found],
        "y": list(range(len(lines))),
        "error_x": charts.error_bars(found, thickness=1.5),
        "marker": {
            "size": [13 if line.stressed else 10 for line in lines],
            "symbol": ["diamond" if line.stressed else "circle" for line in lines],
            "color": [charts.INK if line.stressed else charts.ACCENT for line in lines],
            "opacity": 1,
        },
        "hovertext": list(map(label, words)),
        "hoverinfo": "text",
        "customdata": [line.url for line in lines],
    }
    layout = {
        "xaxis": {
            "title": {"text": title},
            "range": [low - margin, high + margin],
            "showgrid": False,
        },
        "yaxis": {"range": [len(lines) - 0.6, -0.8], "showticklabels": False, "dtick": 1},
        "shapes": shapes,
        "annotations": [_name(row, line.name) for row, line in enumerate(lines)],
    }
    return Chart(f"{title}. {'; '.join(words)}.", [trace], layout, 70 + ROW_HEIGHT * len(lines))


def _name(row: int, name: str) -> Json:
    short = name if len(name) <= 50 else f"{name[:26]}…{name[-21:]}"
    place = {"x": 0, "xref": "paper", "xanchor": "left", "y": row, "yanchor": "bottom", "yshift": 5}
    return {"text": label(short), "showarrow": False, "font": {"color": charts.INK}, **place}


def scatter(points: Sequence[Json], link: Link, *, pair: bool, same_scale: bool) -> Chart | None:
    """The judge's scores against people's, with a diagonal on the `same_scale`. None if empty."""
    if not points:
        return None
    most = max(point["n"] for point in points)
    xs, ys = ([point[side] for point in points] for side in ("people", "judge"))
    trace = {
        "mode": "markers",
        "x": xs,
        "y": ys,
        "marker": {
            "size": [5 + 25 * math.sqrt(point["n"] / most) for point in points],
            "color": charts.ACCENT,
            "opacity": 0.65,
            "line": {"width": 0},
        },
        "hovertext": [
            f"People {number(p['people'], 3)}, judge {number(p['judge'], 3)}: {p['n']:,} items"
            for p in points
        ],
        "hoverinfo": "text",
        "customdata": [link(point=point["bin"]) for point in points],
    }
    what = "preference for A" if pair else "mean"
    layout: Json = {
        "xaxis": {"title": {"text": f"People's {what}"}},
        "yaxis": {"title": {"text": f"The judge's {what if pair else 'score'}"}},
    }
    if same_scale:
        low, high = min(xs), max(xs)
        ends = {"x0": low, "y0": low, "x1": high, "y1": high, "layer": "below"}
        layout["shapes"] = [{"type": "line", **ends, "line": charts.DASHED}]
    total = sum(point["n"] for point in points)
    return Chart(f"The judge's scores against people's, for {total:,} items.", [trace], layout)


def by_length(bins: Sequence[Json], link: Link, *, pair: bool, same_scale: bool) -> Chart | None:
    """The judge's and people's means in each band of length. None with fewer than two bands."""
    if len(bins) < 2:
        return None
    traces = [
        {
            "name": name,
            "mode": "lines+markers",
            "x": [row["length"] for row in bins],
            "y": [row[side] for row in bins],
            "text": [f"{number(row[side], 3)} over {row['n']:,} items" for row in bins],
            "hoverinfo": "text",
            "customdata": [link(length=row["bin"]) for row in bins],
            "yaxis": "y" if same_scale or side == "judge" else "y2",
            **charts.series(index),
        }
        for index, (side, name) in enumerate((("judge", "The judge"), ("people", "People")))
    ]
    layout = {
        "xaxis": {"title": {"text": "A's characters less B's" if pair else "Characters"}},
        "yaxis": {"title": {"text": "Preference for A" if pair else "Mean score"}},
        "yaxis2": {
            "overlaying": "y",
            "side": "right",
            "showgrid": False,
            "title": {"text": "People"},
        },
    }
    first, last = (number(bins[end]["judge"], 3) for end in (0, -1))
    words = f"From the shortest band to the longest, the judge goes from {first} to {last}."
    return Chart(words, traces, layout, 260)


def by_order(cases: Sequence[Json], link: Link) -> Chart | None:
    """A bar for each way that a pair's two orders came out. None if there are no pairs."""
    if not cases:
        return None
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [case["n"] for case in cases],
        "y": list(range(len(cases))),
        "width": 0.3,
        "marker": {"color": [charts.WARN if case["bin"] else charts.ACCENT for case in cases]},
        "hovertemplate": "%{x:,} pairs<extra></extra>",
        "customdata": [link(order=case["bin"]) for case in cases],
    }
    names = [f"{case['case']}: {case['n']:,}" for case in cases]
    layout = {
        "xaxis": {"title": {"text": "Pairs"}},
        "yaxis": {"range": [len(cases) - 0.6, -0.8], "visible": False},
        "annotations": [_name(row, name) | {"yshift": 8} for row, name in enumerate(names)],
    }
    return Chart("; ".join(names), [trace], layout, 70 + 48 * len(cases))


def matrix(confusion: Json, link: Link) -> Json:
    """The confusion matrix as rows of cells. Ties and unscored replies show only if there."""
    if "cannot_check" in confusion:
        return confusion
    counts, levels = confusion["counts"], len(confusion["people"]) - 1
    columns = [c for c in range(len(counts[0])) if c < levels or any(row[c] for row in counts)]
    most = max(map(max, counts))

    def cell(row: int, column: int) -> Json:
        count = counts[row][column]
        return {
            "count": count,
            "url": link(people=row, judge=column),
            "shade": round(40 * math.sqrt(count / most)),
            "agrees": row == column < levels,
        }

    return {
        "columns": [confusion["judge"][c] for c in columns],
        "rows": [
            {"name": name, "cells": [cell(row, column) for column in columns]}
            for row, name in enumerate(confusion["people"])
            if row < levels or any(counts[row])
        ],
    }
