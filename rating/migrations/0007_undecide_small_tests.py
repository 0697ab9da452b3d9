"""Take back each target that was decided on under ten groups, or met with many documents blank."""

from collections import Counter
from typing import Any

from django.db import migrations


def undecide(apps: Any, schema_editor: Any) -> None:
    for version in apps.get_model("rating", "GateVersion").objects.filter(test__isnull=False):
        targets = [_reconsidered(target, version.fit) for target in version.test["targets"]]
        if targets == version.test["targets"]:
            continue
        counts = Counter(target["status"] for target in targets)
        found = [status for status in ("met", "undecided", "missed") if counts[status]]
        tally = ", ".join(f"{counts[status]} {status}" for status in found)
        opening = version.standing["sentence"].partition(" targets: ")[0]
        standing = version.standing | {
            "sentence": f"{opening} targets: {tally}.",
            "validation": found[-1],
        }
        scorings = apps.get_model("rating", "Scoring").objects.filter(study=version.study_id)
        stale = [
            pk for pk, was in scorings.values_list("pk", "standing") if was == version.standing
        ]
        scorings.filter(pk__in=stale).update(standing=standing)
        version.test, version.standing = version.test | {"targets": targets}, standing
        version.save(update_fields=["test", "standing"])


def _reconsidered(target: dict[str, Any], fit: dict[str, Any]) -> dict[str, Any]:
    groups, unscored = fit["test"]["groups"], fit["unscored"]
    lacking = unscored / (unscored + fit["test"]["documents"] + fit["development"]["documents"])
    if target["status"] != "undecided" and groups < 10:
        why = f"It rests on {groups} groups, and deciding takes 10."
    elif target["status"] == "met" and lacking > 0.1:
        why = f"{lacking:.0%} of the rated documents lack a score."
    else:
        return target
    return target | {"status": "undecided", "why": why}


class Migration(migrations.Migration):
    dependencies = [("rating", "0006_waves_and_asking_again")]
    operations = [migrations.RunPython(undecide, migrations.RunPython.noop)]
