from typing import Any, ClassVar

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone


class Job(models.Model):
    """A row that is also a piece of background work. Start one with `jobs.submit`."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        INTERRUPTED = "interrupted"

    UNFINISHED = (State.QUEUED, State.RUNNING)

    #: The dotted name of `perform(job, lease)`. It may be called again after a crash.
    performer: ClassVar[str]
    #: The dotted name of a function of the job, called in the transaction that marks it as failed
    #: or interrupted.
    on_cut_short: ClassVar[str] = ""
    #: Long jobs get at most half of a worker's threads.
    is_long: ClassVar[bool] = False

    state = models.CharField(max_length=12, choices=State, default=State.QUEUED, db_index=True)
    #: Made by a command for its own process. No worker may take it over.
    local = models.BooleanField(default=False)
    lease = models.UUIDField(null=True, editable=False)
    lease_expires = models.DateTimeField(null=True, editable=False)
    tries = models.PositiveSmallIntegerField(default=0)
    progress_done = models.PositiveIntegerField(default=0)
    progress_total = models.PositiveIntegerField(default=0)
    #: Why it ended without a result or, while it runs, why it has been asked to end.
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def has_ended(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def is_stopping(self) -> bool:
        return not self.has_ended and bool(self.error)

    @staticmethod
    def ending(state: "Job.State") -> dict[str, Any]:
        return {"state": state, "lease": None, "lease_expires": None, "finished": Now()}


class CachedAnswer(Job):
    """A stored answer that is also the job which renews it. See `jobs.cache`."""

    performer = "assay_site.jobs.cache.perform"

    #: A hash of the next four fields.
    key = models.CharField(max_length=64, unique=True)
    function = models.CharField(max_length=200)
    topic = models.CharField(max_length=250, db_index=True)
    edition = models.CharField(max_length=64)
    # JSON as text, since PostgreSQL's own type would reorder the keys.
    question = models.TextField()
    value = models.TextField(default="null")
    #: Hashes of the source that `value` holds for, and of the one that its job was queued for.
    source = models.CharField(max_length=64, blank=True)
    wanted = models.CharField(max_length=64, blank=True)
    computed = models.DateTimeField(null=True)
    #: How long it last took to work out.
    seconds = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.topic
