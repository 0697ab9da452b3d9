"""People whom a study already has, under pseudonyms that hang on another key.

That is so when an export has moved to another site, or a backup without the key was restored.
"""

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from assay.tables.coded import Coded
from rating.import_export import people
from rating.models import Criterion, PseudonymKey, Rater, Study

#: Fewer than this, and two people might well have given the same.
_FEWEST_RATINGS = 10


def stored_twins(
    study: Study,
    raters: Coded[Rater],
    items: Coded[str],
    criteria: Coded[Criterion],
    values: NDArray[np.float64],
) -> dict[int, Rater]:
    """By a new rater's code, the one stored person all of whose ratings that rater gives again."""
    named = {code: r for code, r in enumerate(raters.distinct) if people.is_pseudonym(r.name)}
    if not study.pk or not named:
        return {}
    since = PseudonymKey.objects.values_list("created", flat=True).first() or timezone.now()
    if any(rater.pk and rater.created < since for rater in named.values()):
        return {}  # The key is the same after all.
    named = {code: rater for code, rater in named.items() if rater.pk is None}
    earlier = study.raters.filter(kind=Rater.Kind.HUMAN, invited=False, created__lt=since)
    stored = {
        rater: set(rater.ratings.exclude(value=None).values_list("item__key", "criterion", "value"))
        for rater in earlier.order_by("pk")
        if people.is_pseudonym(rater.name)
    }
    twins = {}
    for code in named if stored else ():
        rows = np.flatnonzero(raters.codes == code)
        keys = (criterion.pk for criterion in criteria.at(rows))
        given = set(zip(items.at(rows), keys, values[rows].tolist(), strict=True))
        same = (r for r, own in stored.items() if len(own) >= _FEWEST_RATINGS and own <= given)
        if twin := next(same, None):
            twins[code] = twin
            del stored[twin]
    return twins
