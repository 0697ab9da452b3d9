"""A judge's agreement with people, system by system and group by group."""

from typing import Any

import numpy as np

from assay import stats
from assay.judge.favour import gaps
from assay.judge.side_by_side import Sampling
from assay.judge.slices import MAX_SLICES, part, within
from assay.results import CannotCheck, Estimate, plain
from assay.stats.corrected import judge_bounds
from calibration.audits import chart_data, judge_audit
from calibration.audits.criterion_data import NO_ORDER, Judged, Mask

WORST_GROUPS = 12


def by_system(judged: Judged) -> list[dict[str, Any]]:
    """A row for each of the largest systems: kappa, both sides' means and the judge's favour."""
    sheet = judged.sheet
    median = sheet.scores(sheet.panel.consensus) if sheet.panel.scale.weights else sheet.human
    apart = gaps(sheet.outputs(judged.merit), sheet.outputs(sheet.human))
    span = sheet.ends[1] - sheet.ends[0] if sheet.ends else np.inf

    def favour(wrote: Mask) -> dict[str, Any]:
        """The gap as the check for self-preference measures it, against people's mean."""
        (sampling,) = sheet.of_system(wrote)
        return within(sampling, "system").mean(apart[wrote], span).as_json()

    return [
        _row(judged, name, np.any(wrote, axis=0), "system")
        | _means(judged, "system", *sheet.of_system(wrote, judged.scores, sheet.human, median))
        | {"own": bool((judged.own & wrote).any()), "favour": favour(wrote)}
        for name, wrote in sheet.systems(MAX_SLICES).items()
    ]


def by_group(judged: Judged) -> list[dict[str, Any]]:
    """Every group if there are few, or else those where the judge is furthest from people."""
    sheet, groups, off = judged.sheet, judged.sheet.items.groups, chart_data.gaps(judged)
    used = ~np.isnan(off) & (groups.codes >= 0)
    sizes = np.bincount(groups.codes[used], minlength=len(groups.names))
    apart = np.bincount(groups.codes[used], off[used], len(groups.names)) / np.maximum(sizes, 1)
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
    if isinstance(refusal := judged.comparison.verdicts, CannotCheck):
        return plain({"name": name, "kappa": refusal, "accuracy_strict": refusal})
    taken = part(judged, chosen, by)
    figures = judge_audit.strict_figures(judged, taken, chosen)
    return plain({"name": name, "kappa": taken.agreement} | figures)


def _means(judged: Judged, by: str, sampling: Sampling, *columns: Any) -> dict[str, Any]:
    """On the items that both rated. `gap` is the judge's score less people's median."""
    if not judged.sheet.is_ranked:
        return dict.fromkeys(("judge", "people", "gap"), NO_ORDER.as_json())
    scores, human, median = columns
    both, options = ~np.isnan(scores + human), within(sampling, by).options
    reference = np.where(np.isnan(median), human, median)
    figures = {"judge": scores, "people": human, "gap": scores - reference}
    ends = judged.sheet.ends
    scales = {"judge": judge_bounds(scores[both], ends), "people": ends}
    found = {
        k: stats.mean(np.where(both, v, np.nan), scale=scales.get(k), **options)
        for k, v in figures.items()
    }
    if ends and isinstance(gap := found["gap"], Estimate):
        found["gap"] = gap.within(ends[0] - ends[1], ends[1] - ends[0])
    if isinstance(judged.comparison.verdicts, CannotCheck):
        found["gap"] = CannotCheck("The judge uses another scale.")
    return plain(found)
