"""People joining a study, leaving it, and being left out of its analysis."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from assay.errors import InputError
from assay_site import tokens
from rating.models import Desk, Invite, Queue, Rater, Study, Turn
from rating.models.studies import forget_answers
from rating.pseudonyms import pseudonym
from rating.queue import next_item, places

PLAIN_NAME_TRIES = 5


@transaction.atomic
def invite(study: Study, days: int | None = None) -> Invite:
    """A new link. The first one draws the sample and opens the queue."""
    places.lock(study.pk)
    if not study.items.filter(~Q(text="") | ~Q(text_b="") | ~Q(code="")).exists():
        raise InputError(
            "Raters would have nothing to read: no item of this study has a text. "
            "Import an items file with a `text` column first."
        )
    if not study.rubric.criteria.exists():
        raise InputError(
            "Raters would have nothing to answer. Add a criterion to the rubric first."
        )
    if not Queue.objects.filter(study=study).exists():
        places.rebuild(study)
    expires = timezone.now() + timedelta(days=days) if days else None
    return Invite.objects.create(study=study, expires=expires)


@transaction.atomic
def join(invitation: Invite, secret: str = "") -> str:
    """Make a rater, and return the secret of their private link.

    If `secret` already opens a desk, its rater carries on. A revoked queue opens again.
    """
    study, secret = invitation.study, secret or tokens.new()
    places.lock(study.pk)
    if (desk := Desk.objects.filter(digest=tokens.digest(secret))).exists():
        desk.filter(invite__revoked=True).update(invite=invitation)
        return secret
    tries, name = 0, pseudonym(tokens.new())
    while study.raters.filter(name=name).exists():
        tries += 1
        name = pseudonym(tokens.new(), numbered=tries >= PLAIN_NAME_TRIES)
    rater = Rater.objects.create(study=study, kind=Rater.Kind.HUMAN, name=name, invited=True)
    Desk.objects.create(rater=rater, invite=invitation, digest=tokens.digest(secret))
    return secret


@transaction.atomic
def revoke(invitation: Invite) -> None:
    """Close the invite, and free the items that its raters hold. Call it in a transaction."""
    places.lock(invitation.study_id)
    Invite.objects.filter(pk=invitation.pk).update(revoked=True)
    _release(invitation.study, Q(desk__invite=invitation))


@transaction.atomic
def withdraw(rater: Rater) -> None:
    """Remove the rater with all that they gave. Their items go back into the queue."""
    study = rater.study
    study.touch()
    _release(study, Q(desk=rater.pk))
    rated = _rated_by(rater)
    rater.delete()
    places.recount(study, rated)
    for rubric in study.rubrics.all():  # A stale result would go on showing their ratings.
        forget_answers(rubric)


@transaction.atomic
def leave_out(rater: Rater, left_out: bool) -> None:
    """A left-out person's ratings stay but count for nothing, so their items are offered again."""
    rater.study.touch()
    Rater.objects.filter(pk=rater.pk).update(left_out=left_out)
    _release(rater.study, Q(desk=rater.pk))
    places.recount(rater.study, _rated_by(rater))


def _rated_by(rater: Rater) -> list[int]:
    return list(rater.ratings.values_list("item", flat=True).distinct())


def _release(study: Study, whose: Q) -> None:
    if queue := Queue.objects.filter(study=study).first():
        next_item.release(Turn.objects.filter(whose, state=Turn.State.HELD), queue.rubric_id)
