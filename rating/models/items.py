from django.db import models
from django.urls import reverse

from rating.models.studies import Study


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
