"""Number the judges of each name, keep their settings with them, and list the gates' looks."""

from collections import Counter
from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: Any) -> None:
    rater, look = apps.get_model("rating", "Rater"), apps.get_model("rating", "Look")
    judges = rater.objects.filter(kind="judge", probe="")
    judges.filter(identity="").update(version=1)
    last = Counter(dict.fromkeys(judges.filter(identity="").values_list("study", "name"), 1))
    for judge in judges.exclude(identity="").order_by("created", "pk"):
        last[judge.study_id, judge.name] += 1
        judge.version = last[judge.study_id, judge.name]
        if run := judge.runs.order_by("pk").last():
            judge.settings = run.judge
        judge.save(update_fields=["version", "settings"] if run else ["version"])
    tested = apps.get_model("rating", "GateVersion").objects.exclude(looked_at=None)
    look.objects.bulk_create(
        look(
            rubric_id=gate.rubric_id,
            criterion=name,
            key=gate.digest,
            subject=f"gate version {gate.number}",
            by=gate.looked_by,
            at=gate.looked_at,
        )
        for gate in tested.order_by("looked_at", "pk")
        for name in gate.gate["predicts"]
    )


class Migration(migrations.Migration):
    dependencies = [("rating", "0010_judge_versions_and_looks")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
