"""Pages and buttons of the alerts that monitors raise."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from assay_site import jobs
from assay_site.access import requires
from assay_site.models import Job, LogEntry, Role
from assay_site.pagination import paged
from calibration.models import Alert, Destination, Monitor
from calibration.monitors import alert_outputs, history
from calibration.monitors.panels import SeriesView

LONGEST_NOTE = 1000


@requires(Role.VIEWER)
@require_GET
def alerts(request: HttpRequest) -> HttpResponse:
    history.renew()
    everything = request.GET.get("show") == "all"
    rows = Alert.objects.newest() if everything else Alert.objects.open()
    context = {
        "page": paged(request, rows.defer("evidence"), search=["monitor__name", "summary"]),
        "everything": everything,
        "open": len(Alert.objects.open().values_list("pk")[:100]),
        "troubled": list(Monitor.objects.troubled()[:5]),
    }
    return render(request, "calibration/alerts/list.html", context)


@requires(Role.VIEWER)
@require_GET
def alert(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert.objects.select_related("monitor__judge"), pk=pk)
    monitor, moved = alert.monitor, alert.evidence.get("series", [])
    deliveries = list(alert.deliveries.select_related("destination").order_by("pk"))
    context = {
        "alert": alert,
        "monitor": monitor,
        "run": monitor.runs.filter(label=alert.run).only("monitor", "number").first(),
        "panels": [
            SeriesView(row) for row in monitor.series.filter(metric=alert.metric).order_by("golden")
        ],
        "item_lists": [alert_outputs.linked(alert, each) for each in moved if each["items"]][:2],
        "deliveries": deliveries,
        "has_destination": Destination.objects.filter(
            Q(every_monitor=True) | Q(monitors=monitor)
        ).exists(),
        "undelivered": any(own.has_ended and own.error and own.destination for own in deliveries),
    }
    return render(request, "calibration/alerts/alert.html", context)


@requires(Role.MAINTAINER)
@require_POST
@transaction.atomic
def acknowledge(request: HttpRequest, pk: int) -> HttpResponse:
    return _mark(request, pk, "acknowledged", "acknowledgement")


@requires(Role.MAINTAINER)
@require_POST
@transaction.atomic
def resolve(request: HttpRequest, pk: int) -> HttpResponse:
    return _mark(request, pk, "resolved", "resolution")


def _mark(request: HttpRequest, pk: int, state: str, note_field: str) -> HttpResponse:
    """Bring the alert to `state`, with the note sent, unless it is there or past it already."""
    alert = get_object_or_404(Alert, pk=pk)
    note = request.POST.get("note", "").replace("\0", "").strip()[:LONGEST_NOTE]
    fields = {f"{state}_at": timezone.now(), f"{state}_by": str(request.user), note_field: note}
    if Alert.objects.filter(Q((f"{state}_at", None)), pk=pk, resolved_at=None).update(**fields):
        LogEntry.record(request.user, state, alert, note)
    else:
        alert.refresh_from_db()
        typed = f" Your note was not saved: “{note}”" if note else ""
        messages.warning(request, f"It was {alert.state} after you opened the page.{typed}")
    return redirect(alert)


@requires(Role.MAINTAINER)
@require_POST
def resend(request: HttpRequest, pk: int) -> HttpResponse:
    alert = get_object_or_404(Alert, pk=pk)
    for delivery in alert.deliveries.exclude(state=Job.State.DONE).exclude(destination=None):
        jobs.resume(delivery)
    return redirect(alert)
