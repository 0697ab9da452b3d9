"""An audit speaks for one judge as it was. It lapses when that judge changes."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from assay.errors import InputError
from assay.results import Verdict
from assay_site.models import LogEntry
from calibration.models import Headline, Lapse
from rating.models import JudgeRun, Rater, Study

IDENTITY = {
    "model": "model",
    "prompt_hash": "prompt",
    "rubric_id": "rubric",
    "sampling": "sampling settings",
}


def lapse(judge: Rater, reason: str) -> None:
    """Lapse a judge's audit, as drift does. Doing so again changes nothing."""
    with transaction.atomic():
        _, new = Lapse.objects.get_or_create(
            judge=judge, reinstated=None, defaults={"reason": reason}
        )
        if new:
            LogEntry.record("Assay", "lapsed the audit of", judge, reason)
            Headline.objects.filter(study=judge.study_id).update(
                verdict=Verdict.CANNOT_CHECK, sentence=f"The audit of {judge} has lapsed. {reason}"
            )


def reinstate(judge: Rater, reason: str, by: object = None) -> None:
    """End a lapse that drift caused. One caused by a new identity needs a new audit instead."""
    if not reason.strip():
        raise InputError("Say why the audit holds again.")
    with transaction.atomic():
        if Lapse.objects.filter(judge=judge, reinstated=None).update(reinstated=timezone.now()):
            LogEntry.record(by, "reinstated the audit of", judge, reason)


def drifted(study: Study) -> dict[int, str]:
    """By judge's id, why its audit has lapsed. A blend lapses with any of its members."""
    open_lapses = Lapse.objects.filter(judge__study=study, reinstated=None)
    found = dict(open_lapses.values_list("judge", "reason"))
    lapsed = {(r.name, r.prompt, r.identity): r for r in study.raters.filter(pk__in=list(found))}
    for judge in study.raters.exclude(identity="") if found else ():
        for member in judge.members:
            if source := lapsed.get((member["name"], member["prompt"], member["identity"])):
                found.setdefault(judge.pk, f"It rests on {source}. {found[source.pk]}")
    return found


def replaced(study: Study, rated: Iterable[tuple[int, int]]) -> dict[tuple[int, int], str]:
    """Which audits a newer judge of the same name has replaced, each with what changed.

    `rated` and the keys are pairs of judge and criterion. A judge replaces another only on the
    criteria that it has rated, so a run that gave no ratings replaces nothing.
    """
    worked = Q(runs__run="") & (Q(runs__ratings__gt=0) | Q(runs__state=JudgeRun.State.DONE))
    judges = (
        study.raters.filter(kind=Rater.Kind.JUDGE, probe_of=None, left_out=False)
        .exclude(identity="")
        .annotate(last=Coalesce(Max("runs__created", filter=worked), "created"))
        .in_bulk()
    )
    audits = [(judges[pk], criterion) for pk, criterion in rated if pk in judges]
    audits.sort(key=lambda audit: (audit[0].last, audit[0].pk))
    newest = {(judge.name, criterion): judge for judge, criterion in audits}
    reasons = {}
    for judge, criterion in audits:
        if (now := newest[judge.name, criterion]) != judge:
            changed = [w for f, w in IDENTITY.items() if getattr(judge, f) != getattr(now, f)]
            words = f"The judge's {' and '.join(changed) or 'identity'} changed."
            reasons[judge.pk, criterion] = words
    return reasons
