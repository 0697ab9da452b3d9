"""A judge's votes on many pairs, corrected by people's on a random sample of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from assay.errors import InputError
from assay.results import CannotCheck
from assay.stats import strengths
from assay.stats.codes import count, sparse
from assay.stats.columns import Codes, Column, Floats, Mask, numbers, same_length

#: The sample must hold this many of each system's pairs.
FEWEST_PAIRS = 10
#: Keeps the regression finite where people never differ from the judge, or a system never loses.
RIDGE = 0.1


@dataclass(frozen=True, eq=False)
class PeopleSample:
    """For each pair, people's share for the first system or NaN, and its chance of being drawn."""

    human: Floats
    chances: Floats

    @classmethod
    def of(cls, human: Column, probabilities: Column | None, pairs: int) -> "PeopleSample":
        """From columns as users pass them, or raise `InputError`."""
        shares = numbers(human, "human")
        chances = (
            np.ones(pairs) if probabilities is None else numbers(probabilities, "probabilities")
        )
        same_length(system=range(pairs), human=shares, probabilities=chances)
        if ((shares < 0) | (shares > 1)).any():
            raise InputError("human must be the first system's share of the votes, from 0 to 1.")
        if not ((chances > 0) & (chances <= 1))[~np.isnan(shares)].all():
            raise InputError("probabilities must be above 0 and at most 1 where people voted.")
        return cls(shares, chances)

    @property
    def rated(self) -> Mask:
        return ~np.isnan(self.human)

    def take(self, chosen: Mask) -> "PeopleSample":
        return PeopleSample(self.human[chosen], self.chances[chosen])

    def refusal(self, first: Codes, second: Codes, systems: Sequence[str]) -> CannotCheck | None:
        """Why this sample cannot correct every system, if it cannot."""
        size, rated = len(systems), self.rated
        pairs = np.bincount(np.append(first[rated], second[rated]), minlength=size)
        if pairs.min() < FEWEST_PAIRS:
            return CannotCheck(
                f"People's sample must hold {FEWEST_PAIRS} pairs of each system, and has "
                f"{pairs.min()} of {systems[int(pairs.argmin())]}. Have them vote on more."
            )
        ties = np.full(len(first), 0.5)
        sampled, whole = (
            count(strengths.fit(strengths.win_table(first, second, ties, size, weights)).pools)
            for weights in (rated * 1.0, np.ones(len(first)))
        )
        if sampled > whole:
            return CannotCheck("In people's sample, some sets of systems never met. Add votes.")
        return None

    def shares(
        self, first: Codes, second: Codes, judged: Floats, size: int
    ) -> tuple[Floats, Floats, float]:
        """The shares to fit strengths to, those to take their variance from, and one vote's weight.

        A weighted logistic regression on the sample predicts people's share of every pair from the
        judge's pick and the two systems. Its errors add up to nothing for each system, so strengths
        fitted to the predictions are the augmented estimator of Robins, Rotnitzky and Zhao (1994):
        right for any judge, and surer for a good one. For the variance, a sampled pair also carries
        its weighted error, as it would be had the pair been left out of the regression.
        """
        pairs, rated = len(first), self.rated
        ones = np.ones(pairs)
        columns = np.column_stack([first, second, np.full((pairs, 2), (size, size + 1))])
        terms = np.column_stack([ones, -ones, np.nan_to_num(2 * judged - 1), ones])
        design = sparse(
            terms.ravel(), np.arange(pairs).repeat(4), columns.ravel(), (pairs, size + 2)
        )
        weights = 1 / self.chances[rated]
        weights, seen, own = weights / weights.mean(), design[rated], columns[rated]
        slopes = np.zeros(size + 2)
        for _ in range(strengths.MOST_STEPS):
            fitted = scipy.special.expit(seen @ slopes)
            errors, heft = self.human[rated] - fitted, weights * fitted * (1 - fitted)
            information = (seen.T @ seen.multiply(heft[:, None])).toarray()
            inverse = np.linalg.inv(information + RIDGE * np.eye(size + 2))
            step = inverse @ (seen.T @ (weights * errors) - RIDGE * slopes)
            slopes += step / max(np.abs(step).max(), 1)
            if np.abs(step).max() < 1e-9:
                break
        blocks = inverse[own[:, :, None], own[:, None, :]]
        leverage = heft * np.einsum("ij,ijk,ik->i", terms[rated], blocks, terms[rated])
        predicted, stands_for = scipy.special.expit(design @ slopes), pairs / int(rated.sum())
        spread = predicted.copy()
        spread[rated] += stands_for * weights * errors / (1 - leverage)
        # A small sample may show none of the judge's errors, so one more is allowed for.
        return predicted, spread, stands_for - 0.5
