from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calibration", "0002_entries_by_criterion_and_slices")]

    operations = [migrations.RenameField("destination", "url", "encrypted_url")]
