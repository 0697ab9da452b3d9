"""Judges of one name are numbered versions. A candidate has no number until it is promoted."""

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from assay_site.models import LogEntry
from rating.models import Criterion, Rater, Study

KINDS = (Rater.Kind.JUDGE, Rater.Kind.CANDIDATE)


def number_new(study: Study) -> None:
    """Give each new judge its version. Prompts that were imported together share one."""
    judges = study.raters.filter(kind=Rater.Kind.JUDGE, probe="")
    if not (new := list(judges.filter(version=0).order_by("created", "pk"))):
        return
    last = dict(judges.values_list("name").annotate(Max("version")).order_by())
    imported: dict[str, int] = {}
    for judge in new:
        if judge.identity or judge.name not in imported:
            last[judge.name] += 1
        number = last[judge.name]
        judge.version = number if judge.identity else imported.setdefault(judge.name, number)
    Rater.objects.bulk_update(new, ["version"], batch_size=500)


@transaction.atomic
def promote(candidate: Rater, by: object = None) -> None:
    """Make a candidate the next version of its name. Doing so again changes nothing.

    It counts as made now, since whoever chose it could see every label so far.
    """
    candidate.study.touch()  # Also a lock.
    waiting = Rater.objects.filter(pk=candidate.pk, kind=Rater.Kind.CANDIDATE)
    is_new = waiting.update(kind=Rater.Kind.JUDGE, created=timezone.now())
    number_new(candidate.study)
    candidate.refresh_from_db()
    if is_new:
        LogEntry.record(by, f"promoted {candidate} in", candidate.study)


def on(criterion: Criterion) -> QuerySet[Rater]:
    """The versions and candidates that have rated a criterion."""
    raters = criterion.rubric.study.raters.filter(kind__in=KINDS, probe_of=None)
    return raters.filter(Exists(criterion.ratings.filter(rater=OuterRef("pk"))))


def before(rater: Rater, criterion: Criterion) -> Rater | None:
    """The version that it follows. Of prompts imported together, that is the one it blends."""
    line = on(criterion).filter(name=rater.name, kind=Rater.Kind.JUDGE).exclude(pk=rater.pk)
    line = line.filter(
        Q(version__lt=rater.version) if rater.version else Q(created__lt=rater.created)
    )
    source = rater.blend["base"]["prompt"] if rater.blend else None
    return max(line, key=lambda each: (each.version, each.prompt == source, each.pk), default=None)
