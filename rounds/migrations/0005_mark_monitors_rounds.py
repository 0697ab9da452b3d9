from django.apps.registry import Apps
from django.db import migrations


def mark(apps: Apps, schema_editor: object) -> None:
    """No user's name has a space, so only a monitor signed a round like this."""
    rounds = apps.get_model("rounds", "Round").objects
    rounds.filter(started_by__startswith="the monitor ").update(for_monitor=True)


class Migration(migrations.Migration):
    dependencies = [("rounds", "0004_round_for_monitor")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
