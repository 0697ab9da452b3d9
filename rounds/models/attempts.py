from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from assay_site.models import Job
from rounds.models.calls import Receipted
from rounds.models.rounds import Round
from rounds.outcomes import Outcome, Stop

if TYPE_CHECKING:
    from packs.changes import Changes
    from packs.hidden_checks import CheckResult


def system_name(harness: str, model: str) -> str:
    """What results and scoreboards call `model` in `harness`. Assay's own are not named."""
    return model if harness in ("loop", "call") else f"{harness}+{model}"


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def counted(self) -> Self:
        """The only attempts that a scoreboard, study, export, report or monitor may use."""
        return self.filter(round__status__in=Round.REVEALED)

    def judged(self) -> Self:
        """Those that are `is_judged`: the denominator of a pass rate."""
        return (
            self.filter(outcome__in=[outcome for outcome in Outcome if not outcome.is_error])
            .exclude(stop__in=[stop for stop in Stop if stop.is_cut_off])
            .filter(~models.Q(stop=Stop.WALL_CLOCK) | models.Q(provider_error=""))
        )

    def unjudged(self) -> Self:
        """Those that ended in an error or were stopped."""
        return self.exclude(outcome="").exclude(pk__in=self.judged().values("pk"))

    def with_artefact(self) -> Self:
        return self.filter(artefact__isnull=False)

    def in_order(self) -> Self:
        return self.order_by("position")


class Attempt(Job, Receipted):
    """One model's try at a pack. Until its round is revealed, only a `Board` may show it."""

    performer = "rounds.attempt_job.perform"
    on_cut_short = "rounds.finish.record_cut_short"

    id = models.UUIDField(primary_key=True, default=uuid4)
    round = models.ForeignKey(Round, models.CASCADE, related_name="attempts")
    position = models.PositiveIntegerField(default=0)
    label = models.CharField(max_length=8)
    model = models.CharField(max_length=200)
    #: NAME or NAME@VERSION.
    harness = models.CharField(max_length=99, default="loop")
    #: Both are empty until the attempt has ended.
    outcome = models.CharField(max_length=20, choices=Outcome)
    stop = models.CharField(max_length=20, choices=Stop)
    turns = models.PositiveIntegerField(default=0)
    #: `Changes` as bytes. NULL when the workspace did not differ from the fixture.
    artefact = models.BinaryField(null=True)
    check_result = models.JSONField(null=True)
    provider_error = models.TextField(blank=True)
    #: What the provider says answered, a name a line. An alias may move to another model.
    served_by = models.TextField(blank=True, default="")
    #: It may quote the hidden check, so it is for admins alone.
    check_error = models.TextField(blank=True)
    #: The suite's job whose cap it spends, and the tokens of that held for its call in flight.
    paid_by = models.ForeignKey(
        "rounds.SuiteJob", models.SET_NULL, null=True, related_name="attempts"
    )
    set_aside = models.PositiveBigIntegerField(default=0)

    objects = AttemptQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "label"], name="one_per_label")]
        indexes = [models.Index(fields=["round", "outcome"])]

    def __str__(self) -> str:
        return f"attempt {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:transcript", args=[self.round_id, self.label])

    @property
    def system(self) -> str:
        return system_name(self.harness, self.model)

    @property
    def is_judged(self) -> bool:
        """It enters a rate. That follows from how it ended, and never from its verdict."""
        return bool(self.outcome) and not self.counted_as.is_error

    @property
    def counted_as(self) -> Outcome:
        """Its outcome in a tally: work that was cut off is a provider error even if it passes."""
        # In format 1, a provider that never answered ended an attempt at the wall-clock ceiling.
        was_silent = self.stop == Stop.WALL_CLOCK and self.provider_error
        is_cut_off = was_silent or (self.stop and Stop(self.stop).is_cut_off)
        if is_cut_off and self.outcome != Outcome.CHECK_ERROR:
            return Outcome.TRANSPORT_ERROR
        return Outcome(self.outcome)

    @property
    def changes(self) -> "Changes | None":
        from packs.changes import Changes

        return None if self.artefact is None else Changes.from_bytes(self.artefact)

    @property
    def result(self) -> "CheckResult | None":
        from packs.hidden_checks import CheckResult

        return CheckResult.from_json(self.check_result) if self.check_result else None

    @property
    def problem(self) -> str:
        """What went wrong outside the model, in full: it may name a provider or quote the check."""
        return self.check_error or self.provider_error or self.error

    @property
    def agent_failure(self) -> str:
        """What anyone may be told if its agent could not run, whose own words are for admins."""
        has_failed = self.stop == Stop.FAULT and self.harness != "loop"
        return "The agent could not run. `assay run` with it alone says why." * has_failed

    def as_json(self) -> dict[str, Any]:
        """It names the model: not for a round that is still blind."""
        return {
            "label": self.label,
            "model": self.model,
            "harness": self.harness,
            "outcome": self.outcome,
            "stop": self.stop,
            "counted": self.is_judged,
            "served_by": self.served_by.splitlines(),
            "turns": self.turns,
            **self.receipt.as_json(),
            "seconds": self.seconds,
            "error": self.problem or None,
        }
