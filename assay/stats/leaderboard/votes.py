"""The comparison of systems that met in pairs."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from assay.errors import InputError
from assay.results import CannotCheck, Estimate
from assay.stats import strengths
from assay.stats.codes import add_up
from assay.stats.columns import Codes, Column, Floats
from assay.stats.intervals import Result, Z
from assay.stats.leaderboard.ballots import Ballots, Poll
from assay.stats.leaderboard.blank_votes import Extremes
from assay.stats.leaderboard.gate import check_margin, decide, rank_ranges
from assay.stats.leaderboard.result import Comparison
from assay.stats.leaderboard.rows import Difference, Standing
from assay.stats.leaderboard.sentences import IN_NEW_GROUPS, Units, counted, listed
from assay.stats.leaderboard.sources import Votes, check_slices, find_system
from assay.stats.paired import ALPHA, all_pairs_alpha, fewest_groups
from assay.stats.rates import Z_POWER
from assay.stats.sample import FEW_GROUPS


def bradley_terry(
    system: Column,
    system_b: Column,
    winner: Column,
    groups: Column | None = None,
    *,
    baseline: str | None = None,
    margin: float | None = None,
) -> Comparison:
    """Rank systems from votes between pairs. Scores are Bradley-Terry strengths that sum to 1.

    `winner` is a system's name; "a", "left" or "first"; "b", "right" or "second"; or "tie", which
    is half a win each. As a number it is the first system's share (1, 0.5 or 0) or, where any is 2,
    a position (1 or 2, and 0 for a tie). Intervals are clustered by `groups`, such as the prompt.

    Differences are taken from `baseline`, or else from the leader. `margin` is how far below a half
    a system's chance of being preferred may be.
    """
    return compare_votes(Votes(system, system_b, winner, groups), baseline, margin)


def compare_votes(
    votes: Votes, baseline: str | None = None, margin: float | None = None
) -> Comparison:
    """As `bradley_terry`, for `Votes`."""
    check_margin(margin, 0.5)
    poll = Poll.of(votes)
    chosen = None if baseline is None else find_system(baseline, poll.systems, "to be the baseline")

    def slices(by: str) -> dict[str, Comparison]:
        labels, codes = poll.labels[by]
        check_slices(by, labels)
        return {
            label or "(blank)": _answer(poll.take(codes == at), chosen, margin, len(labels))
            for at, label in sorted(enumerate(labels), key=lambda each: each[1])
        }

    found = _answer(poll, chosen, margin)
    return replace(
        found,
        notes=[*votes.notes, *found.notes],
        slice_counts={name: len(labels) for name, (labels, _) in poll.labels.items()},
        slicer=slices,
    )


def _answer(poll: Poll, chosen: int | None, margin: float | None, slices: int = 1) -> Comparison:
    ballots, names, size = poll.ballots(), poll.systems, len(poll.systems)
    units = Units(False, 3 if size <= 20 else 4, "vote")
    if not size:
        return Comparison([], [], units, np.zeros((0, 0)))
    model, alpha = _Model.of(ballots), all_pairs_alpha(size) / slices
    ranks = rank_ranges(model.gaps > model.reach(alpha))
    pools = model.pools()
    places = zip(pools, model.groups < 2, -model.strengths.round(12), range(size), strict=True)
    order = [s for *_, s in sorted(places)]
    systems = [
        Standing(
            system=names[s],
            score=model.score(s),
            ranks=ranks[s],
            could_be_best=ranks[s][0] == 1,
            missing=int(ballots.blank[s]),
            record=model.record(s),
            pool=pools[s],
        )
        for s in order
    ]
    against, gate = order[0], None
    if chosen is not None:
        against, alpha = chosen, ALPHA / max(size - 1, 1) / slices
    others, reach, plain = [s for s in order if s != against], model.reach(alpha), model.reach()
    differences = [model.difference(s, against, reach, plain, alpha, margin) for s in others]
    if chosen is not None:
        doubts = {names[s]: model.blind_spot(s, against, alpha, margin) for s in others}
        gate = decide(differences, doubts, margin, units)
    return Comparison(
        systems=systems,
        differences=differences,
        units=units,
        doubt=model.doubt()[np.ix_(order, order)],
        baseline=None if chosen is None else names[chosen],
        margin=margin,
        gate=gate,
        notes=[*ballots.notes, *_notes(model, systems)],
    )


@dataclass(frozen=True, eq=False)
class _Model:
    """`records` counts each system's losses, ties and wins, and `groups` the groups it is in."""

    ballots: Ballots
    fit: strengths.Fit
    strengths: Floats
    covariance: Floats
    effective: Floats
    groups: Codes
    records: Codes

    @classmethod
    def of(cls, ballots: Ballots) -> "_Model":
        a, b, share, size = ballots.first, ballots.second, ballots.share, len(ballots.systems)
        fitted, spread, unseen, seen = share, share, 0.5, np.ones(len(a), dtype=bool)
        if sample := ballots.sample:
            if refusal := sample.refusal(a, b, ballots.systems):
                raise InputError(refusal.reason)
            (fitted, spread, unseen), seen = sample.shares(a, b, share, size), sample.rated
        fit = strengths.fit(strengths.win_table(a, b, fitted, size, np.ones(len(a))))
        covariance = strengths.covariance(fit, a, b, spread, ballots.groups, unseen)
        groups, effective = strengths.groups_of(a[seen], b[seen], ballots.groups[seen], size)
        outcomes, both = 2 * np.append(share, 1 - share), np.append(a, b)
        cells = (3 * both + outcomes)[~np.isnan(outcomes)].astype(np.intp)
        records = np.bincount(cells, None, 3 * size).reshape(size, 3)
        return cls(ballots, fit, fit.strengths, covariance, effective, groups, records)

    @property
    def gaps(self) -> Floats:
        return self.fit.logs[:, None] - self.fit.logs

    @cached_property
    def extremes(self) -> Extremes | None:
        return Extremes.of(self.ballots, self.fit)

    @cached_property
    def met(self) -> Floats:
        """How many votes with a winner each pair of systems has."""
        ballots = self.ballots
        given = (~np.isnan(ballots.share)).astype(float)
        return strengths.win_table(
            ballots.first, ballots.second, given / 2, len(self.strengths), 2 * given
        )

    def pools(self) -> list[int]:
        """Numbered from the largest. A system with no vote that counts is in none of its own."""
        pools = self.fit.pools
        votes = add_up(pools, self.records.sum(axis=1).astype(float))
        places = np.argsort(np.lexsort((-votes, -np.bincount(pools))))
        return np.minimum(places, max(int(np.count_nonzero(votes)) - 1, 0))[pools].tolist()

    def record(self, system: int) -> tuple[int, int, int]:
        losses, ties, wins = self.records[system].tolist()
        return wins, ties, losses

    def reach(self, alpha: float = ALPHA) -> Floats:
        """How far below each gap its interval ends, in log strength; infinite if it has none.

        It ends above the gap by the transpose, which differs only where votes are blank.
        """
        errors, pools = strengths.gap_errors(self.covariance), self.fit.pools
        critical = _critical(self.effective, alpha)
        critical, slack = np.maximum(critical[:, None], critical), np.zeros_like(errors)
        if self.extremes:
            errors = np.maximum(errors, self.extremes.gap_errors.max(axis=0))
            slack = np.maximum(self.gaps - self.extremes.least_gaps, 0)
        reach = errors * critical + slack
        groups = np.minimum(self.groups[:, None], self.groups)
        votes = self.records.sum(axis=1)
        # No gap is settled on fewer votes than a sign test would need, or groups for a lone pair.
        few = (np.minimum(votes[:, None], votes) < fewest_groups(alpha)) | (
            groups < fewest_groups(ALPHA)
        )
        reach = np.where(few, np.maximum(reach, abs(self.gaps)), reach)
        return np.where((pools[:, None] == pools) & (groups > 1), reach, np.inf)

    def doubt(self) -> Floats:
        reach = self.reach()
        to_zero = np.where(self.gaps > 0, reach, reach.T)
        doubt = scipy.special.ndtr(-np.abs(self.gaps) * Z / np.maximum(to_zero, 1e-300))
        return doubt * (1 - np.eye(len(doubt)))

    def score(self, system: int) -> Result:
        """The interval is taken on the log-odds of the strength."""
        if refusal := self._too_few(system):
            return refusal
        value, (wins, ties, losses) = float(self.strengths[system]), self.record(system)
        seen = strengths.log_odds(self.fit, self.covariance, system)
        odds, errors = np.array([seen, *(self.extremes.odds[:, system] if self.extremes else ())]).T
        reach = float(_critical(self.effective[system], ALPHA)) * errors
        is_mixed = ties or self.ballots.sample  # A judge's record does not bound people's.
        low = float(scipy.special.expit((odds - reach).min())) if wins or is_mixed else 0.0
        high = float(scipy.special.expit((odds + reach).max())) if losses or is_mixed else 1.0
        n = wins + ties + losses
        return Estimate(value, min(low, value), max(high, value), n, self._rough(system))

    def difference(
        self, a: int, b: int, reach: Floats, plain: Floats, alpha: float, margin: float | None
    ) -> Difference:
        names = self.ballots.systems[a], self.ballots.systems[b]
        if math.isinf(reach[a, b]):
            refusal = (self._too_few(a) or self._too_few(b)) or CannotCheck(
                f"No chain of votes links {names[0]} with {names[1]}. Have them meet."
            )
            return Difference(*names, refusal, refusal)
        gap, (down, up) = float(self.fit.logs[a] - self.fit.logs[b]), reach[[a, b], [b, a]].tolist()
        difference, half = self._estimate(a, b, reach, alpha), down if gap >= 0 else up
        chance, low, high = scipy.special.expit([gap, gap - down, gap + up]).tolist()
        within = None
        if margin is not None:
            within = True if low > 0.5 - margin else False if high < 0.5 - margin else None
        settled, for_margin = abs(gap) > half, None
        if margin and within is None:
            for_margin = self._more(a, b, gap + 2 * math.atanh(2 * margin), down, alpha)
        return Difference(
            *names,
            difference=difference,
            uncorrected=self._estimate(a, b, plain, ALPHA),
            settled=settled,
            worse=settled and gap < 0,
            within_margin=within,
            more_items=None if settled else self._more(a, b, gap, half, alpha),
            more_for_margin=for_margin,
            win_chance=Estimate(chance, low, high, difference.n, difference.rough),
        )

    def _more(self, a: int, b: int, distance: float, half: float, alpha: float) -> int | None:
        """Further votes for four chances in five of clearing a line that is this far away."""
        if abs(distance) <= 1e-9:
            return None
        groups, z = float(self.effective[[a, b]].min()), float(scipy.special.ndtri(1 - alpha / 2))
        error = half / float(_critical(np.array(groups), alpha))
        needed = ((z + Z_POWER) * error / distance) ** 2 * (groups + 2) + z * z / 2
        needed = max(needed, fewest_groups(alpha) + 2, 1.1 * groups)
        return math.ceil(len(self.ballots.share) * (needed / groups - 1))

    def blind_spot(self, system: int, baseline: int, alpha: float, margin: float | None) -> str:
        """Empty, or why the system might have escaped being shown worse than the baseline."""
        groups, fewest = int(self.groups[[system, baseline]].min()), fewest_groups(alpha) + 2
        if groups < fewest:
            return f"It takes {fewest} {self._unit}s to show any system worse. Add more."
        if not self.extremes:
            return ""
        pair = system, baseline
        if margin is None:
            errors = [strengths.gap_errors(self.covariance), *self.extremes.gap_errors]
            critical = _critical(self.effective[[*pair]], alpha).min()
            hides = self.extremes.least_gaps[pair] + critical * min(e[pair] for e in errors) < 0
        else:
            hides = self.gaps[pair] - self.reach(alpha)[pair] <= -2 * math.atanh(2 * margin)
        blank = counted(self.ballots.undecided.shape[1], "blank vote")
        return f"{blank} could hide that it is worse." if hides else ""

    @property
    def _unit(self) -> str:
        return "group" if any(self.ballots.clusters) else "vote"

    def _too_few(self, system: int) -> CannotCheck | None:
        name = self.ballots.systems[system]
        if self.groups[system] > 1:
            return None
        if self.records[system].sum() > 1:
            return CannotCheck(f"All votes on {name} are in one group. Add votes from others.")
        return CannotCheck(f"{name} has fewer than two votes. Add more.")

    def _rough(self, *systems: int) -> str:
        if self.fit.padded[systems[0]]:
            return "Some systems never lost or never won, so each was given one tie."
        groups = self.groups[list(systems)].min()
        return f"It rests on only {groups} {self._unit}s." if groups < FEW_GROUPS else ""

    def _error(self, slope: Floats) -> float:
        return math.sqrt(max(float(slope @ self.covariance @ slope), 0))

    def _estimate(self, a: int, b: int, reaches: Floats, alpha: float) -> Estimate:
        """One strength less another, which excludes zero just when their ratio excludes one."""
        gap, total = self.fit.logs[a] - self.fit.logs[b], float(self.strengths[[a, b]].sum())
        inwards, outwards = reaches[[a, b], [b, a]][:: 1 if gap >= 0 else -1]
        near, size, far = (total * math.tanh((abs(gap) + x) / 2) for x in (-inwards, 0, outwards))
        critical = float(_critical(self.effective[[a, b]].min(), alpha))
        reach = critical * self._error(strengths.slope(self.fit, a) - strengths.slope(self.fit, b))
        # The ratio leaves out the doubt about the pair's total, which is none for a lone pair.
        if total < 1 - 1e-9:
            near = min(near, size * math.exp(-reach / size)) if near > 0 else near
            far = min(max(far, size + reach), 1.0)
        low, value, high = (near, size, far) if gap >= 0 else (-far, -size, -near)
        votes = self.records[[a, b]].sum() - self.met[a, b]
        return Estimate(value, low, high, int(votes), self._rough(a, b))


def _critical(groups: Floats, alpha: float) -> Floats:
    freedom = np.maximum(groups - 1, 1)
    return scipy.special.stdtrit(freedom, 1 - alpha / 2) * np.sqrt((freedom + 1) / freedom)


def _notes(model: _Model, systems: list[Standing]) -> list[str]:
    clusters = model.ballots.clusters
    notes = ["Strengths are Bradley-Terry's and sum to 1. A tie is half a win for each side."]
    if any(s.pool for s in systems):
        notes.append("Each set's strengths sum to 1, and say nothing about another set's.")
    if any(clusters):
        notes.append(
            f"The sample is the {counted(len(clusters), 'group')}, so more votes {IN_NEW_GROUPS}"
        )
    if sample := model.ballots.sample:
        return [
            *notes,
            f"Strengths estimate people's, from their votes on {sample.rated.sum():,} of the "
            f"{len(sample.rated):,} pairs. Records and slices are the judge's own. A count of more "
            "votes is of pairs, with people voting on the same share.",
        ]
    if model.extremes:
        notes.append("Intervals and verdicts allow for the blank votes going either way.")
    records = [(s.system, s.record) for s in systems if s.record and sum(s.record)]
    for what, side, limit in (("lost", 0, "upper"), ("won", 2, "lower")):
        if names := [name for name, record in records if record[side] == sum(record)]:
            notes.append(f"{listed(names)} never {what}, so the votes set no {limit} limit.")
    if model.fit.padded.any():
        notes.append("Some systems never lost to the rest, so each system was given one tie.")
    return notes
