"""What the baseline knows of each item, so that a later score is compared with its own past."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from assay.drift.runs import Floats, Run


@dataclass(frozen=True, eq=False)
class ItemHistory:
    """Per item of the baseline: its number of scores, their sum, and their sum net of runs."""

    index: dict[str, int]
    counts: Floats
    sums: Floats
    offsets: Floats

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self | None:
        names = dict.fromkeys(item for run in runs for item in run.items or ())
        if not names:
            return None
        index = {name: at for at, name in enumerate(names)}
        history = cls(index, *np.zeros((3, len(index))))
        for run in runs:
            at, scores = history.recurring(run)
            np.add.at(history.counts, at, 1)
            np.add.at(history.sums, at, scores)
            np.add.at(history.offsets, at, scores - run.mean)
        return history

    def positions(self, run: Run) -> NDArray[np.intp]:
        """Where each of the run's items stands in the arrays; -1 for one never seen."""
        if run.items is None:
            return np.full(0 if run.scores is None else run.n, -1)
        return np.fromiter(map(self.index.get, run.items, repeat(-1)), np.intp, run.n)

    def recurring(self, run: Run) -> tuple[NDArray[np.intp], Floats]:
        """The positions and scores of the run's items that the baseline holds."""
        at = self.positions(run)
        return at[at >= 0], np.empty(0) if run.scores is None else run.scores[at >= 0]

    def tally(self, runs: Sequence[Run]) -> tuple[Floats, Floats]:
        """The sum and the number of these runs' scores, per item of the baseline."""
        at, scores = (np.concatenate(part) for part in zip(*map(self.recurring, runs), strict=True))
        size = len(self.index)
        return np.bincount(at, scores, size).astype(float), np.bincount(at, None, size).astype(
            float
        )

    def changes(self, runs: Sequence[Run]) -> tuple[NDArray[np.intp], Floats, Floats]:
        """The positions of the items that recur in these runs, and their means before and now."""
        sums, counts = self.tally(runs)
        at = np.flatnonzero(counts)
        return at, self.sums[at] / self.counts[at], sums[at] / counts[at]

    def ease(self, run: Run) -> tuple[float, float]:
        """How much easier than usual the run's items are, and the share of them never seen."""
        at, _ = self.recurring(run)
        return float((self.offsets[at] / self.counts[at]).sum() / run.n), 1 - len(at) / run.n

    def net_of_items(self, run: Run) -> tuple[Run, float]:
        """A baseline run less its items' ease in the other runs, and the share not in those.

        Leaving the run's own scores out makes it as noisy as a later run will be.
        """
        if run.items is None or run.scores is None:
            return run, 1.0
        at = self.positions(run)
        _, own = np.unique(at, return_inverse=True)
        others = self.counts[at] - np.bincount(own)[own]
        offsets = self.offsets[at] - np.bincount(own, run.scores - run.mean)[own]
        ease = np.where(others > 0, offsets / np.maximum(others, 1), 0)
        return Run.of_scores(run.label, run.scores - ease), float((others == 0).mean())
