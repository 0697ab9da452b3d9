"""Change a rubric: as a new version, or as a clarification that keeps its ratings."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from assay.errors import InputError
from rating import gold, queue
from rating.models import Criterion, Queue, Rater, Rating, Rubric, Study

WORDS = ("name", "question", "kind", "levels")


@transaction.atomic
def publish(
    study: Study,
    guidelines: str,
    criteria: list[Criterion],
    renamed: Mapping[str, str] | None = None,
) -> Rubric:
    """Make a version from unsaved criteria. Ratings stay with the version they answered.

    `renamed` maps a criterion's old name to its new one, for gold answers to follow.
    """
    study.touch()
    rubric = study.rubrics.order_by("version").last()
    earlier = list(rubric.criteria.all()) if rubric else []
    if rubric is None or earlier:
        rubric = Rubric(study=study, version=rubric.version + 1 if rubric else 1)
    rubric.guidelines, rubric.created = guidelines, timezone.now()
    rubric.save()
    for position, criterion in enumerate(criteria):
        criterion.rubric, criterion.position = rubric, position
        criterion.save()
        for before in earlier:
            if before.name == criterion.name and criterion.kind == Criterion.Kind.BINARY:
                _carry_checks(before, criterion)
    if earlier:
        gold.follow(study, earlier, criteria, renamed)
    queue.refresh(study)
    return rubric


def _carry_checks(before: Criterion, after: Criterion) -> None:
    """A hidden check never read the rubric, so its verdicts hold under any wording."""
    verdicts = before.ratings.filter(rater__kind=Rater.Kind.CHECK)
    copies = verdicts.values("item_id", "rater_id", "value", "order", "run", "repeat", "created")
    Rating.objects.bulk_create((Rating(criterion=after, **c) for c in copies), batch_size=2000)


@transaction.atomic
def clarify(rubric: Rubric, guidelines: str, criteria: list[Criterion]) -> None:
    """Reword a version where it stands. Its ratings count on, and its old words are kept."""
    rubric.study.touch()
    stored = list(rubric.criteria.all())
    if _answers(stored) != _answers(criteria):
        raise InputError(
            "A clarification keeps every criterion's name and kind, and every level's label and "
            "place. This edit changes one of them, so save it as a new version."
        )
    rubric.earlier_wordings.append(
        {
            "until": timezone.now().isoformat(),
            "guidelines": rubric.guidelines,
            "criteria": list(rubric.criteria.values(*WORDS)),
        }
    )
    rubric.guidelines = guidelines
    rubric.save(update_fields=["guidelines", "earlier_wordings"])
    for criterion, reworded in zip(stored, criteria, strict=True):
        criterion.question, criterion.levels = reworded.question, reworded.levels
        criterion.save(update_fields=["question", "levels"])
    queue.refresh(rubric.study)


def _answers(criteria: list[Criterion]) -> list[Any]:
    """All that a stored value's meaning rests on."""
    return [(c.name, c.kind, [(value, c.label(value)) for value in c.scale]) for c in criteria]


def could_clarify(rubric: Rubric) -> Rubric | None:
    """The version before this one, if this only rewords it and has not been put to use."""
    before = rubric.study.rubrics.filter(version__lt=rubric.version).order_by("version").last()
    if not before or _answers([*before.criteria.all()]) != _answers([*rubric.criteria.all()]):
        return None
    checks = rubric.study.raters.filter(kind=Rater.Kind.CHECK)
    opinions = Rating.objects.filter(criterion__rubric=rubric).exclude(rater__in=checks)
    uses = (opinions, rubric.turns, rubric.judges, rubric.study.scorings.filter(rubric=rubric))
    has_new_items = _verdicts(rubric) != _verdicts(before)
    return None if has_new_items or any(rows.exists() for rows in uses) else before


def _verdicts(rubric: Rubric) -> int:
    checks = rubric.study.raters.filter(kind=Rater.Kind.CHECK)
    return Rating.objects.filter(criterion__in=rubric.criteria.all(), rater__in=checks).count()


@transaction.atomic
def take_as_clarification(study: Study) -> Rubric:
    """Fold the current version into the one before, of which it was only a clarification."""
    study.touch()
    rubric = study.rubric
    if not (before := could_clarify(rubric)):
        raise InputError(
            f"Version {rubric.version} has other levels than the one before it, or has been used "
            "already, so it stays a version of its own."
        )
    criteria = list(rubric.criteria.all())
    Queue.objects.filter(study=study).update(rubric=before)
    rubric.delete()
    clarify(before, rubric.guidelines, criteria)
    return before


def described(rubric: Rubric) -> dict[str, Any]:
    """All of a rubric that enters a judge's identity."""
    criteria = list(rubric.criteria.values(*WORDS))
    return {"version": rubric.version, "guidelines": rubric.guidelines, "criteria": criteria}


def install(study: Study, description: dict[str, Any]) -> Rubric:
    """Make this the study's rubric. Its version must be new to the study, or have no criteria."""
    rubric, _ = Rubric.objects.update_or_create(
        study=study,
        version=description["version"],
        defaults={"guidelines": description["guidelines"]},
    )
    Criterion.objects.bulk_create(
        Criterion(rubric=rubric, position=position, **fields)
        for position, fields in enumerate(description["criteria"])
    )
    study.touch()
    return rubric
