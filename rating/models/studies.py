from typing import Any, ClassVar

from django.db import models
from django.db.models import F
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from assay.errors import InputError
from assay_site.models import CachedAnswer
from assay_site.rows import Links


class StudyQuerySet(models.QuerySet["Study"]):
    def named(self, name: str) -> "Study":
        if study := self.filter(name=name).first():
            return study
        known = ", ".join(self.order_by("-pk").values_list("name", flat=True)[:10])
        advice = f"There are: {known}." if known else "Make one with `assay import`."
        raise InputError(f"No study is named {name!r}. {advice}")


class Study(models.Model):
    class Strata(models.TextChoices):
        NONE = "", "Nothing"
        SYSTEM = "system", "System"
        VERDICT = "verdict", "The judge's verdict"
        RARE = "rare", "The judge's verdict, in equal shares"

    name = models.CharField(max_length=200, unique=True)
    pack = models.ForeignKey(
        "packs.StoredPack", models.PROTECT, null=True, blank=True, related_name="studies"
    )
    #: A shape of the taxonomy, such as "judge.model".
    shape = models.CharField(max_length=40, blank=True)
    simulated = models.BooleanField(default=False)
    #: False once it holds code whose licence only the owner's word admits. Reports leave it out.
    publishable = models.BooleanField(default=True)
    raters_per_item = models.PositiveSmallIntegerField(default=2)
    sample_size = models.PositiveIntegerField(null=True, blank=True)
    stratify_by = models.CharField(max_length=10, choices=Strata, blank=True)
    #: Whose verdict stratifies the sample. By default, the first judge's.
    stratify_judge = models.ForeignKey(
        "rating.Rater", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    #: How many of every hundred items a person is shown a second time, without being told.
    repeat_percent = models.PositiveSmallIntegerField(default=0)
    #: Whether people are shown items rendered as Markdown, and not as they were written.
    markdown = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=0)
    #: The owner's word that the items people rated elsewhere were picked at random.
    declared_random = models.BooleanField(default=False)
    #: Grows with every change that could alter a result, so a page can tell a stale one at once.
    revision = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)

    objects = StudyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("rating:study", args=[self.pk])

    @property
    def rubric(self) -> "Rubric":
        """The current version."""
        return self.rubrics.latest("version")

    def links(self) -> Links:
        """The rows that an export's other rows may link to."""
        criteria = Criterion.objects.filter(rubric__study=self).order_by("pk")
        linked: list[Any] = [self.raters.all(), self.rubrics.all(), criteria]
        return {rows.model: {row.key: row for row in rows} for rows in linked}

    def touch(self) -> None:
        """Call this in every transaction that changes the study's items, raters or ratings."""
        Study.objects.filter(pk=self.pk).update(revision=F("revision") + 1)


class Rubric(models.Model):
    """One version of what raters are told. Only a clarification rewords it where it stands."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rubrics")
    version = models.PositiveIntegerField(default=1)
    guidelines = models.TextField(blank=True)
    #: What it said before each clarification: [{"until", "guidelines", "criteria"}].
    earlier_wordings = models.JSONField(default=list, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("study", "version", name="one_rubric_per_version")]

    def __str__(self) -> str:
        return f"{self.study}, rubric {self.version}"

    @property
    def key(self) -> int:
        return self.version

    @property
    def topic(self) -> str:
        """How the topics of its cached answers begin."""
        return f"rubric {self.pk}: "


@receiver(post_delete, sender=Rubric)
def forget_answers(instance: Rubric, **_: object) -> None:
    """Delete the answers that were worked out under a rubric version."""
    CachedAnswer.objects.filter(topic__startswith=instance.topic).delete()


class Criterion(models.Model):
    class Kind(models.TextChoices):
        BINARY = "binary", "Pass or fail"
        SCALE = "scale", "Ordered scale"
        CATEGORIES = "categories", "Categories"
        PAIR = "pair", "A, B or tie"

    FAIL, PASS = 0, 1
    #: A pair's value names the output (`text` or `text_b`), never the side it was shown on.
    TIE, FIRST, SECOND = 0, 1, 2
    OTHER_SIDE: ClassVar[dict[float, float]] = {FIRST: SECOND, SECOND: FIRST}

    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="criteria")
    name = models.CharField(max_length=200)
    question = models.TextField(blank=True)
    kind = models.CharField(max_length=10, choices=Kind)
    #: The declared scale, in order: [{"value": number, "label": text, "description": text}].
    #: Empty for a continuous one, which only an import can bring.
    levels = models.JSONField(default=list)
    position = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["position", "pk"]
        constraints = [models.UniqueConstraint("rubric", "name", name="one_criterion_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return self.name

    @property
    def scale(self) -> list[float]:
        return [level["value"] for level in self.levels]

    def label(self, value: float | None) -> str:
        """A value in words. One that is off the scale stays a number."""
        if value is None:
            return "Unscored"
        labels = (level["label"] for level in self.levels if level["value"] == value)
        return next(labels, "") or f"{value:g}"
