"""Which of a study's judges count. One that is left out keeps its ratings."""

from django.db import transaction
from django.db.models import QuerySet

from assay.errors import InputError
from assay_site.models import LogEntry
from rating.models import Rater, Study

MOST_NAMED = 20


def judges_of(study: Study) -> QuerySet[Rater]:
    """The study's judges without their probes, by name and version."""
    judges = study.raters.filter(kind=Rater.Kind.JUDGE, probe_of=None)
    return judges.order_by("name", "version", "prompt", "pk")


def named(study: Study, label: str) -> Rater:
    """A judge as calibration prints it: "name", "name v2" or "name v2 (prompt)".

    The start of its identity, as in "name #46a5e8", finds it too.
    """
    judges = list(judges_of(study))
    found = [judge for judge in judges if judge.is_called(label)]
    found = found or [
        judge for judge in judges if judge.name.casefold() == label.strip().casefold()
    ]
    if len(found) == 1:
        return found[0]
    known = ", ".join(judge.label() for judge in (found or judges)[:MOST_NAMED]) or "none"
    count = "More than one" if found else "No"
    raise InputError(f"{count} judge of {study} is called {label!r}. There are: {known}.")


@transaction.atomic
def leave_out(judge: Rater, left_out: bool, by: object = None) -> None:
    """Stop counting `judge`, or count it again, and log that `by` did so."""
    if Rater.objects.filter(pk=judge.pk, left_out=not left_out).update(left_out=left_out):
        judge.study.touch()
        action = f"left {judge} out of" if left_out else f"put {judge} back into"
        LogEntry.record(by, action, judge.study)
