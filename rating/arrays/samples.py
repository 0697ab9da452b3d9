"""Which of people's ratings are a random sample of a study, and each one's chance."""

from dataclasses import dataclass

import numpy as np

from rating.arrays.tables import Flags, Floats, Items

NOT_DRAWN = (
    "People rated items that Assay did not draw, so they may not stand for the rest. "
    "Have a random sample rated, or declare in the study's set-up that these were one."
)


@dataclass(frozen=True)
class RatedSample:
    """Whether the items that people rated stand for the whole study."""

    is_random: bool
    #: A sentence that says why, or what to do about it.
    reason: str
    #: Each item's chance of having been rated. NaN for an item that is not part of the sample.
    probability: Floats


def sample_of(items: Items, rated: Flags, elsewhere: Flags, *, declared: bool) -> RatedSample:
    """`elsewhere` marks the items with a rating that did not come through the queue.

    `declared` is the owner's word that those were picked at random.
    """
    even = np.where(rated, rated.sum() / max(len(rated), 1), np.nan)
    if not rated.any():
        return RatedSample(False, "No person has rated an item yet. Invite some.", even)
    if rated.all():
        return RatedSample(True, "People rated every item.", even)
    if declared and elsewhere.any():
        chances = _chances(items, rated & items.drawn)
        undrawn = rated[~items.drawn].mean() if not items.drawn.all() else 0
        reason = "The owner declares that the rated items were picked at random."
        return RatedSample(True, reason, np.where(rated, chances + (1 - chances) * undrawn, np.nan))
    shares = _shares(items, rated, elsewhere)
    if not shares.any():
        return RatedSample(False, NOT_DRAWN, even)
    chances = np.minimum(_chances(items, shares) / np.where(shares > 0, shares, np.nan), 1)
    return RatedSample(True, "The items that people rated were drawn at random.", chances)


def _shares(items: Items, rated: Flags, elsewhere: Flags) -> Floats:
    """How fully each item counts, from 0 to 1.

    The queue works through a draw in random order, but what was rated elsewhere was not picked at
    random. So such items count only as far as the rest of their draw has been rated.
    """
    shares = (rated & items.drawn).astype(float)
    for wave in np.unique(items.waves[items.drawn & ~rated]):
        together = items.drawn & (items.waves == wave)
        shares[together & elsewhere] = rated[together & ~elsewhere].mean()
    return shares


def _chances(items: Items, shares: Floats | Flags) -> Floats:
    """The chance of being drawn, times the share rated so far of the items drawn at it."""
    chances, kind = np.unique(np.nan_to_num(items.probability, nan=1), return_inverse=True)
    done = np.bincount(kind, shares) / np.maximum(np.bincount(kind, items.drawn), 1)
    return (chances * done)[kind]
