"""Cached answers move to one table. None is copied: no upgrade shows an older edition's."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("rounds", "0016_suites_and_their_jobs"),
    ]

    operations = [
        migrations.DeleteModel(
            name="RunAnswer",
        ),
    ]
