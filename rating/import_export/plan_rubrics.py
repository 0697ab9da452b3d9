"""Which criterion each rating of a batch is for, and the scale that it has or will have."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from assay.errors import InputError
from assay.tables.cells import name_key, quoted
from rating.import_export import description, inference
from rating.import_export.batch import DEFAULT_CRITERION, MAX_CRITERIA, CriterionKey
from rating.import_export.inference import Evidence
from rating.import_export.plan_raters import PEOPLE
from rating.import_export.scales import CATEGORIES, UNORDERED, Scale
from rating.models import Criterion, Rater, Rubric, Study


@dataclass
class Rubrics:
    """A study's rubrics as they will be. Rows with no key are new."""

    by_version: dict[int, Rubric] = field(default_factory=dict)
    criteria: dict[int, list[Criterion]] = field(default_factory=dict)
    rescaled: list[Criterion] = field(default_factory=list)
    #: To tell, at the moment of storing, whether someone has changed them meanwhile.
    as_found: list[Any] = field(default_factory=list)
    #: The criteria of the study's current rubric before the import, and of an export's.
    before: list[Criterion] = field(default_factory=list)
    exported: list[Criterion] = field(default_factory=list)

    @classmethod
    def of(cls, study: Study) -> "Rubrics":
        rubrics = cls(as_found=stored_state(study))
        for rubric in study.rubrics.prefetch_related("criteria") if study.pk else ():
            rubrics.by_version[rubric.version] = rubric
            rubrics.criteria[rubric.version] = list(rubric.criteria.all())
        rubrics.before = list(map(copy, rubrics.current))
        return rubrics

    @property
    def current(self) -> list[Criterion]:
        return self.criteria[max(self.criteria)] if self.criteria else []

    def adopt(self, described: list[dict[str, Any]]) -> None:
        """Take an export's rubrics. A version that the study has must mean the same there."""
        for entry in described:
            if entry["version"] == max(other["version"] for other in described):
                self.exported = [description.build(Criterion, data) for data in entry["criteria"]]
            rubric = description.build(Rubric, entry)
            rubric = self.by_version.setdefault(rubric.version, rubric)
            ours = self.criteria.setdefault(rubric.version, [])
            for data in entry["criteria"]:
                theirs = description.build(Criterion, data)
                theirs.rubric, scale = rubric, Scale.of(theirs)
                known = next((c for c in ours if c.name == theirs.name), None)
                if known is None:
                    ours.append(theirs)
                elif known.kind != scale.kind or not {*scale.levels} <= {*Scale.of(known).levels}:
                    raise InputError(
                        f"In rubric {rubric.version}, {quoted(known.name)} has the scale "
                        f"{Scale.of(known)} in the study, but {scale} in the export. "
                        "Import it under a new study name."
                    )

    def criterion_for(self, question: CriterionKey) -> Criterion:
        """A new criterion has no kind until `settle` gives it one."""
        version = question.version or max(self.by_version)
        if version not in self.by_version:
            raise InputError(f"The study has no rubric version {version}.")
        criteria = self.criteria[version]
        if not question.name and len(criteria) == 1:
            return criteria[0]
        name = question.name or DEFAULT_CRITERION
        exact = [c for c in criteria if c.name == name]
        if found := exact or [c for c in criteria if name_key(c.name) == name_key(name)]:
            return found[0]
        names = ", ".join(quoted(criterion.name) for criterion in criteria[:20])
        if criteria and not question.name:
            raise InputError(f"The file names no criterion. Say which of these it rates: {names}.")
        if any(map(_is_written, criteria)):
            raise InputError(
                f"The study's rubric has no criterion {quoted(name)}, only {names}. "
                "Correct the file, or add the criterion to the rubric first."
            )
        if len(criteria) >= MAX_CRITERIA:
            raise InputError(f"A rubric has at most {MAX_CRITERIA} criteria. Check that column.")
        criteria.append(
            Criterion(rubric=self.by_version[version], name=name, position=len(criteria))
        )
        return criteria[-1]

    def start(self) -> None:
        self.by_version[1], self.criteria[1] = Rubric(version=1), []

    def settle(
        self, criterion: Criterion, evidence: Evidence, wanted: Scale | None, notes: list[str]
    ) -> Scale:
        """Give the criterion the scale that is `wanted`, or else one that suits the evidence."""
        if wanted == CATEGORIES:
            has_them = criterion.kind == Criterion.Kind.CATEGORIES
            wanted = None if has_them else inference.categories(evidence)
        if not criterion.kind:
            scale = wanted or inference.infer(evidence)
            if not wanted and scale == UNORDERED:
                notes.append(
                    f"{quoted(criterion.name)} holds only 0, 1 and 2, which are read as "
                    "categories. For levels, set the scale to 0-2; for tie, first and second, to "
                    "pair."
                )
        else:
            old = Scale.of(criterion)
            scale = _revised(criterion, old, evidence, wanted)
            if str(scale).casefold() == str(old).casefold():
                return old
            notes.append(f"The scale of {quoted(criterion.name)} was {old}, and is now {scale}.")
            self.rescaled.append(criterion)
        criterion.kind, criterion.levels = scale.kind, scale.as_levels()
        return scale

    def save(self, study: Study) -> bool:
        """Whether anything was written."""
        written = False
        for version, rubric in sorted(self.by_version.items()):
            if rubric.pk is None:
                rubric.study = study
                rubric.save()
            for criterion in self.criteria[version]:
                if criterion.pk is None or criterion in self.rescaled:
                    criterion.rubric = rubric
                    criterion.save()
                    written = True
        return written


def stored_state(study: Study) -> list[Any]:
    """A value that differs once the study gains a rubric or a criterion, or a scale changes."""
    rubrics = Rubric.objects.filter(study__name=study.name).order_by("pk", "criteria")
    return list(rubrics.values_list("pk", "criteria", "criteria__kind", "criteria__levels"))


def wanted_scale(scales: Mapping[str, Scale], criterion: Criterion) -> Scale | None:
    """`scales` is by criterion's name, where a blank name stands for all the others."""
    named = (s for name, s in scales.items() if name_key(name) == name_key(criterion.name))
    return next(named, scales.get(""))


def _is_written(criterion: Criterion) -> bool:
    """Its owner has put words to it, so only a new version of the rubric may change it."""
    return bool(criterion.question or any(level.get("description") for level in criterion.levels))


def _revised(criterion: Criterion, old: Scale, evidence: Evidence, wanted: Scale | None) -> Scale:
    if wanted and str(wanted).casefold() != str(old).casefold():
        _check_rescaling(criterion, old, wanted)
        return wanted
    if wanted or _is_written(criterion) or criterion.pk is None:
        return old
    if evidence.by_people and _only_imported_judges_rated(criterion):
        scale = inference.infer(evidence)
        if not old.words and not scale.words:
            return scale
    return inference.widen(old, evidence)


def _only_imported_judges_rated(criterion: Criterion) -> bool:
    raters = Rater.objects.filter(study=criterion.rubric.study_id)
    others = raters.exclude(kind__in=[Rater.Kind.JUDGE, Rater.Kind.CHECK], identity="")
    ratings = criterion.ratings
    return ratings.exists() and not ratings.filter(rater__in=others).exists()


def _check_rescaling(criterion: Criterion, old: Scale, wanted: Scale) -> None:
    said = f"{quoted(criterion.name)} has the scale {old}, which cannot become {wanted}"
    if _is_written(criterion) or criterion.pk is None:
        raise InputError(f"{said} by an import. Change the rubric on the study's page.")
    by_people = criterion.ratings.filter(rater__kind__in=PEOPLE, value__isnull=False)
    recoded = not old.words.items() <= wanted.words.items() or (wanted.words and not old.words)
    if (recoded and criterion.ratings.exists()) or (
        wanted.levels and by_people.exclude(value__in=wanted.values).exists()
    ):
        raise InputError(f"{said}: stored ratings would not fit. Import under a new study name.")
