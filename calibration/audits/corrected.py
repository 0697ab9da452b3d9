"""Each system's human score, estimated from the judge's many scores and people's few."""

from dataclasses import replace
from typing import Any

import numpy as np

from assay import stats
from assay.judge import blend
from assay.labels import Floats
from assay.results import CannotCheck
from assay.stats.corrected import judge_bounds
from calibration.audits.criterion_data import Judged, Mask
from calibration.audits.study_data import Scope
from rating.arrays import StudyData
from rating.judges import blends

MAX_SYSTEMS = 50
FEWEST_FOR_A_PANEL = 20
#: How many items to offer to draw for a system that has no usable sample.
FIRST_SAMPLE = 30
NO_CHANCE = CannotCheck("Some of its items had no chance of being drawn. Queue a sample of it.")


def corrected_scores(judged: Judged, scope: Scope) -> list[dict[str, Any]]:
    """One row for each system; a single row, with a blank system, if the items name none."""
    sheet, data, items = judged.sheet, scope.data, scope.data.items
    if not sheet.is_ranked:
        return []
    everything = np.zeros(sheet.authors.shape, dtype=bool)
    everything[0] = True
    systems = sheet.systems(MAX_SYSTEMS) or {"": everything}
    # A draw of one system's pairs reaches only some of another's.
    passed_over = np.isin(sheet.items.ids, items.ids[items.probability == 0])
    unrated, rows, guide = np.isnan(sheet.human), [], guide_of(judged, scope)
    for name, wrote in systems.items():
        holds = wrote.any(axis=0)
        found = _correct(
            judged, guide, wrote, is_partial=bool((holds & passed_over & unrated).any())
        )
        waiting = int((holds & unrated & sheet.items.drawn).sum())
        wanted = found.get("more_ratings", FIRST_SAMPLE) or 0
        wanted -= 0 if found["corrected"] == NO_CHANCE.as_json() else waiting
        queue = max(min(wanted, int((holds & ~sheet.items.drawn).sum())), 0) * unrated[holds].any()
        counts = {"waiting": waiting, "queue": int(queue), "drawn": _drawn(data, name)}
        rows.append({"system": name, "items": int(wrote.sum()), **found, **counts})
    return rows


def guide_of(judged: Judged, scope: Scope) -> Floats:
    """The judge's scores, such that none was shaped by the label that will correct it.

    A panel is fitted again without each label in turn. A prompt cannot be, so its scores go unused
    where its labels do not count. The labels themselves all stay.
    """
    sheet, rater = judged.sheet, judged.rater
    members = blends.members_on(rater.blend, sheet.criterion) if rater.blend else []
    found = [member for each in members if (member := scope.judged(sheet, each))] or [judged]
    said = np.array([np.where(scope.terms(m).counted[scope.kept], m.merit, np.nan) for m in found])
    if len(found) > 1 and sheet.rated >= FEWEST_FOR_A_PANEL:
        return blend.cross_fitted(said, blend.Targets.of(sheet)).clip(
            *sheet.ends or (-np.inf, np.inf)
        )
    return np.where(np.isnan(said[0]), np.nan, judged.merit)


def _drawn(data: StudyData, system: str) -> int:
    """Over the whole study, so that a button can tell whether it has been pressed."""
    items = data.items
    if not system:
        return int(items.drawn.sum())
    code = items.system_names.index(system)
    return int((items.drawn & ((items.systems == code) | (items.systems_b == code))).sum())


def _correct(judged: Judged, guide: Floats, wrote: Mask, *, is_partial: bool) -> dict[str, Any]:
    sheet, at_random = judged.sheet, judged.sheet.items.at_random
    sampling, scores, human, own = sheet.of_system(wrote, guide, sheet.human, judged.merit)
    # The correction's own interval is analytic, so its two companions' are as well.
    sampling, scale, unrated = replace(sampling, resamples=0), sheet.ends, np.isnan(human)
    found: stats.Correction | CannotCheck
    if not unrated.any():
        found = stats.correction(human, scores, scale=scale, **sampling.unweighted)
    elif isinstance(at_random, CannotCheck):
        found = at_random
    elif is_partial:
        found = NO_CHANCE
    else:
        drawn = at_random[np.nonzero(wrote)[1]]
        # If the judge saw only what people rated, its scores outside the draw are no sample.
        usable = np.where(drawn, scores, np.nan) if np.isnan(scores[unrated]).all() else scores
        found = stats.correction(
            np.where(drawn, human, np.nan), usable, scale=scale, **sampling.options
        )
    said = scores[~np.isnan(scores)]
    percent = sheet.is_rate and bool(((said >= 0) & (said <= 1)).all())
    if isinstance(found, CannotCheck):
        alone = stats.mean(scores, scale=judge_bounds(said, scale), **sampling.unweighted)
        return {
            "judge": alone.as_json(),
            "corrected": found.as_json(),
            "percent": percent,
            "not_random": found is at_random,
            "text": found.text(),
        }
    unjudged = int(np.isnan(own).sum())
    return found.as_json() | {
        "percent": percent,
        "unjudged": unjudged,
        "text": found.text(percent=percent),
    }
