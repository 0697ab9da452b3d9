from dataclasses import fields
from typing import Any, Self

from django.db import models
from django.db.models import Sum
from django.utils import timezone

from assay_site.models import Job
from rounds.providers import Receipt, Reply

RECEIPT_FIELDS = [field.name for field in fields(Receipt)]


class Receipted(models.Model):
    """A receipt in columns. NULL is "not reported", never zero."""

    prompt_tokens = models.BigIntegerField(null=True)
    cached_tokens = models.BigIntegerField(null=True)
    completion_tokens = models.BigIntegerField(null=True)
    reasoning_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    seconds = models.FloatField(null=True)

    class Meta:
        abstract = True

    @property
    def receipt(self) -> Receipt:
        return Receipt(**{name: getattr(self, name) for name in RECEIPT_FIELDS})


def job_name(model: type[Job], pk: Any) -> str:
    """The `Call.job` of this job's calls. It is stored, so its form must not change."""
    return f"{model._meta.label}:{pk}"


class CallQuerySet(models.QuerySet["Call"]):
    def of(self, job: Job) -> Self:
        return self.filter(job=job_name(type(job), job.pk)).order_by("pk")

    def answered(self) -> Self:
        return self.filter(state=Call.State.ANSWERED)

    def billed(self) -> Self:
        """Every call that was, or may have been, paid for."""
        return self.exclude(state=Call.State.REFUSED)

    def spent(self) -> tuple[int, float]:
        """The tokens, prompts included, and the dollars that were reported."""
        spent = self.aggregate(
            tokens=Sum("prompt_tokens", default=0) + Sum("output_tokens", default=0),
            dollars=Sum("cost", default=0.0),
        )
        return spent["tokens"], spent["dollars"]

    def receipt(self) -> Receipt:
        """The sum. One call cut off in flight makes its cost unknown."""
        return Receipt.total(Receipt(*row) for row in self.billed().values_list(*RECEIPT_FIELDS))


class Call(Receipted):
    """One HTTP request to a model, stored before it is sent."""

    class State(models.TextChoices):
        SENT = "sent"  # In flight, or cut off there.
        ANSWERED = "answered"
        REFUSED = "refused"  # Turned away, with nothing billed.
        FAILED = "failed"
        LATE = "late"  # Answered after its job had passed to another worker.

    job = models.CharField(max_length=100)
    #: The job's own name for the question. No question is paid for again once it is answered.
    key = models.CharField(max_length=200)
    model = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.SENT)
    sent = models.DateTimeField(default=timezone.now)
    message = models.JSONField(null=True)
    finish_reason = models.TextField(blank=True)
    served_by = models.TextField(blank=True)
    dropped = models.JSONField(default=list)
    error = models.TextField(blank=True)
    #: What each of the reply's tool calls returned.
    results = models.JSONField(default=list)

    objects = CallQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["job", "key"])]

    def __str__(self) -> str:
        return f"call {self.pk}"

    @property
    def reply(self) -> Reply:
        return Reply(
            self.message or {},
            self.finish_reason,
            self.receipt,
            self.served_by,
            tuple(self.dropped),
            self.seconds or 0.0,
        )
