"""Examine whether alerts can still be sent."""

from collections.abc import Iterator

from django.db import Error

from assay_site.diagnosis import Diagnosis, Health
from calibration.models import Destination


def examine() -> Iterator[Diagnosis]:
    try:
        locked = [each.name for each in Destination.objects.order_by("name") if each.is_locked]
    except Error:
        return  # The database's own finding says why.
    if locked:
        yield Diagnosis(
            "alerts",
            Health.BROKEN,
            f"These addresses were encrypted under another secret key: {', '.join(locked)}.",
            "Set ASSAY_SECRET_KEY to that key, or enter them again under Monitors, Destinations.",
        )
