"""A study's comparisons, stored so that no page or API call reads its ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from typing import Any

from assay.errors import InputError
from assay.results import Json
from assay_site.comparison import Question
from assay_site.comparison.digests import answer
from assay_site.comparison.question import check_percent_sign
from calibration.audits.verdicts import StudyAudit
from calibration.models import AuditSettings, Prices
from calibration.systems.opinions import JUDGE, PEOPLE
from calibration.systems.ranking import Ranking
from rating import arrays, results
from rating.models import Rubric, Study


@dataclass(frozen=True)
class StudySystems:
    """What to compare. `choice` holds those fields of a `Ranking` that are not the default."""

    study: Study
    rubric: Rubric | None = None
    choice: Json = field(default_factory=dict)
    wait: bool = False

    @cached_property
    def prices(self) -> dict[str, list[float]]:
        saved = Prices.objects.filter(study=self.study).first()
        return saved.by_system if saved else {}

    @cached_property
    def _choice(self) -> Json:
        sliced = AuditSettings.objects.filter(study=self.study, groups_are_slices=True).exists()
        chosen = {name: value for name, value in self.choice.items() if value}
        return chosen | ({"resample": "items"} if sliced else {})

    def ranking(self) -> Ranking:
        """Read from the study here and now."""
        return Ranking(arrays.load(self.study, self.rubric), **self._choice)

    def page(self, question: Question) -> results.Cached:
        """A `digest`, with whose opinion it is and the others that there are; or an `error`."""
        return self._get(_page, self._choice, question=question.as_json(), prices=self.prices)

    def answer(
        self,
        baseline: str | None = None,
        margin: str = "",
        slices: Sequence[str] = (),
        grid: bool = False,
    ) -> results.Cached:
        """What `assay compare STUDY --json` prints, or an `error`."""
        asked = {"baseline": baseline, "margin": margin, "slices": list(slices), "grid": grid}
        result = self._get(_answer, self._choice, **asked, prices=self.prices)
        if not result.value or "error" in result.value:
            return result
        value, waiting = self.with_judges(result.value)
        return replace(result if result.stale else waiting or result, value=value)

    def with_judges(self, about: Json) -> tuple[Json, results.Cached | None]:
        """`Ranking.about`, with how each judge ranks and its verdict now, lapses included.

        Second comes whichever of those results is still being worked out, if any is.
        """
        opinion, judges, audits, read = about["opinion"], [], {}, []
        if {PEOPLE, JUDGE} <= {each["kind"] for each in about["opinions"]}:
            shared = {k: v for k, v in self._choice.items() if k in ("resample", "lower_is_better")}
            read.append(self._get(_agreements, shared | {"criterion": about["criterion"]}))
            judges = (read[-1].value or {}).get("judges", [])
        if judges or opinion["judge_id"]:
            read.append(StudyAudit(self.study, self.rubric, wait=self.wait).calibration())
            rows = (read[-1].value or {}).get("judges", [])
            audits = {r["judge_id"]: r for r in rows if r["criterion_id"] == about["criterion_id"]}

        def audited(judge_id: int) -> Json:
            row = audits.get(judge_id, {})
            return {name: row.get(name) for name in ("verdict", "lapsed", "kappa")}

        if judge_id := opinion["judge_id"]:
            words = audits.get(judge_id, {}).get("sentence", "Its audit is being worked out.")
            opinion = opinion | audited(judge_id) | {"sentence": f"{opinion['sentence']} {words}"}
        found = {"study": self.study.name, "simulated": self.study.simulated, **about}
        found |= {"opinion": opinion, "judges": [row | audited(row["judge_id"]) for row in judges]}
        return found, next((result for result in read if result.stale), None)

    def _get(self, function: Callable[..., Json], choice: Json, **more: Any) -> results.Cached:
        path, asked = f"{__name__}.{function.__name__}", {"choice": choice, **more}
        return results.get(self.study, path, asked, rubric=self.rubric, wait=self.wait)


def _stored(function: Callable[..., Json]) -> Callable[..., Json]:
    """For `results.get`. A refusal is an answer, to be stored like any other."""

    @results.reads_items
    @wraps(function)
    def compute(data: arrays.StudyData, choice: Json, **more: Any) -> Json:
        try:
            return function(Ranking(data, **choice), **more)
        except InputError as error:
            return {"error": str(error)}

    return compute


@_stored
def _page(ranking: Ranking, question: Json, prices: Json) -> Json:
    asked = Question(**question)
    menu: Json = {"criteria": [each.name for each in ranking.criteria]}
    menu["can_pair"] = bool(ranking.pairable)
    try:
        menu["opinions"] = [each.as_json() for each in ranking.opinions]
        found = partial(ranking.compare, prices=ranking.usable(prices))
        refs = ranking.data.items.ids[ranking.source.items].tolist()
        return (
            menu | ranking.about() | {"priceable": ranking.priceable} | answer(found, asked, refs)
        )
    except InputError as error:
        return menu | {"error": str(error)}


@_stored
def _answer(
    ranking: Ranking, baseline: str | None, margin: str, slices: list[str], grid: bool, prices: Json
) -> Json:
    found = ranking.compare(**Question(baseline, margin).options, prices=ranking.usable(prices))
    check_percent_sign(margin, found)
    return ranking.about() | found.as_json(grid=grid, slices=slices)


@_stored
def _agreements(ranking: Ranking) -> Json:
    return {"judges": ranking.agreements()}
