from typing import Any

from django.db import models
from django.urls import reverse

from rounds.models.batches import Batch


class Tuning(Batch):
    """One try at mending a judge on one criterion. Its model calls are `rounds.Call` rows."""

    performer = "calibration.tuner.job.perform"

    study = models.ForeignKey("rating.Study", models.CASCADE, related_name="tunings")
    #: Either is NULL until the job has picked one, if the owner did not.
    criterion = models.ForeignKey("rating.Criterion", models.CASCADE, null=True, related_name="+")
    judge = models.ForeignKey("rating.Rater", models.CASCADE, null=True, related_name="+")
    #: The model that rewrites the prompt, and how often it may. Blank makes no call.
    model = models.CharField(max_length=200, blank=True)
    rewrites = models.PositiveSmallIntegerField(default=0)
    by = models.TextField(blank=True)
    #: What was tried, and the held-out result.
    result = models.JSONField(null=True)
    #: The new version, if there was a gain, and the run that gives it its repeats and probes.
    version = models.ForeignKey("rating.Rater", models.CASCADE, null=True, related_name="+")
    follow_up = models.ForeignKey("rating.JudgeRun", models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"tuning {self.pk} of {self.study}"

    def get_absolute_url(self) -> str:
        page = reverse("calibration:tuner", args=[self.study_id])
        return f"{page}?criterion={self.criterion_id}" if self.criterion_id else page

    def overlapping(self) -> models.QuerySet[Any]:
        return self.study.tunings.exclude(pk=self.pk)
