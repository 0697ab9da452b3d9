"""What the reader of a suite's run should know beside the comparison."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from assay_site.plurals import count
from packs.suites import Suite
from rounds.models import Attempt, Run
from rounds.outcomes import Outcome

MOST_DATES = 30


def tasks(run: Run) -> list[dict[str, Any]]:
    """Each task as the run recorded it, with `passed`, `counted` and `all_failed`, newest first."""
    tried: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    attempts = Attempt.objects.counted().judged().filter(round__runs=run)
    for a in attempts.select_related("round__pack").only("model", "harness", "outcome", "round"):
        tried[a.round.pack.name].append((a.system, a.outcome == Outcome.PASS))
    rows, summaries = [], {version.hash: version.summary for version in run.versions}
    for task in sorted(run.suite["tasks"], key=lambda task: task.get("date", ""), reverse=True):
        own, entered = tried[task["pack"]], set(task["systems"])
        passed, systems = sum(has for _, has in own), {system for system, _ in own}
        all_tried = len(entered) > 1 and bool(own) and entered <= {*systems, *run.suite["dropped"]}
        marks = {"passed": passed, "counted": len(own), "all_failed": all_tried and not passed}
        rows.append(task | marks | {"summary": summaries[task["hash"]]})
    return rows


def notes(run: Run) -> Iterator[str]:
    """Sentences about a run that is not blind."""
    suite, rows = run.suite, tasks(run)
    if suite["name"]:
        yield f"{suite['name']} is at version {suite['version']}, with {count(len(rows), 'pack')}."
    yield from Suite("", [], suite["flagged"]).notes
    if failed := sorted(row["pack"] for row in rows if row["all_failed"]):
        yield f"Every system that tried failed {', '.join(failed)}. Check the briefs."
    if dated := [f"{row['pack']} {row['date']}" for row in rows if "date" in row]:
        more = f", and {len(dated) - MOST_DATES:,} older" * (len(dated) > MOST_DATES)
        listed = ", ".join(dated[:MOST_DATES]) + more
        yield f"A model may have seen a fix that is older than it is. The dates: {listed}."
    if written := [row["brief_by"] for row in rows if "brief_by" in row]:
        writers = ", ".join(sorted(set(written)))
        yield f"{count(len(written), 'brief was,briefs were')} written by a model: {writers}."
    yield from race_notes(run)


def race_notes(run: Run) -> Iterator[str]:
    """Whom the race dropped, and what that saved."""
    suite = run.suite
    noun = "attempt" if all(task["cases"] == 1 for task in suite["tasks"]) else "answer"
    for system, (steps, rival) in sorted(suite["dropped"].items()):
        after = count(steps, "attempt" if noun == "attempt" else "case")
        yield (
            f"The race dropped {system} after {after}, as clearly worse than {rival}. "
            "Its score rests on what it tried."
        )
    if suite["terms"]["race"] and not suite["dropped"]:
        yield "The race found no system clearly worse, so it saved nothing."
    elif suite["terms"]["race"]:
        yield "The comparison takes its gaps at their worst, so may leave open what a race settled."
        saved, whole = suite["saved"], run.size
        yield f"The race saved {saved:,} of {count(whole, noun)} ({saved / whole:.0%})."
