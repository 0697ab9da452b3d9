from uuid import uuid4

from django.db import models
from django.utils import timezone

from assay_site.models import Job
from packs.models import PackVersion


class Round(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    version = models.ForeignKey(PackVersion, models.PROTECT, related_name="rounds")
    simulated = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"round {self.id.hex[:8]}"


class Attempt(Job):
    id = models.UUIDField(primary_key=True, default=uuid4)
    round = models.ForeignKey(Round, models.CASCADE, related_name="attempts")

    def __str__(self) -> str:
        return f"attempt {self.id.hex[:8]}"
