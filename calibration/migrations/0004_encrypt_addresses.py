from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from assay_site import crypto


def encrypt(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    # Encrypted text has no colon, so a second try after a crash leaves it alone.
    plain = list(
        apps.get_model("calibration", "Destination").objects.filter(encrypted_url__contains=":")
    )
    for destination in plain:
        destination.encrypted_url = crypto.encrypt(destination.encrypted_url)
        destination.save()
    # An update leaves the old text in the file's free space.
    if plain and editor.connection.vendor == "sqlite":
        editor.execute("VACUUM")
        editor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    elif plain:
        editor.execute("VACUUM FULL calibration_destination")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("calibration", "0003_encrypted_url")]

    operations = [migrations.RunPython(encrypt, migrations.RunPython.noop)]
