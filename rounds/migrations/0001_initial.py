import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("packs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Exposure",
            fields=[
                ("pack_hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("max_turns", models.PositiveIntegerField(default=0)),
                ("max_tokens", models.PositiveIntegerField(default=0)),
                ("wall_seconds", models.FloatField(default=0)),
                ("sandbox", models.CharField(blank=True, max_length=20)),
                ("shares_process", models.BooleanField(default=False)),
                ("tokens_overridden", models.BooleanField(default=False)),
                ("simulated", models.BooleanField(default=False)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("blind", "Round"),
                            ("repeat", "Repeat"),
                            ("documentation", "Documentation round"),
                        ],
                        default="blind",
                        max_length=20,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("ready", "Waiting for a choice"),
                            ("decided", "Decided"),
                            ("abandoned", "Abandoned"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped early"),
                        ],
                        default="running",
                        max_length=12,
                    ),
                ),
                ("size", models.PositiveIntegerField(default=0)),
                ("passed", models.PositiveIntegerField(null=True)),
                ("choice", models.CharField(blank=True, max_length=8)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_by", models.TextField(blank=True)),
                ("revealed_at", models.DateTimeField(null=True)),
                ("revealed_by", models.TextField(blank=True)),
                ("assay_version", models.CharField(blank=True, max_length=40)),
                (
                    "pack",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="packs.storedpack",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="packs.packversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("prompt_tokens", models.BigIntegerField(null=True)),
                ("cached_tokens", models.BigIntegerField(null=True)),
                ("completion_tokens", models.BigIntegerField(null=True)),
                ("reasoning_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("job", models.CharField(max_length=100)),
                ("key", models.CharField(max_length=200)),
                ("model", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sent", "Sent"),
                            ("answered", "Answered"),
                            ("refused", "Refused"),
                            ("failed", "Failed"),
                            ("late", "Late"),
                        ],
                        default="sent",
                        max_length=10,
                    ),
                ),
                ("sent", models.DateTimeField(default=django.utils.timezone.now)),
                ("message", models.JSONField(null=True)),
                ("finish_reason", models.TextField(blank=True)),
                ("served_by", models.TextField(blank=True)),
                ("dropped", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                ("results", models.JSONField(default=list)),
            ],
            options={
                "indexes": [models.Index(fields=["job", "key"], name="rounds_call_job_db6219_idx")],
            },
        ),
        migrations.CreateModel(
            name="Generation",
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
                ("writers", models.JSONField()),
                ("symbol_ids", models.JSONField(null=True)),
                ("prompt_hash", models.CharField(max_length=64)),
                ("plan", models.CharField(blank=True, db_index=True, max_length=64)),
                ("max_tokens", models.PositiveBigIntegerField()),
                ("max_cost", models.FloatField(null=True)),
                ("capped", models.BooleanField(default=False)),
                ("tally", models.JSONField(default=list)),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="generations",
                        to="packs.corpus",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="generation",
                        to="rounds.round",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="IssueEvent",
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
                ("delivery", models.CharField(max_length=100, unique=True)),
                ("repository", models.CharField(max_length=201)),
                ("issue", models.PositiveIntegerField()),
                ("event", models.JSONField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["repository", "issue"], name="rounds_issu_reposit_32cee3_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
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
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField(default=0)),
                ("label", models.CharField(max_length=8)),
                ("model", models.CharField(max_length=200)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("pass", "Passed these checks"),
                            ("fail", "Failed"),
                            ("no_artefact", "Changed nothing"),
                            ("empty_output", "Said nothing"),
                            ("transport_error", "Provider error"),
                            ("check_error", "Check error"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "stop",
                    models.CharField(
                        choices=[
                            ("finished", "finished"),
                            ("turns", "ran out of turns"),
                            ("tokens", "ran out of tokens"),
                            ("wall_clock", "ran out of time"),
                            ("context", "filled its context window"),
                            ("provider", "lost its provider"),
                            ("fault", "met a fault of ours"),
                            ("interrupted", "was interrupted"),
                        ],
                        max_length=20,
                    ),
                ),
                ("turns", models.PositiveIntegerField(default=0)),
                ("artefact", models.BinaryField(null=True)),
                ("check_result", models.JSONField(null=True)),
                ("provider_error", models.TextField(blank=True)),
                ("check_error", models.TextField(blank=True)),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="rounds.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scoreboard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("max_turns", models.PositiveIntegerField(default=0)),
                ("max_tokens", models.PositiveIntegerField(default=0)),
                ("wall_seconds", models.FloatField(default=0)),
                ("sandbox", models.CharField(blank=True, max_length=20)),
                ("shares_process", models.BooleanField(default=False)),
                ("tokens_overridden", models.BooleanField(default=False)),
                ("simulated", models.BooleanField(default=False)),
                ("updated", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scoreboards",
                        to="packs.packversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                ("tally", models.JSONField(default=dict)),
                ("token_counts", models.JSONField(default=dict)),
                (
                    "scoreboard",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="rounds.scoreboard",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("written", "Written"),
                            ("cut_off", "Cut off"),
                            ("empty", "Empty"),
                            ("too_long", "Source too long"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("reused", models.BooleanField(default=False)),
                (
                    "call",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="rounds.call",
                    ),
                ),
                (
                    "symbol",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="documents",
                        to="packs.corpussymbol",
                    ),
                ),
                (
                    "generation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="rounds.generation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("generation"),
                        models.F("symbol"),
                        models.F("model"),
                        name="one_document_a_model",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="IssueRound",
            fields=[
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="github",
                        serialize=False,
                        to="rounds.round",
                    ),
                ),
                ("repository", models.CharField(max_length=201)),
                ("issue", models.PositiveIntegerField()),
                ("url", models.TextField()),
                ("is_public", models.BooleanField(default=True)),
                (
                    "ran",
                    models.CharField(
                        choices=[
                            ("webhook", "Webhook"),
                            ("workflow", "Workflow"),
                            ("elsewhere", "Elsewhere"),
                        ],
                        max_length=10,
                    ),
                ),
                ("labelled", models.TextField(blank=True)),
                ("is_posted", models.BooleanField(default=False)),
                ("base_branch", models.TextField()),
                ("base_commit", models.CharField(max_length=64)),
                ("folder", models.TextField(blank=True)),
                ("holds_fixture", models.BooleanField(default=True)),
                ("pull_url", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["repository", "issue"], name="rounds_issu_reposit_85476d_idx"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["-created"], name="rounds_roun_created_64bfc8_idx"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["status", "-created"], name="rounds_roun_status_1e313d_idx"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["pack", "-created"], name="rounds_roun_pack_id_f416e0_idx"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                fields=["pack", "status", "-created"], name="rounds_roun_pack_id_1db2e0_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(fields=["round", "outcome"], name="rounds_atte_round_i_d25490_idx"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("round", "label"), name="one_per_label"),
        ),
        migrations.AddConstraint(
            model_name="scoreboard",
            constraint=models.UniqueConstraint(
                fields=(
                    "version",
                    "max_turns",
                    "max_tokens",
                    "wall_seconds",
                    "sandbox",
                    "shares_process",
                    "tokens_overridden",
                    "simulated",
                ),
                name="one_scoreboard_per_policy",
            ),
        ),
        migrations.AddConstraint(
            model_name="score",
            constraint=models.UniqueConstraint(
                fields=("scoreboard", "model"), name="one_score_per_model"
            ),
        ),
    ]
