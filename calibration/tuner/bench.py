"""The judge to mend, the judges that may help it, and the labels on either side of the split."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from assay.errors import InputError
from assay.judge import blend
from assay.judge.blend import Targets
from assay.labels import Floats, row_mean
from assay.results import CannotCheck
from calibration.audits import held_out, lapses
from calibration.audits.criterion_data import Judged, Mask, Sheet
from calibration.audits.study_data import Scope
from rating.judges import blends
from rating.judges.identity import Judge
from rating.models import Criterion, Rater

FEWEST_TO_FIT = 20
MOST_MEMBERS = 20


@dataclass(frozen=True)
class Proposal:
    """`verdicts` has one for each item, NaN where it has none that was made blind to the label."""

    method: str
    #: None is the judge as it is.
    judge: Judge | None
    verdicts: Floats


@dataclass(frozen=True)
class Bench:
    scope: Scope
    sheet: Sheet
    #: The judge to mend comes first.
    judges: list[Judged]

    @classmethod
    def of(
        cls, scope: Scope, criterion: Criterion, named: Rater | None, *, asks: bool
    ) -> "Bench | None":
        """Unless one is `named`, it is the best on development labels. None if no judge will do.

        With `asks`, a judge whose prompt Assay has goes before any other.
        """
        study, sheet = scope.data.study, scope.sheet(criterion)
        found = [j for rater in scope.data.judges if (j := scope.judged(sheet, rater))]
        gone = {pk for pk, _ in lapses.replaced(study, [(j.rater.pk, 0) for j in found])}
        drifted = lapses.drifted(study)
        # A version that a blend replaced lives on in it.
        members = {m["identity"] for j in found if j.rater.pk not in gone for m in j.rater.members}
        found = [
            j
            for j in found
            if j.rater == named
            or (
                j.rater.pk not in drifted
                and (j.rater.pk not in gone or j.rater.identity in members)
            )
        ]
        if not found or (named and named not in [j.rater for j in found]):
            return None
        bench = cls(scope, sheet, found)

        def merit(judged: Judged) -> tuple[bool, bool, bool, float, int]:
            rater, kappa = judged.rater, bench.kappa(bench.verdicts_of(judged))
            can_ask = asks and not rater.is_imported
            return rater == named, rater.pk not in gone, can_ask, kappa, rater.version

        return cls(scope, sheet, sorted(found, key=merit, reverse=True))

    @property
    def base(self) -> Judged:
        return self.judges[0]

    @property
    def criterion(self) -> Criterion:
        return self.sheet.criterion

    @property
    def labels(self) -> held_out.HumanLabels:
        return self.scope.labels[self.criterion.pk]

    @cached_property
    def people(self) -> Targets:
        return Targets.of(self.sheet)

    @cached_property
    def development(self) -> Mask:
        return self.labels.sides[0] & self.sheet.panel.rated

    @cached_property
    def test(self) -> Mask:
        return self.labels.sides[1] & self.sheet.panel.rated

    def shortfall(self, fewest: int) -> tuple[int, str]:
        """How many more items people must rate, and a sentence that says so. 0 if none."""
        sizes = int(self.development.sum()), int(self.test.sum())
        if (short := max(FEWEST_TO_FIT - sizes[0], fewest - sizes[1])) <= 0:
            return 0, ""
        return 2 * short, (
            f"Tuning needs {FEWEST_TO_FIT} development labels and {fewest} held-out ones, and "
            f"{self.criterion} has {sizes[0]} and {sizes[1]}. Groups stay whole, so have people "
            f"rate about {2 * short} more items, from several groups."
        )

    def verdicts_of(self, judged: Judged) -> Floats:
        """One for each item, less those that its prompt quotes. None on another scale."""
        if isinstance(verdicts := judged.comparison.verdicts, CannotCheck):
            return np.full(len(self.sheet.items), np.nan)
        one = row_mean(verdicts) if self.sheet.panel.scale.weights else verdicts[0]
        return np.where(self.labels.quoted_by(judged.rater), np.nan, one)

    def kappa(self, verdicts: Floats, among: Mask | None = None) -> float:
        """The figure to choose by, on development labels."""
        among = self.development if among is None else among & self.development
        return self.people[among].kappa(verdicts[among])

    @cached_property
    def source(self) -> Judged:
        """The judge that is asked: the one to mend, or the one that it rescales."""
        if not (own := self.base.rater.blend):
            return self.base
        plain = blends.members_on(own | {"fits": {}}, self.criterion)
        plain += blends.members_on(own, self.criterion)
        if found := next(filter(None, (self.scope.judged(self.sheet, r) for r in plain)), None):
            return found
        raise InputError(f"The judges that {self.base.rater} combines are gone. Name another.")

    def free_proposals(self) -> list[Proposal]:
        """The judge as it is, then each way to mend it with no call, cheapest first."""
        source, seen = self.source, self.development
        swaps = "ba" in source.runs  # A member that saw one order would hide a bias for position.
        others = [j for j in self.judges if j.rater != source.rater and not j.rater.blend]
        members = [source, *(j for j in others if "ba" in j.runs or not swaps)][:MOST_MEMBERS]
        quoted = np.array([self.labels.quoted_by(j.rater) for j in members])
        said = np.array(
            [j.merit if self.sheet.is_ranked else j.comparison.judge[0] for j in members]
        )
        said, raters = np.where(quoted, np.nan, said), [j.rater for j in members]
        codes, found = sorted({code for j in members for code in j.codes}), []
        for option in blend.options(
            said[:, seen], self.people[seen], self.verdicts_of(self.base)[seen]
        ):
            verdicts = np.full(len(seen), np.nan)
            verdicts[seen] = option.verdicts
            judge = (
                blends.blended(self.base.rater, self.criterion, raters, option.blend, codes)
                if option.blend
                else None
            )
            found.append(Proposal(option.method, judge, verdicts))
        return found

    def runs_of_blend(self, judge: Judge) -> dict[str, Floats]:
        """What it would say, as `Judged.runs`."""
        assert judge.blend
        members, runs = blends.members_on(judge.blend, self.criterion), dict[str, list[Floats]]()
        for order, _, _, values, due in blends.verdicts(
            self.scope.data, judge.blend, self.criterion, members, ""
        ):
            runs.setdefault(order, []).append(np.where(due, values, np.nan))
        return {order: np.array(rows) for order, rows in runs.items()}

    def held_out_pair(
        self, judge: Judge | None, runs: Mapping[str, Floats]
    ) -> tuple[Judged, Judged]:
        """The judge as it is and as it would be, on the held-out labels that neither quotes."""
        quoted = self.labels.quoted_by(self.base.rater)
        if judge:
            quoted = quoted | self.labels.quoted_in(judge.own_words(self.scope.data.rubric))
        before = replace(self.base, sheet=held_out.narrowed(self.sheet, self.test & ~quoted))
        asked = np.tile(self.test, (len(runs), 1))
        return before, replace(before, runs=runs, asked_in=asked) if judge else before
