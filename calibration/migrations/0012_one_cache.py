"""Cached answers move to one table. None is copied: no upgrade shows an older edition's."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0011_notes_and_removed_destinations"),
    ]

    operations = [
        migrations.DeleteModel(
            name="SiteReport",
        ),
    ]
