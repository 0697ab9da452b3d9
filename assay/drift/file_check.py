"""Checking a drift file: its metrics on one false-alarm budget, and every incident listed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay.drift import distributions, sentences
from assay.drift.baseline import Baseline
from assay.drift.chart import Incident, Settings
from assay.drift.files import read_drift_file
from assay.drift.names import folded, unmatched
from assay.drift.runs import Run
from assay.drift.series import SeriesReport, baseline_size, check_history
from assay.drift.track import State
from assay.drift.watch import Key, Watch, verdict_of
from assay.errors import InputError
from assay.figures import percent
from assay.results import CannotCheck, Verdict


@dataclass(frozen=True)
class FileReport:
    series: dict[str, SeriesReport]
    latest: dict[str, Run]
    notes: list[str]
    #: What put the runs in their order, and which came first and last.
    order: str
    settings: Settings

    @property
    def state(self) -> State:
        """The gravest of the metrics' states."""
        return min((report.state for report in self.series.values()), key=list(State).index)

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.state)

    @property
    def ok(self) -> bool:
        """Every metric could be checked, and no alert is still open at the last run."""
        return self.verdict == Verdict.PASS

    def alerts(self) -> Iterator[dict[str, Any]]:
        for metric, report in self.series.items():
            yield from _incidents(metric, "drift", report.alerts, report.baseline)
            for gap in report.gaps:
                text = gap.text
                if gap.kind == "failed" and gap.ended:
                    text = "no score came" + (f" for {gap.runs} runs" if gap.runs > 1 else "")
                yield _entry(metric, gap.kind, gap.run, gap.run, gap.ended, text)

    def notices(self) -> Iterator[dict[str, Any]]:
        for metric, report in self.series.items():
            yield from _incidents(metric, "improvement", report.notices, report.baseline)
            if (slight := report.slight) and (baseline := report.baseline):
                (entry,) = _incidents(metric, State.UNDER_THRESHOLD.value, [slight], baseline)
                text = sentences.under_threshold(slight, baseline, self.settings.min_effect)
                yield entry | {"text": text}

    def as_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "verdict": self.verdict,
            "status": self.state,
            "text": self._answer(),
            "order": self.order,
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
        return "\n\n".join([*parts, "\n".join([self.order, *self.notes])])

    def _shape(self, metric: str) -> distributions.ShapeChange | CannotCheck:
        report = self.series[metric]
        if report.baseline is None:
            return CannotCheck("There is no baseline to compare with.")
        return distributions.compare(report.baseline.scores, self.latest[metric].scores)

    def _answer(self) -> str:
        alerts = list(self.alerts())
        count = sum(alert["open"] for alert in alerts)
        opened = f"{count} open alert{'s' * (count > 1)}."
        if self.state == State.DRIFT:
            return opened
        own = [metric for metric, report in self.series.items() if report.state == self.state]
        named = ", ".join(own[:5]) + f" and {len(own) - 5:,} more" * (len(own) > 5)
        if self.state == State.CANNOT_CHECK:
            reason = self.series[own[0]].cannot_check
            why = f" {reason.reason}" if reason and len(own) == 1 else ""
            return f"{opened} " * bool(count) + f"Cannot check: {named}.{why}"
        if self.state == State.UNDER_THRESHOLD:
            return f"Worse, but under your threshold: {named}."
        return "No open alert: every incident has ended." if alerts else "No drift for the worse."

    def _summary(self, metric: str) -> str:
        report = self.series[metric]
        if report.cannot_check or not (baseline := report.baseline):
            return f"{metric}: {report.cannot_check}"
        before, now = (
            sentences.figure(mean, baseline.unit, baseline.scale)
            for mean in (baseline.centre, self.latest[metric].mean)
        )
        runs = len(baseline.runs)
        text = (
            f"{metric}: {_in_words(report.status)}. Baseline {before} ({runs} "
            f"run{'s' * (runs > 1)}, n = {baseline.n:,}{', paired by item' * baseline.paired}), "
            f"last run {now} (n = {self.latest[metric].n:,})."
        )
        if (last := self.latest[metric]).unscored or report.usually_unscored:
            share = (last.unscored or 0) / last.size
            text += (
                f" Unscored: {percent(share)} (baseline {percent(report.usually_unscored or 0)})."
            )
        if isinstance(shape := self._shape(metric), distributions.ShapeChange):
            text += f" KS {shape.ks:.2f}; PSI {shape.psi:.2f} (chance: to {shape.psi_chance:.2f})."
        return text


def check_file(
    source: str | Path | bytes,
    *,
    baseline: int | Sequence[str] | None = None,
    settings: Settings | None = None,
    lower_is_better: Collection[str] = (),
    ignore: Collection[str] = (),
    keep_order: bool = False,
) -> FileReport:
    """Check a file of scores as a monitor would, had they been sent to it run by run.

    `baseline` is a number of runs from the start, or the runs' names. `ignore` names metrics to
    leave out, such as one that is no longer measured. `keep_order` takes the runs in the file's
    order. A name may be in any letter case; one that matches nothing raises `InputError`. `source`
    is a path or the file's bytes. Returns a `FileReport`, with a series for each metric.
    """
    file, settings = read_drift_file(source, keep_order=keep_order), settings or Settings()
    _require("metric", [*lower_is_better, *ignore], file.series)
    left_out = set(map(folded, ignore))
    series = {Key(m): runs for m, runs in file.series.items() if folded(m) not in left_out}
    if not series:
        raise InputError("Every metric is ignored, so there is nothing to check.")
    if isinstance(baseline, Sequence):
        _require("run", baseline, file.runs)
        labels, sizes = _named_baseline(file.runs, series, set(map(folded, baseline)))
    else:
        labels, sizes = (
            file.runs,
            {key: baseline_size(own, baseline) for key, own in series.items()},
        )
    checks: dict[str, dict[Key, Run]] = {label: {} for label in labels}
    for key, size in sizes.items():
        for run in series[key]:
            if size and run.label in checks:
                checks[run.label][key] = run
    watch = Watch(settings=settings, lower_is_better=lower_is_better)
    reports = check_history(watch, list(checks.items()), sizes)
    latest, notes = {}, list(file.notes)
    for key, report in reports.items():
        if not sizes[key]:
            reason = "None of the baseline's runs has a score for this metric. Name other runs."
            report.cannot_check = CannotCheck(reason)
        latest[key.metric] = next((run for run in reversed(series[key]) if run.n), series[key][-1])
        notes += report.baseline.notes if report.baseline else []
    order = f"{file.order} The first is {file.runs[0]}, and the last {file.runs[-1]}."
    by_metric = {key.metric: report for key, report in reports.items()}
    return FileReport(by_metric, latest, list(dict.fromkeys(notes)), order, settings)


def _named_baseline(
    labels: list[str], series: dict[Key, list[Run]], names: set[str]
) -> tuple[list[str], dict[Key, int]]:
    """The named runs and those after the last of them, and how many each series has a score in."""
    places = [at for at, label in enumerate(labels) if folded(label) in names]
    if not places:
        raise InputError("Name at least one run for the baseline.")
    named = {labels[at] for at in places}
    sizes = {
        key: sum(run.n > 0 and run.label in named for run in runs) for key, runs in series.items()
    }
    return [labels[at] for at in places] + labels[places[-1] + 1 :], sizes


def _require(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in unmatched(names, known):
        raise InputError(f"The file has no {kind} {name!r}. It has: {', '.join([*known][:20])}.")


def _in_words(status: str) -> str:
    if status == State.UNDER_THRESHOLD:
        return "worse, but under your threshold"
    return status.replace("_", " ")


def _incidents(
    metric: str, kind: str, incidents: list[Incident], baseline: Baseline | None
) -> Iterator[dict]:
    if baseline is None:
        return
    for incident in incidents:
        text = sentences.account(incident, baseline)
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
