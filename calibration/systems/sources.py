"""One opinion of a study as the results or votes that a comparison takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assay.comparison import Results, Votes
from assay.comparison.roles import USAGE
from assay.errors import InputError
from assay.labels import Floats
from assay.stats.leaderboard.sentences import counted
from assay.stats.means import is_binary
from calibration.audits.criterion_data import Codes, Mask, Sheet
from calibration.audits.study_data import Scope
from calibration.systems.cases import StudyCases
from calibration.systems.opinions import CHECK, Opinion

NO_SYSTEMS = (
    "This study's items do not say which system made them, so there is nothing to compare. "
    "Import them again with a column of systems."
)
ONE_CASE = (
    "Every output answers the same task, so none can be paired with another, and the scores say "
    "nothing of other tasks. The scoreboard compares attempts at one task."
)


@dataclass(frozen=True)
class OpinionRows:
    """`items` gives, for each of the rows, its item's place in the study."""

    rows: Results | Votes
    items: Codes


def source_of(scope: Scope, sheet: Sheet, cases: StudyCases, opinion: Opinion) -> OpinionRows:
    """Raises `InputError` if the ratings cannot rank systems."""
    if sheet.is_pair:
        return _votes(scope, sheet, cases, opinion)
    if not sheet.has_merit:
        raise InputError(f"The categories of “{sheet.criterion}” have no order to rank by.")
    given = opinion.ratings(scope, sheet.criterion)
    unscored = given.item[np.isnan(given.value) & (len(opinion.raters) < 2)]
    scores = opinion.scores(scope, sheet)
    return results_of(scope, sheet, cases, scores, opinion.kind == CHECK, unscored)


def results_of(
    scope: Scope,
    sheet: Sheet,
    cases: StudyCases,
    scores: Floats,
    is_check: bool,
    unscored: Codes | None = None,
) -> OpinionRows:
    """A row for each of `scores` (slots by items), and a blank row for an item with none.

    `unscored` has the item of each rating that was left blank. Those are rows too.
    """
    kept = (cases.systems != "") & (cases.systems_b == "")
    notes = _left_out(kept, "item", "with no system, or with two") + [sheet.note] * bool(sheet.note)
    scores = scores if len(scores) else np.full((1, len(kept)), np.nan)
    listed = ~np.isnan(scores)
    blanks = np.bincount(
        np.zeros(0, np.intp) if unscored is None else unscored, minlength=len(kept)
    )
    blanks = np.maximum(blanks, ~listed.any(axis=0))
    spare = np.arange(blanks.max())[:, None] < blanks
    scores, listed = np.vstack([scores, np.full(spare.shape, np.nan)]), np.vstack([listed, spare])
    items, slots = np.nonzero((listed & kept).T)
    values, trials = scores[slots, items], None
    if is_check and (tried := cases.amounts("trials", [])) is not None:
        # An import keeps a benchmark's successes as a share of its trials.
        successes = values * tried[items]
        is_count = np.isclose(successes, successes.round(), atol=1e-3) & (values <= 1)
        if (is_count | np.isnan(values)).all() and len(items) == kept.sum():
            values, trials = successes.round(), tried[items]
    names, groups, slices = cases.names, cases.clusters, cases.slices(kept)
    if len(set(names[kept])) == 1 and kept.sum() > len(set(cases.systems[kept])):
        names, groups = np.array(scope.data.items.keys, dtype=object), None
        notes.append(ONE_CASE)
    if groups is not None and scope.resample == "items":
        slices = {"group": groups, **slices}
        groups = None
    usage: dict[str, Any] = {role: cases.amounts(role, notes) for role in USAGE}
    rows = Results(
        cases.systems[items],
        names[items],
        values,
        None if groups is None else groups[items],
        trials=trials,
        slices={name: labels[items] for name, labels in slices.items()},
        scale=None if is_check else _scale(scope, sheet, values),
        notes=notes,
        **{role: each[items] for role, each in usage.items() if each is not None},
    )
    return OpinionRows(rows, items)


def _scale(scope: Scope, sheet: Sheet, values: Floats) -> tuple[float, float] | None:
    """The scale that raters were shown. An imported one is read from the values, as in a file."""
    was_shown = any(rater.invited or rater.identity for rater in scope.data.raters)
    looks_like_a_rate = is_binary(values[~np.isnan(values)])
    return sheet.ends if sheet.is_rate or was_shown or looks_like_a_rate else None


def _votes(scope: Scope, sheet: Sheet, cases: StudyCases, opinion: Opinion) -> OpinionRows:
    rows = opinion.ratings(scope, sheet.criterion)
    named = ((cases.systems != "") & (cases.systems_b != ""))[rows.item]
    notes = _left_out(named, "vote", "on a pair that does not name both systems")
    items, values = rows.item[named], rows.value[named]
    if not opinion.raters:
        settled = scope.data.settled(sheet.criterion)[items]
        values = np.where(np.isnan(settled + values), values, settled)
    return OpinionRows(votes_of(scope, cases, items, sheet.scores(values), notes), items)


def votes_of(
    scope: Scope, cases: StudyCases, items: Codes, shares: Floats, notes: list[str]
) -> Votes:
    """A vote on each of `items`, for the first system where its share is over a half."""
    first, second = cases.systems[items], cases.systems_b[items]
    picks = [shares > 0.5, shares < 0.5, shares == 0.5]
    winners = np.select(picks, [first, second, np.full(len(items), "tie", dtype=object)], "")
    keys, groups = np.array(scope.data.items.keys, dtype=object)[items], cases.groups[items]
    slices = {name: labels[items] for name, labels in cases.columns.items()}
    if scope.resampled == "groups":
        return Votes(
            first, second, winners, np.where(groups == "", keys, groups), keys, notes, slices
        )
    slices |= {"group": groups} if any(groups) else {}
    return Votes(first, second, winners, None, keys, notes, slices)


def _left_out(kept: Mask, noun: str, why: str) -> list[str]:
    if not kept.any():
        raise InputError(NO_SYSTEMS)
    return [] if kept.all() else [f"Left out: {counted(int((~kept).sum()), noun)} {why}."]
