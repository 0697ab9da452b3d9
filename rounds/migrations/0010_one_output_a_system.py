from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("rounds", "0009_name_documents_cases")]

    operations = [
        migrations.RemoveConstraint("document", "one_document_a_model"),
        migrations.AddConstraint(
            "document",
            models.UniqueConstraint(
                "generation", "number", "model", "prompt", "repeat", name="one_output_a_system"
            ),
        ),
    ]
