"""The one answer to "which system is better?", however it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.results import Estimate, Verdict
from assay.stats.columns import Floats
from assay.stats.leaderboard import sentences, tables
from assay.stats.leaderboard.grid import Grid
from assay.stats.leaderboard.layout import Page
from assay.stats.leaderboard.rows import Change, Difference, Gate, Standing
from assay.stats.leaderboard.sentences import Units
from assay.stats.leaderboard.sources import find_system


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A leaderboard, and what it does and does not show.

    `systems` runs from the best. `differences` holds each other system less the baseline, or else
    less the leader. `gate` is None without a baseline. `cost_basis` is "cost", "tokens" or None.
    `doubt[a, b]` is the chance that the systems in those places are the other way round. `grid` has
    its systems in the same order, and is None for votes. `slice_counts` gives the number of labels
    in each column that it can be sliced by.
    """

    systems: list[Standing]
    differences: list[Difference]
    units: Units
    doubt: Floats
    baseline: str | None = None
    margin: float | None = None
    gate: Gate | None = None
    cost_basis: str | None = None
    lower_is_better: bool = False
    notes: list[str] = field(default_factory=list)
    grid: Grid | None = None
    slice_counts: Mapping[str, int] = field(default_factory=dict)
    slicer: Callable[[str], dict[str, "Comparison"]] | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Comparison":
        """The inverse of `as_json`, but for the grid, the slices and `doubt`, which is a half."""
        size, gate = len(data["systems"]), data["gate"]
        found = cls(
            systems=[Standing.from_json(each) for each in data["systems"]],
            differences=[Difference.from_json(each) for each in data["differences"]],
            units=Units(
                data["percent"], data["digits"], "vote" if data["kind"] == "votes" else "item"
            ),
            doubt=(1 - np.eye(size)) / 2,
            gate=Gate(Verdict(gate["verdict"]), gate["reason"]) if gate else None,
            **{
                n: data[n] for n in ("baseline", "margin", "cost_basis", "lower_is_better", "notes")
            },
        )
        for name in ("broke", "fixed"):  # In place of what a grid would give.
            vars(found)[name] = [Change(**change) for change in data.get(name, ())]
        return found

    def __getitem__(self, system: str) -> Standing:
        return self.systems[find_system(system, [s.system for s in self.systems], "here")]

    @property
    def kind(self) -> str:
        return "votes" if self.units.noun == "vote" else "results"

    @property
    def leader(self) -> str | None:
        """None if nothing could be ranked, or if some systems never met."""
        ranked = self.systems and isinstance(self.systems[0].score, Estimate)
        return self.systems[0].system if ranked and not any(s.pool for s in self.systems) else None

    @property
    def cheapest(self) -> str | None:
        """Of the systems that could be best."""
        found = sentences.cheapest(self.systems, self.cost_basis)
        return found.system if found else None

    @property
    def ok(self) -> bool:
        """With a baseline, that the gate passes. Without, that every difference has a figure."""
        if self.gate:
            return self.gate.verdict == Verdict.PASS
        checked = [isinstance(each.difference, Estimate) for each in self.differences]
        return bool(checked) and all(checked)

    @property
    def sentence(self) -> str:
        """Who leads, who cannot be told from the leader, and which of those is cheapest."""
        return sentences.answer(self.systems, self.units, self.cost_basis, self.lower_is_better)

    @property
    def findings(self) -> list[str]:
        """What follows the answer: the baseline, the margin, and what would settle a gap."""
        rows, units, margin = self.differences, self.units, self.margin
        if not rows:
            return []
        found = [
            sentences.against_baseline(rows, units) if self.baseline else "",
            "" if margin is None else sentences.on_margin(rows, margin, units),
            sentences.advice(rows, units),
        ]
        return [sentence for sentence in found if sentence]

    @cached_property
    def broke(self) -> list[Change]:
        """The items on which a system did worse than the baseline."""
        return self._changes(1 if self.lower_is_better else -1)

    @cached_property
    def fixed(self) -> list[Change]:
        """The items on which a system did better than the baseline."""
        return self._changes(-1 if self.lower_is_better else 1)

    @property
    def slice_names(self) -> list[str]:
        """What `slices` can go by: "group", and the results' own slices."""
        return list(self.slice_counts)

    def slices(self, by: str = "group") -> dict[str, "Comparison"]:
        """A comparison for each label of a column, corrected for the number of labels too."""
        if self.slicer is None or by not in self.slice_names:
            choices = f"Choose from: {', '.join(self.slice_names)}." if self.slice_names else ""
            raise InputError(f"There is no column {by!r} to slice by. {choices}".strip())
        return self.slicer(by)

    def as_json(self, *, grid: bool = False, slices: Sequence[str] = ()) -> dict[str, Any]:
        """Plain data. On request, it holds the `grid` and the `slices` by these columns."""
        data: dict[str, Any] = {
            "kind": self.kind,
            "sentence": self.sentence,
            "findings": self.findings,
            "ok": self.ok,
            "leader": self.leader,
            "cheapest": self.cheapest,
            "baseline": self.baseline,
            "margin": self.margin,
            "gate": self.gate._asdict() if self.gate else None,
            "percent": self.units.percent,
            "digits": self.units.digits,
            "lower_is_better": self.lower_is_better,
            "cost_basis": self.cost_basis,
            "systems": [standing.as_json() for standing in self.systems],
            "differences": [difference.as_json() for difference in self.differences],
            "notes": self.notes,
        }
        if self.baseline:
            data["broke"] = [change._asdict() for change in self.broke]
            data["fixed"] = [change._asdict() for change in self.fixed]
        if grid and self.grid:
            data["grid"] = self.grid.as_json()
        if slices:
            data["slices"] = {by: _slices_json(self.slices(by)) for by in slices}
        return data

    def text(self, *, slices: Sequence[str] = ()) -> str:
        """For a terminal."""
        return self.page(slices).text()

    def markdown(self, *, slices: Sequence[str] = ()) -> str:
        """For a pull request: short enough for a comment, with the detail folded."""
        return self.page(slices).markdown()

    def page(self, slices: Sequence[str] = ()) -> Page:
        """The paragraphs, tables and notes that every form shows."""
        answer = [self.sentence, *self.findings]
        if self.gate:
            answer.insert(0, f"{self.gate.verdict}. {self.gate.reason}")
        has_items = self.baseline and self.kind == "results"
        changes = {"Broke": self.broke, "Fixed": self.fixed} if has_items else {}
        sections = [tables.leaderboard(self.systems, self.units, self.cost_basis)]
        if self.differences:
            sections.append(tables.differences(self.differences, self.units, self.margin, changes))
        sections += [tables.changed(title, found) for title, found in changes.items()]
        for by in slices:
            parts = {label: part.systems for label, part in self.slices(by).items()}
            sections.append(tables.sliced(by, parts, self.units))
        return Page(answer, [section for section in sections if section.rows], self.notes)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.page().html()

    def _changes(self, sign: int) -> list[Change]:
        return self.grid.changes(self.baseline, sign) if self.grid and self.baseline else []


def _slices_json(parts: Mapping[str, Comparison]) -> list[dict[str, Any]]:
    return [
        {
            "label": label,
            "sentence": part.sentence,
            "systems": [standing.as_json() for standing in part.systems],
            "differences": [difference.as_json() for difference in part.differences],
        }
        for label, part in parts.items()
    ]
