from typing import Any

from django.db import models
from django.urls import reverse

from packs.models import PackVersion
from rounds.models.batches import Batch


class BriefJob(Batch):
    """A model drafts the briefs of some past fixes."""

    performer = "rounds.brief_job.perform"

    model = models.CharField(max_length=200)
    versions = models.ManyToManyField(PackVersion, related_name="+")
    #: By the version's hash: the `brief` that may be used, or else the `reason` that there is none.
    drafts = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"briefs by {self.model}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:briefs", args=[self.pk])

    def overlapping(self) -> models.QuerySet[Any]:
        return BriefJob.objects.filter(model=self.model).exclude(pk=self.pk)
