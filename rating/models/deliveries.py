from django.db import models

from assay_site.models import Job
from rating.models.studies import Study


class Delivery(Job):
    """Sends a pack's attempts to its study, when they are too many to wait for."""

    performer = "rating.attempts.perform"

    study = models.ForeignKey(Study, models.CASCADE, related_name="deliveries")

    def __str__(self) -> str:
        return f"sending attempts to {self.study}"
