"""Whose ratings can rank a study's systems: people's, a check's or a judge's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assay.errors import InputError
from assay.labels import Floats
from calibration.audits.criterion_data import Sheet
from calibration.audits.study_data import Scope
from calibration.audits.summary import labels_of
from rating.arrays import Ratings
from rating.models import Criterion, Rater

PEOPLE, CHECK, JUDGE = "people", "check", "judge"
ALL_CHECKS = "checks"


@dataclass(frozen=True)
class Opinion:
    """`name` is how to ask for it. `raters` is empty for all the people together."""

    name: str
    kind: str
    raters: tuple[Rater, ...] = ()

    @property
    def title(self) -> str:
        """As it follows "Ranked by"."""
        if self.kind == PEOPLE:
            return f"one person, {self.name}" if self.raters else "people"
        if len(self.raters) > 1:
            return f"all {len(self.raters)} checks"
        return f"the {self.kind} “{self.name}”"

    def as_json(self) -> dict[str, Any]:
        judge = self.raters[0].pk if self.kind == JUDGE else None
        ids = {"judge_id": judge, "rater_ids": [rater.pk for rater in self.raters]}
        return {"by": self.name, "kind": self.kind} | ids

    def ratings(self, scope: Scope, criterion: Criterion) -> Ratings:
        """Its rows, without those of a monitor's later runs."""
        if not self.raters:
            return scope.data.opinions(criterion)
        rows = scope.data.ratings(criterion, self.raters[0])
        return (rows.firsts() if self.kind == PEOPLE else rows).ordinary()

    def scores(self, scope: Scope, sheet: Sheet) -> Floats:
        """Slots by items: every score that it gave, and NaN in the slots left over."""
        if self.kind == PEOPLE and self.raters:
            return sheet.scores(self.ratings(scope, sheet.criterion).packed(len(sheet.items)))
        if self.kind == PEOPLE:
            given = sheet.scores(sheet.panel.ratings)
            settled = sheet.scores(scope.data.settled(sheet.criterion))
            return np.where(np.isnan(settled + given), given, settled)
        judges = [judged for rater in self.raters if (judged := scope.judged(sheet, rater))]
        if len(judges) == 1:
            return sheet.scores(np.vstack(list(judges[0].replies.values())))
        # An output passes if it passes every check that it was given. One blank leaves no result.
        least = np.min([np.where(each.asked, each.merit, np.inf) for each in judges], axis=0)
        return np.where(np.isinf(least), np.nan, least)[None]


def opinions_on(scope: Scope, sheet: Sheet) -> list[Opinion]:
    """Those there are, the default first.

    That is people, if they rated everything or voted; else a check; else the busiest judge.
    """
    data, criterion = scope.data, sheet.criterion
    rated = {r: data.ratings(criterion, r) for r in (*data.checks, *data.judges)}
    raters = [rater for rater, rows in rated.items() if len(rows)]
    raters.sort(key=lambda r: (r.kind, -len(np.unique(rated[r].scored().item))))
    labels = labels_of(data)
    found = [Opinion(labels[rater.pk], rater.kind, (rater,)) for rater in raters]
    checks = tuple(rater for rater in raters if rater.kind == CHECK)
    if len(checks) > 1 and criterion.kind == Criterion.Kind.BINARY:
        found.insert(0, Opinion(ALL_CHECKS, CHECK, checks))
    if sheet.rated:
        comes_first = sheet.is_pair or sheet.rated == len(sheet.items)
        found.insert(0 if comes_first else len(found), Opinion(PEOPLE, PEOPLE))
    return found


def opinion_named(name: str, opinions: list[Opinion], scope: Scope) -> Opinion:
    """By its name, its rater's, or its kind, in any letter case. Blank is the default."""
    wanted = name.strip().casefold()
    people = [Opinion(rater.name, PEOPLE, (rater,)) for rater in scope.data.humans]
    kind = {"human": PEOPLE, "humans": PEOPLE, ALL_CHECKS: CHECK}.get(wanted, wanted)
    for fits in (
        [each for each in opinions if name.strip() in ("", each.name)],
        [each for each in opinions if each.name.casefold() == wanted],
        [each for each in opinions if each.kind == kind],
        [o for o in opinions if o.kind == JUDGE and o.raters[0].is_called(wanted)],
        [o for o in (*opinions, *people) if [r.name.casefold() for r in o.raters] == [wanted]],
    ):
        if fits:
            return fits[0]
    known = ", ".join(each.name for each in opinions[:20])
    raise InputError(f"There are no ratings by {name!r} to rank by. Choose from: {known}.")
