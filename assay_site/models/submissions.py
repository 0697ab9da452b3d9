from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that was sent. Only someone who sends the same again can find the row, or read it."""

    key = models.CharField(max_length=64, primary_key=True)
    sent = models.DateTimeField(default=timezone.now, db_index=True)
    #: The response, encrypted. It is blank while the view is at work.
    answer = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.key
