"""Give back its level to each gold answer that a change of rubric had moved to another."""

from typing import Any

from django.db import migrations


def follow_levels(apps: Any, schema_editor: Any) -> None:
    """The audit log says when an answer was set, and so under which version."""
    log = apps.get_model("assay_site", "LogEntry").objects.filter(action="set the gold answers of")
    set_at = dict(log.order_by("at").values_list("url", "at"))
    criteria = apps.get_model("rating", "Criterion").objects
    for item in apps.get_model("rating", "Item").objects.filter(gold__isnull=False):
        rubrics = item.study.rubrics.order_by("version")
        at = set_at.get(f"/studies/{item.study_id}/items/{item.pk}/")
        then, now = at and rubrics.filter(created__lte=at).last(), rubrics.last()
        if not then or then == now:
            continue
        for before in criteria.filter(rubric=then, name__in=list(item.gold)):
            value = item.gold[before.name]
            label = next((lv["label"] for lv in before.levels if lv["value"] == value), "")
            after = criteria.filter(rubric=now, name=before.name).first()
            if after and label not in ("", f"{value:g}"):
                del item.gold[before.name]
                for level in after.levels:
                    if level["label"].casefold() == label.casefold():
                        item.gold[before.name] = level["value"]
        item.gold = item.gold or None
        item.save(update_fields=["gold"])


class Migration(migrations.Migration):
    dependencies = [("assay_site", "0001_initial"), ("rating", "0004_rubric_clarifications")]
    operations = [migrations.RunPython(follow_levels, migrations.RunPython.noop)]
