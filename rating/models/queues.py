"""The state of a study's queue. `rating.queue` is the only code that changes it."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from assay_site import tokens
from rating.models.items import Item
from rating.models.raters import Rater
from rating.models.studies import Rubric, Study


class Invite(models.Model):
    """A link that makes a rater of whoever accepts it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invites")
    #: Kept as it is, so that the owner can copy the link again.
    secret = models.CharField(max_length=64, unique=True, default=tokens.new)
    #: After this, nobody new can join. Those who have joined carry on.
    expires = models.DateTimeField(null=True)
    #: Also closes the queue of everyone who joined by it.
    revoked = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"an invite to {self.study}"

    @property
    def path(self) -> str:
        return reverse("rating:invite", args=[self.secret])

    @property
    def is_open(self) -> bool:
        return not self.revoked and (self.expires is None or self.expires > timezone.now())


class Queue(models.Model):
    """Exists once a study has been opened to people."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="queue")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    #: How many places it has.
    size = models.PositiveIntegerField(default=0)
    #: New with every rebuild, so that no process shows an item or a rubric kept from before.
    stamp = models.UUIDField(default=uuid4)

    def __str__(self) -> str:
        return f"the queue of {self.study}"


class Place(models.Model):
    """An item's place in the queue."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="place")
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="places")
    #: From 0, in a seeded random order.
    position = models.PositiveIntegerField()
    #: The quota, less the raters who have rated the item or hold it. Late ratings take it below 0.
    free = models.IntegerField()

    class Meta:
        indexes = [
            models.Index(
                fields=["queue", "position", "item"], condition=Q(free__gt=0), name="open_places"
            )
        ]

    def __str__(self) -> str:
        return f"place {self.position}"


class Desk(models.Model):
    """Where one invited person has got to. It holds nothing about who they are."""

    rater = models.OneToOneField(Rater, models.CASCADE, primary_key=True, related_name="desk")
    invite = models.ForeignKey(Invite, models.CASCADE, related_name="desks")
    #: Of the secret in their private link.
    digest = models.CharField(max_length=64, unique=True)
    #: The number of their latest turn.
    turns = models.PositiveIntegerField(default=0)
    #: Under the queue's rubric: the items they have been handed, and the hidden repeats besides.
    firsts = models.PositiveIntegerField(default=0)
    repeats = models.PositiveIntegerField(default=0)
    #: No place before this position was open to them when they last looked.
    cursor = models.PositiveIntegerField(default=0)
    #: How many turns they will have had at the end, as far as can be told now.
    goal = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"the desk of {self.rater}"


class Turn(models.Model):
    """One item handed to one person. While it is held, it is a lease on a share of the quota."""

    class State(models.TextChoices):
        HELD = "held"
        LAPSED = "lapsed"
        RATED = "rated"
        SKIPPED = "skipped"

    class Reason(models.TextChoices):
        UNSURE = "unsure", "I cannot judge this one"
        BROKEN = "broken", "It is broken or incomplete"
        UNCLEAR = "unclear", "The rubric does not fit it"
        OTHER = "other", "Something else"

    # The constraints' indexes start with this column.
    desk = models.ForeignKey(Desk, models.CASCADE, related_name="+", db_index=False)
    #: From 1, for each person. It is all that their browser learns about which item this is.
    number = models.PositiveIntegerField()
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="turns", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="turns")
    repeat = models.PositiveSmallIntegerField(default=0)
    #: Whether a pair's second output is shown first.
    swapped = models.BooleanField(default=False)
    state = models.CharField(max_length=8, choices=State, default=State.HELD)
    #: When the lease began, in seconds since 1970.
    handed = models.FloatField()
    reason = models.CharField(max_length=8, choices=Reason, blank=True)
    comment = models.TextField(blank=True)
    #: The form's fields, if the rater moved to another turn without saving them.
    draft = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["desk", "number"], name="one_turn_per_number"),
            models.UniqueConstraint(
                fields=["desk", "rubric", "item", "repeat"], name="nobody_gets_an_item_twice"
            ),
        ]
        indexes = [
            models.Index(fields=["rubric", "handed"], condition=Q(state="held"), name="held_turns"),
            models.Index(fields=["rubric", "id"], condition=Q(state="skipped"), name="skips"),
        ]

    def __str__(self) -> str:
        return f"turn {self.number}"
