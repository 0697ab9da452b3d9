"""A criterion's scale, and every answer in the file that it cannot hold."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from assay.errors import MOST_FAULTS, Faults
from assay.tables.cells import quoted
from assay.tables.coded import Coded, Indices
from assay.tables.column import not_a_number
from rating.import_export.batch import Answer, RatingColumns
from rating.import_export.inference import Evidence, Misfit
from rating.import_export.scales import Scale
from rating.models import Criterion


def fitted(
    settle: Callable[[], Scale],
    evidence: Evidence,
    ratings: RatingColumns,
    people: Indices,
    faults: Faults,
) -> Scale:
    """The scale that `settle` finds from `evidence`, of which `people` gave these ratings.

    An answer that does not fit is noted in `faults`, and taken out of the evidence for a new try.
    """
    enough = len(faults.errors) + MOST_FAULTS
    while True:
        try:
            _check_people(scale := settle(), evidence)
            return scale
        except Misfit as misfit:
            is_it = ratings.answer.where(misfit.answer.__eq__)
            own = people[is_it[people]]
            if misfit.of_all or not own.size or len(faults.errors) >= enough:
                first = (own if own.size else np.flatnonzero(is_it))[:1]
                raise ratings.error(first, misfit.cause) from None
            faults.note(ratings.error(own, misfit.cause))
            del evidence.by_people[misfit.answer]


def scored(answers: Coded[Answer], rows: Indices) -> Counter[Answer]:
    """How often each answer that is not a blank stands in these `rows`."""
    return Counter({a: n for a, n in answers.uses(rows).items() if a.label is not None})


def _check_people(scale: Scale, evidence: Evidence) -> None:
    for answer in evidence.by_people:
        value = scale.worth(answer)
        if value is None and not scale.levels:
            raise Misfit(answer, not_a_number(answer.text))
        if value is None and scale.kind == Criterion.Kind.PAIR:
            cause = "names neither of the pair. Write A, B, tie or the winner's name."
            raise Misfit(answer, f"{quoted(answer.text)} {cause}")
        if value is None or not scale.holds(value):
            raise Misfit(
                answer,
                f"a person gave {quoted(answer.text)}, but {quoted(evidence.criterion)} has the "
                f"scale {scale}. Correct the value or the scale, or say that this rater is a "
                "judge.",
            )
