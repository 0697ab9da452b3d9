"""A simulated monitor with a known fault. The demo shows it and the benchmark grades on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from assay.drift.causes import Cause
from assay.drift.runs import Run
from assay.drift.watch import Key

# The variance of one score, in all 1, is split among these.
SIZE, TOPIC, WRITING, JUDGING = np.sqrt([0.25, 0.35, 0.25, 0.15])


@dataclass(frozen=True)
class Simulation:
    """Each run scores `n` of `pool` inputs and judges a golden set again. Longer inputs are harder.

    From run `onset`, counted from 0, the fault lowers scores by `drop` SDs. For the inputs that
    means that half of each sample is new, and longer. With `pool=0` no input ever recurs.
    """

    fault: Cause | None
    onset: int
    drop: float = 0.5
    n: int = 50
    pool: int = 150
    golden: int = 50
    run_sd: float = 0.07
    judge_sd: float = float(JUDGING)
    mean: float = 0.0
    sd: float = 1.0
    metric: str = "score"

    def checks(self, random: np.random.Generator, runs: int) -> Iterator[dict[Key, Run]]:
        pool = random.normal(size=(self.pool, 2))
        names, golden = self._golden()
        for at in range(runs):
            fault = self.fault if at >= self.onset else None
            judge = -self.drop * (fault in (Cause.JUDGE, Cause.BOTH))
            judged = golden + judge + random.normal(0, self.run_sd / 2)
            judged += random.normal(0, self.judge_sd, self.golden)
            yield {
                Key(self.metric): self._fresh(random, at, pool, fault, judge),
                Key(self.metric, golden=True): Run.of_scores(
                    str(at + 1), self._scaled(judged), names
                ),
            }

    def people(self, random: np.random.Generator) -> dict[str, float]:
        """What simulated people make of the golden outputs."""
        names, golden = self._golden()
        scores = self._scaled(random.normal(golden, 0.6))
        return dict(zip(names, scores.tolist(), strict=True))

    def _golden(self) -> tuple[list[str], np.ndarray]:
        """The golden outputs' true quality, spread evenly from poor to good."""
        quality = scipy.special.ndtri((np.arange(self.golden) + 0.5) / self.golden)
        names = [f"golden-{at + 1}" for at in range(self.golden)]
        return names, quality * np.sqrt(1 - self.judge_sd**2)

    def _fresh(
        self,
        random: np.random.Generator,
        at: int,
        pool: np.ndarray,
        fault: Cause | None,
        judge: float,
    ) -> Run:
        longer = self.n // 2 if fault == Cause.INPUTS else 0
        old = random.choice(self.pool, self.n - longer if self.pool else 0, replace=False)
        size, topic = np.vstack([pool[old], random.normal(size=(self.n - len(old), 2))]).T
        size[self.n - longer :] += 2 * self.drop / SIZE
        level = judge - self.drop * (fault in (Cause.SUBJECT, Cause.BOTH))
        scores = level + random.normal(0, self.run_sd) - SIZE * size + TOPIC * topic
        scores += random.normal(0, np.hypot(WRITING, JUDGING), self.n)
        names = [f"input-{item + 1}" for item in old]
        names += [f"new-{at + 1}-{item + 1}" for item in range(self.n - len(old))]
        return Run.of_scores(str(at + 1), self._scaled(scores), names, (900 + 150 * size).round())

    def _scaled(self, scores: np.ndarray) -> np.ndarray:
        return (self.mean + self.sd * scores).round(2)
