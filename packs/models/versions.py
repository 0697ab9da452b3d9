from django.db import models
from django.utils import timezone


class StoredPack(models.Model):
    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name


class PackVersion(models.Model):
    """Immutable, and known by its content hash."""

    pack = models.ForeignKey(StoredPack, models.PROTECT, related_name="versions")
    hash = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.pack} {self.hash[:8]}"
