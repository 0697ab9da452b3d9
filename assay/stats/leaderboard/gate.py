"""Whether a change may go ahead, and the ranks that a set of findings allows."""

import math
from collections.abc import Mapping, Sequence

from assay.errors import InputError
from assay.results import CannotCheck, Verdict
from assay.stats.columns import Mask
from assay.stats.leaderboard.rows import Difference, Gate
from assay.stats.leaderboard.sentences import Units, listed


def decide(
    differences: Sequence[Difference],
    doubts: Mapping[str, str],
    margin: float | None,
    units: Units,
) -> Gate:
    """`doubts` says, for a system, why it could not have been shown worse even if it were."""
    if not differences:
        return Gate(Verdict.CANNOT_CHECK, "There is no other system to hold against the baseline.")
    worse = f"worse than {differences[0].against}"
    if margin is not None:
        worse += f" by more than {units.amount(margin)}"
    failed = [d for d in differences if (d.worse if margin is None else d.within_margin is False)]
    if failed:
        return Gate(Verdict.FAIL, f"Shown {worse}: {listed([d.system for d in failed])}.")
    for each in differences:
        gap = each.difference
        if reason := gap.reason if isinstance(gap, CannotCheck) else doubts.get(each.system):
            return Gate(Verdict.CANNOT_CHECK, f"{each.system} could not be checked. {reason}")
    if margin is None:
        return Gate(Verdict.PASS, f"No system is shown {worse}.")
    if undecided := [d.system for d in differences if not d.within_margin]:
        return Gate(
            Verdict.CANNOT_CHECK,
            f"{listed(undecided)} may be {worse}. Add {units.noun}s, or widen the margin.",
        )
    return Gate(Verdict.PASS, f"Every system is shown no {worse}.")


def rank_ranges(beats: Mask) -> list[tuple[int, int]]:
    """Each system's best and worst place, where `beats[a, b]` says that a is shown better."""
    above, below = beats.sum(axis=0).tolist(), beats.sum(axis=1).tolist()
    return [(1 + a, len(beats) - b) for a, b in zip(above, below, strict=True)]


def check_margin(margin: float | None, limit: float = math.inf) -> None:
    """Raise `InputError` unless `margin` is None, or a number from 0 to below `limit`."""
    if margin is None:
        return
    if not (isinstance(margin, int | float) and 0 <= margin < math.inf):
        raise InputError(f"The margin is {margin!r}, but must be a number of at least 0.")
    if margin >= limit:
        raise InputError(
            f"The margin is {margin:g}, which no gap on this scale can exceed. Give it in the "
            "score's own units: 2 points of a rate are 0.02."
        )
