"""Sending alerts through Apprise, and trying again when that fails."""

from datetime import timedelta
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from assay.errors import InputError
from assay_site import jobs
from calibration.alerts import messages
from calibration.models import Alert, Delivery, Destination

if TYPE_CHECKING:
    from apprise import Apprise

RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (0.5, 2, 10, 60, 360)]
SEND_SECONDS = 30
RETRY_BATCH = 200


def client(url: str) -> "Apprise":
    """An Apprise client for the one address `url`. Raises `InputError` for any other text."""
    from apprise import Apprise

    apprise = Apprise()
    if not apprise.add(url) or len(apprise) != 1:
        raise InputError(
            "This is not one address that Apprise knows. Paste a Slack webhook's URL, or write "
            "mailtos://user:password@example.com for email, "
            "or jsons://example.com/path for a webhook."
        )
    return apprise


def announce(alert: Alert) -> None:
    """Call this in the transaction that raises the alert. A simulated one stays on the site."""
    if alert.monitor.simulated:
        return
    wanted = Destination.objects.filter(Q(every_monitor=True) | Q(monitors=alert.monitor))
    for destination in wanted.distinct():
        jobs.submit(Delivery(alert=alert, destination=destination))


def perform(delivery: Delivery, lease: jobs.Lease) -> None:
    if delivery.destination is None:
        raise InputError("Its destination was removed.")
    lease.update(sends=F("sends") + 1, retry_at=None)
    message = messages.about(delivery.alert) if delivery.alert else messages.TEST
    if (url := delivery.destination.url) is None:
        raise InputError(
            "Its address was encrypted under another secret key. Give every process the same "
            "ASSAY_SECRET_KEY, or have an admin enter the address again."
        )
    result = client(url).notify(
        message.body,
        message.title,
        notify_type="failure" if delivery.alert else "info",
        body_format="text",
        timeout=SEND_SECONDS,
    )
    if not result:
        said = [entry.message for entry in result.logs() if entry.level in ("WARNING", "ERROR")]
        raise InputError(
            said[-1][:300].replace("\0", "") if said else "The service did not answer."
        )


def plan_retry(delivery: Delivery) -> None:
    """A test is not tried again: someone is waiting for its answer."""
    if delivery.alert_id and delivery.sends <= len(RETRY_AFTER):
        wait = RETRY_AFTER[max(0, delivery.sends - 1)]
        row = Delivery.objects.filter(pk=delivery.pk).exclude(destination=None)
        row.update(retry_at=timezone.now() + wait)


def retry_due() -> None:
    """Queue again, once each, up to `RETRY_BATCH` deliveries whose wait is over."""
    due = Delivery.objects.filter(retry_at__lte=timezone.now())
    for delivery in due[:RETRY_BATCH]:
        with transaction.atomic():
            if due.filter(pk=delivery.pk).update(retry_at=None):
                jobs.resume(delivery)
