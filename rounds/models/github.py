import posixpath
from datetime import datetime
from typing import Any, Self

from django.db import models
from django.utils import timezone

from assay_site.models import Job
from rounds.models.rounds import Round


class IssueRound(models.Model):
    """Ties a round to the GitHub issue that it happens in."""

    class Ran(models.TextChoices):
        WEBHOOK = "webhook"
        WORKFLOW = "workflow"
        #: On another machine. Its transcripts stayed there.
        ELSEWHERE = "elsewhere"

    round = models.OneToOneField(Round, models.CASCADE, primary_key=True, related_name="github")
    repository = models.CharField(max_length=201)
    issue = models.PositiveIntegerField()
    url = models.TextField()
    is_public = models.BooleanField(default=True)
    ran = models.CharField(max_length=10, choices=Ran)
    #: The issue's `updated_at` in the event that started the round.
    labelled = models.TextField(blank=True)
    is_posted = models.BooleanField(default=False)
    #: A pull request goes to this branch, starts from this commit and changes this folder.
    base_branch = models.TextField()
    base_commit = models.CharField(max_length=64)
    folder = models.TextField(blank=True)
    #: Whether that folder is known to hold every file of the fixture.
    holds_fixture = models.BooleanField(default=True)
    pull_url = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["repository", "issue"])]

    def __str__(self) -> str:
        return f"{self.repository}#{self.issue}"

    @property
    def key(self) -> str:
        return str(self.round_id)

    @property
    def branch(self) -> str:
        # Not under assay/: a branch called assay would stand in the way.
        return f"assay-{self.issue}-{self.round.short_id}"

    def path_of(self, path: str) -> str:
        return posixpath.join(self.folder, path)

    def trouble(self) -> str:
        """Why the site's latest work on this issue failed, if it did."""
        events = IssueEvent.objects.filter(repository=self.repository, issue=self.issue)
        is_undone = not self.is_posted or bool(self.round.choice and not self.pull_url)
        failed = events.filter(finished__gte=self.round.created).exclude(error="")
        last = failed.order_by("finished").last() if is_undone else None
        return last.error if last else ""


class IssueEvent(Job):
    """A webhook's delivery, or a choice made on the site that its issue must be told of."""

    performer = "rounds.github.webhook.perform"
    is_long = True

    delivery = models.CharField(max_length=100, unique=True)
    repository = models.CharField(max_length=201)
    issue = models.PositiveIntegerField()
    #: An `Event`, as JSON.
    event = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["repository", "issue"])]

    def __str__(self) -> str:
        return f"event {self.delivery}"

    @classmethod
    def after_reveal(cls, round: Round, **_: Any) -> None:
        """Left for the sweep to send, so that it outlives a command such as `assay choose`."""
        for link in IssueRound.objects.filter(round=round, ran=IssueRound.Ran.WEBHOOK):
            where = {"repository": link.repository, "issue": link.issue}
            cls.objects.create(
                delivery=f"reveal {link.key}", event=where | {"comment": None}, **where
            )


class Exposure(models.Model):
    """The first public board of a pack version, from which on that version is spent."""

    pack_hash = models.CharField(max_length=64, primary_key=True)
    url = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"This pack version is spent. {self.reason}"

    @property
    def reason(self) -> str:
        return (
            f"A public board showed its expected values on {self.at:%Y-%m-%d}, so a model may "
            "have seen them, and a pass proves less. Change its cases to make a new version."
        )

    @classmethod
    def record(cls, pack_hash: str, url: str, at: datetime) -> bool:
        """False if the version was spent already. The earliest board is the one that is kept."""
        _, is_new = cls.objects.get_or_create(pack_hash=pack_hash, defaults={"url": url, "at": at})
        cls.objects.filter(pack_hash=pack_hash, at__gt=at).update(url=url, at=at)
        return is_new

    @classmethod
    def of(cls, pack_hash: str) -> Self | None:
        return cls.objects.filter(pack_hash=pack_hash).first()

    @classmethod
    def before(cls, round_: Round) -> Self | None:
        """What had spent the round's pack version by the time that the round began."""
        return cls.objects.filter(pack_hash=round_.version.hash, at__lt=round_.created).first()
