"""Store the key that pseudonyms have been made with, so that the next backup carries it."""

import hashlib
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.migrations.recorder import MigrationRecorder


def keep(apps: Any, schema_editor: Any) -> None:
    if not apps.get_model("rating", "Rater").objects.exists():
        return  # A restore needs an empty site.
    key = hashlib.sha256(f"imported rater{settings.SECRET_KEY}".encode()).hexdigest()
    # Raters older than this database were restored into it, perhaps from under another key.
    first = MigrationRecorder(schema_editor.connection).migration_qs.earliest("applied")
    apps.get_model("rating", "PseudonymKey").objects.create(pk=1, key=key, created=first.applied)


class Migration(migrations.Migration):
    dependencies = [("rating", "0008_pseudonym_key")]
    operations = [migrations.RunPython(keep, migrations.RunPython.noop)]
