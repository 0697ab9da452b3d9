"""An item that an alert names: its output in the baseline beside its output now."""

from typing import Any
from urllib.parse import urlsplit

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import Resolver404, resolve, reverse
from django.views.decorators.http import require_GET

from assay.figures import number
from assay.results import Json
from assay_site.access import requires
from assay_site.comparison import ShownOutput, side_by_side
from assay_site.models import Role
from calibration.models import Alert, Monitor
from rating.models import Item
from rounds.models import Attempt, Document


def _of_item(item_id: int, **_: Any) -> tuple[str, str]:
    item = Item.objects.filter(pk=item_id).first()
    return (item.text, item.code or item.input) if item else ("", "")


def _of_attempt(round_id: Any, label: str, **_: Any) -> tuple[str, str]:
    attempts = Attempt.objects.counted().filter(round=round_id).defer("artefact")
    if (attempt := next((each for each in attempts if each.label == label), None)) is None:
        return "", ""
    return "".join(change.diff() for change in attempt.changes or ()) or "(It changed no file.)", ""


def _of_document(pk: int, metric: str, **_: Any) -> tuple[str, str]:
    """A case has one link for all systems, and the series is named after the one that is meant."""
    if (linked := Document.objects.filter(pk=pk).first()) is None:
        return "", ""
    same = linked.generation.documents.filter(number=linked.number, repeat=linked.repeat)
    return next((each for each in same if each.system[:200] == metric), linked).text, ""


#: By the name of the page that a run links an item to: how to read its output and its input.
READERS: dict[str, Any] = {
    "rating:document": _of_item,
    "rounds:transcript": _of_attempt,
    "rounds:document": _of_document,
}


def linked(alert: Alert, series: Json) -> Json:
    """One of the alert's series, with each item whose output Assay holds linked to `outputs`."""

    def link(item: Json) -> Json:
        if not _page(item.get("url")):
            return item
        query = {"series": series["name"], "item": item["item"]}
        return item | {"url": reverse("calibration:alert-outputs", args=[alert.pk], query=query)}

    return series | {"items": list(map(link, series["items"]))}


@requires(Role.VIEWER)
@require_GET
def outputs(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert.objects.select_related("monitor"), pk=pk)
    wanted = request.GET.get("series"), request.GET.get("item")
    named = {
        (s["name"], i["item"]): (s, i) for s in alert.evidence.get("series", []) for i in s["items"]
    }
    if wanted not in named:
        raise Http404("The alert names no such item.")
    series, item = named[wanted]
    text, asked = _read(item.get("url"), series)
    now = ShownOutput(
        f"Now, in run {item['run']}", text, number(item["now"]), item.get("url") or ""
    )
    before = _in_baseline(alert.monitor, series, item["item"])
    context = {"alert": alert, "item": item["item"], "asked": asked, "has_before": bool(before)}
    return render(request, "calibration/alerts/outputs.html", context | side_by_side(before, [now]))


def _in_baseline(monitor: Monitor, series: Json, item: str) -> list[ShownOutput]:
    """Its latest output there. Attempts have no name in common, so the best stands for them."""
    row = monitor.series.filter(metric=series["metric"], golden=series["golden"]).first()
    points = row.points.filter(number__in=row.baseline).order_by("-number") if row else None
    for point in points.select_related("run").iterator(1) if points is not None else ():
        stored = point.scores or {}
        scores = dict(zip(stored.get("items") or (), stored.get("scores") or (), strict=False))
        name = item
        if monitor.pack and monitor.has_series_per_model and scores:
            name = max(scores, key=scores.__getitem__)
        if name in scores:
            url, title = point.run.links.get(name, ""), f"In the baseline, run {point.run.label}"
            return [ShownOutput(title, _read(url, series)[0], number(scores[name]), url)]
    return []


def _page(url: str | None) -> Any:
    if not (url and url.startswith("/")):
        return None
    try:
        found = resolve(urlsplit(url).path)
    except Resolver404:
        return None
    return found if found.view_name in READERS else None


def _read(url: str | None, series: Json) -> tuple[str, str]:
    page = _page(url)
    return READERS[page.view_name](**page.kwargs, metric=series["metric"]) if page else ("", "")
