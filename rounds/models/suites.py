from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from assay.errors import InputError
from packs.models import StoredPack
from packs.suites import LONGEST_NAME, Suite, suite_from
from rounds.models.batches import Batch


class StoredSuite(models.Model):
    """A name for some packs. It follows their versions, and each run records which it had."""

    name = models.CharField(max_length=LONGEST_NAME, unique=True)
    packs = models.ManyToManyField(StoredPack, related_name="suites")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("rounds:suite", args=[self.pk])

    def load(self) -> Suite:
        """Its packs as they are now, less those retired. Raises `InputError` if none can be run."""
        packs = self.packs.active().select_related("current__pack").order_by("name")
        if not packs:
            raise InputError(f"Every pack of {self} is retired. An admin can bring them back.")
        return suite_from([pack.current for pack in packs if pack.current], self.name)


class SuiteJobQuerySet(models.QuerySet["SuiteJob"]):
    def asked_for(self) -> Self:
        """Without monitors' samples, the latest first."""
        return self.filter(for_monitor=False).select_related("run").order_by("-funded")


class SuiteJob(Batch):
    """The work of a suite's run. Its cap and its spending are those since it was last `funded`."""

    performer = "rounds.suite_job.perform"
    on_cut_short = "rounds.suite_job.stop_own_work"

    run = models.OneToOneField("rounds.Run", models.CASCADE, related_name="job")
    #: NULL for a pack that is run alone.
    suite = models.ForeignKey(StoredSuite, models.PROTECT, null=True, related_name="jobs")
    simulated = models.BooleanField(default=False)
    for_monitor = models.BooleanField(default=False)
    funded = models.DateTimeField(default=timezone.now)
    tokens = models.PositiveBigIntegerField(default=0)
    cost = models.FloatField(default=0)
    #: By model, the most that one call has cost.
    dearest = models.JSONField(default=dict)

    objects = SuiteJobQuerySet.as_manager()

    def __str__(self) -> str:
        return str(self.run)

    def get_absolute_url(self) -> str:
        return self.run.get_absolute_url()

    def reopen(self) -> None:
        self.funded, self.tokens, self.cost = timezone.now(), 0, 0

    def has_room(self, tokens: float, cost: float) -> bool:
        """Whether the cap allows that much more."""
        fits = self.max_cost is None or round(self.cost + cost, 9) <= self.max_cost
        return fits and self.tokens + tokens <= self.max_tokens
