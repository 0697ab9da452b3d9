"""One run of one metric: its scores, or only their mean and count."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assay.errors import InputError

Floats = NDArray[np.float64]

# Third powers of scores are summed, and must stay finite.
LARGEST_SCORE = 1e15


@dataclass(frozen=True, eq=False)
class Run:
    """Build one with `of_scores` or `of_mean`. A run with `n == 0` failed: it has no score.

    `unscored` counts the results that were left out of `n`. It is None where that is not known.
    """

    label: str
    mean: float
    n: int
    sd: float | None = None
    scores: Floats | None = None
    items: tuple[str, ...] | None = None
    inputs: Floats | None = None
    unscored: int | None = 0

    @property
    def size(self) -> int:
        """The number of results, scored or not."""
        return self.n + (self.unscored or 0)

    @classmethod
    def of_scores(
        cls,
        label: str,
        scores: ArrayLike,
        items: Sequence[str] | None = None,
        inputs: ArrayLike | None = None,
    ) -> Self:
        """NaN and None are unscored: counted, and left out.

        `items` names what each score is for. `inputs` gives one number that describes each
        item's input, such as its length, and helps to name the cause of a drop.
        """
        values = _numbers(label, "scores", scores)
        sizes = None if inputs is None else _numbers(label, "inputs", inputs)
        for name, beside in (("items", items), ("inputs", sizes)):
            if beside is not None and len(beside) != len(values):
                raise InputError(f"Run {label} has {len(values)} scores but {len(beside)} {name}.")
        kept = np.flatnonzero(~np.isnan(values))
        unscored = len(values) - len(kept)
        if not len(kept):
            return cls(label, 0.0, 0, unscored=unscored)
        values = values[kept]
        constant = values.min() == values.max()  # Summing would leave a spread of 1e-17.
        return cls(
            label,
            mean=float(values[0] if constant else values.mean()),
            n=len(values),
            sd=None if len(values) == 1 else 0.0 if constant else float(values.std(ddof=1)),
            scores=values,
            items=None if items is None else tuple(str(items[at]) for at in kept.tolist()),
            inputs=None if sizes is None or np.isnan(sizes[kept]).any() else sizes[kept],
            unscored=unscored,
        )

    @classmethod
    def of_mean(
        cls, label: str, mean: float, n: int, sd: float | None = None, unscored: int = 0
    ) -> Self:
        """A run known only by its mean and its number of scores, and perhaps their SD."""
        given = [mean, n, sd or 0, unscored]
        mean, count, spread, blank = _numbers(label, "mean, n, sd and unscored", given)
        for name, said, number in (("n", n, count), ("unscored", unscored, blank)):
            if not (number >= 0 and number.is_integer()):
                raise InputError(f"Run {label}: {name} is {said}, but must be a whole number.")
        if not spread >= 0:
            raise InputError(f"Run {label}: sd is {sd}, but cannot be negative.")
        if count == 0 or math.isnan(mean):
            return cls(label, 0.0, 0, unscored=int(count + blank))
        if count == 1:
            return replace(cls.of_scores(label, [mean]), unscored=int(blank))
        sd = None if sd is None else float(spread)
        return cls(label, float(mean), int(count), sd, unscored=int(blank))

    @classmethod
    def from_json(cls, label: str, stored: Mapping[str, Any]) -> Self:
        """From `{"scores", "items", "inputs"}` or `{"mean", "n", "sd", "unscored"}`."""
        if isinstance(stored, Mapping) and "scores" in stored:
            items = stored.get("items")
            if not isinstance(items, list | tuple | None):
                raise InputError(f"Run {label}: items must be a list of names, one per score.")
            return cls.of_scores(label, stored["scores"], items, stored.get("inputs"))
        if isinstance(stored, Mapping) and "mean" in stored:
            n, unscored = stored.get("n", 1), stored.get("unscored") or 0
            return cls.of_mean(label, stored["mean"], n, stored.get("sd"), unscored)
        raise InputError(
            f'Run {label}: give each metric as {{"scores": [...]}} or {{"mean", "n"}}.'
        )

    def as_json(self) -> dict[str, Any]:
        """The scores alone. A sent run is known by their hash, so `unscored` stays out."""
        if self.scores is None:
            return {"mean": self.mean, "n": self.n} | ({} if self.sd is None else {"sd": self.sd})
        stored: dict[str, Any] = {"scores": self.scores.tolist()}
        if self.items is not None:
            stored["items"] = list(self.items)
        if self.inputs is not None:
            stored["inputs"] = self.inputs.tolist()
        return stored


def pooled_scores(runs: Sequence[Run]) -> Floats | None:
    """All the runs' scores, or None if any run is only a mean."""
    scores = [run.scores for run in runs if run.scores is not None]
    return np.concatenate(scores) if scores and len(scores) == len(runs) else None


def _numbers(label: str, name: str, given: Any) -> Floats:
    try:
        numbers = np.array(given, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Run {label}: {name} must be numbers ({error}).") from error
    if numbers.ndim != 1:
        raise InputError(f"Run {label}: {name} must be a flat list of numbers.")
    if (np.abs(numbers) > LARGEST_SCORE).any():
        raise InputError(f"Run {label}: {name} must lie within ±{LARGEST_SCORE:.0e}.")
    return numbers
