"""What a study's own data says about each obligation of a judge."""

from collections.abc import Iterable

import numpy as np

from assay.controls import Control, Controls
from assay.judge.findings import Report
from assay.judge.thresholds import Thresholds
from assay.obligations import State
from assay.results import Estimate, Verdict
from calibration.audits import slices
from calibration.audits.sheets import Judged

Said = tuple[State, str]

MIN_SCORED = 0.9
STATES = {Verdict.PASS: State.DISCHARGED, Verdict.FAIL: State.FAILED}


def gather(judged: Judged, report: Report, run: Controls, bars: Thresholds) -> dict[str, Said]:
    steady = report.repeatability
    return {
        "negative_control": from_controls(c for c in run if c.kind != "positive"),
        "sample_size": _sample_size(report.agreement.n, bars),
        "positive_control": from_controls(c for c in run if c.kind == "positive"),
        "slices": _slices(judged, bars),
        "grader_agreement": (_state(report.verdict), report.sentence("The judge")),
        "replication": (
            (State.OUTSTANDING, "Nothing here shows that another run gives the same verdicts.")
            if steady is None
            else (_state(steady.verdict), steady.explanation)
        ),
        "coverage": _coverage(judged),
    }


def _state(verdict: Verdict) -> State:
    return STATES.get(verdict, State.OUTSTANDING)


def from_controls(run: Iterable[Control]) -> Said:
    controls = list(run)
    for verdict in (Verdict.FAIL, Verdict.PASS, Verdict.CANNOT_CHECK):
        if found := [control.explanation for control in controls if control.verdict == verdict]:
            return _state(verdict), " ".join(dict.fromkeys(found))
    return State.OUTSTANDING, "No such control has been run."


def _sample_size(labels: int, bars: Thresholds) -> Said:
    state = State.DISCHARGED if labels >= bars.min_labels else State.OUTSTANDING
    return state, f"{labels:,} items have a verdict and a human label; {bars.min_labels} must."


def _slices(judged: Judged, bars: Thresholds) -> Said:
    found = slices.kappas(judged, bars.min_labels)
    kappas = {name: kappa for name, kappa in found.items() if isinstance(kappa, Estimate)}
    if len(kappas) < 2:
        return State.OUTSTANDING, f"It needs two systems or groups with {bars.min_labels} labels."
    name = min(kappas, key=lambda name: kappas[name].high)
    if kappas[name].high < bars.min_kappa:
        return State.FAILED, f"In {name}, kappa is {kappas[name]}: clearly under the bar."
    name = min(kappas, key=lambda name: kappas[name].value)
    state = State.DISCHARGED if kappas[name].value >= bars.min_kappa else State.OUTSTANDING
    return state, f"The weakest of {len(kappas)} slices is {name}, with kappa {kappas[name]}."


def _coverage(judged: Judged) -> Said:
    scored, rated = judged.comparison.scored, ~np.isnan(judged.sheet.panel.mean)
    words = f"The judge scored {scored.sum():,} of {len(scored):,} items."
    unseen = [
        name
        for name, wrote in judged.sheet.systems(slices.MAX_SLICES).items()
        if not (wrote & scored & rated).any()
    ]
    if unseen:
        words += f" No output that it scored has a human rating from: {', '.join(unseen)}."
    covered = scored.mean() >= MIN_SCORED and rated.any() and not unseen
    return State.DISCHARGED if covered else State.OUTSTANDING, words
