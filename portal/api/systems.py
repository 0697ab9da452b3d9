"""Results in; the comparison of a study's systems out."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Status

from assay.errors import InputError
from assay.results import Json
from assay.tables.cells import as_key, fold
from calibration.systems.stored import StudySystems
from portal.api.protocol import Routes
from portal.api.studies import PENDING, STORED, Filter, pending, store_rows, study_named
from portal.api.system_schemas import Comparison, Results

CHECK = "check"
COMPARED = {200: (Comparison, "Which system is better, on the latest data."), 202: PENDING}

routes = Routes()


@routes.add("POST /studies/{path:study}/results", "addResults", STORED)
def add_results(request: HttpRequest, study: str, body: Results) -> Status:
    """Each becomes an item with a check's rating. Sending one again replaces its value."""
    ratings, items, seen = [], [], Counter[tuple[str, ...]]()
    for number, row in enumerate(body.results, 1):
        try:
            rating, item = _split(row, seen)
        except InputError as error:
            raise InputError(f"results, record {number}: {error}") from error
        ratings.append(rating)
        items.append(item)
    return store_rows(request, study, ratings, items, body.scales)


@routes.add("GET /studies/{path:study}/comparison", "studyComparison", COMPARED, 404)
def study_comparison(
    request: HttpRequest,
    response: HttpResponse,
    study: str,
    baseline: Filter = None,
    margin: Filter = None,
    criterion: Filter = None,
    by: Filter = None,
    uncorrected: bool = False,
    lower_is_better: bool = False,
    slice: Filter = None,
    grid: bool = False,
) -> Status | Json:
    """What `assay compare STUDY` says. `by` is people, check or a judge's name."""
    found = study_named(study)
    flags = {"uncorrected": uncorrected, "lower_is_better": lower_is_better}
    asked = StudySystems(found, choice={"criterion": criterion, "by": by, **flags})
    result = asked.answer(baseline, margin or "", [slice] if slice else [], grid)
    if result.stale or result.value is None:
        return pending(found, result, response, "comparison of")
    if "error" in result.value:
        raise InputError(result.value["error"])
    return result.value


def _split(row: Json, seen: Counter[tuple[str, ...]]) -> tuple[Json, Json]:
    """A rating and its item. `seen` counts the repeats so far."""
    rest = dict(row)
    case, system = (_name(rest.pop(field, None), field) for field in ("item", "system"))
    if "value" not in rest:
        raise InputError('it has no "value". Send null for a missing result.')
    value, metric, repeat = rest.pop("value"), rest.pop("metric", None), rest.pop("repeat", None)
    cell = case, fold(system), str(metric)
    repeat = seen[cell] if repeat is None else repeat
    seen[cell] += 1
    if not _is_count(repeat):
        raise InputError('"repeat" must be a whole number, from 0.')
    if (trials := rest.get("trials")) is not None and value is not None:
        if not (_is_count(trials) and _is_count(value) and value <= trials):
            raise InputError('with "trials", "value" must count the successes among them.')
        value = value / trials if trials else None
    key = f"{case}/{system}" + (f"#{int(repeat) + 1}" if repeat else "")
    rating = {"item": key, "rater": CHECK, "rater_kind": CHECK, "value": value}
    group = case if rest.get("group") in (None, "") else rest["group"]
    item = rest | {"item": key, "system": system, "group": group}
    return rating | ({"criterion": metric} if metric else {}), item


def _name(sent: Any, field: str) -> str:
    if not (isinstance(sent, str | int | float) and (name := as_key(str(sent)))):
        raise InputError(f'"{field}" must be a name or a number.')
    return name


def _is_count(sent: Any) -> bool:
    return isinstance(sent, int | float) and 0 <= sent < 10**9 and sent % 1 == 0
