from datetime import timedelta
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from assay_site.models import Job
from packs.models import PackVersion, StoredPack
from rating.models import Rater
from rounds.models import StoredSuite

LONGEST_NAME = 200
#: The kinds of alert that ask for a person. An improvement does not.
ALARMS = ("drift", "failed", "unscored", "missed")


def between(least: float, most: float) -> list[Any]:
    return [MinValueValidator(least), MaxValueValidator(most)]


class DriftStatus(models.TextChoices):
    """Where a series, or a whole monitor, stands after its last run. The gravest comes first."""

    DRIFT = "drift", "Drift"
    CANNOT_CHECK = "cannot_check", "Cannot check"
    UNDER_THRESHOLD = "under_threshold", "Worse, but under your threshold"
    IMPROVED = "improved", "Improved"
    NO_DRIFT = "no_drift", "No drift"


class MonitorQuerySet(models.QuerySet["Monitor"]):
    def troubled(self) -> Self:
        """Those that have no open alert, yet are off their baseline or cannot be checked."""
        unchecked = models.Q(standing=DriftStatus.CANNOT_CHECK, gathering=False, paused=False)
        alerted = self.filter(alerts__resolved_at=None, alerts__kind__in=ALARMS)
        found = self.filter(models.Q(standing=DriftStatus.DRIFT) | unchecked)
        return found.exclude(pk__in=alerted.values("pk")).order_by("name")


class Monitor(models.Model):
    class Kind(models.TextChoices):
        CODE = "code", "Code pack"
        DOCUMENTATION = "documentation", "Documentation pack"
        DATASET = "dataset", "Dataset pack"
        SUITE = "suite", "Suite"
        SENT = "sent", "Scores sent in"

    name = models.SlugField(max_length=100, unique=True)
    kind = models.CharField(max_length=20, choices=Kind)
    simulated = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)

    pack = models.ForeignKey(StoredPack, models.PROTECT, null=True, related_name="monitors")
    suite = models.ForeignKey(StoredSuite, models.PROTECT, null=True, related_name="monitors")
    #: The models under watch, each as `provider:name`.
    subjects = models.JSONField(default=list)
    #: The model that judges documents. Blank is the one that the pack's gate names.
    judge_model = models.CharField(max_length=LONGEST_NAME, blank=True)
    #: Attempts per model, documents or cases in each run.
    sample = models.PositiveIntegerField(default=10, validators=between(1, 400))
    max_tokens = models.PositiveIntegerField(default=1_000_000, validators=between(1, 10**9))
    max_cost = models.FloatField(null=True, blank=True, validators=between(0.0001, 10**6))
    #: The judge whose audit lapses when the golden scores move.
    judge = models.ForeignKey(Rater, models.SET_NULL, null=True, blank=True, related_name="+")

    baseline_runs = models.PositiveSmallIntegerField(default=20, validators=between(1, 100))
    min_effect = models.FloatField(default=0.1, validators=between(0, 100))
    false_alarms = models.FloatField(default=0.4, validators=between(0.001, 10))
    lower_is_better = models.JSONField(default=list)
    #: The metrics that no judge has a part in. A drop in one is the subject's or the inputs'.
    unjudged = models.JSONField(default=list)
    #: Take sent runs in the order in which they come, whatever their names and dates say.
    keep_order = models.BooleanField(default=False)
    #: What put the sent runs in their order, as a sentence.
    order = models.TextField(blank=True)

    #: Zero is no schedule.
    every_hours = models.PositiveIntegerField(default=0, validators=between(0, 24 * 366))
    paused = models.BooleanField(default=False)
    #: The next slot or, for scores sent in, the moment from which the next run is overdue.
    due = models.DateTimeField(null=True, db_index=True)
    #: What was under watch when the last run started. A difference starts another.
    setup = models.JSONField(default=dict)
    #: What the runs so far have said of themselves: model, prompt hash, rubric version.
    stamps = models.JSONField(default=dict)
    run_count = models.PositiveIntegerField(default=0)
    last_run_at = models.DateTimeField(null=True)
    standing = models.CharField(
        max_length=20, choices=DriftStatus, default=DriftStatus.CANNOT_CHECK
    )
    #: Why it cannot be checked, and whether that is only because a baseline needs more runs.
    reason = models.TextField(blank=True)
    gathering = models.BooleanField(default=True)
    #: The version of the method that drew its charts. Under a later one they are drawn again.
    method = models.PositiveSmallIntegerField(default=1)

    objects = MonitorQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("calibration:monitor", args=[self.pk])

    @property
    def runs_itself(self) -> bool:
        return self.kind != self.Kind.SENT

    @property
    def has_series_per_model(self) -> bool:
        """Each of its series is then one system's pass rate under a hidden check."""
        return self.kind in (self.Kind.CODE, self.Kind.SUITE)

    @property
    def version(self) -> PackVersion:
        """A monitor follows its pack from version to version."""
        assert self.pack and self.pack.current
        return self.pack.current

    @property
    def period(self) -> timedelta:
        return timedelta(hours=self.every_hours)

    def lock(self) -> None:
        """Become the monitor's only writer until the transaction ends, and read it afresh."""
        self.refresh_from_db(from_queryset=Monitor.objects.select_for_update(no_key=True))

    def expect_next_run(self) -> None:
        """Start the schedule from now. Scores sent in get half a period's grace."""
        wait = timedelta() if self.runs_itself else 1.5 * self.period
        self.due = timezone.now() + wait if self.every_hours and not self.paused else None


class MonitorRun(Job):
    """One measurement. A run that was sent in is born finished."""

    performer = "calibration.monitors.runner.perform"
    on_cut_short = "calibration.monitors.runner.record_cut_short"
    is_long = True

    class Trigger(models.TextChoices):
        SCHEDULE = "schedule", "On schedule"
        CHANGE = "change", "After a change"
        REQUEST = "request", "On request"
        SENT = "sent", "Sent in"

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="runs", db_index=False)
    number = models.PositiveIntegerField()
    label = models.CharField(max_length=LONGEST_NAME)
    trigger = models.CharField(max_length=10, choices=Trigger)
    #: When a sent run was measured, if its sender said so.
    dated = models.DateTimeField(null=True)
    slot = models.DateTimeField(null=True)
    #: A hash of what was sent, by which a repeat is told from a conflict.
    digest = models.CharField(max_length=64, blank=True)
    stamps = models.JSONField(default=dict)
    #: `[name, before, now]` for each stamp that differs from the run before.
    changes = models.JSONField(default=list)
    #: The address of each item that has a page.
    links = models.JSONField(default=dict)
    #: What the run has started so far, so that it carries on after a crash.
    work = models.JSONField(default=dict)
    #: Why some or all of its scores are missing.
    failure = models.TextField(blank=True)
    note = models.TextField(blank=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("monitor", "number", name="one_run_per_number"),
            models.UniqueConstraint("monitor", "label", name="one_run_per_label"),
            models.UniqueConstraint("monitor", "slot", name="one_run_per_slot"),
        ]

    def __str__(self) -> str:
        return f"run {self.label}"

    def get_absolute_url(self) -> str:
        return reverse("calibration:monitor-run", args=[self.monitor_id, self.number])


class Series(models.Model):
    """One metric's chart. It holds all that a page shows, so that no page reads the history."""

    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="series")
    metric = models.CharField(max_length=LONGEST_NAME)
    golden = models.BooleanField(default=False)
    #: The numbers of the baseline's runs.
    baseline = models.JSONField(default=list)
    #: The chart's running state. NULL until the baseline is frozen.
    state = models.JSONField(null=True)
    #: When its scores last came, and the running state of its share of unscored results.
    coverage = models.JSONField(default=dict)
    #: No longer expected in a run. A score brings it back.
    retired = models.BooleanField(default=False)
    standing = models.CharField(
        max_length=20, choices=DriftStatus, default=DriftStatus.CANNOT_CHECK
    )
    summary = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "series"
        constraints = [
            models.UniqueConstraint("monitor", "metric", "golden", name="one_series_per_metric")
        ]

    def __str__(self) -> str:
        return f"{self.metric} (golden set)" if self.golden else self.metric

    def get_absolute_url(self) -> str:
        return reverse("calibration:monitor", args=[self.monitor_id], query={"series": self.pk})


class ChartPoint(models.Model):
    """One run of one series, with the limits that it was held to at the time."""

    series = models.ForeignKey(Series, models.CASCADE, related_name="points", db_index=False)
    run = models.ForeignKey(MonitorRun, models.CASCADE, related_name="points")
    number = models.PositiveIntegerField()
    mean = models.FloatField()
    n = models.PositiveIntegerField()
    #: NULL for a run stored before unscored results were counted.
    unscored = models.PositiveIntegerField(null=True)
    status = models.CharField(max_length=12)
    centre = models.FloatField(null=True)
    average = models.FloatField(null=True)
    low = models.FloatField(null=True)
    high = models.FloatField(null=True)
    #: The judge's rank correlation with people on the golden set.
    agreement = models.JSONField(null=True)
    #: A `drift.Run`. NULL for an old run restored from a frozen file, which leaves them out.
    scores = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("series", "number", name="one_point_per_run")]

    def __str__(self) -> str:
        return f"point {self.number}"


class BaselineReset(models.Model):
    monitor = models.ForeignKey(Monitor, models.CASCADE, related_name="resets")
    #: The number of the last run before it.
    after = models.PositiveIntegerField()
    reason = models.TextField()
    by = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.reason


class SensitivityTest(Job):
    performer = "calibration.monitors.sensitivity.perform"

    series = models.ForeignKey(Series, models.CASCADE, related_name="sensitivity_tests")
    result = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"sensitivity test {self.pk}"
