"""Cached answers move to one table. None is copied: no upgrade shows an older edition's."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("rating", "0011_number_judges"),
    ]

    operations = [
        migrations.DeleteModel(
            name="StoredResult",
        ),
    ]
