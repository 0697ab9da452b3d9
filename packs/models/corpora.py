"""A documentation pack's corpus: its snapshots, their files and their public symbols."""

from functools import lru_cache

from django.db import models
from django.urls import reverse

from assay_site.models import Job
from assay_site.plurals import count
from packs.models.versions import PackVersion
from packs.symbols import Context, Symbol


class Snapshot(models.Model):
    """One source's code at one moment. The same code, chosen the same way, is stored once."""

    identity = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=100)
    origin = models.TextField()
    commit = models.CharField(max_length=64, blank=True)
    content_hash = models.CharField(max_length=64)
    licence = models.CharField(max_length=200)
    #: False where only the owner's word admits the licence. It then stays out of reports.
    publishable = models.BooleanField()
    file_count = models.PositiveIntegerField()
    skipped_count = models.PositiveIntegerField()
    symbol_count = models.PositiveIntegerField()
    documented_count = models.PositiveIntegerField()
    languages = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"{self.name} {self.content_hash[:8]}"


class SnapshotNames(models.Model):
    """Every identifier in a snapshot's code. Kept apart, so that lists do not load it."""

    snapshot = models.OneToOneField(Snapshot, models.CASCADE, primary_key=True)
    names = models.TextField()

    def __str__(self) -> str:
        return f"Names in {self.snapshot}"


class CorpusQuerySet(models.QuerySet["Corpus"]):
    def latest_built(self, version: PackVersion) -> "Corpus | None":
        return self.filter(version=version, state=Job.State.DONE).order_by("pk").last()


class Corpus(Job):
    """One build of a pack version's corpus. It has its snapshots once it is done."""

    performer = "packs.documentation.corpus_builder.perform"

    version = models.ForeignKey(PackVersion, models.PROTECT, related_name="corpora")
    #: Where the pack's folder lay, for sources given by a relative path.
    base = models.TextField(blank=True)
    snapshots = models.ManyToManyField(Snapshot, related_name="corpora")

    objects = CorpusQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "corpora"

    def __str__(self) -> str:
        return f"the corpus of {self.version.pack.name}"

    def get_absolute_url(self) -> str:
        return reverse("packs:corpus", args=[self.version.pack.name])

    def headline(self) -> str:
        """What it holds, in a sentence, for its page and its command alike."""
        snapshots = self.snapshots.all()
        symbols = sum(each.symbol_count for each in snapshots)
        files = sum(each.file_count for each in snapshots)
        documented = sum(each.documented_count for each in snapshots)
        skipped = sum(each.skipped_count for each in snapshots)
        sentence = (
            f"The corpus has {count(symbols, 'public symbol')} in {count(files, 'file')}, "
            f"and {count(documented, 'is,are')} documented already."
        )
        if skipped:
            sentence += f" {count(skipped, 'file was,files were')} skipped."
        return sentence

    def symbols(self) -> "models.QuerySet[CorpusSymbol]":
        return CorpusSymbol.objects.filter(snapshot__in=self._snapshot_ids()).order_by(
            "snapshot", "pk"
        )

    def skipped(self) -> "models.QuerySet[SkippedFile]":
        return SkippedFile.objects.filter(snapshot__in=self._snapshot_ids()).order_by(
            "snapshot", "path"
        )

    def _snapshot_ids(self) -> list[int]:
        return list(self.snapshots.values_list("pk", flat=True))


class CorpusFile(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="files")
    path = models.TextField()
    names = models.TextField()
    imports = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["snapshot", "path"], name="one_file_a_path")]

    def __str__(self) -> str:
        return self.path


class SkippedFile(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="skipped")
    path = models.TextField()
    line = models.PositiveIntegerField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.reason}"


class CorpusSymbol(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="symbols", db_index=False)
    file = models.ForeignKey(CorpusFile, models.CASCADE, related_name="symbols")
    key = models.TextField()
    name = models.TextField()
    kind = models.CharField(max_length=10)
    language = models.CharField(max_length=20)
    line = models.PositiveIntegerField()
    is_documented = models.BooleanField()
    #: Of the source without its documentation: equal hashes mean that a model sees the same.
    source_hash = models.CharField(max_length=64)
    details = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["snapshot", "id"], name="symbols_of_a_snapshot")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("packs:symbol", args=[self.pk])

    @property
    def path(self) -> str:
        return self.key.partition("::")[0]

    def symbol(self) -> Symbol:
        return Symbol.from_json(self.details)

    def context(self) -> Context:
        names = frozenset(self.file.names.split())
        return Context(self.symbol(), names, self.file.imports, _names_in(self.snapshot.identity))


@lru_cache(maxsize=8)
def _names_in(identity: str) -> frozenset[str]:
    return frozenset(SnapshotNames.objects.get(snapshot__identity=identity).names.split())
