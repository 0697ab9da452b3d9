import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import assay_site.tokens


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("packs", "0001_initial"),
        ("rounds", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Criterion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("question", models.TextField(blank=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("binary", "Pass or fail"),
                            ("scale", "Ordered scale"),
                            ("categories", "Categories"),
                            ("pair", "A, B or tie"),
                        ],
                        max_length=10,
                    ),
                ),
                ("levels", models.JSONField(default=list)),
                ("position", models.PositiveSmallIntegerField(default=0)),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Rater",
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
                            ("human", "Human"),
                            ("judge", "Judge"),
                            ("check", "Hidden check"),
                            ("owner", "Owner"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("prompt", models.CharField(blank=True, max_length=200)),
                ("identity", models.CharField(blank=True, max_length=64)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("prompt_hash", models.CharField(blank=True, max_length=64)),
                ("sampling", models.JSONField(default=dict)),
                (
                    "probe",
                    models.CharField(
                        blank=True,
                        choices=[("padding", "Padding"), ("rewording", "Rewording")],
                        max_length=10,
                    ),
                ),
                ("invited", models.BooleanField(default=False)),
                ("left_out", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "probe_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="probes",
                        to="rating.rater",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("shape", models.CharField(blank=True, max_length=40)),
                ("simulated", models.BooleanField(default=False)),
                ("publishable", models.BooleanField(default=True)),
                ("raters_per_item", models.PositiveSmallIntegerField(default=2)),
                ("sample_size", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "stratify_by",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("", "Nothing"),
                            ("system", "System"),
                            ("verdict", "The judge's verdict"),
                        ],
                        max_length=10,
                    ),
                ),
                ("repeat_percent", models.PositiveSmallIntegerField(default=0)),
                ("seed", models.PositiveIntegerField(default=0)),
                ("declared_random", models.BooleanField(default=False)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "pack",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="studies",
                        to="packs.storedpack",
                    ),
                ),
                (
                    "stratify_judge",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rating.rater",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Desk",
            fields=[
                (
                    "rater",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="desk",
                        serialize=False,
                        to="rating.rater",
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("turns", models.PositiveIntegerField(default=0)),
                ("firsts", models.PositiveIntegerField(default=0)),
                ("repeats", models.PositiveIntegerField(default=0)),
                ("cursor", models.PositiveIntegerField(default=0)),
                ("goal", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="rater",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="raters",
                to="rating.study",
            ),
        ),
        migrations.CreateModel(
            name="JudgeRun",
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
                ("judge", models.JSONField()),
                ("repeats", models.PositiveSmallIntegerField()),
                ("probes", models.BooleanField()),
                ("item_ids", models.JSONField(null=True)),
                ("only_rated", models.BooleanField()),
                ("run", models.CharField(blank=True, max_length=100)),
                ("max_tokens", models.PositiveBigIntegerField()),
                ("max_cost", models.FloatField(null=True)),
                ("capped", models.BooleanField(default=False)),
                ("ratings", models.PositiveIntegerField(default=0)),
                ("unscored", models.PositiveIntegerField(default=0)),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="rating.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judge_runs",
                        to="rating.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=500)),
                ("group", models.CharField(blank=True, max_length=500)),
                ("system", models.CharField(blank=True, max_length=500)),
                ("text", models.TextField(blank=True)),
                ("system_b", models.CharField(blank=True, max_length=500)),
                ("text_b", models.TextField(blank=True)),
                ("input", models.TextField(blank=True)),
                ("context", models.TextField(blank=True)),
                ("code", models.TextField(blank=True)),
                ("language", models.CharField(blank=True, max_length=40)),
                ("extra", models.JSONField(default=dict)),
                ("drawn", models.BooleanField(default=False)),
                ("probability", models.FloatField(null=True)),
                ("stratum", models.CharField(blank=True, max_length=500)),
                ("gold", models.JSONField(blank=True, null=True)),
                (
                    "attempt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="items",
                        to="rounds.attempt",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(default=assay_site.tokens.new, max_length=64, unique=True),
                ),
                ("expires", models.DateTimeField(null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invites",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Holdout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("split", models.JSONField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holdout",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="GoldenSet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hash", models.CharField(max_length=64)),
                ("documents", models.JSONField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="golden_sets",
                        to="rating.study",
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
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="rating.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField(null=True)),
                ("raw", models.TextField(blank=True)),
                ("comment", models.TextField(blank=True)),
                ("seconds", models.FloatField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "order",
                    models.CharField(
                        blank=True, choices=[("", "None"), ("ab", "Ab"), ("ba", "Ba")], max_length=2
                    ),
                ),
                ("run", models.CharField(blank=True, max_length=100)),
                ("repeat", models.PositiveSmallIntegerField(default=0)),
                (
                    "criterion",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="rating.criterion",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="rating.item",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="rating.rater",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EarlierRating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField(null=True)),
                ("raw", models.TextField(blank=True)),
                ("comment", models.TextField(blank=True)),
                ("seconds", models.FloatField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("replaced", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "rating",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="history",
                        to="rating.rating",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rubric",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("guidelines", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rubrics",
                        to="rating.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rater",
            name="rubric",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="judges",
                to="rating.rubric",
            ),
        ),
        migrations.CreateModel(
            name="GateVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("judge", models.JSONField(null=True)),
                ("gate", models.JSONField()),
                ("standing", models.JSONField()),
                ("fit", models.JSONField(null=True)),
                ("test", models.JSONField(null=True)),
                ("looked_at", models.DateTimeField(null=True)),
                ("looked_by", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("chosen", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "rater",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.rater",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gate_versions",
                        to="rating.study",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.rubric",
                    ),
                ),
            ],
            options={
                "get_latest_by": ["chosen", "number"],
            },
        ),
        migrations.AddField(
            model_name="criterion",
            name="rubric",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="criteria",
                to="rating.rubric",
            ),
        ),
        migrations.CreateModel(
            name="Scoring",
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
                ("prompt_tokens", models.BigIntegerField(null=True)),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("completion_tokens", models.BigIntegerField(null=True)),
                ("reasoning_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("item_ids", models.JSONField(null=True)),
                ("judge", models.JSONField(null=True)),
                ("gate", models.JSONField()),
                ("standing", models.JSONField()),
                ("run", models.CharField(blank=True, max_length=100)),
                ("judges_rejected", models.BooleanField(default=True)),
                ("max_tokens", models.PositiveBigIntegerField()),
                ("max_cost", models.FloatField(null=True)),
                ("capped", models.BooleanField(default=False)),
                ("judge_error", models.TextField(blank=True)),
                ("calls", models.PositiveIntegerField(default=0)),
                ("summary", models.JSONField(null=True)),
                (
                    "corpus",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="packs.corpus",
                    ),
                ),
                (
                    "generation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scorings",
                        to="rounds.generation",
                    ),
                ),
                (
                    "judge_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="rating.judgerun",
                    ),
                ),
                (
                    "rater",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.rater",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.rubric",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scorings",
                        to="rating.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DocumentScore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("composite", models.FloatField(null=True)),
                ("decision", models.CharField(max_length=10)),
                ("rank", models.PositiveSmallIntegerField()),
                ("reason", models.TextField()),
                ("checks", models.JSONField()),
                ("criteria", models.JSONField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="rating.item",
                    ),
                ),
                (
                    "scoring",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="rating.scoring",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredResult",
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
                ("key", models.CharField(max_length=64)),
                ("function", models.CharField(max_length=200)),
                ("parameters", models.TextField()),
                ("value", models.TextField(blank=True)),
                ("revision", models.PositiveBigIntegerField(null=True)),
                ("data_hash", models.CharField(blank=True, max_length=64)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("computed", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(default=0)),
                (
                    "rubric",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="rating.rubric",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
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
                ("study_name", models.CharField(max_length=200)),
                ("choices", models.JSONField(default=dict)),
                ("preview", models.JSONField(default=dict)),
                ("confirmed", models.BooleanField(default=False)),
                ("summary", models.JSONField(default=dict)),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="rating.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slot",
                    models.CharField(
                        choices=[("ratings", "Ratings"), ("items", "Items")], max_length=10
                    ),
                ),
                ("file_name", models.CharField(max_length=255)),
                ("data", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="rating.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("repeat", models.PositiveSmallIntegerField(default=0)),
                ("swapped", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("lapsed", "Lapsed"),
                            ("rated", "Rated"),
                            ("skipped", "Skipped"),
                        ],
                        default="held",
                        max_length=8,
                    ),
                ),
                ("handed", models.FloatField()),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unsure", "I cannot judge this one"),
                            ("broken", "It is broken or incomplete"),
                            ("unclear", "The rubric does not fit it"),
                            ("other", "Something else"),
                        ],
                        max_length=8,
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="rating.item",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="turns",
                        to="rating.rubric",
                    ),
                ),
                (
                    "desk",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.desk",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="desk",
            name="invite",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="desks",
                to="rating.invite",
            ),
        ),
        migrations.CreateModel(
            name="Scorecard",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scorecard",
                        serialize=False,
                        to="rating.item",
                    ),
                ),
                ("in_project", models.BooleanField(default=False)),
                ("content_hash", models.CharField(max_length=64)),
                ("checks_hash", models.CharField(max_length=64)),
                ("empty", models.BooleanField()),
                ("values", models.JSONField()),
                ("results", models.JSONField()),
                ("source", models.TextField(blank=True)),
                (
                    "symbol",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="packs.corpussymbol",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="queue",
                        serialize=False,
                        to="rating.study",
                    ),
                ),
                ("size", models.PositiveIntegerField(default=0)),
                ("stamp", models.UUIDField(default=uuid.uuid4)),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rating.rubric",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Place",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="place",
                        serialize=False,
                        to="rating.item",
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("free", models.IntegerField()),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="rating.queue",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["study", "id"], name="items_in_order"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("gold__isnull", False)),
                fields=["study", "id"],
                name="gold_items",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("key"), name="one_item_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(
                fields=("criterion", "rater", "item", "order", "run", "repeat"),
                name="one_rating_per_occasion",
            ),
        ),
        migrations.AddConstraint(
            model_name="rubric",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("version"), name="one_rubric_per_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("name"),
                models.F("prompt"),
                models.F("identity"),
                name="one_rater_per_identity",
            ),
        ),
        migrations.AddConstraint(
            model_name="gateversion",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("number"), name="one_gate_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="gateversion",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("digest"), name="one_gate_per_digest"
            ),
        ),
        migrations.AddConstraint(
            model_name="criterion",
            constraint=models.UniqueConstraint(
                models.F("rubric"), models.F("name"), name="one_criterion_per_name"
            ),
        ),
        migrations.AddIndex(
            model_name="documentscore",
            index=models.Index(fields=["scoring", "rank", "composite", "id"], name="worst_first"),
        ),
        migrations.AddConstraint(
            model_name="documentscore",
            constraint=models.UniqueConstraint(
                models.F("scoring"), models.F("item"), name="one_score_per_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedresult",
            constraint=models.UniqueConstraint(fields=("rubric", "key"), name="one_result_per_key"),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("state", "held")),
                fields=["rubric", "handed"],
                name="held_turns",
            ),
        ),
        migrations.AddIndex(
            model_name="turn",
            index=models.Index(
                condition=models.Q(("state", "skipped")), fields=["rubric", "id"], name="skips"
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                fields=("desk", "number"), name="one_turn_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="turn",
            constraint=models.UniqueConstraint(
                fields=("desk", "rubric", "item", "repeat"), name="nobody_gets_an_item_twice"
            ),
        ),
        migrations.AddIndex(
            model_name="place",
            index=models.Index(
                condition=models.Q(("free__gt", 0)),
                fields=["queue", "position", "item"],
                name="open_places",
            ),
        ),
    ]
