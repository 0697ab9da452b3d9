"""The one comparison of a study's systems, which its tab, command, API route and report share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from assay import stats
from assay.comparison import Comparison, Results, Standing, Votes, compare, rank_agreement
from assay.errors import InputError
from assay.results import CannotCheck, Estimate
from assay_site.comparison import priceable
from calibration.audits.criterion_data import Sheet
from calibration.audits.study_data import Scope
from calibration.systems.cases import StudyCases
from calibration.systems.corrections import Estimated, corrected_votes, estimated
from calibration.systems.opinions import CHECK, JUDGE, PEOPLE, Opinion, opinion_named, opinions_on
from calibration.systems.sources import OpinionRows, results_of, source_of
from rating.arrays import StudyData
from rating.models import Criterion

Prices = Mapping[str, Sequence[float]]
#: By case and system: the item that holds the output, and the field that it is in.
Outputs = dict[str, dict[str, tuple[int, str]]]

NO_RATINGS = "Nothing here has been rated yet. Invite people, run a judge, or import results."


@dataclass(frozen=True)
class Ranking:
    """A study's systems on one `criterion`, `by` one opinion. Either may be blank, for the default.

    A judge is corrected by people's random sample, unless `uncorrected`. `resample` is as for the
    audit. What cannot be ranked raises `InputError`.
    """

    data: StudyData
    criterion: str = ""
    by: str = ""
    uncorrected: bool = False
    lower_is_better: bool = False
    resample: str = "groups"

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.data, resample=self.resample)

    @cached_property
    def cases(self) -> StudyCases:
        return StudyCases(self.data)

    @cached_property
    def pairable(self) -> Outputs:
        """A system's second output for a case is paired with the others' second outputs."""
        items, cases = self.data.items, self.cases
        found: Outputs = {}
        seen: Counter[tuple[str, str]] = Counter()
        names = cases.names if cases.clusters is None else cases.groups + "/" + cases.names
        for field, systems, lengths in (
            ("text", cases.systems, items.lengths),
            ("text_b", cases.systems_b, items.lengths_b),
        ):
            rows = zip(items.ids.tolist(), names, systems, lengths, cases.systems_b, strict=True)
            for pk, case, system, length, is_pair in rows:
                if system and length and not (is_pair and seen[case, system]):
                    seen[case, system] += 1
                    name = f"{case} ({n})" if (n := seen[case, system]) > 1 else case
                    found.setdefault(name, {})[system] = pk, field
        return {case: systems for case, systems in found.items() if len(systems) > 1}

    @cached_property
    def criteria(self) -> list[Criterion]:
        """Those with ratings."""
        return [each for each in self.data.criteria if len(self.data.ratings(each))]

    @cached_property
    def sheet(self) -> Sheet:
        if not self.criteria:
            raise InputError(NO_RATINGS)
        wanted = self.criterion.strip()
        fits = [each for each in self.criteria if wanted.casefold() in ("", each.name.casefold())]
        if not fits:
            names = ", ".join(each.name for each in self.criteria)
            raise InputError(f"There are no ratings on {wanted!r}. Choose from: {names}.")
        unordered = Criterion.Kind.CATEGORIES
        sheet = self.scope.sheet(min(fits, key=lambda c: (c.name != wanted, c.kind == unordered)))
        # To rank by 0, 1 and 2 is to take them for scores, as a comparison of a file does.
        is_scored = sheet.kind == unordered and sheet.panel.scale.names == ("0", "1", "2")
        return replace(sheet, kind=Criterion.Kind.SCALE) if is_scored else sheet

    @cached_property
    def opinions(self) -> list[Opinion]:
        if not (found := opinions_on(self.scope, self.sheet)):
            raise InputError(NO_RATINGS)
        return found

    @cached_property
    def opinion(self) -> Opinion:
        return opinion_named(self.by, self.opinions, self.scope)

    @cached_property
    def source(self) -> OpinionRows:
        source = source_of(self.scope, self.sheet, self.cases, self.opinion)
        if not isinstance(source.rows, Results):
            if self.lower_is_better:
                raise InputError("“Lower is better” is for scores. A vote names its winner.")
            return source
        return replace(source, rows=replace(source.rows, lower_is_better=self.lower_is_better))

    @cached_property
    def correction(self) -> Estimated | Votes | CannotCheck | None:
        """None where there is nothing to correct, or nothing to correct it with."""
        sheet, opinion = self.sheet, self.opinion
        if not 0 < sheet.rated < len(sheet.items) or not sheet.is_ranked:
            return None
        judged = self.scope.judged(sheet, opinion.raters[0]) if opinion.kind == JUDGE else None
        if sheet.is_pair:
            return corrected_votes(self.scope, self.cases, judged) if judged else None
        return estimated(self.scope, sheet, judged) if judged or not opinion.raters else None

    @property
    def estimates(self) -> Estimated | Votes | None:
        is_refused = self.uncorrected and self.opinion.kind == JUDGE
        found = None if is_refused else self.correction
        return None if isinstance(found, CannotCheck) else found

    @cached_property
    def priceable(self) -> dict[str, int]:
        return priceable(rows) if isinstance(rows := self.source.rows, Results) else {}

    def usable(self, prices: Prices) -> dict[str, Sequence[float]]:
        """Those of the study's saved prices that its results have the tokens for."""
        return {s: p for s, p in prices.items() if len(p) <= self.priceable.get(s, 0)}

    def compare(
        self, baseline: str | None = None, margin: float | None = None, prices: Prices | None = None
    ) -> Comparison:
        """As `assay.comparison.compare`."""
        rows, estimates = self.source.rows, self.estimates
        found = compare(rows, baseline=baseline, margin=margin, prices=prices)
        if isinstance(estimates, Votes):
            better = compare(replace(estimates, notes=rows.notes), baseline=baseline, margin=margin)
            return replace(better, slicer=found.slicer, slice_counts=found.slice_counts)
        if not isinstance(rows, Results) or found.grid is None:
            return found
        if estimates:
            stood_in = self._stood_in(estimates)
            better = compare(stood_in, baseline=baseline, margin=margin, prices=prices)
            order = [found.grid.systems.index(standing.system) for standing in better.systems]
            return replace(
                better,
                systems=[self._scored(each, estimates, better) for each in better.systems],
                units=replace(better.units, digits=found.units.digits),
                grid=found.grid.take(np.array(order)),
                slicer=found.slicer,
                notes=[*better.notes, "The grid, changes and slices show the ratings as given."],
            )
        return found if self.opinion.kind == CHECK else self._paid_once(found, rows)

    def _scored(self, standing: Standing, estimates: Estimated, found: Comparison) -> Standing:
        """With the audit's score, unless averaging repeats first makes it another figure."""
        own, audited = standing.score, estimates.scores[standing.system]
        if not (isinstance(own, Estimate) and found.grid):
            return standing
        is_clustered = self.sheet.items.sampling.groups is not None
        if np.isclose(own.value, audited.value) and (is_clustered or found.grid.attempts.max() < 2):
            return replace(standing, score=audited)
        # The stand-ins leave the scale, and an interval drawn to their ends would be far too wide.
        means = found.grid.values[found.grid.systems.index(standing.system)]
        if isinstance(plain := stats.mean(means, groups=found.grid.groups, resamples=0), Estimate):
            own = plain
        ends = self.sheet.ends or (-np.inf, np.inf)
        value, low, high = np.clip([own.value, own.low, own.high], *ends).tolist()
        return replace(standing, score=Estimate(value, low, high, own.n, audited.rough))

    def _paid_once(self, found: Comparison, rows: Results) -> Comparison:
        """An output with several ratings has several rows, and was paid for once."""
        if rows.cost is None:
            return found
        first = np.diff(self.source.items, prepend=-1) != 0
        systems, costs = np.asarray(rows.system)[first], np.asarray(rows.cost)[first]
        return replace(
            found,
            systems=[
                replace(
                    s,
                    spend=replace(s.spend, total_cost=np.nansum(costs[systems == s.system]).item()),
                )
                if s.spend.total_cost
                else s
                for s in found.systems
            ],
        )

    def about(self) -> dict[str, Any]:
        """Whose opinion it is, and on what, as JSON."""
        criterion, is_judge = self.sheet.criterion, self.opinion.kind == JUDGE
        on = f" on “{criterion}”" * (len(self.criteria) > 1)
        simulated = " The data is simulated." * self.data.study.simulated
        return {
            "criterion": criterion.name,
            "criterion_id": criterion.pk,
            "opinions": [each.as_json() for each in self.opinions],
            "opinion": self.opinion.as_json()
            | {
                "corrected": is_judge and bool(self.estimates),
                "can_correct": is_judge and isinstance(self.correction, Estimated | Votes),
                "sentence": f"Ranked{on} by {self.opinion.title}{self._basis()}{simulated}",
            },
        }

    def _basis(self) -> str:
        rated, size, kind = self.sheet.rated, len(self.sheet.items), self.opinion.kind
        sample = f"a random sample of {rated:,} of the {size:,} "
        sample += "pairs" if self.sheet.is_pair else "outputs"
        refusal = self.correction.reason if isinstance(self.correction, CannotCheck) else ""
        if kind == PEOPLE and self.estimates:
            return f", who rated {sample}."
        if kind == PEOPLE and refusal:
            return f", on the {rated:,} of {size:,} outputs that they rated. {refusal}"
        if kind != JUDGE:
            return "."
        if self.estimates:
            return f", corrected by people's ratings of {sample}."
        if rated == size:
            return ", uncorrected. People rated every item, so their own ranking is there to see."
        return (
            f", uncorrected. {refusal or 'No person has rated a sample yet.' * (not rated)}".strip()
        )

    def agreements(self) -> list[dict[str, Any]]:
        """For each judge, whether it ranks the systems as people do."""
        people = next((each for each in self.opinions if each.kind == PEOPLE), None)
        judges = [each for each in self.opinions if each.kind == JUDGE]
        if not (people and judges):
            return []
        ours, found = self._ranked_by(people), []
        for judge in judges:
            agreement = rank_agreement(ours, self._ranked_by(judge), seed=self.scope.used_seed)
            own = {"judge": judge.name, "judge_id": judge.raters[0].pk}
            found.append(own | agreement.as_json() | {"sentence": agreement.text(judge.name)})
        return found

    def _ranked_by(self, opinion: Opinion) -> Results | Votes:
        """A judge's own ratings, or people's weighted by how their sample was drawn."""
        other = replace(self, uncorrected=True)
        vars(other).update(scope=self.scope, sheet=self.sheet, cases=self.cases, opinion=opinion)
        found = other.estimates
        return self._stood_in(found) if isinstance(found, Estimated) else other.source.rows

    def _stood_in(self, estimates: Estimated) -> Results:
        sheet = self.sheet
        rows = results_of(self.scope, sheet, self.cases, estimates.values[None], False).rows
        assert isinstance(rows, Results)
        return replace(
            rows, scale=sheet.ends, percent=sheet.is_rate, lower_is_better=self.lower_is_better
        )
