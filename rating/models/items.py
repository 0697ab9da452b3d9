from typing import Any

from django.db import models
from django.urls import reverse

from rating.models.studies import Study


class PairMark(models.BooleanField):
    """Saved as true for an item with a second output or system, whatever it was set to."""

    def pre_save(self, item: Any, add: bool) -> bool:
        item.is_pair = bool(item.is_pair or item.text_b or item.system_b)
        return item.is_pair

    def deconstruct(self) -> Any:
        """Migrations see a plain column, and so do not depend on this class."""
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.BooleanField", args, kwargs


class Item(models.Model):
    """One output, or a pair of them, with what a rater needs to see beside it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items", db_index=False)
    key = models.CharField(max_length=500)
    #: The task, prompt or repository. Intervals resample these; blank is a group of one.
    group = models.CharField(max_length=500, blank=True)
    system = models.CharField(max_length=500, blank=True)
    text = models.TextField(blank=True)
    system_b = models.CharField(max_length=500, blank=True)
    text_b = models.TextField(blank=True)
    #: Whether it has two outputs. Either of them may be empty.
    is_pair = PairMark(default=False)
    #: Whether `text` is Assay's own Markdown, which lays out what an attempt produced.
    laid_out = models.BooleanField(default=False)
    input = models.TextField(blank=True)
    context = models.TextField(blank=True)
    code = models.TextField(blank=True)
    language = models.CharField(max_length=40, blank=True)
    #: An imported file's other columns. Raters never see them.
    extra = models.JSONField(default=dict)
    attempt = models.ForeignKey("rounds.Attempt", models.SET_NULL, null=True, related_name="items")
    #: Whether the queue drew it for people to rate, and the chance that it had.
    drawn = models.BooleanField(default=False)
    probability = models.FloatField(null=True)
    #: Which draw took it, from 1. None if it was drawn elsewhere, and 0 if it was rated there too
    #: before a queue existed, which then leaves it alone.
    wave = models.PositiveIntegerField(null=True, blank=True)
    stratum = models.CharField(max_length=500, blank=True)
    #: A gold item's known answers, as {criterion name: value}. Every rater is shown it.
    gold = models.JSONField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "key", name="one_item_per_key")]
        indexes = [
            models.Index(fields=["study", "id"], name="items_in_order"),
            models.Index(
                fields=["study", "id"], condition=models.Q(gold__isnull=False), name="gold_items"
            ),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("rating:item", args=[self.study_id, self.pk])
