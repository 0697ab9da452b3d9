from typing import Any

from django.db import models
from django.urls import reverse

from rating.models.raters import Rater
from rating.models.studies import Study
from rounds.models.batches import Batch
from rounds.providers import parse_model


class JudgeRun(Batch):
    """One judge's work on one study. Its model calls are `rounds.Call` rows."""

    performer = "rating.judges.runs.perform"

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
    ratings = models.PositiveIntegerField(default=0)
    unscored = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"the run of {self.rater}"

    def get_absolute_url(self) -> str:
        return reverse("rating:judge-run", args=[self.study_id, self.pk])

    @property
    def plan(self) -> tuple[Any, ...]:
        return self.repeats, self.probes, self.item_ids, self.only_rated, self.again

    def overlapping(self) -> models.QuerySet["JudgeRun"]:
        """A panel asks its members' questions, so it overlaps with their runs too."""

        def asked(rater: Rater) -> set[str]:
            return {rater.identity, *(member["identity"] for member in rater.members)} - {""}

        judges = self.study.raters.filter(probe_of=None).exclude(identity="")
        sharing = [rater for rater in judges if asked(rater) & asked(self.rater)]
        return JudgeRun.objects.filter(rater__in=sharing, run=self.run).exclude(pk=self.pk)

    def reopen(self) -> None:
        if self.judge["model"]:
            parse_model(self.judge["model"]).endpoint()
