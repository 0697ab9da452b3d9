import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("packs", "0001_initial"),
        ("rating", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SiteReport",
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
                ("source", models.CharField(blank=True, max_length=64)),
                ("withheld", models.JSONField(default=list)),
                ("written", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(default=0)),
                ("page", models.TextField(blank=True)),
                ("html", models.TextField(blank=True)),
                ("json", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AuditSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("thresholds", models.JSONField(default=dict)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_settings",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GateTrial",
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
                ("wish", models.JSONField()),
                ("looks", models.BooleanField()),
                ("renews_golden", models.BooleanField(default=False)),
                ("by", models.TextField(blank=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gate_trials",
                        to="rating.study",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.gateversion",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Headline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verdict", models.CharField(max_length=12)),
                ("sentence", models.TextField()),
                ("revision", models.PositiveBigIntegerField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="headline",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("obligation", models.CharField(max_length=40)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("discharged", "Discharged"),
                            ("waived", "Waived"),
                            ("failed", "Failed"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField()),
                ("author", models.CharField(blank=True, max_length=150)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "judge",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ledger_entries",
                        to="rating.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ledger_entries",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Monitor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(max_length=100, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("code", "Code pack"),
                            ("documentation", "Documentation pack"),
                            ("sent", "Scores sent in"),
                        ],
                        max_length=20,
                    ),
                ),
                ("simulated", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("subjects", models.JSONField(default=list)),
                ("judge_model", models.CharField(blank=True, max_length=200)),
                (
                    "sample",
                    models.PositiveIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(400),
                        ],
                    ),
                ),
                (
                    "max_tokens",
                    models.PositiveIntegerField(
                        default=1000000,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000),
                        ],
                    ),
                ),
                (
                    "max_cost",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.0001),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "baseline_runs",
                    models.PositiveSmallIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "min_effect",
                    models.FloatField(
                        default=0.1,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                    ),
                ),
                (
                    "false_alarms",
                    models.FloatField(
                        default=0.4,
                        validators=[
                            django.core.validators.MinValueValidator(0.001),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                ("lower_is_better", models.JSONField(default=list)),
                ("unjudged", models.JSONField(default=list)),
                (
                    "every_hours",
                    models.PositiveIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(8784),
                        ],
                    ),
                ),
                ("paused", models.BooleanField(default=False)),
                ("due", models.DateTimeField(db_index=True, null=True)),
                ("setup", models.JSONField(default=dict)),
                ("stamps", models.JSONField(default=dict)),
                ("run_count", models.PositiveIntegerField(default=0)),
                ("last_run_at", models.DateTimeField(null=True)),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("drift", "Drift"),
                            ("improved", "Improved"),
                            ("no_drift", "No drift"),
                            ("cannot_check", "Cannot check"),
                        ],
                        default="cannot_check",
                        max_length=20,
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rating.rater",
                    ),
                ),
                (
                    "pack",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="monitors",
                        to="packs.storedpack",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("url", models.TextField()),
                ("service", models.CharField(max_length=100)),
                ("every_monitor", models.BooleanField(default=True)),
                (
                    "monitors",
                    models.ManyToManyField(
                        blank=True, related_name="destinations", to="calibration.monitor"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BaselineReset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("after", models.PositiveIntegerField()),
                ("reason", models.TextField()),
                ("by", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "monitor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="resets",
                        to="calibration.monitor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("drift", "Drift"),
                            ("failed", "Run failed"),
                            ("missed", "Run missed"),
                            ("improvement", "Notice"),
                        ],
                        max_length=12,
                    ),
                ),
                ("scope", models.CharField(blank=True, max_length=200)),
                ("ongoing", models.BooleanField(default=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("subject", "The subject model moved"),
                            ("judge", "The judge moved"),
                            ("both", "The subject model and the judge both moved"),
                            ("inputs", "The inputs moved"),
                            ("unknown", "The subject model or the judge moved"),
                        ],
                        max_length=10,
                    ),
                ),
                ("metric", models.CharField(blank=True, max_length=200)),
                ("run", models.CharField(blank=True, max_length=200)),
                ("began", models.CharField(blank=True, max_length=200)),
                ("summary", models.TextField()),
                ("evidence", models.JSONField(default=dict)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("acknowledged_by", models.TextField(blank=True)),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolved_by", models.TextField(blank=True)),
                ("resolution", models.TextField(blank=True)),
                (
                    "monitor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="calibration.monitor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="MonitorRun",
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
                ("number", models.PositiveIntegerField()),
                ("label", models.CharField(max_length=200)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("schedule", "On schedule"),
                            ("change", "After a change"),
                            ("request", "On request"),
                            ("sent", "Sent in"),
                        ],
                        max_length=10,
                    ),
                ),
                ("slot", models.DateTimeField(null=True)),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("stamps", models.JSONField(default=dict)),
                ("changes", models.JSONField(default=list)),
                ("links", models.JSONField(default=dict)),
                ("work", models.JSONField(default=dict)),
                ("failure", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                (
                    "monitor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="calibration.monitor",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Series",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("metric", models.CharField(max_length=200)),
                ("golden", models.BooleanField(default=False)),
                ("baseline", models.JSONField(default=list)),
                ("state", models.JSONField(null=True)),
                (
                    "standing",
                    models.CharField(
                        choices=[
                            ("drift", "Drift"),
                            ("improved", "Improved"),
                            ("no_drift", "No drift"),
                            ("cannot_check", "Cannot check"),
                        ],
                        default="cannot_check",
                        max_length=20,
                    ),
                ),
                ("summary", models.JSONField(default=dict)),
                (
                    "monitor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="series",
                        to="calibration.monitor",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "series",
            },
        ),
        migrations.CreateModel(
            name="SensitivityTest",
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
                ("result", models.JSONField(null=True)),
                (
                    "series",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sensitivity_tests",
                        to="calibration.series",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ChartPoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("mean", models.FloatField()),
                ("n", models.PositiveIntegerField()),
                ("status", models.CharField(max_length=12)),
                ("centre", models.FloatField(null=True)),
                ("average", models.FloatField(null=True)),
                ("low", models.FloatField(null=True)),
                ("high", models.FloatField(null=True)),
                ("agreement", models.JSONField(null=True)),
                ("scores", models.JSONField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points",
                        to="calibration.monitorrun",
                    ),
                ),
                (
                    "series",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points",
                        to="calibration.series",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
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
                ("sends", models.PositiveSmallIntegerField(default=0)),
                ("retry_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "alert",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="calibration.alert",
                    ),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="calibration.destination",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "constraints": [
                    models.UniqueConstraint(
                        models.F("alert"), models.F("destination"), name="one_delivery_each"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Lapse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("reinstated", models.DateTimeField(null=True)),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lapses",
                        to="rating.rater",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("judge"),
                        condition=models.Q(("reinstated", None)),
                        name="one_open_lapse_per_judge",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("resolved_at", None)), fields=["-id"], name="open_alerts"
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                fields=["monitor", "resolved_at"], name="calibration_monitor_a3a289_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ongoing", True)),
                fields=("monitor", "kind", "scope"),
                name="one_alert_per_incident",
            ),
        ),
        migrations.AddConstraint(
            model_name="monitorrun",
            constraint=models.UniqueConstraint(
                models.F("monitor"), models.F("number"), name="one_run_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="monitorrun",
            constraint=models.UniqueConstraint(
                models.F("monitor"), models.F("label"), name="one_run_per_label"
            ),
        ),
        migrations.AddConstraint(
            model_name="monitorrun",
            constraint=models.UniqueConstraint(
                models.F("monitor"), models.F("slot"), name="one_run_per_slot"
            ),
        ),
        migrations.AddConstraint(
            model_name="series",
            constraint=models.UniqueConstraint(
                models.F("monitor"),
                models.F("metric"),
                models.F("golden"),
                name="one_series_per_metric",
            ),
        ),
        migrations.AddConstraint(
            model_name="chartpoint",
            constraint=models.UniqueConstraint(
                models.F("series"), models.F("number"), name="one_point_per_run"
            ),
        ),
    ]
