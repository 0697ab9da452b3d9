"""Each system's human score, estimated from the judge's many scores and people's few."""

from dataclasses import replace
from typing import Any

import numpy as np

from assay import stats
from assay.results import CannotCheck
from calibration.audits.sheets import Judged, Mask

MAX_SYSTEMS = 50
#: How many items to offer to draw for a system that has no usable sample.
FIRST_SAMPLE = 30


def corrected_scores(judged: Judged) -> list[dict[str, Any]]:
    """One row for each system; a single row, with a blank system, if the items name none."""
    sheet = judged.sheet
    if not sheet.is_ranked:
        return []
    everything = np.zeros(sheet.authors.shape, dtype=bool)
    everything[0] = True
    systems = sheet.systems(MAX_SYSTEMS) or {"": everything}
    rows = []
    for name, wrote in systems.items():
        row = {"system": name, "items": int(wrote.sum()), **_correct(judged, wrote)}
        unrated = wrote & np.isnan(sheet.human)
        waiting = int((unrated & sheet.items.drawn).sum())
        wanted = row.get("more_ratings", FIRST_SAMPLE) or 0
        queue = max(min(wanted, int(unrated.sum())) - waiting, 0)
        rows.append(row | {"waiting": waiting, "queue": queue})
    return rows


def _correct(judged: Judged, wrote: Mask) -> dict[str, Any]:
    sheet, at_random = judged.sheet, judged.sheet.items.at_random
    sampling, scores, human = sheet.of_system(wrote, judged.scores, sheet.human)
    # The correction's own interval is analytic, so its two companions' are as well.
    sampling = replace(sampling, resamples=0)
    found: stats.Correction | CannotCheck
    if not np.isnan(human).any():
        found = stats.correction(human, scores, **sampling.unweighted)
    elif isinstance(at_random, CannotCheck):
        found = at_random
    else:
        drawn = at_random[np.nonzero(wrote)[1]]
        found = stats.correction(np.where(drawn, human, np.nan), scores, **sampling.options)
    said = scores[~np.isnan(scores)]
    percent = sheet.is_rate and bool(((said >= 0) & (said <= 1)).all())
    if isinstance(found, CannotCheck):
        return {
            "judge": stats.mean(scores, **sampling.unweighted).as_json(),
            "corrected": found.as_json(),
            "percent": percent,
            "not_random": found is at_random,
            "text": found.text(),
        }
    return found.as_json() | {"percent": percent, "text": found.text(percent=percent)}
