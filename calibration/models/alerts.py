from typing import Any, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from assay_site import crypto
from assay_site.models import Job
from calibration.models.monitors import LONGEST_NAME, Monitor


class AlertQuerySet(models.QuerySet["Alert"]):
    def newest(self) -> Self:
        return self.select_related("monitor").order_by("-pk")

    def open(self) -> Self:
        """Not yet resolved, whether or not someone has acknowledged them. Notices are left out."""
        return self.filter(resolved_at=None).exclude(kind=Alert.Kind.IMPROVEMENT).newest()


class Alert(models.Model):
    class Kind(models.TextChoices):
        DRIFT = "drift", "Drift"
        FAILED = "failed", "Run failed"
        UNSCORED = "unscored", "Too few scores"
        MISSED = "missed", "Run missed"
        IMPROVEMENT = "improvement", "Notice"

    class Cause(models.TextChoices):
        SUBJECT = "subject", "The subject model moved"
        JUDGE = "judge", "The judge moved"
        BOTH = "both", "The subject model and the judge both moved"
        INPUTS = "inputs", "The inputs moved"
        UNKNOWN = "unknown", "The subject model or the judge moved"

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=12, choices=Kind)
    #: In a code pack each model has its own incidents. Elsewhere, metrics that fall together share
    #: theirs, and this only tells apart the alerts that go on at once.
    scope = models.CharField(max_length=LONGEST_NAME, blank=True)
    #: The incident goes on. Until it ends it raises no other alert, even if this one is resolved.
    ongoing = models.BooleanField(default=True)
    cause = models.CharField(max_length=10, choices=Cause, blank=True)
    metric = models.CharField(max_length=LONGEST_NAME, blank=True)
    #: The labels of the run that signalled and of the likely onset.
    run = models.CharField(max_length=LONGEST_NAME, blank=True)
    began = models.CharField(max_length=LONGEST_NAME, blank=True)
    summary = models.TextField()
    evidence = models.JSONField(default=dict)
    created = models.DateTimeField(default=timezone.now)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.TextField(blank=True)
    acknowledgement = models.TextField(blank=True)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.TextField(blank=True)
    resolution = models.TextField(blank=True)

    objects = AlertQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["-id"], condition=models.Q(resolved_at=None), name="open_alerts"),
            models.Index(fields=["monitor", "resolved_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["monitor", "kind", "scope"],
                condition=models.Q(ongoing=True),
                name="one_alert_per_incident",
            )
        ]

    def __str__(self) -> str:
        return f"{self.monitor}: {self.headline}"

    def get_absolute_url(self) -> str:
        return reverse("calibration:alert", args=[self.pk])

    @property
    def headline(self) -> str:
        if self.kind == self.Kind.DRIFT:
            return self.get_cause_display()
        return {
            "failed": "A metric stopped coming" if self.metric else "A run failed",
            "unscored": "Too many scores are missing",
            "missed": "A run never came",
        }.get(self.kind, "Scores improved")

    @property
    def is_open(self) -> bool:
        return self.resolved_at is None and self.kind != self.Kind.IMPROVEMENT

    @property
    def state(self) -> str:
        return (
            "resolved" if self.resolved_at else "acknowledged" if self.acknowledged_at else "open"
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.pk,
            "monitor": self.monitor.name,
            "simulated": self.monitor.simulated,
            "kind": self.kind,
            "cause": self.cause or None,
            "metric": self.metric or None,
            "run": self.run or None,
            "began": self.began or None,
            "state": self.state,
            "open": self.is_open,
            "text": self.summary,
            "created": self.created.isoformat(),
            "resolution": self.resolution or None,
            "evidence": self.evidence,
        }


class Destination(models.Model):
    """Somewhere that Apprise can reach. Its URL holds a secret, so pages show only `service`."""

    name = models.CharField(max_length=100, unique=True)
    encrypted_url = models.TextField()
    service = models.CharField(max_length=100)
    every_monitor = models.BooleanField(default=True)
    monitors = models.ManyToManyField(Monitor, blank=True, related_name="destinations")

    def __str__(self) -> str:
        return self.name

    @property
    def simulated(self) -> bool:
        """The demo's has no address, so nothing can be sent to it."""
        return not self.encrypted_url

    @property
    def is_locked(self) -> bool:
        return not self.simulated and self.url is None

    @property
    def url(self) -> str | None:
        """None where the site's secret key is not the one that it was stored under."""
        return crypto.decrypt(self.encrypted_url)

    @url.setter
    def url(self, url: str) -> None:
        self.encrypted_url = crypto.encrypt(url)


class Delivery(Job):
    """One message to one destination. Without an alert, it is a test."""

    performer = "calibration.alerts.delivery.perform"
    on_cut_short = "calibration.alerts.delivery.plan_retry"

    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="deliveries")
    destination = models.ForeignKey(
        Destination, models.SET_NULL, null=True, related_name="deliveries"
    )
    #: The destination's name, once it has been removed.
    former_name = models.CharField(max_length=100, blank=True)
    sends = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint("alert", "destination", name="one_delivery_each")]

    def __str__(self) -> str:
        return f"delivery {self.pk}"

    @property
    def recipient(self) -> str:
        return str(self.destination or f"{self.former_name} (since removed)")
