"""Weighted counts of the pairs that a permutation puts out of order, for Kendall's tau."""

import math

import numpy as np

from assay.stats.codes import Bins
from assay.stats.columns import Codes, Floats


def inverted_weight(order: Codes, weights: Floats) -> Floats:
    """For each place, the weight of the places that are out of order with it. O(n log n).

    A radix sort from the highest bit: among entries that agree so far, one whose next bit is 0 is
    out of order with every earlier one whose bit is 1.
    """
    size = len(order)
    bits = (size - 1).bit_length()
    keys = np.concatenate([order, np.arange(size, 2**bits)])
    by_key = np.zeros(2**bits)
    by_key[order] = weights
    earlier_larger = np.zeros(2**bits)
    for bit in reversed(range(bits)):
        half = 2**bit
        high = (keys & half).astype(bool)
        zeros, ones = np.flatnonzero(~high), np.flatnonzero(high)
        passed = (by_key[keys] * high).reshape(-1, 2 * half).cumsum(axis=1).ravel()
        earlier_larger[keys[zeros]] += passed[zeros]
        keys = np.hstack([keys[zeros].reshape(-1, half), keys[ones].reshape(-1, half)]).ravel()
    earlier, smaller = np.cumsum(weights) - weights, (np.cumsum(by_key) - by_key)[order]
    return 2 * earlier_larger[order] + smaller - earlier


class Inversions:
    """The total weight of inverted pairs for many columns of weights, by matrix products.

    Places and values are both cut into strips. Pairs that share a strip are compared directly;
    the rest are compared through the table of strips.
    """

    def __init__(self, order: Codes) -> None:
        self.size = len(order)
        self.strips = math.ceil(self.size / max(64, 1.5 * math.sqrt(self.size)))
        self.width = math.ceil(self.size / self.strips)
        order = np.concatenate([order, np.arange(self.size, self.strips * self.width)])
        self.places = np.argsort(order)
        self.by_place = self._inverted(order)
        self.by_value = self._inverted(self.places // self.width)
        cells = np.arange(len(order)) // self.width * self.strips + order // self.width
        self.table = Bins(cells[: self.size], self.strips**2)

    def total(self, weights: Floats) -> Floats:
        padded = np.zeros((len(self.places), weights.shape[1]), weights.dtype)
        padded[: self.size] = weights
        within = self._within(self.by_place, padded)
        if self.strips == 1:
            return within
        within += self._within(self.by_value, padded.take(self.places, axis=0))
        table = self.table.add(weights).reshape(self.strips, self.strips, -1)
        after = np.triu(np.ones((self.strips, self.strips), weights.dtype), 1)
        later = (after @ table.reshape(self.strips, -1)).reshape(table.shape)
        return within + np.einsum("ijb,ijb->b", later, after @ table)

    def _inverted(self, order: Codes) -> Floats:
        strips = order.reshape(self.strips, self.width)
        return np.triu(strips[:, :, None] > strips[:, None, :]).astype(np.float32)

    def _within(self, inverted: Floats, weights: Floats) -> Floats:
        strips = weights.reshape(self.strips, self.width, -1)
        return np.einsum("ijb,ijb->b", strips, inverted @ strips)
