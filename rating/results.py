"""Answers about a study, stored so that a page costs the same however large the study is."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from django.utils.module_loading import import_string

from assay.results import Json
from assay_site.jobs import cache
from assay_site.jobs.cache import Cached
from rating import arrays
from rating.models import Rating, Rubric, Study

#: Up to this many ratings and items, a page computes its own answer, unless that has proved slow.
SMALL = 4_000
SLOW_SECONDS = 2


def get(
    study: Study,
    function: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    rubric: Rubric | None = None,
    wait: bool = False,
) -> Cached:
    """The result of `function(data: StudyData, **parameters)`, named by its dotted path.

    A large study's is computed in the background, and the last one is returned meanwhile. With
    `wait`, as in a command or a job, it is computed here and is never stale.
    """
    rubric = rubric or study.rubric
    result = cache.get(
        "rating.results.work_out",
        rubric.topic + function,
        {"rubric": rubric.pk, "function": function, "parameters": parameters or {}},
        Study.objects.values_list("revision").get(pk=study.pk),  # `study` may be out of date.
        here=lambda seconds: wait or (seconds < SLOW_SECONDS and _is_small(study, rubric)),
    )
    return replace(result, value=result.value and result.value["value"])


def reads_items(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that reads more of the items than `StudyData` holds, such as their costs."""
    vars(function)["reads_items"] = True
    return function


def work_out(last: Json | None, _: object, rubric: int, function: str, parameters: Json) -> Json:
    """A study's revision may rise while all that the `last` value rests on stays the same."""
    version, compute = Rubric.objects.get(pk=rubric), import_string(function)
    data = arrays.load(version.study, version)
    if last and last["fingerprint"] == data.fingerprint and not hasattr(compute, "reads_items"):
        return last
    return {"fingerprint": data.fingerprint, "value": compute(data, **parameters)}


def _is_small(study: Study, rubric: Rubric) -> bool:
    ratings = Rating.objects.filter(criterion__in=rubric.criteria.all())
    return not (ratings[SMALL:].exists() or study.items.all()[SMALL:].exists())
