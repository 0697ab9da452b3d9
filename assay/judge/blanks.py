"""What a judge's missing verdicts could be hiding from the checks for bias."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from assay import labels
from assay.judge.audit_data import Judged, Mask
from assay.judge.findings import TITLES, Finding
from assay.labels import Floats
from assay.results import CannotCheck, Estimate, Verdict
from assay.scale_kinds import SCALE


@dataclass(frozen=True)
class Scores:
    """`blank` marks those that are owed and missing, and might be anything from `low` to `high`."""

    values: Floats
    blank: Mask
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats, blank: Mask | None = None) -> "Scores":
        """On the scale that they seem to be on. Unless told otherwise, every gap is a blank."""
        used = labels.Labels(values).used()
        if not len(used):
            return cls(values, np.zeros(values.shape, bool), np.nan, np.nan)
        ends = [*labels.levels_of(used).levels, *used]
        return cls(values, np.isnan(values) if blank is None else blank, min(ends), max(ends))

    @classmethod
    def merit(cls, judged: Judged, values: Floats, owed: Mask) -> "Scores":
        """For a mean of the judge's verdicts. "Unsure" has no merit, but is no blank."""
        sheet, blank = judged.sheet, owed & np.isnan(values)
        found = cls.of(values, blank if sheet.is_ranked else blank & ~judged.comparison.scored)
        if isinstance(judged.comparison.verdicts, CannotCheck):
            return found
        levels = sheet.panel.scale.levels
        if sheet.kind == SCALE:
            return found.reaching(levels[0], levels[-1])
        return found.reaching(0, 1) if sheet.is_rate or not sheet.is_ranked else found

    def reaching(self, low: float, high: float) -> "Scores":
        low, high = float(np.fmin(self.low, low)), float(np.fmax(self.high, high))
        return replace(self, low=low, high=high)

    def filled(self, is_high: Mask | bool) -> Floats:
        """With each blank at one end of the scale."""
        return np.where(self.blank, np.where(is_high, self.high, self.low), self.values)

    def following(self, lengths: Floats, bar: float) -> Floats:
        """With the blanks that best lift the rank correlation with `lengths` to `bar`.

        At a correlation of r, a point adds most where its standard score is the other's over r.
        """
        known = ~np.isnan(lengths) & (self.blank | ~np.isnan(self.values))
        blank, sizes = self.blank[known], scipy.stats.rankdata(lengths[known])
        if not blank.any() or not np.ptp(sizes):
            return self.values
        sizes = (sizes - sizes.mean()) / sizes.std()
        scores = self.filled(lengths > np.median(lengths[known]))
        own, best, most = scores[known], scores[known], -np.inf
        for _ in range(4):  # Filling the blanks moves the ranks.
            if not np.ptp(ranks := scipy.stats.rankdata(own)):
                break
            ranks = (ranks - ranks.mean()) / ranks.std()
            if (found := float(ranks @ sizes)) > most:
                best, most = own, found
            levels, firsts = np.unique(own, return_index=True)
            cuts = (ranks[firsts][1:] + ranks[firsts][:-1]) / 2
            own = np.where(blank, levels[np.searchsorted(cuts * bar, sizes)], own)
        scores[known] = best
        return scores


def clearest(at_worst: Estimate, seen: object) -> Estimate:
    """With the highest lower limit that any verdicts in the blanks could give.

    Extreme ones also widen an interval, so milder ones may show an effect more clearly.
    """
    reach = (seen.value - seen.low) * seen.n / at_worst.n if isinstance(seen, Estimate) else 0
    return replace(at_worst, low=max(at_worst.low, at_worst.value - reach))


def all_wrong(judged: Judged) -> Judged:
    """The judge, had each verdict that it left blank been as far from people's as can be."""
    wrong, runs = judged.comparison.wrong(), {}
    for asked, (order, replies) in zip(judged.asked_in, judged.replies.items(), strict=True):
        blank = (asked | ~judged.asked) & judged.sheet.panel.rated & ~judged.votes[order].given
        runs[order] = np.where(blank, wrong, replies)
    return replace(judged, runs=runs)


def allow_for(seen: Finding, at_worst: Verdict, blanks: int) -> Finding:
    """No better than `at_worst`, the verdict if the blanks are as bad as they could be."""
    if seen.verdict in (Verdict.FAIL, at_worst) or at_worst in (Verdict.PASS, Verdict.CANNOT_CHECK):
        return seen
    fails, left = at_worst == Verdict.FAIL, f"{blanks:,} verdict{'s' * (blanks != 1)}"
    return replace(
        seen,
        verdict=Verdict.CANNOT_CHECK if fails else Verdict.PROVISIONAL,
        headline=f"left {left} blank in the check of {TITLES[seen.name].lower()}",
        explanation=f"{seen.explanation} But with the {left} that it left blank at their worst, "
        f"it would {'fail' if fails else 'not pass'}. Get those verdicts.",
        obscured=fails,
    )
