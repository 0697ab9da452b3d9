from django.db import models
from django.urls import reverse

from assay_site.models import Job
from packs.models import Corpus, CorpusSymbol
from rounds.models.calls import Call, Receipted
from rounds.models.rounds import Round


class Generation(Job, Receipted):
    """The work of a documentation round. Its receipt and `tally` are set whenever it ends."""

    performer = "rounds.documentation.writing.perform"
    on_cut_short = "rounds.documentation.writing.record_cut_short"
    is_long = True

    round = models.OneToOneField(Round, models.CASCADE, related_name="generation")
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="generations")
    #: Models, as provider:name.
    writers = models.JSONField()
    #: NULL is the whole corpus.
    symbol_ids = models.JSONField(null=True)
    prompt_hash = models.CharField(max_length=64)
    #: A hash of all that decides its questions. Blank in a fresh round, which shares no answers.
    plan = models.CharField(max_length=64, blank=True, db_index=True)
    max_tokens = models.PositiveBigIntegerField()
    max_cost = models.FloatField(null=True)
    #: It ended at its budget cap, with documents left to write.
    capped = models.BooleanField(default=False)
    #: [{model, documents, reused, and a count for each outcome}]
    tally = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.round)

    def get_absolute_url(self) -> str:
        return reverse("rounds:round", args=[self.round_id])

    @property
    def is_complete(self) -> bool:
        return self.state == self.State.DONE and not self.capped

    @property
    def can_resume(self) -> bool:
        return self.is_stopping or (self.has_ended and not self.is_complete)


class Document(models.Model):
    """What one model wrote about one symbol."""

    class Outcome(models.TextChoices):
        WRITTEN = "written"
        CUT_OFF = "cut_off", "Cut off"
        EMPTY = "empty"
        #: The model could not read the source, so there is nothing to score.
        TOO_LONG = "too_long", "Source too long"
        #: Nor is there when the provider's content filter stopped the request or the reply.
        FILTERED = "filtered", "Stopped by a content filter"

    generation = models.ForeignKey(Generation, models.CASCADE, related_name="documents")
    symbol = models.ForeignKey(CorpusSymbol, models.PROTECT, related_name="documents")
    model = models.CharField(max_length=200)
    outcome = models.CharField(max_length=10, choices=Outcome)
    text = models.TextField(blank=True)
    call = models.ForeignKey(Call, models.PROTECT, null=True, related_name="+")
    #: An earlier round paid for the call.
    reused = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint("generation", "symbol", "model", name="one_document_a_model")
        ]

    def __str__(self) -> str:
        return f"document {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("rounds:document", args=[self.generation.round_id, self.pk])
