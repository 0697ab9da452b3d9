from django.db import models

from assay_site.models import Job
from packs.models.versions import PackVersion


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
