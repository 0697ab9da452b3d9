from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rounds", "0007_count_judged")]

    operations = [
        migrations.AddField("attempt", "harness", models.CharField(default="loop", max_length=99)),
        migrations.AlterField("score", "model", models.CharField(max_length=300)),
        migrations.AlterField("round", "kind", models.CharField(default="blind", max_length=20)),
        migrations.AlterField(
            "generation", "symbol_ids", models.JSONField(db_column="symbol_ids", null=True)
        ),
        migrations.RenameField("generation", "symbol_ids", "case_numbers"),
        migrations.AddField("generation", "repeats", models.PositiveIntegerField(default=1)),
        migrations.AlterField(
            "generation",
            "corpus",
            models.ForeignKey(
                "packs.corpus", models.PROTECT, null=True, related_name="generations"
            ),
        ),
        migrations.AlterField(
            "document",
            "symbol",
            models.ForeignKey(
                "packs.corpussymbol", models.PROTECT, null=True, related_name="documents"
            ),
        ),
        migrations.AddField("document", "number", models.PositiveBigIntegerField(default=0)),
        migrations.AddField("document", "case", models.TextField(default="")),
        migrations.AddField("document", "name", models.TextField(default="")),
        migrations.AddField("document", "group", models.TextField(default="")),
        migrations.AddField(
            "document", "prompt", models.CharField(blank=True, default="", max_length=100)
        ),
        migrations.AddField("document", "repeat", models.PositiveIntegerField(default=0)),
        migrations.AddField("document", "value", models.FloatField(null=True)),
        migrations.AddField("document", "grade", models.JSONField(default=dict)),
    ]
