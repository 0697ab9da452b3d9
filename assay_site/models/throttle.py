from django.db import models


class ThrottleWindow(models.Model):
    """How often one client did one thing in one period. The key is a keyed hash, not an address."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
