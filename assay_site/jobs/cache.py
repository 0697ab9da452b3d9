"""Answers that are slow to work out. A page shows the last one while its job renews it."""

import hashlib
from datetime import timedelta

from django.utils import timezone

from assay_site.edition import edition
from assay_site.jobs.dispatch import resume
from assay_site.models import CachedAnswer

#: While data pours in, an answer rests this many times as long as it took, to spare the workers.
REST = 3
RETRY_AFTER = timedelta(minutes=1)


def key(*sources: object) -> str:
    """A hash of what an answer depends on, and of the code that is running."""
    return hashlib.sha256(repr([edition(), *sources]).encode()).hexdigest()


def renew(row: CachedAnswer, *, urgently: bool = False) -> None:
    """Queue a stale answer's job, unless it is under way, resting or has only just failed."""
    rest = RETRY_AFTER if row.error else timedelta(seconds=0 if urgently else REST * row.seconds)
    if row.has_ended and (row.finished is None or row.finished + rest <= timezone.now()):
        resume(row)
