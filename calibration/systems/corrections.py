"""People's scores, estimated for every output from their random sample and perhaps a judge."""

from dataclasses import dataclass, replace

import numpy as np

from assay import stats
from assay.comparison import Votes
from assay.comparison.samples import stand_ins
from assay.labels import Floats
from assay.results import CannotCheck, Estimate, estimate_from_json
from assay.stats.leaderboard.ballots import ballots_of
from calibration.audits.corrected import MAX_SYSTEMS, corrected_scores, guide_of
from calibration.audits.criterion_data import Judged, Sheet
from calibration.audits.study_data import Scope
from calibration.systems.cases import StudyCases
from calibration.systems.sources import votes_of


@dataclass(frozen=True)
class Estimated:
    """Each system's score, and a value for each item whose mean within a system is that score."""

    scores: dict[str, Estimate]
    values: Floats


def estimated(scope: Scope, sheet: Sheet, judged: Judged | None) -> Estimated | CannotCheck:
    """With a judge, the scores are the calibration page's corrected scores."""
    at_random, systems = sheet.items.at_random, sheet.systems(MAX_SYSTEMS + 1)
    if isinstance(at_random, CannotCheck):
        return at_random
    if len(systems) > MAX_SYSTEMS:
        return CannotCheck(f"Scores are corrected for at most {MAX_SYSTEMS} systems.")
    rows = {row["system"]: row for row in corrected_scores(judged, scope)} if judged else {}
    guide = guide_of(judged, scope) if judged else np.zeros(len(at_random))
    chances = sheet.items.sampling.probabilities
    weights = np.ones(len(at_random)) if chances is None else 1 / chances
    rng = np.random.default_rng(scope.used_seed)
    scores, values = {}, np.full(len(at_random), np.nan)
    for name, wrote in systems.items():
        own = wrote[0]
        human, guess = sheet.human[own], np.zeros(own.sum())
        is_whole = not np.isnan(human).any()
        human = human if is_whole else np.where(at_random[own], human, np.nan)
        sampling = replace(sheet.of_system(wrote)[0], resamples=0)
        if judged:
            score, said = estimate_from_json(rows[name]["corrected"]), guide[own]
            if weight := rows[name].get("judge_weight"):
                guess = weight * np.where(np.isnan(said), np.nanmean(said), said)
        else:
            score = stats.mean(human, scale=sheet.ends, **sampling.options)
        if isinstance(score, CannotCheck):
            return CannotCheck(f"For {name}: {score.reason}")
        groups = np.arange(own.sum()) if sampling.groups is None else sampling.groups
        scores[name] = score
        values[own] = (
            human if is_whole else stand_ins(score, human, guess, weights[own], groups, rng)
        )
    return Estimated(scores, values)


def corrected_votes(scope: Scope, cases: StudyCases, judged: Judged) -> Votes | CannotCheck:
    """The judge's pick on each pair that it was asked, beside people's sample of those pairs."""
    sheet, items = judged.sheet, scope.data.items
    if isinstance(at_random := sheet.items.at_random, CannotCheck):
        return at_random
    guide, drawn = guide_of(judged, scope), at_random & ~np.isnan(sheet.human)
    # A pick that its own label shaped is no guide, and that pair is passed over.
    asked = judged.asked & (np.isnan(guide) == np.isnan(judged.merit))
    asked &= (cases.systems != "") & (cases.systems_b != "")
    if (asked & ~drawn & (items.probability == 0)).any():
        return CannotCheck("Some pairs had no chance of being drawn. Queue a sample of them all.")
    if not (asked & drawn).any():
        return CannotCheck("The judge has voted on none of the pairs that people did.")
    chances = sheet.items.sampling.probabilities
    if chances is not None and not drawn.all():
        # The judge may have been asked more of the sample than of the rest.
        inside, outside = asked[drawn].mean(), asked[~drawn].mean()
        chances = chances * inside / (chances * inside + (1 - chances) * outside)
    rows = np.flatnonzero(asked)
    votes = replace(
        votes_of(scope, cases, rows, guide[rows], []),
        human=np.where(drawn, sheet.human, np.nan)[rows],
        probabilities=None if chances is None else chances[rows],
    )
    found = ballots_of(votes)
    assert found.sample
    return found.sample.refusal(found.first, found.second, found.systems) or votes
