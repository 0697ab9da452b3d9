"""Count each ended round's passes out of the attempts that a rate counts, and not out of all."""

from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce


def count_judged(apps: Any, schema_editor: Any) -> None:
    judged = (
        apps.get_model("rounds", "Attempt")
        .objects.filter(Q(provider_error="") | ~Q(stop="wall_clock"), round=OuterRef("pk"))
        .exclude(outcome__in=["transport_error", "check_error"])
        .exclude(stop__in=["provider", "filter", "setup"])
    )

    def total(attempts: Any) -> Coalesce:
        return Coalesce(Subquery(attempts.values("round").annotate(n=Count("pk")).values("n")), 0)

    ended = apps.get_model("rounds", "Round").objects.exclude(passed=None)
    ended.update(judged=total(judged), passed=total(judged.filter(outcome="pass")))


class Migration(migrations.Migration):
    dependencies = [("rounds", "0006_round_judged")]
    operations = [migrations.RunPython(count_judged, migrations.RunPython.noop)]
