"""What a study's own data says about each obligation of a judge."""

from collections.abc import Iterable

from assay.controls import Control
from assay.judge.findings import Finding, Report
from assay.judge.slices import MAX_SLICES
from assay.judge.thresholds import Thresholds
from assay.obligations import State
from assay.results import Verdict
from calibration.audits.criterion_data import Judged

Said = tuple[State, str]

MIN_SCORED = 0.9
STATES = {Verdict.PASS: State.DISCHARGED, Verdict.FAIL: State.FAILED}


def gather(judged: Judged, report: Report) -> dict[str, Said]:
    """By obligation, the state that the audit's `report` shows it to be in, and the evidence."""
    once = "Nothing here shows that another run gives the same verdicts."
    return {
        "negative_control": from_controls(c for c in report.controls if c.kind != "positive"),
        "sample_size": _sample_size(report.agreement.n, report.thresholds),
        "positive_control": from_controls(c for c in report.controls if c.kind == "positive"),
        "slices": _from_finding(report.slices, "No slice has been checked."),
        "grader_agreement": _agreement(report),
        "replication": _from_finding(report.repeatability, once),
        "coverage": _coverage(judged),
    }


def _from_finding(finding: Finding | None, otherwise: str) -> Said:
    if finding is None:
        return State.OUTSTANDING, otherwise
    return _state(finding.verdict), finding.explanation


def _agreement(report: Report) -> Said:
    """Of agreement and bias alone: the rest of the audit has obligations of its own."""
    core = Report(report.agreement, report.biases, report.thresholds)
    if core.ok:
        return State.DISCHARGED, f"It agrees with people, with kappa {core.kappa}."
    return _state(core.verdict), core.sentence("The judge")


def _state(verdict: Verdict) -> State:
    return STATES.get(verdict, State.OUTSTANDING)


def from_controls(run: Iterable[Control]) -> Said:
    """The state that the gravest of these controls gives, with their explanations."""
    controls = list(run)
    for verdict in (Verdict.FAIL, Verdict.PROVISIONAL, Verdict.PASS, Verdict.CANNOT_CHECK):
        if found := [control.explanation for control in controls if control.verdict == verdict]:
            return _state(verdict), " ".join(dict.fromkeys(found))
    return State.OUTSTANDING, "No such control has been run."


def _sample_size(labels: int, bars: Thresholds) -> Said:
    state = State.DISCHARGED if labels >= bars.min_labels else State.OUTSTANDING
    return state, f"{labels:,} items have a verdict and a human label; {bars.min_labels} must."


def _coverage(judged: Judged) -> Said:
    scored, rated = judged.comparison.scored, judged.sheet.panel.rated
    words = f"The judge scored {scored.sum():,} of {len(scored):,} items."
    unseen = [
        name
        for name, wrote in judged.sheet.systems(MAX_SLICES).items()
        if not (wrote & scored & rated).any()
    ]
    if unseen:
        words += f" No output that it scored has a human rating from: {', '.join(unseen)}."
    covered = scored.mean() >= MIN_SCORED and rated.any() and not unseen
    return State.DISCHARGED if covered else State.OUTSTANDING, words
