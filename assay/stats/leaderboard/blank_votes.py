"""How far the votes that have no winner could move each system's strength."""

from dataclasses import dataclass

import numpy as np

from assay.stats import strengths
from assay.stats.columns import Floats
from assay.stats.leaderboard.ballots import Ballots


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
        # A vote between two others moves a system too, if it is measured against one of them.
        helps = (pull[:, a] - pull[:, b]).round(9) > 0
        fills, uses = np.unique(np.vstack([~helps, helps]), axis=0, return_inverse=True)
        logs, errors, odds = np.empty(2 * size), np.empty((2 * size, size)), np.empty((2 * size, 2))
        for at, fill in enumerate(fills):
            share = np.append(ballots.share, fill)
            wins = strengths.win_table(first, second, share, size, np.ones(len(share)))
            fit = strengths.fit(wins)
            covariance = strengths.covariance(fit, first, second, share, groups)
            own = strengths.gap_errors(covariance)
            for row in np.flatnonzero(uses == at).tolist():
                system = row % size
                logs[row], errors[row] = fit.logs[system], own[system]
                odds[row] = strengths.log_odds(fit, covariance, system)
        return cls(logs.reshape(2, size), errors.reshape(2, size, size), odds.reshape(2, size, 2))

    @property
    def least_gaps(self) -> Floats:
        """The least that each log strength could lead each other one by."""
        return self.logs[0][:, None] - self.logs[1]

    @property
    def gap_errors(self) -> Floats:
        """Two errors for each of `least_gaps`: with the one at worst, and the other at best."""
        return np.array([self.errors[0], self.errors[1].T])
