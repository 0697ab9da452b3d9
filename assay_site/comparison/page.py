"""From a digest to what the templates in "site/comparison/" show."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.http import urlencode

from assay.comparison import Comparison, Standing
from assay.figures import number, percent
from assay.results import Estimate
from assay.stats.leaderboard.sentences import IN_NEW_GROUPS, finding, none_passed, spent
from assay_site.comparison.cost_chart import cost_chart
from assay_site.comparison.question import WINDOW, Question
from assay_site.pagination import PAGE_SIZE, Page, page_number

#: With more systems than this, the grid's names stand upright and the differences are folded.
FEW_SYSTEMS = 6
#: The leaderboard shows this many before it folds, unless that would hide only a few.
UNFOLDED = 15
MARGINS = {True: ("good", "Within"), False: ("bad", "Beyond"), None: ("unknown", "Cannot say")}

Row = Mapping[str, Any]


def page_context(request: HttpRequest, stored: Row | None, outputs_url: str = "") -> dict[str, Any]:
    """The context of "site/comparison/answer.html" and "body.html", under the name `compared`.

    `stored` is a `digest`, or {"error": why there is none}, or None while it is being worked out.
    Cells and changed items link to `outputs_url`, with `item`, `left` and `right` added for
    `asked_refs` to read.
    """
    question = Question.of(request)
    if not stored or "comparison" not in stored:
        return {"compared": {"question": question, "error": (stored or {}).get("error")}}
    result = Comparison.from_json(stored["comparison"])
    cells = _Cells(result, stored.get("ends", (0, 1)), outputs_url)
    changes = stored.get("changes", {})
    own = {"baseline", "margin", "system", "slice", "page", "changes", "q"}
    compared = leaderboard(result) | {
        "question": question,
        "kept": [(name, value) for name, value in request.GET.items() if name not in own],
        "names": sorted(standing.system for standing in result.systems),
        "is_many": len(result.systems) > FEW_SYSTEMS,
        "cost_chart": cost_chart(result, result.cost_basis),
        "your_chart": cost_chart(result, "at_your_prices"),
        "differences": _differences(result, changes.get("counts", {})),
        "slice_names": stored.get("slice_names"),
        "slices": stored.get("slices"),
        "margin_error": stored.get("margin_error"),
    }
    if grid := stored.get("grid"):
        page = _page(request, "page", grid["rows"], grid["found"], question.search)
        compared["grid"] = grid | {"page": page, "rows": list(map(cells.of_grid, page))}
    if system := changes.get("system"):
        counts = changes["counts"][system]
        pages = {kind: _page(request, "changes", changes[kind], counts[kind]) for kind in counts}
        compared["changes"] = {
            "system": system,
            "page": max(pages.values(), key=lambda page: page.has_next),
            "lists": [
                {"kind": kind, "count": counts[kind], "rows": list(map(cells.of_change, page))}
                for kind, page in pages.items()
            ],
        }
    return {"compared": compared}


def leaderboard(result: Comparison) -> dict[str, Any]:
    """What "site/comparison/leaderboard.html" needs as `compared`, where it stands alone."""
    scores = {s.system: s.score for s in result.systems if isinstance(s.score, Estimate)}
    if result.kind == "votes" and scores:  # Strengths are ratios.
        least = min(score.value for score in scores.values()) / 10 or math.ulp(0)
        scores = {name: _logarithm(score, least) for name, score in scores.items()}
    lows, highs = [s.low for s in scores.values()], [s.high for s in scores.values()]
    bars = {name: _bar(score, (min(lows), max(highs))) for name, score in scores.items()}
    rows = [_standing(result, each) | {"bar": bars.get(each.system)} for each in result.systems]
    shown = len(rows) if len(rows) <= 2 * UNFOLDED else UNFOLDED
    return {
        "result": result,
        "standings": rows[:shown],
        "further": rows[shown:],
        "contenders": sum(s.could_be_best for s in result.systems),
        "is_grouped": any(note.endswith(IN_NEW_GROUPS) for note in result.notes),
        "none_passed": none_passed(result.systems, result.units, result.lower_is_better),
        "further_contenders": sum(s.could_be_best for s in result.systems[shown:]),
        "has_prices": any(s.spend.at_your_prices is not None for s in result.systems),
        "has_pools": any(s.pool for s in result.systems),
    }


def _logarithm(score: Estimate, least: float) -> Estimate:
    value, low, high = (math.log(max(x, least)) for x in (score.value, score.low, score.high))
    return Estimate(value, low, high, score.n)


def _standing(result: Comparison, standing: Standing) -> dict[str, Any]:
    basis = result.cost_basis
    return {
        "standing": standing,
        "rank": "–".join(map(str, dict.fromkeys(standing.ranks))),
        "cost": spent(getattr(standing.spend, basis), basis) if basis else "",
        "yours": spent(standing.spend.at_your_prices),
    }


def _bar(estimate: Estimate, ends: tuple[float, float]) -> str:
    """The style that places an interval on a track between `ends`."""
    figures = {"low": estimate.low, "value": estimate.value, "high": estimate.high, "zero": 0}
    width = ends[1] - ends[0] or 1
    return ";".join(f"--{name}:{(x - ends[0]) / width:.1%}" for name, x in figures.items())


def _differences(result: Comparison, counts: Row) -> list[dict[str, Any]]:
    gaps = [d.difference for d in result.differences if isinstance(d.difference, Estimate)]
    ends = min([0, *(gap.low for gap in gaps)]), max([0, *(gap.high for gap in gaps)])
    return [
        {
            "difference": each,
            "text": result.units.gap(each.difference),
            "bar": _bar(each.difference, ends) if isinstance(each.difference, Estimate) else None,
            "finding": finding(each),
            "tone": ("bad" if each.worse else "good") if each.settled else "unknown",
            "margin": MARGINS[each.within_margin],
            "counts": counts.get(each.system),
        }
        for each in result.differences
    ]


def _page(
    request: HttpRequest, name: str, rows: Sequence[Row], total: int, query: str = ""
) -> Page:
    at = page_number(request, name)
    start = (at - 1) * PAGE_SIZE % WINDOW
    return Page(list(rows[start : start + PAGE_SIZE]), at, at * PAGE_SIZE < total, query)


@dataclass(frozen=True)
class _Cells:
    result: Comparison
    ends: Sequence[float]
    outputs_url: str

    def of_change(self, row: Row) -> dict[str, Any]:
        before, after = map(self._words, row["values"])
        return {"item": row["item"], "before": before, "after": after, "url": self._url(row, 0, 1)}

    def of_grid(self, row: Row) -> dict[str, Any]:
        cells = [
            {
                "system": standing.system,
                "words": self._words(value),
                "sign": self._sign(value),
                "shade": self._shade(value),
                "url": self._url(row, self._rival(row, place), place),
            }
            for place, (standing, value) in enumerate(
                zip(self.result.systems, row["values"], strict=True)
            )
        ]
        return {"item": row["item"], "cells": cells}

    def _rival(self, row: Row, place: int) -> int:
        """The baseline, or else the best system that fared otherwise on this item."""
        names, values = [s.system for s in self.result.systems], row["values"]

        def fitness(other: int) -> tuple[bool, ...]:
            differs = values[other] not in (None, values[place])
            is_base = names[other] == self.result.baseline
            return other != place, bool(row["refs"][other]), is_base, differs

        return max(range(len(names)), key=fitness)

    def _url(self, row: Row, left: int, right: int) -> str:
        if not (self.outputs_url and row["refs"][right]):
            return ""
        sides = {"left": row["refs"][left] if left != right else "", "right": row["refs"][right]}
        query = urlencode({"item": row["item"][:200], **sides})
        return f"{self.outputs_url}{'&' if '?' in self.outputs_url else '?'}{query}"

    @property
    def _is_passing(self) -> bool:
        return self.result.units.percent and not self.result.lower_is_better

    def _words(self, value: float | None) -> str:
        if value is None:
            return "No result"
        if self._is_passing and value in (0, 1):
            return "Pass" if value else "Fail"
        return percent(value) if self.result.units.percent else number(value)

    def _sign(self, value: float | None) -> str:
        words = self._words(value)
        short = words if value is None or self.result.units.percent else number(value, 3)
        return {"No result": "·", "Pass": "✓", "Fail": "✕"}.get(words, short)

    def _shade(self, value: float | None) -> int:
        """From 0 for the worst value to 4 for the best."""
        low, high = self.ends
        share = 0.0 if value is None else (value - low) / (high - low or 1)
        return round(
            4 * (1 - share if self.result.lower_is_better and value is not None else share)
        )
