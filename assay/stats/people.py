"""What people said about each item, from a table of raters by items."""

import numpy as np

from assay.results import CannotCheck
from assay.stats.bootstrap import quotient
from assay.stats.codes import combine, examples
from assay.stats.columns import Codes, Column, Floats, Mask, numbers, sorted_levels

NO_OVERLAP = CannotCheck(
    "No item has ratings from two people. Have a second person rate some of the same items."
)


def human_mean(people: Column) -> Floats:
    """Each item's mean rating, whatever the order of its raters. NaN where nobody rated.

    `people` has a row for each rater and a column for each item. Returns an array.
    """
    ratings = packed(numbers(people, "people", 2))
    return quotient(np.nansum(ratings, axis=0), np.sum(~np.isnan(ratings), axis=0))


def leaders(ratings: Floats) -> tuple[Codes, Floats]:
    """The item and value of each rating that no other on its item outnumbers."""
    items, values, votes = tally(ratings)
    most = np.zeros(ratings.shape[1])
    np.maximum.at(most, items, votes)
    leading = votes == most[items]
    return items[leading], values[leading]


def packed(ratings: Floats) -> Floats:
    """Each item's ratings in ascending order, gaps last, without rows that are all gaps."""
    return np.sort(ratings, axis=0)[: np.sum(~np.isnan(ratings), axis=0).max(initial=0)]


def overlapping(ratings: Floats) -> tuple[Mask, Floats]:
    """Which items have two or more ratings, and those ratings, packed."""
    used = np.sum(~np.isnan(ratings), axis=0) > 1
    return used, packed(ratings[:, used])


def tally(ratings: Floats) -> tuple[Codes, Floats, Floats]:
    """In order of item: each item, each value that it got, and how often."""
    given = ~np.isnan(ratings)
    items, values = np.nonzero(given)[1], ratings[given]
    cells = combine(items, sorted_levels(values)[1])
    rows = examples(cells)
    return items[rows], values[rows], np.bincount(cells).astype(float)
