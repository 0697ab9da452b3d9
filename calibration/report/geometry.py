"""Where the marks of a report's charts go. Positions are percentages, so they fit any width."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from assay.drift import Status, sentences

Json = Mapping[str, Any]

MOST_TICKS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return f"{100 * min(max(share, 0), 1):.2f}"


def interval(estimate: Json, axis: Axis, mark: float | None) -> dict[str, str]:
    """The places on `axis` of an estimate's `value`, `low` and `high`, and of any `mark`."""
    places = {name: axis.at(estimate[name]) for name in ("value", "low", "high")}
    return places | ({} if mark is None else {"mark": axis.at(mark)})


def control_chart(series: Json, changes: Sequence[Json]) -> dict[str, Any]:
    """Each run's mean, the moving average between its limits, and where stamps changed."""
    points, baseline = series["points"], series.get("baseline", {})
    heights = [p[name] for p in points for name in ("mean", "low", "high") if p[name] is not None]
    rate, low, high = baseline.get("rate"), min(heights), max(heights)
    if rate:
        low, high = max(low, 0), min(high, rate)
    across = Axis(-0.5, len(points) - 0.5)
    up = Axis(low, high)

    def y(value: float) -> str:
        return f"{100 - float(up.at(value)):.2f}"

    def spot(index: int, name: str) -> dict[str, Any]:
        return {"x": across.at(index), "y": y(points[index][name]), "point": points[index]}

    def among(status: Status) -> list[int]:
        return [index for index, point in enumerate(points) if point["status"] == status]

    changed = {change["run"] for change in changes}
    return {
        "means": [spot(index, "mean") for index in range(len(points))],
        "lines": [
            {"name": name, "path": _path(points, name, across, y)}
            for name in ("low", "high", "centre", "average")
        ],
        "worse": [spot(index, "average") for index in among(Status.WORSE)],
        "better": [spot(index, "average") for index in among(Status.BETTER)],
        "baseline": "".join(
            f"M{across.at(i - 0.5)} 0H{across.at(i + 0.5)}V100H{across.at(i - 0.5)}Z"
            for i in among(Status.BASELINE)
        ),
        "changes": [across.at(i - 0.5) for i, p in enumerate(points) if p["run"] in changed],
        "runs": _ticks(points, across),
        "levels": [
            (y(level), sentences.figure(level, baseline.get("sd") or high - low, rate))
            for level in dict.fromkeys((low, (low + high) / 2, high))
        ],
    }


def unscored_chart(series: Json) -> dict[str, Any]:
    """Each run's share of results with no score, beside the baseline's."""
    points, usual = series["points"], series.get("usually_unscored")
    across, up = Axis(-0.5, len(points) - 0.5), Axis(0, 1)

    def y(share: float) -> str:
        return up.at(1 - share)

    shares = [
        {"own": None if blank is None else blank / (point["n"] + blank), "usual": usual}
        for point in points
        for blank in [point["unscored"]]
    ]
    known = [(at, each["own"]) for at, each in enumerate(shares) if each["own"] is not None]
    return {
        "means": [{"x": across.at(at), "y": y(share)} for at, share in known],
        "lines": [
            {"name": style, "path": _path(shares, name, across, y)}
            for style, name in (("low", "usual"), ("average", "own"))
        ],
        "latest": f"{known[-1][1]:.0%}",
        "runs": _ticks(points, across),
        "levels": [(y(share), f"{share:.0%}") for share in (0, 0.5, 1)],
    }


def _ticks(points: Sequence[Json], across: Axis) -> list[tuple[str, str]]:
    step = -(-len(points) // MOST_TICKS)
    return [(across.at(i), points[i]["run"]) for i in range(step // 2, len(points), step)]


def _path(points: Sequence[Json], name: str, across: Axis, y: Callable[[float], str]) -> str:
    """The pen lifts over runs that were not tested."""
    steps, is_down = [], False
    for index, point in enumerate(points):
        if point[name] is not None:
            steps.append(f"{'L' if is_down else 'M'}{across.at(index)} {y(point[name])}")
        is_down = point[name] is not None
    return "".join(steps)
