"""Mark the items that are pairs, and those whose text Assay laid out."""

from typing import Any

from django.db import migrations
from django.db.models import Q


def mark(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("rating", "Item").objects
    # Under such a criterion every item was shown and judged as a pair.
    compared = apps.get_model("rating", "Criterion").objects.filter(kind="pair")
    second = ~Q(text_b="") | ~Q(system_b="")
    items.filter(second | Q(study__in=compared.values("rubric__study"))).update(is_pair=True)
    items.filter(attempt__isnull=False).update(laid_out=True)


class Migration(migrations.Migration):
    dependencies = [("rating", "0002_pairs_markdown_and_drafts")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
