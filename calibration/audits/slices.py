"""A judge's agreement with people, system by system and group by group."""

from dataclasses import replace
from typing import Any

import numpy as np

from assay import stats
from assay.judge.comparison import Comparison, Sampling
from assay.judge.findings import Result, plain
from assay.results import CannotCheck
from calibration.audits import checks, plots
from calibration.audits.sheets import NO_ORDER, Judged, Mask

MAX_SLICES = 30
WORST_GROUPS = 12


def _members(judged: Judged, by: str) -> dict[str, Mask]:
    if by == "system":
        return {name: np.any(w, axis=0) for name, w in judged.sheet.systems(MAX_SLICES).items()}
    groups = judged.sheet.items.groups
    return {groups.names[code]: groups.codes == code for code in groups.largest(MAX_SLICES)}


def _within(sampling: Sampling, by: str) -> Sampling:
    return replace(sampling, resamples=0, groups=None if by == "group" else sampling.groups)


def _part(judged: Judged, chosen: Mask, by: str) -> Comparison | CannotCheck:
    if isinstance(verdicts := judged.comparison.verdicts, CannotCheck):
        return verdicts
    part = judged.comparison.take(chosen)
    return replace(part, sampling=_within(part.sampling, by))


def kappas(judged: Judged, fewest: int) -> dict[str, Result]:
    """Kappa in each system and group that has enough labels to tell, if it has a sibling."""
    labelled = judged.comparison.scored & ~np.isnan(judged.sheet.panel.consensus)
    found = {}
    for by in ("system", "group"):
        members = _members(judged, by)
        for name, chosen in members.items() if len(members) > 1 else ():
            if (chosen & labelled).sum() >= fewest:
                part = _part(judged, chosen, by)
                found[f"{by} {name}"] = part if isinstance(part, CannotCheck) else part.kappa()
    return found


def by_system(judged: Judged) -> list[dict[str, Any]]:
    sheet = judged.sheet
    median = sheet.scores(sheet.panel.consensus) if sheet.panel.scale.weights else sheet.human
    return [
        _row(judged, name, np.any(wrote, axis=0), "system")
        | _means(judged, "system", *sheet.of_system(wrote, judged.scores, sheet.human, median))
        | {"own": bool((judged.own & wrote).any())}
        for name, wrote in sheet.systems(MAX_SLICES).items()
    ]


def by_group(judged: Judged) -> list[dict[str, Any]]:
    """Every group if there are few, or else those where the judge is furthest from people."""
    sheet, groups, gaps = judged.sheet, judged.sheet.items.groups, plots.gaps(judged)
    used = ~np.isnan(gaps) & (groups.codes >= 0)
    sizes = np.bincount(groups.codes[used], minlength=len(groups.names))
    apart = np.bincount(groups.codes[used], gaps[used], len(groups.names)) / np.maximum(sizes, 1)
    worst = [code for code in np.argsort(-apart, kind="stable").tolist() if sizes[code] > 1]
    rows = []
    for code in worst[:WORST_GROUPS]:
        chosen = groups.codes == code
        scores = (side[chosen] for side in (judged.scores, sheet.human, sheet.human))
        rows.append(
            _row(judged, groups.names[code], chosen, "group")
            | _means(judged, "group", sheet.items.sampling.take(chosen), *scores)
        )
    return rows


def _row(judged: Judged, name: str, chosen: Mask, by: str) -> dict[str, Any]:
    if isinstance(part := _part(judged, chosen, by), CannotCheck):
        return plain({"name": name, "kappa": part, "accuracy_strict": part})
    return plain(
        {"name": name, "kappa": part.kappa()} | checks.strict_figures(judged, part, chosen)
    )


def _means(judged: Judged, by: str, sampling: Sampling, *columns: Any) -> dict[str, Any]:
    """On the items that both rated. `gap` is the judge's score less people's median."""
    if not judged.sheet.is_ranked:
        return dict.fromkeys(("judge", "people", "gap"), NO_ORDER.as_json())
    scores, human, median = columns
    both, options = ~np.isnan(scores + human), _within(sampling, by).options
    reference = np.where(np.isnan(median), human, median)
    figures = {"judge": scores, "people": human, "gap": scores - reference}
    found = {k: stats.mean(np.where(both, v, np.nan), **options) for k, v in figures.items()}
    if isinstance(judged.comparison.verdicts, CannotCheck):
        found["gap"] = CannotCheck("The judge uses another scale.")
    return plain(found)
