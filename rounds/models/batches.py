from typing import Any

from django.db import models

from assay_site.models import Job


class Batch(Job):
    """A job that pays for many calls under a budget cap. `rounds.batch` runs and resumes it."""

    is_long = True

    #: The cap on all that it has spent and may spend.
    max_tokens = models.PositiveBigIntegerField()
    max_cost = models.FloatField(null=True)
    #: It ended at its cap, with questions left to ask.
    capped = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def problem(self) -> str:
        """Why it fell short, if it did."""
        return " ".join(filter(None, [self.error, "It reached its budget cap." * self.capped]))

    @property
    def is_complete(self) -> bool:
        return self.state == self.State.DONE and not self.problem

    @property
    def can_resume(self) -> bool:
        return self.is_stopping or (self.has_ended and not self.is_complete)

    def overlapping(self) -> models.QuerySet[Any]:
        """The other jobs that may ask its questions. They take turns, and share their answers."""
        return type(self)._base_manager.none()

    def reopen(self) -> None:
        """Called in the transaction that resumes it. An `InputError` refuses that."""
