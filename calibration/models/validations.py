from django.db import models
from django.urls import reverse

from assay_site.models import Job


class GateTrial(Job):
    """One request to validate a study's gate. It makes a version, or finds the same one again."""

    performer = "calibration.gate_validation.trials.perform"

    study = models.ForeignKey("rating.Study", models.CASCADE, related_name="gate_trials")
    #: The fields of a `Wish`.
    wish = models.JSONField()
    #: Whether to go on from the development split to the test split.
    looks = models.BooleanField()
    renews_golden = models.BooleanField(default=False)
    by = models.TextField(blank=True)
    version = models.ForeignKey("rating.GateVersion", models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"validation {self.pk} of {self.study}"

    def get_absolute_url(self) -> str:
        return reverse("calibration:gate", args=[self.study_id])
