"""Versions of a pack that share a label are numbered, in the order in which they were stored."""

from collections import Counter
from typing import Any

from django.db import migrations


def number(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("packs", "PackVersion").objects
    counts = Counter[tuple[int, str]]()
    for pk, pack, label in versions.order_by("pk").values_list("pk", "pack", "version"):
        counts[pack, label] += 1
        if counts[pack, label] > 1:
            versions.filter(pk=pk).update(revision=counts[pack, label])


class Migration(migrations.Migration):
    dependencies = [("packs", "0005_revisions")]
    operations = [migrations.RunPython(number, migrations.RunPython.noop)]
