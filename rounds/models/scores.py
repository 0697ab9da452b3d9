from django.db import models
from django.urls import reverse
from django.utils import timezone

from packs.models import PackVersion
from rounds.models.rounds import POLICY, Conditions


class Scoreboard(Conditions):
    """One pack version under one policy. Attempts are pooled within it and never across."""

    version = models.ForeignKey(PackVersion, models.PROTECT, related_name="scoreboards")
    updated = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version", *POLICY, "simulated"], name="one_scoreboard_per_policy"
            )
        ]

    def __str__(self) -> str:
        return f"scoreboard of {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:scores", args=[self.pk])


class Score(models.Model):
    """One model's running totals, so that no page has to read the attempts behind them."""

    scoreboard = models.ForeignKey(Scoreboard, models.CASCADE, related_name="scores")
    #: `Attempt.system`, so that no two harnesses are pooled.
    model = models.CharField(max_length=300)
    #: A `Tally`, as JSON.
    tally = models.JSONField(default=dict)
    #: How many attempts used each number of tokens. Only the next median needs it.
    token_counts = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scoreboard", "model"], name="one_score_per_model")
        ]

    def __str__(self) -> str:
        return self.model
