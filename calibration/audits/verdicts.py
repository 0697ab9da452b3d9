"""Where a study's judges stand now: the stored calibration, with what has lapsed since."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import Q

from assay.errors import InputError
from assay.judge.names import check_own, model_name
from assay.judge.thresholds import Thresholds
from assay.results import Verdict
from assay_site.edition import edition
from calibration.audits import lapses, standards
from calibration.audits.conclusion import Row, conclusion
from calibration.audits.ledger import Books
from calibration.audits.study_data import Scope
from calibration.models import AuditSettings, Headline
from rating import arrays, results
from rating.models import Criterion, JudgeRun, Rater, Rubric, Study


@dataclass(frozen=True)
class StudyAudit:
    """What to calibrate. `scope` holds those fields of a `Scope` that are unusual."""

    study: Study
    rubric: Rubric | None = None
    scope: Mapping[str, Any] = field(default_factory=dict)
    thresholds: Mapping[str, float] = field(default_factory=dict)
    wait: bool = False

    @cached_property
    def _settings(self) -> AuditSettings:
        return standards.settings_of(self.study)

    @property
    def _bars(self) -> dict[str, float]:
        return standards.thresholds(self._settings.thresholds, self.thresholds).as_json()

    @property
    def _scope(self) -> dict[str, Any]:
        stored: dict[str, Any] = {"resample": "items"} if self._settings.groups_are_slices else {}
        stored |= {"own": own} if (own := self._settings.own_systems) else {}
        return {**stored, **self.scope}

    def loaded(self) -> tuple[Scope, Thresholds]:
        """For a job: the study's data as its audits read it, and the bars that they hold."""
        return Scope(arrays.load(self.study, self.rubric), **self._scope), Thresholds.of(self._bars)

    def _get(self, function: str, **parameters: Any) -> results.Cached:
        return results.get(
            self.study,
            f"calibration.audits.{function}",
            {**parameters, **self._scope},
            rubric=self.rubric,
            wait=self.wait,
        )

    def calibration(self) -> results.Cached:
        study, current = self.study, self.study.rubric
        result = self._get("summary.compute", thresholds=self._bars)
        if result.value is None:
            return result
        is_current = self.rubric in (None, current)
        audits = {(row["judge_id"], row["criterion_id"]): row for row in result.value["judges"]}
        replaced, drifted = lapses.replaced(study, audits), lapses.drifted(study)
        outdated = "" if is_current else f"The rubric is now at version {current.version}."
        books, rows = Books(study, result.value), []
        for key, row in audits.items():
            lapsed = outdated or replaced.get(key) or drifted.get(row["judge_id"], "")
            row = _now(_objected(row, books.objection(row)), lapsed)
            rows.append(row | {"replaced": is_current and key in replaced})
        verdict, words = conclusion(rows, result.value["humans"])
        if is_current and not (result.stale or self.scope or self.thresholds):
            _remember(
                study, verdict=verdict, sentence=words, revision=study.revision, edition=edition()
            )
        about = {"study": study.name, "simulated": study.simulated}
        about |= {"verdict": str(verdict), "sentence": words}
        return replace(result, value=about | result.value | {"judges": rows})

    def detail(self, row: Row) -> results.Cached:
        return self._get("detail.compute", criterion=row["criterion_id"], judge=row["judge_id"])

    def selection(self, criterion: int, judge: int, cell: Mapping[str, Any]) -> results.Cached:
        return self._get("detail.selection", criterion=criterion, judge=judge, cell=cell)

    def changes(self, criterion: Criterion, judge: Rater, earlier: Rater) -> results.Cached:
        ids = {"criterion": criterion.pk, "judge": judge.pk, "earlier": earlier.pk}
        return self._get("changes.compute", **ids)

    def costs(self, criterion: Criterion) -> results.Cached:
        return self._get("costs.compute", criterion=criterion.pk)

    def steadiness(self, judge: int, run: str) -> results.Cached:
        return self._get("detail.of_run", judge=judge, run=run, thresholds=self._bars)


def of_run(run: JudgeRun, *, wait: bool = False) -> results.Cached:
    """For a run's page, which asks by this function's name."""
    return StudyAudit(run.study, run.rater.rubric, wait=wait).steadiness(run.rater_id, run.run)


def _objected(row: Row, objection: tuple[str, str] | None) -> Row:
    """A failure on the ledger is the judge's failure, whatever its ratings show."""
    if objection is None or row["verdict"] == Verdict.FAIL:
        return row
    what, evidence = objection
    words = f"{row['label']} cannot be relied on: it failed on {what.lower()}. {evidence}"
    return row | {"verdict": str(Verdict.FAIL), "sentence": words, "why": what}


def _remember(study: Study, **fields: Any) -> None:
    if not Headline.objects.filter(study=study, **fields).exists():
        Headline.objects.update_or_create(study=study, defaults=fields)


def _now(row: Row, lapsed: str) -> Row:
    """A lapse takes a pass away. It does not excuse a failure."""
    if not lapsed:
        return row | {"lapsed": ""}
    verdict = row["verdict"] if row["verdict"] == Verdict.FAIL else str(Verdict.CANNOT_CHECK)
    words = f"The audit of {row['label']} has lapsed. {lapsed}"
    return row | {"lapsed": lapsed, "verdict": verdict, "sentence": words}


def systems_named(study: Study, names: Sequence[str]) -> list[str]:
    """The systems' own spellings, whatever letter case they were typed in."""
    found = set()
    for name in filter(None, (name.replace("\0", "").strip() for name in names)):
        for exact in ("exact", "iexact"):
            either = Q(**{f"system__{exact}": name}) | Q(**{f"system_b__{exact}": name})
            if sides := study.items.filter(either).values_list("system", "system_b")[:1]:
                found.add(max(sides[0], key=lambda s: (s == name, s.lower() == name.lower())))
                break
        else:
            known = study.items.exclude(system="").values_list("system", flat=True).distinct()
            listed = ", ".join(known.order_by("system")[:20]) or "none"
            raise InputError(f"{study} has no system named {name!r}. Its systems: {listed}.")
    return sorted(found)


def own_systems(study: Study, names: Sequence[str]) -> list[str]:
    """The study's systems that these are spellings of. A name that is none raises `InputError`."""
    sides = study.items.order_by().values_list("system", "system_b").distinct()
    systems = sorted({system for pair in sides for system in pair} - {""})
    check_own(names, systems)
    wanted = set(map(model_name, names))
    return [system for system in systems if model_name(system) in wanted]


def judge_names(study: Study) -> list[str]:
    """The distinct names of the study's judges, sorted, without their probes."""
    judges = study.raters.filter(kind=Rater.Kind.JUDGE, probe="")
    return sorted(set(judges.values_list("name", flat=True)))
