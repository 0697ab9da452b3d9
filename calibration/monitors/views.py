"""Pages that show monitors."""

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_GET
from django_htmx.http import HttpResponseClientRefresh, reselect, retarget

from assay_site.access import requires
from assay_site.models import Job, Role
from assay_site.pagination import paged, search_text
from calibration.models import Alert, DriftStatus, Monitor, MonitorRun, Series
from calibration.monitors import history
from calibration.monitors.chart_store import watched_series
from calibration.monitors.panels import SeriesView
from calibration.monitors.scheduler import unfinished_run
from calibration.monitors.state import answer

SHOWN_ALERTS = 5


@requires(Role.VIEWER)
@require_GET
def monitors(request: HttpRequest) -> HttpResponse:
    history.renew()
    alerts = Alert.objects.open().filter(monitor=OuterRef("pk")).order_by().values("monitor")
    rows = Monitor.objects.select_related("pack", "suite").order_by("name")
    rows = rows.annotate(open_alerts=Subquery(alerts.annotate(n=Count("pk")).values("n")))
    context = {
        "page": paged(request, rows, search=["name", "pack__name"]),
        "alerts": list(Alert.objects.open()[:100].values_list("monitor", flat=True)),
        "troubled": list(Monitor.objects.troubled()[:SHOWN_ALERTS]),
    }
    return render(request, "calibration/monitors/list.html", context)


@requires(Role.VIEWER)
@require_GET
def monitor(request: HttpRequest, pk: int) -> HttpResponse:
    history.renew(Monitor.objects.filter(pk=pk))
    monitor = get_object_or_404(Monitor.objects.select_related("pack"), pk=pk)
    series, alerts = list(watched_series(monitor)), list(monitor.alerts.open()[:SHOWN_ALERTS])
    chosen = _chosen(request, series)
    twin = next(
        (row for row in series if chosen and row.golden and row.metric == chosen.metric), None
    )
    panels = {row: SeriesView(row) for row in series}
    running = unfinished_run(monitor)
    if "HX-Request" in request.headers:
        return _progress(request, running or (panels[chosen].sensitivity if chosen else None))
    context = {
        "monitor": monitor,
        "answer": answer(monitor, series, alerts),
        "alerts": alerts,
        "panels": panels.values(),
        "panel": chosen and panels[chosen],
        "golden": twin and panels[twin],
        "running": running,
        "gathering": any(row.state is None and row.baseline and not row.retired for row in series),
        "absent": [row for row in series if _has_stopped(row, series)],
    }
    return render(request, "calibration/monitors/monitor.html", context)


@requires(Role.VIEWER)
@require_GET
def runs(request: HttpRequest, pk: int) -> HttpResponse:
    monitor = get_object_or_404(Monitor, pk=pk)
    rows = monitor.runs.defer("links", "work").order_by("-number")
    context = {"monitor": monitor, "page": paged(request, rows, search=["label", "failure"])}
    return render(request, "calibration/monitors/runs.html", context)


@requires(Role.VIEWER)
@require_GET
def run(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    runs: QuerySet[MonitorRun] = MonitorRun.objects.select_related("monitor")
    run = get_object_or_404(runs, monitor=pk, number=number)
    points = list(
        run.points.select_related("series").defer("scores").order_by("series__golden", "series")
    )
    chosen = _chosen(request, [point.series for point in points])
    scores = next((point.scores for point in points if point.series == chosen), None) or {}
    wanted = search_text(request).casefold()
    items = [
        {"item": item, "score": score, "url": run.links.get(item)}
        for score, item in sorted(
            zip(scores.get("scores", []), scores.get("items", []), strict=False)
        )
        if wanted in item.casefold()
    ]
    context = {
        "monitor": run.monitor,
        "run": run,
        "points": [(point, SeriesView(point.series).figure(point.mean)) for point in points],
        "chosen": chosen,
        "stamps": sorted(run.stamps.items()),
        "page": paged(request, items),
    }
    return render(request, "calibration/monitors/run.html", context)


def _has_stopped(row: Series, series: list[Series]) -> bool:
    """It is expected, but the others have gone on without it."""
    latest = max(own.coverage.get("last", 0) for own in series)
    is_amiss = row.standing in (DriftStatus.CANNOT_CHECK, DriftStatus.DRIFT)
    return is_amiss and not row.retired and row.coverage.get("last", 0) < latest


def _progress(request: HttpRequest, job: Job | None) -> HttpResponse:
    """Move the progress bar alone, so that the charts are not drawn again every second."""
    if job is None or job.has_ended:
        return HttpResponseClientRefresh()
    label = "Scoring a run" if isinstance(job, MonitorRun) else "Planting drops"
    response = render(request, "site/job.html", {"job": job, "label": label})
    return retarget(reselect(response, ".job"), "closest .job")


def _chosen(request: HttpRequest, series: list[Series]) -> Series | None:
    """The series asked for, or else the first of those that stand worst."""
    asked = [row for row in series if str(row.pk) == request.GET.get("series")]
    worst = sorted(series, key=lambda row: (row.retired, DriftStatus.values.index(row.standing)))
    return next(iter(asked + worst), None)
