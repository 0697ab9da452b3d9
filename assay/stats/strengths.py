"""The model of Bradley and Terry (1952), fitted by Newton's method. A tie is half a win each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from assay.stats.codes import add_up, combine, count, examples, sparse
from assay.stats.columns import Codes, Floats, Mask

MOST_STEPS = 200
QUICK_STEPS, CLOSE = 40, 5e-3


@dataclass(frozen=True)
class Fit:
    """`logs` are log strengths, and `pools` numbers the sets of systems that votes connect.

    Where some systems never lost to the rest, the likelihood has no maximum. Each system of such a
    pool is `padded` with about one tie, shared among those that it met.
    """

    logs: Floats
    pools: Codes
    padded: Mask
    wins: Floats

    @cached_property
    def strengths(self) -> Floats:
        """They sum to 1 in each pool."""
        tops = np.full(count(self.pools), -np.inf)
        np.maximum.at(tops, self.pools, self.logs)
        raw = np.exp(self.logs - tops[self.pools])
        return raw / add_up(self.pools, raw)[self.pools]


def win_table(first: Codes, second: Codes, share: Floats, size: int, weights: Floats) -> Floats:
    """How often each system beat each other one. `share` is the first's: 1, a half or 0."""
    won = add_up(first * size + second, weights * share, size * size)
    lost = add_up(second * size + first, weights * (1 - share), size * size)
    return (won + lost).reshape(size, size)


def fit(wins: Floats) -> Fit:
    """The strengths that make a table of wins most likely."""
    pools = scipy.sparse.csgraph.connected_components(wins > 0, connection="weak")[1].astype(
        np.intp
    )
    circles = scipy.sparse.csgraph.connected_components(wins > 0, connection="strong")[1]
    padded = np.isin(pools, pools[circles != circles[examples(pools)][pools]])
    table = wins + _one_vote_each(wins) / 2 * padded[:, None]
    logs, met = np.zeros(len(wins)), table + table.T
    for _ in range(MOST_STEPS):
        chances = _chances(logs)
        slope = (table - met * chances).sum(axis=1)
        step = np.linalg.solve(_anchored(met * chances * chances.T, pools), slope)
        # A full step overshoots where a pair's chances are far from even.
        longest = np.abs((step[:, None] - step)[met > 0]).max(initial=0)
        logs += step / max(longest, 1)
        if longest < 1e-10:
            break
    return Fit(logs, pools, padded, wins)


def refitter(fitted: Fit) -> Callable[[Floats], Fit | None]:
    """A quick fit for the same meetings with other winners, given the wins that each system gains.

    Its steps rescale this fit's information, and so solve nothing. It gives None if they do not
    settle. Only the `logs` of the fit that it gives are new.
    """
    size, inverse = len(fitted.logs), sensitivity(fitted)
    met, extra = fitted.wins + fitted.wins.T, _one_vote_each(fitted.wins)
    a, b = np.nonzero(np.triu(met))
    won, votes, ties = fitted.wins.sum(axis=1), met.sum(axis=1), extra.sum(axis=1)
    met, extra = met[a, b], extra[a, b]

    def expect(logs: Floats, meetings: Floats) -> tuple[Floats, Floats]:
        """Each system's expected wins, and the information on it."""
        raw = np.exp(logs)
        chances = (own := raw[a]) / (own + raw[b])
        spread = (wins := meetings * chances) * (1 - chances)
        expected = add_up(a, wins, size) + add_up(b, meetings - wins, size)
        return expected, add_up(a, spread, size) + add_up(b, spread, size) + 1e-12

    known = expect(fitted.logs, met + extra * fitted.padded[a])[1]

    def refit(gained: Floats) -> Fit | None:
        logs, wins = fitted.logs.copy(), won + gained
        padded = np.isin(fitted.pools, fitted.pools[np.minimum(wins, votes - wins) < 1e-9])
        wins, meetings = wins + ties * padded / 2, met + extra * padded[a]
        for _ in range(QUICK_STEPS):
            expected, information = expect(logs, meetings)
            scale = np.sqrt(known / information)
            step = scale * (inverse @ (scale * (wins - expected)))
            logs += step / max(longest := np.abs(step).max(), 1)
            if longest < CLOSE:
                return replace(fitted, logs=logs)
        return None

    return refit


def covariance(
    fitted: Fit, first: Codes, second: Codes, share: Floats, groups: Codes, unseen: float = 0.5
) -> Floats:
    """The log strengths' covariance, clustered by group.

    It is the sandwich of Liang and Zeger (1986). The spread of one more decisive vote for each
    system is added, or a run of ties or of wins would pass for certainty. `unseen` is that vote's
    residual.
    """
    size, chances = len(fitted.logs), _chances(fitted.logs)
    extra, inverse = _one_vote_each(fitted.wins), sensitivity(fitted)
    residuals = share - chances[first, second]
    systems, twice = np.concatenate([first, second]), np.tile(groups, 2)
    scores = sparse(np.concatenate([residuals, -residuals]), twice, systems, (count(groups), size))
    spread = (scores.T @ scores).toarray() + _laplacian(extra * unseen**2)
    return inverse @ spread @ inverse


def sensitivity(fitted: Fit) -> Floats:
    """The inverse information. A win of a over b moves the logs by column a less column b."""
    chances, extra = _chances(fitted.logs), _one_vote_each(fitted.wins)
    met = fitted.wins + fitted.wins.T + extra * fitted.padded[:, None]
    return np.linalg.inv(_anchored(met * chances * chances.T, fitted.pools))


def gap_errors(covariance: Floats, of: int | slice = slice(None)) -> Floats:
    """The standard error of each log strength, or the one `of`, less each other one."""
    own = np.diag(covariance)
    return np.sqrt(np.maximum(own[of, None] + own - 2 * covariance[of], 0))


def log_odds(fitted: Fit, covariance: Floats, system: int) -> tuple[float, float]:
    """The log-odds of one system's strength, and their standard error."""
    value, moves = float(fitted.strengths[system]), slope(fitted, system)
    error = math.sqrt(max(float(moves @ covariance @ moves), 0))
    return float(scipy.special.logit(value)), error / max(value * (1 - value), 1e-300)


def slope(fitted: Fit, system: int) -> Floats:
    """How the system's strength moves with each log strength."""
    moves = -fitted.strengths * (fitted.pools == fitted.pools[system])
    moves[system] += 1
    return moves * fitted.strengths[system]


def groups_of(first: Codes, second: Codes, groups: Codes, size: int) -> tuple[Codes, Floats]:
    """How many groups each system is in, and how many equally large ones would tell as much."""
    systems = np.concatenate([first, second])
    cells = combine(systems, np.tile(groups, 2))
    votes, owner = np.bincount(cells).astype(float), systems[examples(cells)]
    effective = add_up(owner, votes, size) ** 2 / np.maximum(add_up(owner, votes**2, size), 1)
    return np.bincount(owner, None, size), effective


def _chances(logs: Floats) -> Floats:
    return scipy.special.expit(logs[:, None] - logs)


def _one_vote_each(wins: Floats) -> Floats:
    met = wins + wins.T
    totals = np.maximum(met.sum(axis=1), 1e-12)
    return met / np.minimum(totals[:, None], totals)


def _laplacian(weights: Floats) -> Floats:
    return np.diag(weights.sum(axis=1)) - weights


def _anchored(weights: Floats, pools: Codes) -> Floats:
    """The information, made invertible by holding each pool's mean still."""
    return _laplacian(weights) + (pools[:, None] == pools)
