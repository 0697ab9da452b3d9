from typing import Any

from django.db import models
from django.urls import reverse

from assay_site.models import Job
from rating.models.raters import Rater
from rating.models.studies import Study


class JudgeRun(Job):
    """One judge's work on one study. Its model calls are `rounds.Call` rows."""

    performer = "rating.judges.runs.perform"
    is_long = True

    study = models.ForeignKey(Study, models.CASCADE, related_name="judge_runs")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="runs")
    #: The fields of a `rating.judges.identity.Judge`.
    judge = models.JSONField()
    repeats = models.PositiveSmallIntegerField()
    probes = models.BooleanField()
    item_ids = models.JSONField(null=True)
    only_rated = models.BooleanField()
    #: It asks only for the ratings that are unscored, and replaces them.
    again = models.BooleanField(default=False)
    run = models.CharField(max_length=100, blank=True)
    max_tokens = models.PositiveBigIntegerField()
    max_cost = models.FloatField(null=True)
    #: It ended at its budget cap, with ratings left to give.
    capped = models.BooleanField(default=False)
    ratings = models.PositiveIntegerField(default=0)
    unscored = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"the run of {self.rater}"

    def get_absolute_url(self) -> str:
        return reverse("rating:judge-run", args=[self.study_id, self.pk])

    @property
    def plan(self) -> tuple[Any, ...]:
        return self.repeats, self.probes, self.item_ids, self.only_rated, self.again

    @property
    def is_complete(self) -> bool:
        return self.state == self.State.DONE and not self.capped

    @property
    def can_resume(self) -> bool:
        return self.is_stopping or (self.has_ended and not self.is_complete)
