"""Pages and buttons that make or change a monitor."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from assay_site import input_errors, jobs
from assay_site.access import requires
from assay_site.forms import guard, one_at_a_time
from assay_site.models import Job, LogEntry, Role
from calibration.models import Monitor, SensitivityTest, Series
from calibration.monitors import history, recorder, scheduler
from calibration.monitors.forms import FORMS, ResetForm, SendForm
from calibration.monitors.readings import readings_in
from packs.models import StoredPack
from rounds.models import StoredSuite


@requires(Role.MAINTAINER)
def new(request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("kind", "")
    if kind not in FORMS:
        return render(request, "calibration/monitors/kinds.html")
    initial = {"pack": request.GET.get("pack")}
    form = FORMS[kind](request.POST or None, instance=Monitor(kind=kind), initial=initial)
    if form.is_valid():
        with transaction.atomic():
            form.instance.expect_next_run()
            monitor = form.save()
            LogEntry.record(request.user, "made the monitor", monitor)
        scheduler.start_due(Monitor.objects.filter(pk=monitor.pk))
        return redirect(monitor)
    has_packs = StoredPack.objects.active().filter(current__kind=kind).exists()
    has_packs |= kind == Monitor.Kind.SUITE and StoredSuite.objects.exists()
    context = {"form": form, "needs_pack": kind != Monitor.Kind.SENT and not has_packs}
    return render(request, "calibration/monitors/new.html", context)


@requires(Role.MAINTAINER)
@one_at_a_time
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    monitor, edited = get_object_or_404(Monitor, pk=pk), get_object_or_404(Monitor, pk=pk)
    form = FORMS[monitor.kind](request.POST or None, instance=edited)
    guard(request, form)
    if not form.is_valid():
        return render(
            request, "calibration/monitors/settings.html", {"monitor": monitor, "form": form}
        )
    with transaction.atomic():
        history.lock(monitor)
        for name in form.changed_data:
            setattr(monitor, name, getattr(edited, name))
        if {"every_hours", "paused"} & set(form.changed_data):
            monitor.expect_next_run()
        recorder.apply_settings(monitor, form.changed_data)
        LogEntry.record(request.user, "changed the monitor", monitor, ", ".join(form.changed_data))
    scheduler.start_due(Monitor.objects.filter(pk=pk))
    messages.success(request, "The settings are saved.")
    return redirect(monitor)


@requires(Role.MAINTAINER)
@require_POST
def run_now(request: HttpRequest, pk: int) -> HttpResponse:
    monitor = get_object_or_404(Monitor.objects.exclude(kind=Monitor.Kind.SENT), pk=pk)
    scheduler.run_now(monitor)
    return redirect(monitor)


@requires(Role.MAINTAINER)
def send(request: HttpRequest, pk: int) -> HttpResponse:
    monitor = get_object_or_404(Monitor, pk=pk, kind=Monitor.Kind.SENT)
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = SendForm(*sent, keep_order=monitor.keep_order)
    if form.is_valid():
        with input_errors.on_form(form):
            readings = readings_in(form.cleaned_data["scores"], form.cleaned_data["golden"])
            new = sum(is_new for _, is_new in recorder.record(monitor, readings))
            held = f"The file held {new:,} new run{pluralize(new)}."
            messages.success(request, f"{held} {monitor.order}")
            return redirect(monitor)
    return render(request, "calibration/monitors/send.html", {"monitor": monitor, "form": form})


@requires(Role.MAINTAINER)
def reset(request: HttpRequest, pk: int) -> HttpResponse:
    monitor, form = get_object_or_404(Monitor, pk=pk), ResetForm(request.POST or None)
    if form.is_valid():
        recorder.reset_baseline(monitor, **form.cleaned_data, by=request.user)
        messages.success(request, "The baseline is reset.")
        return redirect(monitor)
    return render(request, "calibration/monitors/reset.html", {"monitor": monitor, "form": form})


@requires(Role.MAINTAINER)
@require_POST
def freeze(request: HttpRequest, pk: int) -> HttpResponse:
    monitor = get_object_or_404(Monitor, pk=pk)
    with input_errors.as_message(request):
        recorder.freeze_baseline(monitor, by=request.user)
    return redirect(monitor)


@requires(Role.MAINTAINER)
@require_POST
def retire(request: HttpRequest, pk: int, series: int) -> HttpResponse:
    own = get_object_or_404(Series, pk=series, monitor=pk)
    with input_errors.as_message(request):
        recorder.retire_series(own, by=request.user)
    return redirect(own.monitor)


@requires(Role.MAINTAINER)
@require_POST
def test_sensitivity(request: HttpRequest, pk: int, series: int) -> HttpResponse:
    own = get_object_or_404(Series, pk=series, monitor=pk)
    with transaction.atomic():
        if not own.sensitivity_tests.filter(state__in=Job.UNFINISHED).exists():
            own.sensitivity_tests.all().delete()
            jobs.submit(SensitivityTest(series=own))
    return redirect(own.get_absolute_url() + "#sensitivity")


@requires(Role.MAINTAINER)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    monitor = get_object_or_404(Monitor, pk=pk)
    if request.POST.get("name", "").strip() != monitor.name:
        messages.error(request, "Type the monitor's name to delete it.")
        return redirect("calibration:monitor-settings", pk)
    with transaction.atomic():
        LogEntry.record(request.user, "deleted the monitor", monitor.name)
        monitor.delete()
    return redirect("calibration:monitors")
