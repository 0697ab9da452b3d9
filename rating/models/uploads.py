from django.conf import settings
from django.db import models
from django.urls import reverse

from assay_site.models import Job
from rating.models.studies import Study


class Upload(Job):
    """Files on their way into a study. Its work is a preview or, once confirmed, the import."""

    performer = "rating.import_export.uploads.perform"

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    study_name = models.CharField(max_length=200)
    #: The owner's corrections to what was guessed: roles, scales, judges, criterion and sheet.
    choices = models.JSONField(default=dict)
    preview = models.JSONField(default=dict)
    confirmed = models.BooleanField(default=False)
    #: Both are set in the transaction that stores the ratings.
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="uploads")
    summary = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"import into {self.study_name}"

    def get_absolute_url(self) -> str:
        return reverse("rating:upload", args=[self.pk])


class UploadPart(models.Model):
    """A slice of an uploaded file. Workers share no disk, and a short write holds up no rater."""

    class Slot(models.TextChoices):
        RATINGS = "ratings"
        ITEMS = "items"

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    slot = models.CharField(max_length=10, choices=Slot)
    file_name = models.CharField(max_length=255)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"part of {self.file_name}"
