"""Simulated series whose truth is known, for the drift benchmark and its quick tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from assay.drift.runs import Floats, Run

Random = np.random.Generator
# Scores for one run, from the generator, their number, and the run's level in SDs of one score.
Scores = Callable[[Random, int, float], Floats]


def normal(random: Random, n: int, level: float) -> Floats:
    return random.normal(level, 1, n)


def skewed(random: Random, n: int, level: float) -> Floats:
    """Mostly near the top, with a long tail of bad scores."""
    return level - random.exponential(1, n)


def heavy_tailed(random: Random, n: int, level: float) -> Floats:
    return level - random.lognormal(0, 1, n) / 2.16


def stars(random: Random, n: int, level: float) -> Floats:
    """Ratings from 1 to 5, about half of them 5."""
    return np.clip(random.normal(4.5 + 1.2 * level, 1, n).round(), 1, 5)


def nearly_all_fives(random: Random, n: int, level: float) -> Floats:
    return 5 - passing(0.002)(random, n, -level)


def passing(rate: float) -> Scores:
    def scores(random: Random, n: int, level: float) -> Floats:
        sd = np.sqrt(rate * (1 - rate))
        # On the log-odds scale a rate stays within 0 and 1; near 1 its bad runs are far worse.
        chance = expit(logit(rate) + level / max(sd, 0.2))
        return (random.random(n) < chance).astype(float)

    return scores


@dataclass(frozen=True)
class World:
    scores: Scores = normal
    n: tuple[int, int] = (50, 50)
    run_sd: float = 0.07
    baseline: int = 20
    mean_times: float | None = None  # Keep only each run's mean, times this, and n.
    pool: int = 0  # Draw items from this many, whose ease is 70% of the variance.
    blank: float = 0  # Each score is left unscored with this chance.

    def runs(self, random: Random, later: int, drop: float = 0, after: int = 0) -> list[Run]:
        """The baseline and `later` runs, of which all but the first `after` are `drop` SD lower."""
        ease = random.normal(0, np.sqrt(0.7), self.pool)
        levels = random.normal(0, self.run_sd, self.baseline + later)
        levels[self.baseline + after :] -= drop
        return [self._run(random, str(at), level, ease) for at, level in enumerate(levels)]

    def _run(self, random: Random, label: str, level: float, ease: Floats) -> Run:
        n = int(random.integers(self.n[0], self.n[1] + 1))
        if self.pool:
            items = random.choice(self.pool, n, replace=False)
            latent = level + ease[items] + random.normal(0, np.sqrt(0.3), n)
            return Run.of_scores(
                label, latent if self.scores is normal else latent > -0.8, items.tolist()
            )
        scores = self.scores(random, n, level)
        if self.blank:
            scores[random.random(n) < self.blank] = np.nan
        if self.mean_times:
            digits = 1 if self.mean_times == 100 else 3
            return Run.of_mean(label, round(scores.mean() * self.mean_times, digits), n)
        return Run.of_scores(label, scores)


TARGET = "50 scores, 20 baseline runs, run SD 0.07"
WORLDS = {
    TARGET: World(),
    "no run-to-run variation": World(run_sd=0),
    "run SD 0.2": World(run_sd=0.2),
    "run SD 1": World(run_sd=1),
    "1,000 scores a run": World(n=(1000, 1000)),
    "5 scores a run": World(n=(5, 5)),
    "5 to 200 scores a run": World(n=(5, 200)),
    "5 baseline runs": World(baseline=5),
    "5 baseline runs, run SD 0.3": World(baseline=5, run_sd=0.3),
    "2 baseline runs": World(baseline=2),
    "skewed scores": World(skewed),
    "heavy-tailed scores": World(heavy_tailed),
    "ratings of 1 to 5": World(stars),
    "ratings, nearly all 5": World(nearly_all_fives),
    "pass rate 50%": World(passing(0.5)),
    "pass rate 98%": World(passing(0.98)),
    "pass rate 99.9%": World(passing(0.999)),
    "pass rate 2%": World(passing(0.02)),
    "pass rate 80%, 5 a run": World(passing(0.8), n=(5, 5)),
    "pass rate 80%, 1 a run": World(passing(0.8), n=(1, 1)),
    "single scores": World(n=(1, 1)),
    "single skewed scores": World(skewed, n=(1, 1)),
    "single ratings of 1 to 5": World(stars, n=(1, 1)),
    "percentages with n": World(passing(0.77), n=(90, 140), mean_times=100),
    "fractions with n": World(passing(0.95), n=(90, 140), mean_times=1),
    "means with n of 10 to 200": World(n=(10, 200), mean_times=1),
    "the same 50 items": World(pool=50),
    "the same 50 items, pass or fail": World(passing(0.8), pool=50),
    "50 of 200 items": World(pool=200),
    "1 baseline run, same items, run SD 0": World(pool=50, baseline=1, run_sd=0),
    "5% of scores blank": World(blank=0.05),
    "25% of scores blank": World(blank=0.25),
}
