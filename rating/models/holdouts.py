from django.db import models
from django.utils import timezone

from rating.models.studies import Rubric, Study


class Holdout(models.Model):
    """A study's split into development and test. A group, once dealt, never changes sides."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="holdout")
    split = models.JSONField()

    def __str__(self) -> str:
        return f"the split of {self.study}"


class Look(models.Model):
    """Something made with knowledge of the development labels was tried on the held-out ones."""

    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="looks")
    criterion = models.CharField(max_length=200)
    #: A hash of what was tried. To try the same again is no further look.
    key = models.CharField(max_length=64)
    subject = models.TextField()
    by = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("rubric", "criterion", "key", name="one_look_per_subject")
        ]

    def __str__(self) -> str:
        return f"the look for {self.subject}"
