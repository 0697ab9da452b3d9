"""Does the judge hold up in each system and group, or only on average?"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from assay.judge.audit_data import Judged, Mask
from assay.judge.findings import Agreement, Finding
from assay.judge.side_by_side import Sampling, SideBySide
from assay.judge.thresholds import Thresholds
from assay.results import CannotCheck, Estimate, Verdict
from assay.stats.intervals import TAIL, Z

MAX_SLICES = 30


def members(judged: Judged, by: str) -> dict[str, Mask]:
    """The items of each of the largest systems or groups."""
    if by == "system":
        return {name: np.any(w, axis=0) for name, w in judged.sheet.systems(MAX_SLICES).items()}
    groups = judged.sheet.items.groups
    return {groups.names[code]: groups.codes == code for code in groups.largest(MAX_SLICES)}


def within(sampling: Sampling, by: str) -> Sampling:
    """How one slice is sampled: in one pass, and item by item if the slices are the groups."""
    return replace(sampling, resamples=0, groups=None if by == "group" else sampling.groups)


def part(judged: Judged, chosen: Mask, by: str) -> SideBySide:
    """The judge beside people on the `chosen` items, which are one slice by `by`."""
    taken = judged.comparison.take(chosen)
    return replace(taken, sampling=within(taken.sampling, by))


def weakest(judged: Judged, agreement: Agreement, bars: Thresholds) -> Finding:
    """It fails where a slice's kappa is clearly under the bar, and its errors are the cause.

    Kappa is also low in a slice whose outputs are all alike, however right the judge is. So the
    slice must clearly have more error than a judge at the bar would have over all the items.
    "Clearly" allows for the number of slices looked at, by Bonferroni's rule.
    """
    labelled, parts = judged.comparison.scored & judged.sheet.panel.rated, {}
    for by in ("system", "group") if isinstance(agreement.kappa, Estimate) else ():
        found = members(judged, by)
        for name, chosen in found.items() if len(found) > 1 else ():
            if (chosen & labelled).sum() >= bars.min_labels:
                parts[f"{by} {name}"] = part(judged, chosen, by)
    kappas = {name: k for name, p in parts.items() if isinstance(k := p.agreement, Estimate)}
    if len(kappas) < 2:
        reason = f"It needs two systems or groups with {bars.min_labels} labels."
        return Finding.not_run("slices", reason)
    wider = NormalDist().inv_cdf(1 - TAIL / len(kappas)) / Z
    for name, kappa in sorted(kappas.items(), key=lambda each: each[1].high):
        is_under = kappa.value + wider * (kappa.high - kappa.value) < bars.min_kappa
        if is_under and _errs_more(parts[name], judged, bars, wider):
            words = f"In {name}, kappa is {kappas[name]}: clearly under the bar."
            return Finding("slices", Verdict.FAIL, f"falls short in {name}", words, kappas[name])
    name = min(kappas, key=lambda name: kappas[name].value)
    words = f"The weakest of {len(kappas)} slices is {name}, with kappa {kappas[name]}."
    if kappas[name].value < bars.min_kappa:
        return Finding("slices", Verdict.PROVISIONAL, f"may be weak in {name}", words, kappas[name])
    return Finding("slices", Verdict.PASS, "holds up in every slice", words, kappas[name])


def _errs_more(part: SideBySide, judged: Judged, bars: Thresholds, wider: float) -> bool:
    whole, overall = judged.comparison, judged.comparison.seen
    here = part.sampling.mean(part.errors())
    if isinstance(here, CannotCheck) or isinstance(overall, CannotCheck) or overall.value == 1:
        return False
    errors = whole.errors()
    used = ~np.isnan(errors)
    by_chance = np.average(errors[used], weights=whole.sampling.weights(used)) / (1 - overall.value)
    return bool(here.value - wider * (here.value - here.low) > (1 - bars.min_kappa) * by_chance)
