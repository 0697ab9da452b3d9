"""How far the votes that have no winner could move each system's strength."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from assay.stats import strengths
from assay.stats.codes import add_up
from assay.stats.columns import Floats
from assay.stats.leaderboard.ballots import Ballots

#: Systems share fits once a fit each would go through more votes and pairs than this in all.
MOST_WORK = 1_000_000
FEWEST_TEAMS = 8


@dataclass(frozen=True, eq=False)
class Extremes:
    """Each system's figures with every blank vote against it (row 0), and for it (row 1).

    `logs` are its log strengths, `errors` those of its gap to each system, and `odds` the log-odds
    of its strength with their error.
    """

    logs: Floats
    errors: Floats
    odds: Floats

    @classmethod
    def of(cls, ballots: Ballots, seen: strengths.Fit) -> "Extremes | None":
        """None if no blank could count. One between sets that never met says nothing of either."""
        a, b, groups = ballots.undecided
        a, b, groups = ballots.undecided[:, seen.pools[a] == seen.pools[b]]
        if not len(a):
            return None
        size, pull = len(seen.logs), strengths.sensitivity(seen)
        first, second = np.append(ballots.first, a), np.append(ballots.second, b)
        groups = np.append(ballots.groups, groups)

        def fill_for(pulls: Floats, side: int) -> Floats:
            """A vote between two others counts too: a system is measured against them."""
            return (((pulls[a] - pulls[b]).round(9) > 0) == side).astype(float)

        def filled(fill: Floats) -> tuple[strengths.Fit, Floats]:
            share = np.append(ballots.share, fill)
            fit = strengths.fit(
                strengths.win_table(first, second, share, size, np.ones(len(share)))
            )
            return fit, strengths.covariance(fit, first, second, share, groups)

        # A team's fit has most of each member's blanks its way, and lends it a start and errors.
        teams = min(size, max(MOST_WORK // (size**2 + len(first)), FEWEST_TEAMS))
        logs, errors, odds = np.empty((2, size)), np.empty((2, size, size)), np.empty((2, size, 2))
        for side, team in product(range(2), range(teams)):
            shared = fill_for(pull[team::teams].sum(axis=0), side)
            start, spread = filled(shared)
            refit = strengths.refitter(start)
            for system in range(team, size, teams):
                turned = fill_for(pull[system], side) - shared
                gained = add_up(a, turned, size) - add_up(b, turned, size)
                quick = refit(gained) if gained.any() else start
                fit, covariance = (quick, spread) if quick else filled(shared + turned)
                logs[side, system] = fit.logs[system]
                errors[side, system] = strengths.gap_errors(covariance, system)
                odds[side, system] = strengths.log_odds(fit, covariance, system)
        return cls(logs, errors, odds)

    @property
    def least_gaps(self) -> Floats:
        """The least that each log strength could lead each other one by."""
        return self.logs[0][:, None] - self.logs[1]

    @property
    def gap_errors(self) -> Floats:
        """Two errors for each of `least_gaps`: with the one at worst, and the other at best."""
        return np.array([self.errors[0], self.errors[1].T])
