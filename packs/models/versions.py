import hashlib
import zlib
from dataclasses import replace
from functools import lru_cache
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from assay.chunks import chunks
from assay_site.models import Job
from packs.pack import Pack
from packs.tree import File

#: The folders that hold a repository's files, most of which a suite's packs have in common.
SHARED = ("fixture/", "hidden/", "reference/")


class StoredPackQuerySet(models.QuerySet["StoredPack"]):
    def usable(self) -> "StoredPackQuerySet":
        """Without those that are only a name in an imported scoreboard."""
        return self.filter(current__isnull=False)

    def active(self) -> "StoredPackQuerySet":
        return self.usable().filter(retired_at=None)


class StoredPack(models.Model):
    """A name, and the versions stored under it. A retired pack starts no new rounds."""

    name = models.CharField(max_length=100, unique=True)
    current = models.ForeignKey("PackVersion", models.PROTECT, null=True, related_name="+")
    retired_at = models.DateTimeField(null=True)

    objects = StoredPackQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("packs:detail", args=[self.name])


class PackVersion(models.Model):
    """Immutable, and known by its content hash."""

    pack = models.ForeignKey(StoredPack, models.PROTECT, related_name="versions")
    hash = models.CharField(max_length=64, unique=True)
    version = models.CharField(max_length=50)
    #: From 2 for a version whose pack.toml has the same `version` as an earlier one's.
    revision = models.PositiveIntegerField(default=1)
    kind = models.CharField(max_length=20, default="code")
    summary = models.TextField(blank=True)
    author = models.TextField(blank=True)
    #: False for one known only from an imported scoreboard, until its files are stored.
    has_files = models.BooleanField(default=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.pack} {self.short_hash}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A pack version never changes. Store a new one.")
        self.revision = self.pack.versions.filter(version=self.version).count() + 1
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("packs:version", args=[self.name, self.hash])

    @property
    def name(self) -> str:
        return self.pack.name

    @property
    def label(self) -> str:
        """What pages call it. No two versions of a pack have the same."""
        return f"{self.version} rev. {self.revision}" if self.revision > 1 else self.version

    @property
    def short_hash(self) -> str:
        return self.hash[:8]

    def load(self) -> Pack:
        return _load(self.hash, self.created)

    def complete_with(self, pack: Pack) -> None:
        """Give back what was withheld as git-ignored, once `pack` shows that it belongs here."""
        if not pack.stored_hash and self.load().stored_hash:
            PackArchive.objects.filter(version=self).update(**PackArchive.parts_of(pack))
            _load.cache_clear()

    def latest_validation(self) -> "Validation | None":
        """The last validation that ran to its end: this version's negative and positive control."""
        return self.validations.filter(state=Job.State.DONE).order_by("pk").last()


class SharedFile(models.Model):
    """A file's content, stored once for all the versions that hold it."""

    hash = models.CharField(max_length=64, unique=True)
    compressed = models.BinaryField()

    def __str__(self) -> str:
        return self.hash


class PackArchive(models.Model):
    """A version's files. They stand apart so that no list of versions loads them."""

    version = models.OneToOneField(PackVersion, models.CASCADE, primary_key=True)
    #: A zip of all the files but those in `shared`.
    content = models.BinaryField()
    #: The mode and the `SharedFile` hash of each other file, by its path.
    shared = models.JSONField(default=dict)

    def __str__(self) -> str:
        return str(self.version)

    @staticmethod
    def parts_of(pack: Pack) -> dict[str, Any]:
        """The fields of the pack's archive. Its shared files are stored now, if they are new."""
        files = {path: file for path, file in pack.files.items() if path.startswith(SHARED)}
        hashes = {path: hashlib.sha256(file.content).hexdigest() for path, file in files.items()}
        contents = {hashes[path]: file.content for path, file in files.items()}
        # In one order, so that two packs that are stored at once cannot wait for each other.
        for some in chunks(sorted(contents)):
            known = set(SharedFile.objects.filter(hash__in=some).values_list("hash", flat=True))
            new = (
                SharedFile(hash=h, compressed=zlib.compress(contents[h]))
                for h in some
                if h not in known
            )
            SharedFile.objects.bulk_create(new, ignore_conflicts=True)
        own = replace(pack, files={p: f for p, f in pack.files.items() if p not in files})
        shared = {path: [file.mode, hashes[path]] for path, file in files.items()}
        return {"content": own.to_bytes(), "shared": shared}

    def pack(self) -> Pack:
        contents = {
            file.hash: zlib.decompress(file.compressed)
            for some in chunks({content for _, content in self.shared.values()})
            for file in SharedFile.objects.filter(hash__in=some)
        }
        files = {
            path: File(contents[content], mode) for path, (mode, content) in self.shared.items()
        }
        return Pack.from_bytes(self.content, files)


class Validation(Job):
    """The check, run on the untouched fixture (it must fail) and the reference (it must pass)."""

    performer = "packs.store.perform_validation"
    is_long = True

    version = models.ForeignKey(PackVersion, models.CASCADE, related_name="validations")
    sandbox = models.CharField(max_length=20, blank=True)
    #: None where the check gave no verdict, or failed for want of a dependency.
    fixture_fails = models.BooleanField(null=True)
    #: None where there is no reference, or the check gave no verdict.
    reference_passes = models.BooleanField(null=True)
    valid = models.BooleanField(null=True)
    #: `packs.validation.Findings` as JSON. Its details quote the check, so they are for admins.
    findings = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"validation of {self.version}"


@lru_cache(maxsize=16)
def _load(content_hash: str, created: object) -> Pack:
    """`created` is in the key because the same files may be stored again with another origin."""
    return PackArchive.objects.get(version__hash=content_hash).pack()
