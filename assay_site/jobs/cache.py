"""Answers that are slow to work out. A page shows the last one while its job renews it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from assay.hashes import digest
from assay.results import Json, plain
from assay_site.edition import edition
from assay_site.jobs.dispatch import resume
from assay_site.jobs.leases import Lease
from assay_site.models import CachedAnswer

#: While data pours in, an answer rests this many times as long as it took, to spare the workers.
REST = 3
RETRY_AFTER = timedelta(minutes=1)
#: Any reader can ask another question, so only this many answers are kept on a topic.
MOST_KEPT = 200


@dataclass(frozen=True)
class Cached:
    #: What the function returned, as JSON. None until it has finished once.
    value: Any
    computed: datetime | None = None
    #: Whether its source has changed since.
    stale: bool = False
    #: What is renewing it, or failed to.
    job: CachedAnswer | None = None


def get(
    function: str,
    topic: str,
    question: Json,
    source: object = None,
    *,
    here: Callable[[float], bool] = lambda seconds: False,
    kept: int = MOST_KEPT,
) -> Cached:
    """What `function(last_value, progress, **question)`, named by its dotted path, returns.

    An answer goes stale when `source`, which stands for its data, changes. It is then renewed by a
    job, or at once if `here` says so of the seconds that it last took.
    """
    asked = {"function": function, "topic": topic, "edition": edition()}
    asked["question"], wanted = json.dumps(question, sort_keys=True), digest(repr(source))
    row, is_new = CachedAnswer.objects.get_or_create(
        key=digest(asked), defaults=asked | {"state": CachedAnswer.State.DONE}
    )
    if is_new:
        same = CachedAnswer.objects.filter(topic=topic)
        old = Q(pk__in=list(same.order_by("-pk").values_list("pk", flat=True)[kept:]))
        same.filter(old | ~Q(edition=edition())).exclude(state__in=row.UNFINISHED).delete()
    if row.source != wanted and here(row.seconds):
        _renew(row, wanted, lambda done, total: None)
    elif row.source != wanted and _has_rested(row):
        CachedAnswer.objects.filter(pk=row.pk).update(wanted=wanted)
        resume(row)
    stale = row.source != wanted
    job = row if stale and row.state != CachedAnswer.State.DONE else None
    return Cached(json.loads(row.value), row.computed, stale, job)


def perform(row: CachedAnswer, lease: Lease) -> None:
    if row.edition == edition():  # Otherwise it was queued before an upgrade.
        _renew(row, row.wanted, lease.progress)


def _has_rested(row: CachedAnswer) -> bool:
    rest = RETRY_AFTER if row.error else timedelta(seconds=REST * row.seconds)
    return row.has_ended and (row.finished is None or row.finished + rest <= timezone.now())


def _renew(row: CachedAnswer, source: str, progress: Callable[[int, int], None]) -> None:
    """An answer that was stored meanwhile may be the newer one, and is not written over."""
    began, last, fields = time.monotonic(), json.loads(row.value), dict[str, Any](source=source)
    value = import_string(row.function)(last, progress, **json.loads(row.question))
    if value is not last:
        seconds = time.monotonic() - began
        fields |= {
            "value": json.dumps(plain(value)),
            "computed": timezone.now(),
            "seconds": seconds,
        }
    CachedAnswer.objects.filter(pk=row.pk, source=row.source).update(**fields)
    vars(row).update(fields)
