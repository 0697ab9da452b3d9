from django.db import models

from assay_site.models import CachedAnswer


class SiteReport(CachedAnswer):
    """The site's latest report, and the job that renews it. There is one row."""

    performer = "calibration.report.cache.perform"
    is_long = True

    #: A hash of the site's state when the report was begun.
    source = models.CharField(max_length=64, blank=True)
    #: The ids of the studies that it withholds.
    withheld = models.JSONField(default=list)
    written = models.DateTimeField(null=True)
    #: What the site's page shows, and the two files.
    page = models.TextField(blank=True)
    html = models.TextField(blank=True)
    json = models.TextField(blank=True)

    def __str__(self) -> str:
        return "the report"
