"""Where alerts go. The server sends requests to these addresses, so only admins may add one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assay_site import input_errors, jobs
from assay_site.access import requires
from assay_site.forms import ask_first
from assay_site.models import LogEntry, Role
from assay_site.pagination import paged
from calibration.alerts.delivery import client
from calibration.models import Delivery, Destination, Monitor

REAL = Destination.objects.exclude(encrypted_url="")


class AddressForm(forms.ModelForm):
    url = forms.CharField(
        label="Address",
        max_length=2000,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text="A Slack webhook's URL, mailtos://user:password@example.com, "
        "jsons://example.com/hook, or any other Apprise URL. It is never shown again.",
    )

    class Meta:
        model = Destination
        fields: list[str] = []

    def clean_url(self) -> str:
        with input_errors.as_invalid():
            self.instance.service = str(client(self.cleaned_data["url"])[0].service_name)[:100]
        self.instance.url = self.cleaned_data["url"]
        return self.cleaned_data["url"]


class DestinationForm(AddressForm):
    monitors = forms.ModelMultipleChoiceField(
        Monitor.objects.filter(simulated=False).order_by("name"),
        label="Only these monitors",
        required=False,
        help_text="Choose none for every monitor, present and future.",
    )

    class Meta:
        model = Destination
        fields = ["name", "url", "monitors"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not Monitor.objects.filter(simulated=False).exists():
            del self.fields["monitors"]


@requires(Role.VIEWER, post=Role.ADMIN)
def destinations(request: HttpRequest) -> HttpResponse:
    form = DestinationForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            form.instance.every_monitor = not form.cleaned_data.get("monitors")
            LogEntry.record(request.user, "added the destination", form.save())
        return redirect("calibration:destinations")
    newest = Delivery.objects.filter(destination=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    rows = Destination.objects.annotate(last=Subquery(newest)).prefetch_related("monitors")
    page = paged(request, rows.order_by("name"), search=["name", "service"])
    last = Delivery.objects.in_bulk([row.last for row in page if row.last])
    context = {
        "form": form,
        "page": page,
        "rows": [(row, last.get(row.last)) for row in page],
        "locked": sum(row.is_locked for row in page),
        "has_real": REAL.exists(),
        "sending": any(not delivery.has_ended for delivery in last.values()),
    }
    return render(request, "calibration/alerts/destinations.html", context)


@requires(Role.ADMIN)
@require_POST
@transaction.atomic
def set_address(request: HttpRequest, pk: int) -> HttpResponse:
    form = AddressForm(request.POST, instance=get_object_or_404(REAL, pk=pk))
    if form.is_valid():
        LogEntry.record(request.user, "set the address of", form.save())
    else:
        messages.error(request, str(form.errors["url"][0]))
    return redirect("calibration:destinations")


@requires(Role.MAINTAINER)
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.submit(Delivery(destination=get_object_or_404(REAL, pk=pk)))
    return redirect("calibration:destinations")


@requires(Role.ADMIN)
@require_POST
@transaction.atomic
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    destination = get_object_or_404(Destination, pk=pk)
    consequence = "It gets no more alerts, and its address is erased. Past ones still name it."
    ask_first(request, f"Remove the destination {destination}?", consequence, "Remove")
    LogEntry.record(request.user, "removed the destination", destination)
    destination.deliveries.filter(alert=None).delete()
    destination.deliveries.update(former_name=destination.name, retry_at=None)
    destination.delete()
    return redirect("calibration:destinations")
