from django.db import models
from django.utils import timezone

from assay import obligations
from assay.obligations import State


class AuditSettings(models.Model):
    """What one study holds its judges to, where that differs from the site's standard."""

    study = models.OneToOneField("rating.Study", models.CASCADE, related_name="audit_settings")
    thresholds = models.JSONField(default=dict)
    #: The owner's word that its groups are fixed parts of the data, and no sample of tasks.
    groups_are_slices = models.BooleanField(default=False)
    #: By a judge's name, the systems that its own model wrote under another name.
    own_systems = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"audit settings of {self.study}"


class LedgerEntry(models.Model):
    """Someone's word on an obligation. An entry can be withdrawn, but never removed."""

    STATES = (State.DISCHARGED, State.WAIVED, State.FAILED)

    study = models.ForeignKey("rating.Study", models.CASCADE, related_name="ledger_entries")
    #: None speaks for every judge of the study.
    judge = models.ForeignKey(
        "rating.Rater", models.CASCADE, null=True, related_name="ledger_entries"
    )
    #: It speaks for the criteria of this name, in any rubric version. None speaks for them all.
    criterion = models.ForeignKey("rating.Criterion", models.CASCADE, null=True, related_name="+")
    obligation = models.CharField(max_length=40)
    state = models.CharField(max_length=12, choices=[(s.value, s.capitalize()) for s in STATES])
    note = models.TextField()
    author = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)
    #: Why it no longer counts, and who said so.
    withdrawal = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{obligations.get(self.obligation).title} {self.state}"


class Lapse(models.Model):
    """A judge's audit no longer holds, until someone reinstates it."""

    judge = models.ForeignKey("rating.Rater", models.CASCADE, related_name="lapses")
    reason = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    reinstated = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "judge", condition=models.Q(reinstated=None), name="one_open_lapse_per_judge"
            )
        ]

    def __str__(self) -> str:
        return f"lapse of {self.judge}"


class Headline(models.Model):
    """A study's latest calibration in one sentence, so that a list need not open every result."""

    study = models.OneToOneField("rating.Study", models.CASCADE, related_name="headline")
    verdict = models.CharField(max_length=12)
    sentence = models.TextField()
    #: The study's revision that it speaks of.
    revision = models.PositiveBigIntegerField()
    #: The code that worked it out.
    edition = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.sentence
