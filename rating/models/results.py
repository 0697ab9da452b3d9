from django.db import models

from assay_site.models import CachedAnswer
from rating.models.studies import Rubric


class StoredResult(CachedAnswer):
    """The latest answer of one function about one rubric version, and the job that renews it."""

    performer = "rating.results.perform"

    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="results", db_index=False)
    #: A hash of the function, its parameters and the edition of the code.
    key = models.CharField(max_length=64)
    function = models.CharField(max_length=200)
    # JSON as text, since PostgreSQL's own type would reorder the keys.
    parameters = models.TextField()
    value = models.TextField(blank=True)
    #: The study's revision that `value` is known to hold for.
    revision = models.PositiveBigIntegerField(null=True)
    data_hash = models.CharField(max_length=64, blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    computed = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rubric", "key"], name="one_result_per_key")]

    def __str__(self) -> str:
        return self.function
