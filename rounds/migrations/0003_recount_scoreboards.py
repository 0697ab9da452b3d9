"""Take attempts that their provider cut off out of every rate, and note who served the rest."""

from collections import Counter, defaultdict
from statistics import median
from typing import Any

from django.db import migrations

CONDITIONS = [
    *("version_id", "max_turns", "max_tokens", "wall_seconds", "sandbox"),
    *("shares_process", "tokens_overridden", "simulated"),
]
REVEALED = ["decided", "abandoned", "finished"]
ERRORS = ["transport_error", "check_error"]
MOST_SERVED = 20


def note_who_served(apps: Any, schema_editor: Any) -> None:
    calls = apps.get_model("rounds", "Call").objects.filter(
        state="answered", job__startswith="rounds.Attempt:"
    )
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for job, name in calls.exclude(served_by="").order_by("pk").values_list("job", "served_by"):
        names[job.partition(":")[2]][" ".join(name.split())[:200]] = None
    attempts = apps.get_model("rounds", "Attempt").objects
    for pk, served in names.items():
        attempts.filter(pk=pk).update(served_by="\n".join(served))


def recount(apps: Any, schema_editor: Any) -> None:
    counted = (
        apps.get_model("rounds", "Attempt")
        .objects.filter(round__status__in=REVEALED)
        .exclude(outcome__in=ERRORS)
        .select_related("round")
        .defer("artefact")
    )
    for score in apps.get_model("rounds", "Score").objects.select_related("scoreboard"):
        same = {f"round__{name}": getattr(score.scoreboard, name) for name in CONDITIONS}
        score.tally["blocked"] = {}
        served = score.tally.setdefault("served", {})
        for attempt in counted.filter(model=score.model, **same).order_by("round__created"):
            time = attempt.round.created.isoformat(timespec="seconds")
            was_silent = attempt.stop == "wall_clock" and attempt.provider_error
            if attempt.stop == "provider" or was_silent:
                take_out(attempt, time, score)
                continue
            for name in attempt.served_by.splitlines():
                if name in served or len(served) < MOST_SERVED:
                    n, first, _ = served.get(name, (0, time, time))
                    served[name] = [n + 1, first, time]
        score.save()


def take_out(attempt: Any, time: str, score: Any) -> None:
    tally = score.tally
    outcomes = Counter(tally["outcomes"]) - Counter([attempt.outcome])
    tally["outcomes"] = dict(outcomes + Counter(["transport_error"]))
    tally["cost"] = max(0.0, round(tally["cost"] - (attempt.cost or 0), 12))
    tally["unpriced"] -= attempt.cost is None
    score.token_counts = dict(Counter(score.token_counts) - Counter([str(attempt.output_tokens)]))
    used = sorted(map(int, Counter(score.token_counts).elements()))
    tally["tokens"] = [used[0], median(used), used[-1]] if used else []
    failures = (attempt.check_result or {}).get("failures", []) if attempt.outcome == "fail" else []
    for case in {failure["case"] for failure in failures} & tally["failing"].keys():
        tally["failing"][case][0] -= 1
    tally["failing"] = {case: entry for case, entry in tally["failing"].items() if entry[0]}
    # A point that merged several rounds has the time of the last of them.
    passed = int(attempt.outcome == "pass")
    for point in tally["history"]:
        if point[0] >= time and (point[1] if passed else point[2] - point[1]):
            point[1:] = [point[1] - passed, point[2] - 1]
            break
    tally["history"] = [point for point in tally["history"] if point[2]]


class Migration(migrations.Migration):
    dependencies = [("rounds", "0002_served_by_and_endings")]
    operations = [
        migrations.RunPython(note_who_served, migrations.RunPython.noop),
        migrations.RunPython(recount, migrations.RunPython.noop),
    ]
