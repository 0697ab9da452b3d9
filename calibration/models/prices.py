from django.db import models


class Prices(models.Model):
    """What a study's owner pays for a million tokens. No reported cost ever comes from these."""

    study = models.OneToOneField("rating.Study", models.CASCADE, related_name="prices")
    #: {system: [for any token] or [for input, for output]}
    by_system = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "prices"

    def __str__(self) -> str:
        return f"prices of {self.study}"
