"""How far a study has got, how well each person rates, and where people disagree.

These take a loaded study and return JSON, for `rating.results` to store.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assay import stats
from assay.results import CannotCheck, Estimate
from rating.arrays import Ratings, StudyData
from rating.arrays.tables import Floats, Ints
from rating.models import Criterion, Rater

MOST_DISPUTED = 500
#: Rater, item and a score from 0 to 1: one row for each rating that could be compared.
Marks = tuple[Ints, Ints, Floats]


def progress(data: StudyData) -> dict[str, Any]:
    items, quota = data.items, data.study.raters_per_item
    counts = [
        np.bincount(data.opinions(c).scored().item, minlength=len(items)) for c in data.criteria
    ]
    raters = np.min(counts, axis=0) if counts else np.zeros(len(items), int)
    is_drawn = bool(items.drawn.any())
    size = min(data.study.sample_size or len(items), len(items))
    sampled = raters[items.drawn] if is_drawn else np.sort(raters)[::-1][:size]
    by_people = [_given_by(data, c, data.humans).firsts() for c in data.criteria]
    counted = [_given_by(data, c, data.humans + data.judges + data.checks) for c in data.criteria]
    return {
        "size": len(items),
        "systems": len([name for name in items.system_names if name]),
        "is_drawn": is_drawn,
        "sample": len(sampled),
        "wanted": len(sampled) * quota,
        "done": np.minimum(sampled, quota).sum(),
        "complete": (sampled >= quota).sum(),
        "gold": len(items.gold),
        "people": len(data.humans),
        "judges": len(data.judges),
        "has_check": bool(data.checks),
        "human_ratings": sum(map(len, by_people)),
        "unscored": sum(np.isnan(rows.value).sum() for rows in counted),
        "left_out": [rater.name for rater in data.left_out],
    }


def _given_by(data: StudyData, criterion: Criterion, raters: list[Rater]) -> Ratings:
    rows = data.ratings(criterion)
    return rows[np.isin(rows.rater, [data.index(rater) for rater in raters])]


def raters(data: StudyData) -> dict[str, Any]:
    """Shares of exact matches, over all criteria with levels. Left-out people are measured too."""
    is_person = np.array([rater.kind == Rater.Kind.HUMAN for rater in data.raters], bool)
    given = [(c, data.ratings(c)[is_person[data.ratings(c).rater]]) for c in data.criteria]
    comparable = [(criterion, rows.scored()) for criterion, rows in given if criterion.levels]
    agreement = _ByRater.of([_agreement(data, rows.firsts()) for _, rows in comparable])
    consistency = _ByRater.of([_consistency(rows) for _, rows in comparable])
    gold = _ByRater.of([_gold(data, c, rows.firsts()) for c, rows in comparable])
    people = {}
    for index in np.flatnonzero(is_person).tolist():
        own = max((rows.of(index) for _, rows in given), key=len)
        timed = own.seconds[~np.isnan(own.seconds)]
        people[data.raters[index].pk] = {
            "rated": own.starts().sum(),
            "seconds": np.median(timed) if len(timed) else None,
            "agreement": agreement.share(index, "Nobody else has rated the same items yet."),
            "consistency": consistency.share(index, "They have not had a hidden repeat."),
            "gold": gold.share(index, "They have not rated a gold item."),
        }
    return {"people": people, "counted": len(data.humans), "left_out": len(data.left_out)}


@dataclass(frozen=True)
class _ByRater:
    rater: Ints
    item: Ints
    score: Floats

    @classmethod
    def of(cls, marks: list[Marks]) -> "_ByRater":
        nothing: Marks = (np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        rater, item, score = (
            np.concatenate(column) for column in zip(nothing, *marks, strict=True)
        )
        order = np.argsort(rater, kind="stable")
        return cls(rater[order], item[order], score[order])

    def share(self, rater: int, otherwise: str) -> Estimate | CannotCheck:
        """Each item counts once, so the interval is Wilson's, which is cautious for fractions."""
        rows = slice(*np.searchsorted(self.rater, [rater, rater + 1]))
        items, which = np.unique(self.item[rows], return_inverse=True)
        if not len(items):
            return CannotCheck(otherwise)
        total = float((np.bincount(which, self.score[rows]) / np.bincount(which)).sum())
        below = stats.pass_rate(int(np.floor(total + 1e-9)), len(items))
        above = stats.pass_rate(int(np.ceil(total - 1e-9)), len(items))
        assert isinstance(below, Estimate) and isinstance(above, Estimate)
        return Estimate(total / len(items), below.low, above.high, len(items))


def _agreement(data: StudyData, rows: Ratings) -> Marks:
    """For each rating, the share of the other people on its item who gave the same."""
    counts = np.array([not rater.left_out for rater in data.raters], float)[rows.rater]
    answer = _answers(rows)
    others = np.bincount(rows.item, counts)[rows.item] - counts
    same = np.bincount(answer, counts)[answer] - counts
    shared = others > 0
    return rows.rater[shared], rows.item[shared], same[shared] / others[shared]


def _answers(rows: Ratings) -> Ints:
    """A number for each pair of an item and a value."""
    values, level = np.unique(rows.value, return_inverse=True)
    return np.unique(rows.item * len(values) + level, return_inverse=True)[1]


def _consistency(rows: Ratings) -> Marks:
    starts = rows.starts()
    first = rows.value[starts][np.cumsum(starts) - 1]
    return rows.rater[~starts], rows.item[~starts], (rows.value == first)[~starts].astype(float)


def _gold(data: StudyData, criterion: Criterion, rows: Ratings) -> Marks:
    known = np.full(len(data.items), np.nan)
    for index, answers in data.items.gold.items():
        known[index] = answers.get(criterion.name, np.nan)
    rows = rows[~np.isnan(known[rows.item])]
    return rows.rater, rows.item, (rows.value == known[rows.item]).astype(float)


def disagreements(data: StudyData) -> dict[str, Any]:
    """The widest first, then the settled, and last the settlements that no longer count.

    Each row gives values as they are stored: of a pair, they name the output and not a side.
    """
    found, total, settled, idle = [], 0, 0, 0
    for criterion in data.criteria:
        rows, decided = data.opinions(criterion).scored(), data.settlements(criterion)
        disputed, is_settled = data.disputed(criterion), ~np.isnan(decided)
        spread = _spread(criterion, rows, len(data.items)) * disputed
        total += disputed.sum()
        settled += (is_settled & disputed).sum()
        idle += (is_settled & ~disputed).sum()
        unsettled = np.flatnonzero(disputed & ~is_settled)
        widest = unsettled[np.argsort(-spread[unsettled], kind="stable")[:MOST_DISPUTED]]
        listed = [*widest, *np.flatnonzero(is_settled)]
        rows = rows[np.isin(rows.item, listed)]
        for index in listed:
            values, counts = np.unique(rows.value[rows.item == index], return_counts=True)
            found.append(
                {
                    "item": data.items.ids[index],
                    "criterion": criterion.pk,
                    "spread": spread[index],
                    "votes": list(zip(values, counts, strict=True)),
                    "settled": decided[index] if is_settled[index] else None,
                }
            )
    found.sort(key=lambda row: (row["settled"] is not None, -row["spread"]))
    # Every settlement is listed, since this is where it can be undone.
    rows_shown = [r for at, r in enumerate(found) if at < MOST_DISPUTED or r["settled"] is not None]
    return {"total": total, "settled": settled, "idle": idle, "rows": rows_shown}


def _spread(criterion: Criterion, rows: Ratings, items: int) -> Floats:
    """From 0 to 1: how far apart two of an item's ratings are, on average."""
    if not len(rows):
        return np.zeros(items)
    count = np.bincount(rows.item, minlength=items)
    pairs = np.maximum(count * (count - 1), 1)
    if criterion.kind != Criterion.Kind.SCALE:
        answer = _answers(rows)
        return np.bincount(rows.item, count[rows.item] - np.bincount(answer)[answer], items) / pairs
    mean = np.bincount(rows.item, rows.value, items) / np.maximum(count, 1)
    squares = np.bincount(rows.item, (rows.value - mean[rows.item]) ** 2, items)
    span = np.ptp([*criterion.scale, rows.value.min(), rows.value.max()]) or 1
    return np.sqrt(2 * count * squares / pairs) / span
