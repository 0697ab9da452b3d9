"""Give each stored document the case that its symbol is."""

from typing import Any

from django.db import migrations


def name_cases(apps: Any, schema_editor: Any) -> None:
    documents = apps.get_model("rounds", "Document").objects
    symbols = apps.get_model("packs", "CorpusSymbol").objects.filter(
        pk__in=documents.values("symbol")
    )
    for pk, source, key, name in symbols.values_list("pk", "snapshot__name", "key", "name"):
        group = f"{source}/{key.partition('::')[0]}"
        documents.filter(symbol=pk).update(
            number=pk, case=f"{source}/{key}", name=name, group=group
        )


class Migration(migrations.Migration):
    dependencies = [("rounds", "0008_cases_and_harnesses")]
    operations = [migrations.RunPython(name_cases, migrations.RunPython.noop)]
