"""Checking a drift file: every metric on its own, and every incident listed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assay.drift import distributions, wording
from assay.drift.baseline import Baseline
from assay.drift.chart import Better, Incident, Settings
from assay.drift.files import read_drift_file
from assay.drift.runs import Run
from assay.drift.series import SeriesReport, check_series
from assay.errors import InputError
from assay.results import CannotCheck


@dataclass(frozen=True)
class FileReport:
    series: dict[str, SeriesReport]
    latest: dict[str, Run]
    notes: list[str]

    @property
    def ok(self) -> bool:
        """No alert is still open at the last run."""
        return not any(alert["open"] for alert in self.alerts())

    def alerts(self) -> Iterator[dict[str, Any]]:
        for metric, report in self.series.items():
            yield from _incidents(metric, report.alerts, report.baseline)
            for gap in report.gaps:
                text = "no score came" + (f" for {gap.runs} runs" if gap.runs > 1 else "")
                yield _entry(metric, "failed", gap.run, gap.run, gap.ended, text)

    def notices(self) -> Iterator[dict[str, Any]]:
        for metric, report in self.series.items():
            yield from _incidents(metric, report.notices, report.baseline)

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "alerts": list(self.alerts()),
            "notices": list(self.notices()),
            "metrics": [
                {
                    "metric": metric,
                    **report.as_json(),
                    "distribution": self._shape(metric).as_json(),
                }
                for metric, report in self.series.items()
            ],
            "notes": self.notes,
        }

    def text(self) -> str:
        parts = [self._answer()]
        for title, entries in (("Alerts", self.alerts()), ("Notices", self.notices())):
            if lines := [f"  {_line(entry)}" for entry in entries]:
                parts.append("\n".join([title, *lines]))
        parts.append("\n".join(["Metrics", *(f"  {self._summary(m)}" for m in self.series)]))
        return "\n\n".join([*parts, *(["\n".join(self.notes)] if self.notes else [])])

    def _shape(self, metric: str) -> distributions.Comparison | CannotCheck:
        report = self.series[metric]
        if report.baseline is None:
            return CannotCheck("There is no baseline to compare with.")
        return distributions.compare(report.baseline.scores, self.latest[metric].scores)

    def _answer(self) -> str:
        alerts = list(self.alerts())
        unchecked = sum(report.cannot_check is not None for report in self.series.values())
        if count := sum(alert["open"] for alert in alerts):
            return f"{count} open alert{'s' * (count > 1)}."
        if unchecked == len(self.series):
            return "Cannot check: there is too little data."
        answer = "No open alert: every incident has ended." if alerts else "No drift for the worse."
        return answer + (f" {unchecked} of the metrics cannot be checked." if unchecked else "")

    def _summary(self, metric: str) -> str:
        report = self.series[metric]
        if report.cannot_check or not (baseline := report.baseline):
            return f"{metric}: {report.cannot_check}"
        before, now = (
            wording.figure(mean, baseline.unit, baseline.scale)
            for mean in (baseline.centre, self.latest[metric].mean)
        )
        runs = len(baseline.runs)
        text = (
            f"{metric}: {report.status.replace('_', ' ')}. Baseline {before} ({runs} "
            f"run{'s' * (runs > 1)}, n = {baseline.n:,}{', paired by item' * baseline.paired}), "
            f"last run {now} (n = {self.latest[metric].n:,})."
        )
        if isinstance(shape := self._shape(metric), distributions.Comparison):
            text += f" KS {shape.ks:.2f}; PSI {shape.psi:.2f} (chance: to {shape.psi_chance:.2f})."
        return text


def check_file(
    source: str | Path | bytes,
    *,
    baseline: int | Sequence[str] | None = None,
    settings: Settings | None = None,
    lower_is_better: Collection[str] = (),
) -> FileReport:
    """`baseline` is a number of runs from the start, or the runs' names."""
    file, settings = read_drift_file(source), settings or Settings()
    _require("metric", lower_is_better, file.series)
    if isinstance(baseline, Sequence):
        _require("run", baseline, {run.label: 0 for runs in file.series.values() for run in runs})
    series, latest, notes = {}, {}, list(file.notes)
    for metric, runs in file.series.items():
        own = replace(settings, better=Better.LOWER) if metric in lower_is_better else settings
        series[metric] = report = _check(runs, baseline, own)
        latest[metric] = next((run for run in reversed(runs) if run.n), runs[-1])
        notes += report.baseline.notes if report.baseline else []
    return FileReport(series, latest, list(dict.fromkeys(notes)))


def _check(
    runs: list[Run], baseline: int | Sequence[str] | None, settings: Settings
) -> SeriesReport:
    if not isinstance(baseline, Sequence):
        return check_series(runs, baseline=baseline, settings=settings)
    named = [at for at, run in enumerate(runs) if run.n and run.label in baseline]
    if not named:
        reason = "None of the baseline's runs has a score for this metric. Name other runs."
        return SeriesReport(cannot_check=CannotCheck(reason))
    ordered = [runs[at] for at in named] + runs[named[-1] + 1 :]
    return check_series(ordered, baseline=len(named), settings=settings)


def _require(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"The file has no {kind} {name!r}. It has: {', '.join([*known][:20])}."
            )


def _incidents(metric: str, incidents: list[Incident], baseline: Baseline | None) -> Iterator[dict]:
    if baseline is None:
        return
    for incident in incidents:
        kind = "drift" if incident.worse else "improvement"
        text = "; ".join(
            filter(None, [wording.movement(incident, baseline), wording.confirmation(incident)])
        )
        yield _entry(metric, kind, incident.run, incident.began, incident.ended, text) | {
            "change": incident.change.as_json(),
            "change_in_sds": incident.change.value / baseline.sd if baseline.sd else None,
            "exact_test": incident.test and incident.test._asdict(),
        }


def _entry(metric: str, kind: str, run: str, began: str, ended: str | None, text: str) -> dict:
    when = {"run": run, "began": began, "ended": ended, "open": ended is None}
    return {"metric": metric, "kind": kind, **when, "text": text}


def _line(entry: dict[str, Any]) -> str:
    onset = f", began at {entry['began']}" if entry["began"] != entry["run"] else ""
    end = f", ended at {entry['ended']}" if entry["ended"] else ""
    return f"{entry['metric']}, run {entry['run']}{onset}{end}: {entry['text']}."
