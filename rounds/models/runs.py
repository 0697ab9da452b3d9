from uuid import uuid4

from django.db import models
from django.utils import timezone

from rounds.models.documents import Generation
from rounds.models.rounds import Round, id_starts_with


class RunQuerySet(models.QuerySet["Run"]):
    def named(self, text: str) -> "Run | None":
        """The one run with this id, this start of an id, or this page."""
        found = list(self.filter(id_starts_with(text.strip().rstrip("/").rpartition("/")[2]))[:2])
        return found[0] if len(found) == 1 else None


class Run(models.Model):
    """Rounds, of one pack or several, whose results are compared with each other."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    rounds = models.ManyToManyField(Round, related_name="runs")
    #: A hash of its rounds' ids, so that the same request gives the same run.
    plan = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now, db_index=True)
    started_by = models.TextField(blank=True)

    objects = RunQuerySet.as_manager()

    def __str__(self) -> str:
        return f"run {self.short_id}"

    @property
    def short_id(self) -> str:
        return self.id.hex[:8]

    @property
    def generations(self) -> models.QuerySet[Generation]:
        """The jobs behind its rounds of plain calls, with their progress and receipts."""
        return Generation.objects.filter(round__runs=self).order_by("created")

    @property
    def has_ended(self) -> bool:
        return not self.rounds.filter(status=Round.Status.RUNNING).exists()

    @property
    def problems(self) -> list[str]:
        """Why rounds fell short, if any did."""
        return list(dict.fromkeys(job.problem for job in self.generations if job.problem))
