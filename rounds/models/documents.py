from collections.abc import Iterable
from typing import Any, Self

from django.db import models
from django.urls import reverse

from packs.cases import Case
from packs.models import Corpus, CorpusSymbol
from rounds.models.batches import Batch
from rounds.models.calls import Call, Receipted
from rounds.models.rounds import Round
from rounds.providers import parse_models


class Generation(Batch, Receipted):
    """The work of a round of plain calls. Its receipt and `tally` are set whenever it ends."""

    performer = "rounds.generation_job.perform"
    on_cut_short = "rounds.generation_job.settle"

    round = models.OneToOneField(Round, models.CASCADE, related_name="generation")
    corpus = models.ForeignKey(Corpus, models.PROTECT, null=True, related_name="generations")
    #: Models, as provider:name.
    writers = models.JSONField()
    #: Its outputs were made elsewhere and sent in, and `writers` are whatever they are called.
    is_sent = models.BooleanField(default=False)
    #: NULL is every case.
    case_numbers = models.JSONField(null=True, db_column="symbol_ids")
    repeats = models.PositiveIntegerField(default=1)
    #: Systems that it does not ask, as a race has dropped them.
    left_out = models.JSONField(default=list)
    prompt_hash = models.CharField(max_length=64)
    #: A hash of all that decides its questions. Blank in a fresh round, which shares no answers.
    plan = models.CharField(max_length=64, blank=True, db_index=True)
    #: [{model, documents, reused, and a count for each outcome}]
    tally = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.round)

    def get_absolute_url(self) -> str:
        return reverse("rounds:round", args=[self.round_id])

    def overlapping(self) -> models.QuerySet["Generation"]:
        """The pack's other rounds by any of the same models. A fresh round shares nothing."""
        rounds = Generation.objects.filter(round__pack=self.round.pack_id).exclude(plan="")
        others = rounds.exclude(pk=self.pk).values_list("pk", "writers") if self.plan else []
        return rounds.filter(pk__in=[pk for pk, own in others if set(own) & set(self.writers)])

    def reopen(self) -> None:
        for model in parse_models([] if self.is_sent else self.writers):
            model.endpoint()
        Round.objects.filter(pk=self.round_id).update(status=Round.Status.RUNNING)


class DocumentQuerySet(models.QuerySet["Document"]):
    def regrade(self, documents: Iterable["Document"]) -> None:
        """Store their new texts and grades. `bulk_update` takes several times as long."""
        fields = ["text", "value", "grade"]
        self.bulk_create(
            documents, update_conflicts=True, unique_fields=["pk"], update_fields=fields
        )


class Document(models.Model):
    """What one plain call gave for one case, and its grade."""

    class Outcome(models.TextChoices):
        WRITTEN = "written"
        CUT_OFF = "cut_off", "Cut off"
        EMPTY = "empty"
        #: The model could not read the case, so there is nothing to score.
        TOO_LONG = "too_long", "Source too long"
        #: Nor is there when the provider's content filter stopped the request or the reply.
        FILTERED = "filtered", "Stopped by a content filter"

    ORDER = ("number", "model", "prompt", "repeat")

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="documents")
    #: These five are its `Case`'s.
    number = models.PositiveBigIntegerField(default=0)
    case = models.TextField(default="")
    name = models.TextField(default="")
    group = models.TextField(default="")
    symbol = models.ForeignKey(CorpusSymbol, models.PROTECT, null=True, related_name="documents")
    model = models.CharField(max_length=200)
    prompt = models.CharField(max_length=100, blank=True, default="")
    repeat = models.PositiveIntegerField(default=0)
    outcome = models.CharField(max_length=10, choices=Outcome)
    text = models.TextField(blank=True)
    value = models.FloatField(null=True)
    #: The details that its pack's kind gave with the value.
    grade = models.JSONField(default=dict)
    call = models.ForeignKey(Call, models.PROTECT, null=True, related_name="+")
    #: An earlier round paid for the call.
    reused = models.BooleanField(default=False)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "generation", "number", "model", "prompt", "repeat", name="one_output_a_system"
            )
        ]

    def __str__(self) -> str:
        return f"document {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:document", args=[self.generation.round_id, self.pk])

    @classmethod
    def of(cls, case: Case, **fields: Any) -> Self:
        """An unsaved output for `case`, with these further `fields`."""
        own = {"number": case.number, "case": case.full_key, "name": case.name, "group": case.group}
        return cls(**own, symbol_id=case.symbol_id, **fields)

    @property
    def system(self) -> str:
        return f"{self.model} ({self.prompt})" if self.prompt else self.model

    @property
    def counts(self) -> bool:
        """Neither a provider nor a grader was at fault."""
        return self.is_answered and "fault" not in self.grade

    @property
    def is_answered(self) -> bool:
        """Otherwise it says nothing about the model."""
        return self.outcome not in (self.Outcome.TOO_LONG, self.Outcome.FILTERED)
