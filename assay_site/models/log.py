from django.db import models
from django.utils import timezone


class LogEntry(models.Model):
    """One line of the audit log. It holds words, so that it outlives what it speaks of."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    action = models.TextField()
    subject = models.TextField()
    url = models.TextField(blank=True)
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"

    @classmethod
    def record(cls, actor: object, action: str, subject: object, detail: str = "") -> None:
        """Call this in the transaction that makes the change. No actor means a command."""
        cls.objects.create(
            actor=str(actor or "the command line"),
            action=action,
            subject=str(subject),
            url=subject.get_absolute_url() if hasattr(subject, "get_absolute_url") else "",
            detail=detail,
        )
