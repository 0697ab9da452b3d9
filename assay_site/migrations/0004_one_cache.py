import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assay_site", "0003_submissions"),
    ]

    operations = [
        migrations.CreateModel(
            name="CachedAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("local", models.BooleanField(default=False)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("lease_expires", models.DateTimeField(editable=False, null=True)),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("progress_done", models.PositiveIntegerField(default=0)),
                ("progress_total", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("started", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                ("key", models.CharField(max_length=64, unique=True)),
                ("function", models.CharField(max_length=200)),
                ("topic", models.CharField(db_index=True, max_length=250)),
                ("edition", models.CharField(max_length=64)),
                ("question", models.TextField()),
                ("value", models.TextField(default="null")),
                ("source", models.CharField(blank=True, max_length=64)),
                ("wanted", models.CharField(blank=True, max_length=64)),
                ("computed", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
