"""Draw groups at random, and turn the draws into weights of patterns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assay.stats.codes import add_up, combine, count, examples, ranked, sparse
from assay.stats.columns import Codes, Floats
from assay.stats.sample import Sample

# From this many groups, a resample keeps or drops each by a coin toss, which costs one random bit.
# Such half-samples spread as widely as draws with replacement (Owen and Eckles, 2012).
FEWEST_FOR_COINS = 1000
# Weights per batch of resamples, chosen so that a batch stays in the processor's cache.
BATCH = 2**19
# With more patterns than this, resamples use single precision; the value itself never does.
MANY_PATTERNS = 256


def loadings(patterns: Codes, cells: Codes, sample: Sample) -> tuple[Any, Codes]:
    """What one group of each kind adds to each pattern's weight, and how many groups it has.

    `cells` numbers the distinct pairs of group and pattern.
    """
    rows = examples(cells)
    groups, patterns = sample.groups[rows], patterns[rows]
    weights = add_up(cells, sample.weights)
    size = count(patterns)
    kinds = np.ones(sample.size, dtype=np.intp)
    if len(rows) == sample.size:
        # Each group is one pattern, so alike groups can be drawn together: a contingency table.
        groups = combine(patterns, ranked(weights)) if np.ptp(weights) else patterns
        kinds, rows = np.bincount(groups), examples(groups)
        groups, patterns, weights = groups[rows], patterns[rows], weights[rows]
    else:
        groups = _by_contents(groups, patterns, weights)
    shape, precision = (size, len(kinds)), np.float32 if size > MANY_PATTERNS else np.float64
    if size * len(kinds) > 64 * len(weights):
        return sparse(weights.astype(precision), patterns, groups, shape), kinds
    loads = np.zeros(shape, precision)
    loads[patterns, groups] = weights
    return loads, kinds


def _by_contents(groups: Codes, patterns: Codes, weights: Floats) -> Codes:
    """Number groups by what they hold, so that neither their names nor their order move a draw."""
    marks = add_up(groups, weights * np.sqrt(patterns + math.pi))
    places = np.empty(len(marks), dtype=np.intp)
    places[np.argsort(marks)] = np.arange(len(marks))
    return places[groups]


def draws(kinds: Codes, sample: Sample, height: int, precision: Any = float) -> Iterator[Floats]:
    """Batches of how often each kind of group is drawn, kinds by resamples.

    `kinds` counts the groups of each kind; `height` is the rows of work that a resample causes.
    """
    generator = np.random.default_rng(sample.seed)
    draw = _coins if sample.effective_size >= FEWEST_FOR_COINS else _with_replacement
    width = max(BATCH // max(height, len(kinds)) // 32 * 32, 32)
    for done in range(0, sample.resamples, width):
        drawn = draw(generator, kinds, min(width, sample.resamples - done))
        yield np.ascontiguousarray(drawn, dtype=precision)


def _with_replacement(generator: np.random.Generator, kinds: Codes, columns: int) -> NDArray[Any]:
    total = int(kinds.sum())
    if len(kinds) * 12 < total:
        return generator.multinomial(total, kinds / total, columns).T
    picks = np.repeat(np.arange(len(kinds)), kinds)[
        generator.integers(total, size=(columns, total))
    ]
    picks += np.arange(columns)[:, None] * len(kinds)
    return np.bincount(picks.ravel(), minlength=len(kinds) * columns).reshape(columns, -1).T


def _coins(generator: np.random.Generator, kinds: Codes, columns: int) -> NDArray[Any]:
    if kinds.max() == 1:
        bits = np.frombuffer(generator.bytes(len(kinds) * columns // 8 + 1), np.uint8)
        return np.unpackbits(bits, count=len(kinds) * columns).reshape(-1, columns)
    # One random word tosses up to 64 coins. The heads among more than that are as good as normal.
    few = kinds <= 64
    kept = np.empty((len(kinds), columns))
    words = generator.bit_generator.random_raw((int(few.sum()), columns))
    words >>= (64 - kinds[few, None]).astype(np.uint64)
    kept[few] = np.bitwise_count(words)
    for kind in np.flatnonzero(~few).tolist():  # In place: fresh memory costs as much as the draws.
        row = generator.standard_normal(out=kept[kind])
        row *= math.sqrt(kinds[kind]) / 2
        row += kinds[kind] / 2
    return kept
