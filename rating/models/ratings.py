from django.db import models
from django.utils import timezone

from rating.models.items import Item
from rating.models.raters import Rater
from rating.models.studies import Criterion


class Opinion(models.Model):
    #: None means unscored, and `raw` then holds what was given instead.
    value = models.FloatField(null=True)
    raw = models.TextField(blank=True)
    #: A person's comment, or a judge's reasoning.
    comment = models.TextField(blank=True)
    seconds = models.FloatField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Rating(Opinion):
    class Order(models.TextChoices):
        """Which output of a pair was shown first."""

        NONE = ""
        AB = "ab"
        BA = "ba"

    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    # The unique constraint's index starts with this column.
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="ratings", db_index=False)
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="ratings")
    order = models.CharField(max_length=2, choices=Order, blank=True)
    #: An occasion, such as a monitor's check. Blank for a study's ordinary ratings.
    run = models.CharField(max_length=100, blank=True)
    #: From 0. A judge's further passes over an item, or a person's hidden repeat.
    repeat = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["criterion", "rater", "item", "order", "run", "repeat"],
                name="one_rating_per_occasion",
            )
        ]

    def __str__(self) -> str:
        return "unscored" if self.value is None else f"{self.value:g}"

    def revise(self, value: float | None, comment: str) -> None:
        """Change it, and keep what it was. Call this in a transaction."""
        if (value, comment) == (self.value, self.comment):
            return
        kept = ("value", "raw", "comment", "seconds", "created")
        self.history.create(**{name: getattr(self, name) for name in kept})
        self.value, self.raw, self.comment, self.created = value, "", comment, timezone.now()
        self.save(update_fields=kept)


class EarlierRating(Opinion):
    """What a rating was before its rater changed their mind."""

    rating = models.ForeignKey(Rating, models.CASCADE, related_name="history")
    replaced = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"rating {self.rating_id} until {self.replaced}"
