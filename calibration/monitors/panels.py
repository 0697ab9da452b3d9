"""What a page shows of one series, read from its summary and its latest points alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assay.drift import sentences
from assay.results import Json, estimate_from_json
from assay_site.charts import Chart
from calibration.models import SensitivityTest, Series
from calibration.monitors import figures
from calibration.monitors.figures import ChartNote, Dot

SHOWN_RUNS = 100
#: A dot's place and name are its run's, and its address is not stored.
DOT_FIELDS = ("number", "run__label", *Dot._fields[2:-1])


def in_units(summary: Json, estimate: Json, change: bool = False, signed: bool = False) -> Json:
    """A level or a `change`, to as many places as the spread in a series' `summary` calls for."""
    sd, rate = summary["baseline"]["sd"], summary["baseline"]["rate"]
    low, high = (sentences.figure(estimate[end], sd, rate, change=True) for end in ("low", "high"))
    value = sentences.figure(estimate["value"], sd, rate, change=change)
    sign, unit = "+" * (signed and value[0] != "-"), " points" * bool(rate and change)
    return {"estimate": estimate_from_json(estimate), "figures": (sign + value + unit, low, high)}


@dataclass(frozen=True)
class SeriesView:
    series: Series

    @property
    def rate(self) -> float | None:
        return self.series.summary.get("baseline", {}).get("rate")

    def figure(self, value: float, *, change: bool = False) -> str:
        sd = self.series.summary.get("baseline", {}).get("sd", 0)
        return sentences.figure(value, sd, self.rate, change=change)

    @property
    def level(self) -> dict[str, Any] | None:
        """The baseline's mean, as `site/estimate.html` takes it."""
        baseline = self.series.summary.get("baseline")
        return baseline and in_units(self.series.summary, baseline["mean"])

    @property
    def change(self) -> dict[str, Any] | None:
        """The latest runs' distance from the baseline, likewise."""
        change = self.series.summary.get("change")
        return change and in_units(self.series.summary, change, change=True, signed=True)

    @cached_property
    def _rows(self) -> list[tuple[Dot, dict[str, Any] | None]]:
        page = f"{self.series.monitor.get_absolute_url()}runs/{{}}/?series={self.series.pk}"
        rows = self.series.points.order_by("-number").values_list(*DOT_FIELDS, "agreement")
        latest = list(rows[:SHOWN_RUNS])[::-1]
        return [(Dot._make([*row, page.format(row[0])]), own) for *row, own in latest]

    @cached_property
    def marks(self) -> list[ChartNote]:
        """Changes, failures and resets among the runs shown."""
        monitor, first = self.series.monitor, self._rows[0][0].x if self._rows else 0
        runs = monitor.runs.filter(number__gte=first).order_by("-number")
        marks = []
        for number, run, changes, failure in runs.values_list(
            "number", "label", "changes", "failure"
        )[: 2 * SHOWN_RUNS]:
            marks += [
                ChartNote(number - 0.5, f"New {name}", f"at run {run}: {old} → {new}")
                for name, old, new in changes
            ]
            marks += [ChartNote(number, "Failed", f"at run {run}: {failure}")] if failure else []
        resets = monitor.resets.filter(after__gte=first).order_by("-pk")[:SHOWN_RUNS]
        marks += [
            ChartNote(own.after + 0.5, "Baseline reset", f"by {own.by}: {own.reason}")
            for own in resets
        ]
        return sorted(marks)

    @property
    def control_chart(self) -> Chart | None:
        dots = [dot for dot, _ in self._rows]
        return (
            figures.control_chart(str(self.series), dots, self.marks, self.rate) if dots else None
        )

    @property
    def unscored_chart(self) -> Chart | None:
        dots = [dot for dot, _ in self._rows if dot.unscored is not None]
        if not any(dot.unscored for dot in dots):
            return None
        usual = self.series.summary.get("usually_unscored")
        return figures.unscored_chart(str(self.series), dots, usual)

    @property
    def distribution_chart(self) -> Chart | None:
        shape = self.series.summary.get("distribution", {})
        return figures.distribution_chart(str(self.series), shape) if "bins" in shape else None

    @cached_property
    def agreements(self) -> list[tuple[Dot, dict[str, Any]]]:
        return [(dot, own) for dot, own in self._rows if own and "value" in own]

    @property
    def agreement_chart(self) -> Chart:
        return figures.agreement_chart(*zip(*self.agreements, strict=True))

    @cached_property
    def sensitivity(self) -> SensitivityTest | None:
        return self.series.sensitivity_tests.order_by("-pk").first()

    @property
    def catches(self) -> list[dict[str, Any]]:
        result = (self.sensitivity and self.sensitivity.result) or {}
        return [
            catch
            | {
                "size": self.figure(catch["size"], change=True) + (" points" if self.rate else ""),
                "is_smallest": catch == result["smallest"],
            }
            for catch in result.get("catches", [])
        ]
