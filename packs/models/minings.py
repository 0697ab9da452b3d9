from django.db import models
from django.urls import reverse

from assay_site.models import Job


class Mining(Job):
    """Packs on their way out of a repository on the server: from its history, or one commit."""

    performer = "packs.mining_job.perform"
    is_long = True

    #: The suite's name or, for one commit, the pack's.
    name = models.CharField(max_length=100)
    repo = models.TextField()
    #: Empty for the history.
    commit = models.CharField(max_length=64, blank=True)
    wanted = models.PositiveSmallIntegerField(default=1)
    #: Each of these three is worked out from the repository if it is empty.
    command = models.TextField(blank=True)
    setup = models.TextField(blank=True)
    brief = models.TextField(blank=True)
    by = models.TextField(blank=True)
    #: The miner's latest word on its progress.
    doing = models.TextField(blank=True)
    #: `packs` so far, the commonest `reasons` for skipping a commit, and `notes`.
    found = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"packs for {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("packs:mining", args=[self.pk])
