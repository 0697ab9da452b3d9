"""A chart is plain Plotly JSON. `static/site/charts.js` adds the theme and draws it."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# The browser resolves these, so that one figure serves the light and the dark theme.
ACCENT = "var(--accent)"
ACCENT_SOFT = "var(--accent-soft)"
INK = "var(--ink)"
MUTED = "var(--muted)"
LINE = "var(--line)"
GOOD = "var(--good)"
WARN = "var(--warn)"
BAD = "var(--bad)"

#: The line of a limit, a target or a baseline.
DASHED = {"color": MUTED, "width": 1, "dash": "dash"}

_COLOURS = [ACCENT, *(f"var(--series-{n})" for n in range(2, 7))]
_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "cross"]
_DASHES = ["solid", "dash", "dot", "dashdot", "longdash"]


@dataclass(frozen=True)
class Chart:
    """`description` says in words what the chart shows, for those who cannot see it.

    A point whose `customdata` is a path on this site opens that page when clicked.
    """

    description: str
    data: list[dict[str, Any]]
    layout: dict[str, Any] = field(default_factory=dict)
    height: int = 320


def label(text: object) -> str:
    """Anyone's text, safe from Plotly's own HTML subset and its `%{...}` templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def error_bars(estimates: Sequence[Mapping[str, Any]], **style: Any) -> dict[str, Any]:
    """A trace's `error_x` or `error_y`, from estimates as JSON."""
    above = [each["high"] - each["value"] for each in estimates]
    below = [each["value"] - each["low"] for each in estimates]
    return {"array": above, "arrayminus": below, "color": MUTED, "width": 0, **style}


def upright(left: float, right: float, **style: Any) -> dict[str, Any]:
    """A shape of the plot's whole height: a line, or a band between `left` and `right`."""
    place = {"x0": left, "x1": right, "y0": 0, "y1": 1, "yref": "paper"}
    return {"type": "line" if left == right else "rect", **place, **style}


def series(index: int) -> dict[str, Any]:
    """Trace styling for one of several series, which differ in shape as well as colour."""
    colour = _COLOURS[index % len(_COLOURS)]
    return {
        "marker": {"color": colour, "symbol": _SYMBOLS[index % len(_SYMBOLS)], "size": 8},
        "line": {"color": colour, "dash": _DASHES[index % len(_DASHES)], "width": 2},
    }
