import re
from typing import Any, Self
from uuid import UUID, uuid4

from django.db import models
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone

from assay.errors import InputError
from assay_site.plurals import count
from packs.kinds import kind_named
from packs.models import PackVersion, StoredPack

SHORTEST_ID = 4
POLICY = ["max_turns", "max_tokens", "wall_seconds"]
POLICY += ["sandbox", "shares_process", "tokens_overridden"]
SANDBOXES = {
    "bubblewrap": "Code ran in a bubblewrap sandbox.",
    "landlock": "Code ran in a Landlock sandbox.",
    "none": "Code ran with no sandbox.",
}

#: Sent with `round` inside the transaction that records a choice or an abandonment.
round_revealed = Signal()


class Conditions(models.Model):
    """The conditions that an attempt ran under. Attempts under different ones are never pooled."""

    max_turns = models.PositiveIntegerField(default=0)
    max_tokens = models.PositiveIntegerField(default=0)
    wall_seconds = models.FloatField(default=0)
    sandbox = models.CharField(max_length=20, blank=True)
    shares_process = models.BooleanField(default=False)
    tokens_overridden = models.BooleanField(default=False)
    simulated = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def policy_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in POLICY}

    @property
    def ceilings(self) -> str:
        override = " (set by --max-tokens)" if self.tokens_overridden else ""
        tokens = f"{self.max_tokens:,} output tokens{override}"
        return f"{count(self.max_turns, 'turn')}, {tokens} and {self.wall_seconds:g} s"

    @property
    def policy(self) -> str:
        """The conditions in sentences."""
        sentences = [f"Each attempt had at most {self.ceilings}.", SANDBOXES.get(self.sandbox, "")]
        if self.shares_process:
            sentences.append(
                "This check shares a process with the attempt's code, which could tamper with it."
            )
        return " ".join(filter(None, sentences))


def id_starts_with(text: str) -> models.Q:
    """The rows whose UUID begins so, as a range that the primary key's index serves."""
    digits = text.strip().lower().replace("-", "")
    if not re.fullmatch(rf"[0-9a-f]{{{SHORTEST_ID},32}}", digits):
        return models.Q(pk__in=[])
    return models.Q(pk__range=[UUID(digits.ljust(32, fill)) for fill in "0f"])


class RoundQuerySet(models.QuerySet["Round"]):
    def revealed(self) -> Self:
        return self.filter(status__in=Round.REVEALED)

    def awaiting_choice(self) -> Self:
        return self.filter(status=Round.Status.READY)

    def named(self, text: str) -> "Round":
        """The round with this id, this start of an id, or this page."""
        found = list(self.filter(id_starts_with(text.strip().rstrip("/").rpartition("/")[2]))[:2])
        if not found:
            raise InputError(f"There is no round {text!r}. Use the id that `assay run` printed.")
        if len(found) > 1:
            raise InputError(f"More than one round starts with {text!r}. Give more of its id.")
        return found[0]


class Round(Conditions):
    class Kind(models.TextChoices):
        """Of a round of attempts. A round of plain calls has the kind of its pack."""

        BLIND = "blind", "Round"
        REPEAT = "repeat", "Repeat"

    class Status(models.TextChoices):
        RUNNING = "running", "Running"
        READY = "ready", "Waiting for a choice"
        DECIDED = "decided", "Decided"
        ABANDONED = "abandoned", "Abandoned"
        FINISHED = "finished", "Finished"  # Any but a blind round, which has a choice.
        STOPPED = "stopped", "Stopped early"  # A round of plain calls, which can be resumed.
        SEALED = "sealed", "In a blind run"  # It has ended, and is revealed when its run is.

    REVEALED = (Status.DECIDED, Status.ABANDONED, Status.FINISHED)

    id = models.UUIDField(primary_key=True, default=uuid4)
    version = models.ForeignKey(PackVersion, models.PROTECT, related_name="rounds")
    #: The version's pack again, so that one index can list a pack's rounds in order.
    pack = models.ForeignKey(StoredPack, models.PROTECT, related_name="rounds", db_index=False)
    kind = models.CharField(max_length=20, default=Kind.BLIND)
    status = models.CharField(max_length=12, choices=Status, default=Status.RUNNING)
    size = models.PositiveIntegerField(default=0)
    #: Set only when every attempt has ended: sooner, it would tell the order of finishing.
    passed = models.PositiveIntegerField(null=True)
    #: What `passed` is out of: the attempts that a rate counts.
    judged = models.PositiveIntegerField(null=True)
    #: Labels of a counted repeat's attempts that are off its scoreboard while they run again.
    rerun = models.JSONField(default=list)
    #: The chosen attempt's label. Empty in a decided round, it means that none was chosen.
    choice = models.CharField(max_length=8, blank=True)
    created = models.DateTimeField(default=timezone.now)
    started_by = models.TextField(blank=True)
    #: It is a monitor's sample, and no work that a person asked for.
    for_monitor = models.BooleanField(default=False)
    revealed_at = models.DateTimeField(null=True)
    revealed_by = models.TextField(blank=True)
    assay_version = models.CharField(max_length=40, blank=True)

    objects = RoundQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["-created"]),
            models.Index(fields=["status", "-created"]),
            models.Index(fields=["pack", "-created"]),
            models.Index(fields=["pack", "status", "-created"]),
        ]

    def __str__(self) -> str:
        name = self.Kind(self.kind).label.lower() if self.has_attempts else f"{self.kind} round"
        return f"{name} {self.short_id}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:round", args=[self.pk])

    @property
    def short_id(self) -> str:
        return self.id.hex[:8]

    @property
    def has_attempts(self) -> bool:
        """Otherwise it is a round of plain calls, with a `Generation` and its documents."""
        return self.kind in self.Kind.values

    @property
    def output_noun(self) -> str:
        return "attempt" if self.has_attempts else kind_named(self.kind).output_noun

    @property
    def is_revealed(self) -> bool:
        return self.status in self.REVEALED

    @property
    def uncounted(self) -> int:
        """Attempts that ended in an error or were stopped, which neither passed nor failed."""
        return 0 if self.judged is None else self.size - self.judged

    @property
    def decision(self) -> str:
        """How the round ended, in a sentence. Empty while it is open."""
        if not self.has_attempts:
            command = kind_named(self.kind).next_command
            return f"Its {self.output_noun}s are scored, not chosen: use `assay {command}`."
        if self.status == self.Status.DECIDED:
            return f"Attempt {self.choice} was chosen." if self.choice else "No attempt was chosen."
        if self.status == self.Status.ABANDONED:
            return "It was abandoned without a choice."
        return "A repeat has no choice to make." if self.status == self.Status.FINISHED else ""
