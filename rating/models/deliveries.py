from django.db import models

from assay_site.models import Job
from rating.models.studies import Study


class Delivery(Job):
    """Sends a pack's outputs to its study, when they are too many to wait for."""

    performer = "rating.from_pack.perform"

    study = models.ForeignKey(Study, models.CASCADE, related_name="deliveries")

    def __str__(self) -> str:
        return f"sending outputs to {self.study}"
