from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from rating.models.items import Item
from rating.models.judge_runs import JudgeRun
from rating.models.raters import Rater
from rating.models.studies import Rubric, Study
from rounds.models.batches import Batch
from rounds.models.calls import Receipted


class Scorecard(models.Model):
    """What the static checks found in one item."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="scorecard")
    symbol = models.ForeignKey("packs.CorpusSymbol", models.PROTECT, null=True, related_name="+")
    #: The checks saw the project around the code. Without `symbol`, they cannot be run again.
    in_project = models.BooleanField(default=False)
    #: Of the item's text, code and language, and of the checks that ran.
    content_hash = models.CharField(max_length=64)
    checks_hash = models.CharField(max_length=64)
    empty = models.BooleanField()
    #: By check: 0 to 1, or null where it could not run.
    values = models.JSONField()
    #: By check: a `MetricResult` or `CannotCheck`, as JSON.
    results = models.JSONField()
    #: The text that the evidence's offsets count in, where that is not the item's code.
    source = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"static checks of item {self.item_id}"


class GateVersion(models.Model):
    """Weights and thresholds for one judge. The one chosen last is in force."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="gate_versions")
    number = models.PositiveIntegerField()
    #: Of all that it was made from. The same again is the same version.
    digest = models.CharField(max_length=64)
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="+")
    #: The fields of a `Judge`. NULL for one whose ratings were imported.
    judge = models.JSONField(null=True)
    #: A `Gate` and a `GateStatus`, as JSON.
    gate = models.JSONField()
    standing = models.JSONField()
    #: What the development split showed, with the stamps. NULL in a version read from files.
    fit = models.JSONField(null=True)
    #: What the test split showed. It is written once, with the look's time and author.
    test = models.JSONField(null=True)
    looked_at = models.DateTimeField(null=True)
    looked_by = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    chosen = models.DateTimeField(default=timezone.now)

    class Meta:
        get_latest_by = ["chosen", "number"]
        constraints = [
            models.UniqueConstraint("study", "number", name="one_gate_per_number"),
            models.UniqueConstraint("study", "digest", name="one_gate_per_digest"),
        ]

    def __str__(self) -> str:
        return f"gate version {self.number} of {self.study}"

    def get_absolute_url(self) -> str:
        return f"{reverse('calibration:gate', args=[self.study_id])}?version={self.number}"


class GoldenSet(models.Model):
    """Documents that never change, for judging again. A study's latest set is in force."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="golden_sets")
    hash = models.CharField(max_length=64)
    #: [{key, group, system, input, code, language, text, people}]
    documents = models.JSONField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"golden set {self.hash[:12]}"

    @property
    def people(self) -> dict[str, dict[str, float]]:
        """People's mean on each criterion, from 0 to 1, by item key."""
        return {each["key"]: each["people"] for each in self.documents if each["people"]}


class Scoring(Batch, Receipted):
    """One pass of some documents through the static checks, the judge and the gate."""

    performer = "rating.documentation.job.perform"

    study = models.ForeignKey(Study, models.CASCADE, related_name="scorings")
    #: Its documents are a round's, those that exist in a corpus, these items, or the whole study.
    generation = models.ForeignKey(
        "rounds.Generation", models.PROTECT, null=True, related_name="scorings"
    )
    corpus = models.ForeignKey("packs.Corpus", models.PROTECT, null=True, related_name="+")
    item_ids = models.JSONField(null=True)
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    #: NULL where the static checks stand alone.
    rater = models.ForeignKey(Rater, models.CASCADE, null=True, related_name="+")
    judge = models.JSONField(null=True)
    gate = models.JSONField()
    standing = models.JSONField()
    #: An occasion, such as a monitor's check, for which everything is judged afresh.
    run = models.CharField(max_length=100, blank=True)
    #: Validation needs the judge's view of rejected documents. A gate in CI does not.
    judges_rejected = models.BooleanField(default=True)
    judge_run = models.ForeignKey(JudgeRun, models.SET_NULL, null=True, related_name="+")
    #: Why the judge left some documents unscored, such as an outage.
    judge_error = models.TextField(blank=True)
    calls = models.PositiveIntegerField(default=0)
    #: Counts and estimates, once it is done.
    summary = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"scoring {self.pk} of {self.study}"

    def get_absolute_url(self) -> str:
        return f"{reverse('rating:scores', args=[self.study_id])}?scoring={self.pk}"

    @property
    def problem(self) -> str:
        return self.error or self.judge_error or "The judge reached its budget cap." * self.capped

    def reopen(self) -> None:
        self.judge_run, self.judge_error, self.summary = None, "", None


class DocumentScore(models.Model):
    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="scores", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="scores")
    #: 0 to 100. NULL while a component is unscored.
    composite = models.FloatField(null=True)
    #: A `Decision`, and its place from worst to best.
    decision = models.CharField(max_length=10)
    rank = models.PositiveSmallIntegerField()
    reason = models.TextField()
    #: By name: 0 to 1, or null for unscored.
    checks = models.JSONField()
    criteria = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("scoring", "item", name="one_score_per_item")]
        indexes = [models.Index(fields=["scoring", "rank", "composite", "id"], name="worst_first")]

    def __str__(self) -> str:
        return self.decision

    def get_absolute_url(self) -> str:
        page = reverse("rating:document", args=[self.item.study_id, self.item_id])
        return f"{page}?scoring={self.scoring_id}"

    @property
    def subject(self) -> str:
        """What is documented. It is the same for every document of one symbol."""
        return self.item.extra.get("symbol") or self.item.key

    @property
    def metrics(self) -> dict[str, Any]:
        """Checks and criteria together."""
        judged = {f"judged {k}" if k in self.checks else k: v for k, v in self.criteria.items()}
        return self.checks | judged
