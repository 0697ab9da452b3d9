"""Answers about a study, stored so that a page costs the same however large the study is."""

import json
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from assay_site import jobs
from assay_site.jobs import cache
from rating import arrays
from rating.models import Rating, Rubric, StoredResult, Study

#: Up to this many ratings and items, a page computes its own answer, unless that has proved slow.
SMALL = 4_000
SLOW_SECONDS = 2


@dataclass(frozen=True)
class Result:
    #: What the function returned, as JSON. None until it has finished once.
    value: Any
    data_hash: str
    computed: datetime | None
    #: Whether the study has changed since.
    stale: bool
    #: What is renewing it, or failed to.
    job: StoredResult | None = None


def get(
    study: Study,
    function: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    rubric: Rubric | None = None,
    wait: bool = False,
) -> Result:
    """The result of `function(data: StudyData, **parameters)`, named by its dotted path.

    A large study's is computed in the background, and the last one is returned meanwhile. With
    `wait`, as in a command or a job, it is computed here and is never stale.
    """
    rubric = rubric or study.rubric
    arguments = json.dumps(parameters or {}, sort_keys=True)
    key = cache.key(function, arguments)
    row, is_new = StoredResult.objects.select_related("rubric__study").get_or_create(
        rubric=rubric,
        key=key,
        defaults={"function": function, "parameters": arguments, "state": StoredResult.State.DONE},
    )
    if is_new:
        asked = rubric.results.filter(function=function, parameters=arguments)
        asked.filter(state=StoredResult.State.DONE).exclude(key=key).delete()
    # A row that was only just made has no revision, and `study` may be older than the row's own.
    if row.revision is not None and row.revision >= row.rubric.study.revision:
        return _result(row, stale=False)
    if wait or (row.seconds < SLOW_SECONDS and _is_small(study, rubric)):
        fields = _renewed(row)
        StoredResult.objects.filter(_older_than(fields), pk=row.pk).update(**fields)
        vars(row).update(fields)
        return _result(row, stale=False)
    cache.renew(row)
    return _result(row, stale=True)


def reads_items(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that reads more of the items than `StudyData` holds, such as their costs."""
    vars(function)["reads_items"] = True
    return function


def perform(row: StoredResult, lease: jobs.Lease) -> None:
    if row.key != cache.key(row.function, row.parameters):  # Queued before an upgrade.
        lease.finish()
        return
    fields = _renewed(row)
    with lease.write():
        lease.row.filter(_older_than(fields)).update(**fields)
        lease.finish()


def _result(row: StoredResult, *, stale: bool) -> Result:
    job = row if stale and row.state != StoredResult.State.DONE else None
    return Result(json.loads(row.value or "null"), row.data_hash, row.computed, stale, job)


def _older_than(fields: dict[str, Any]) -> Q:
    return Q(revision=None) | Q(revision__lte=fields["revision"])


def _is_small(study: Study, rubric: Rubric) -> bool:
    ratings = Rating.objects.filter(criterion__in=rubric.criteria.all())
    return not (ratings[SMALL:].exists() or study.items.all()[SMALL:].exists())


def _renewed(row: StoredResult) -> dict[str, Any]:
    began = time.monotonic()
    data = arrays.load(row.rubric.study, row.rubric)
    fields = {"revision": data.revision, "data_hash": data.hash, "fingerprint": data.fingerprint}
    compute = import_string(row.function)
    if data.fingerprint == row.fingerprint and not hasattr(compute, "reads_items"):
        return fields | {"value": row.value}
    value = json.dumps(_plain(compute(data, **json.loads(row.parameters))))
    seconds = time.monotonic() - began
    return fields | {"value": value, "computed": timezone.now(), "seconds": seconds}


def _plain(value: Any) -> Any:
    if hasattr(value, "as_json"):
        return _plain(value.as_json())
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {_plain(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
