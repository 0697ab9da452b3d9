"""The results that a report is tempted to leave out: negative, null and not checked."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.utils.text import get_text_list

from assay.results import Estimate, Json, Verdict, estimate_from_json

Finding = tuple[str, str]

NEGATIVE, NULL, UNCHECKED = KINDS = ("negative", "null", "unchecked")


def of_scoreboard(board: Json) -> Iterator[Finding]:
    """Controls that did not pass, gaps within the noise, and models that never passed."""
    for control in board["controls"]["controls"]:
        if control["verdict"] != Verdict.PASS:
            yield _kind(control["verdict"]), control["explanation"]
    for comparison in board["comparisons"]:
        if not comparison.get("exceeds_noise"):
            yield UNCHECKED if "cannot_check" in comparison else NULL, comparison["text"]
    if never := [row["model"] for row in board["models"] if row["n"] and not row["passed"]]:
        yield NEGATIVE, f"No attempt passed from {_listed(never)}."
    for row in board["models"]:
        if row["drift"] and row["drift"]["status"] == "drift":
            yield NEGATIVE, f"{row['model']} has drifted. {row['drift']['text']}"


def of_suite(suite: Json) -> Iterator[Finding]:
    """What the suite's comparison left open, and the tasks that every system failed."""
    if suite["comparison"]:
        yield from _of_comparisons([suite["comparison"] | {"criterion": ""}])
    else:
        yield UNCHECKED, suite["sentence"]
    if failed := sorted(task["pack"] for task in suite["tasks"] if task["all_failed"]):
        yield NEGATIVE, f"Every system failed {_listed(failed)}."


def of_study(study: Json) -> Iterator[Finding]:
    """What a study's comparisons and judges failed, left open or could not check."""
    yield from _of_comparisons(study["comparisons"])
    if not study["judges"]:
        yield UNCHECKED, study["sentence"]
    criteria = defaultdict(list)
    for row in study["judges"]:
        if not row["replaced"]:
            for finding in _of_judge(row):
                criteria[finding].append(row["criterion"])
    for (kind, text), names in criteria.items():
        yield kind, f"On {_listed(names)}: {text}" if len(study["humans"]) > 1 else text
    if unfit := [test["label"] for test in study["alt_tests"] if test.get("passed") is False]:
        yield NULL, f"Not shown fit to stand in for a person: {_listed(unfit)}."
    if once := list(dict.fromkeys(row["label"] for row in study["judges"] if _ran_once(row))):
        yield UNCHECKED, f"Repeatability is unmeasured, for want of a second run: {_listed(once)}."
    if study["gate"]:
        yield from _of_gate(study["gate"])
    elif study["scores"]:
        yield UNCHECKED, study["scores"]["standing"]


def of_monitor(monitor: Json) -> Iterator[Finding]:
    """Its open alerts, and its sentence if it is too low, or has not passed and has no alert."""
    alerts = [alert for alert in monitor["alerts"] if alert["open"]]
    for alert in alerts:
        # A run that failed or never came says nothing of quality.
        kind = NEGATIVE if alert["kind"] == "drift" else UNCHECKED
        yield kind, f"{alert['headline']}: {alert['text']}"
    if monitor["status"] == "under_threshold":
        yield NEGATIVE, monitor["sentence"]
    elif not alerts and monitor["verdict"] != Verdict.PASS:
        yield NEGATIVE if monitor["status"] == "drift" else UNCHECKED, monitor["sentence"]


def _of_comparisons(comparisons: list[Json]) -> Iterator[Finding]:
    for compared in comparisons:
        on = f"On {compared['criterion']}: " * (len(comparisons) > 1)
        if not compared["leader"]:
            yield UNCHECKED, on + compared["sentence"]
        elif sum(each["could_be_best"] for each in compared["systems"]) > 1:
            yield NULL, on + compared["sentence"]


def _of_judge(row: Json) -> Iterator[Finding]:
    if row["verdict"] in (Verdict.FAIL, Verdict.CANNOT_CHECK):
        yield _kind(row["verdict"]), row["sentence"]
    if row["verdict"] == Verdict.FAIL:
        return  # Its controls and ledger fail for the same reason.
    for control in row["controls"]["controls"]:
        if control["verdict"] == Verdict.FAIL:
            yield NEGATIVE, f"{row['label']} fails a control. {control['explanation']}"
    for owed in row["ledger"]["obligations"]:
        if owed["state"] == "failed" and not owed["name"].endswith("_control"):
            yield NEGATIVE, f"{row['label']} fails on {owed['title'].lower()}. {owed['note']}"


def _ran_once(row: Json) -> bool:
    steady = row["repeatability"]
    return bool(steady) and steady["verdict"] == Verdict.CANNOT_CHECK and not row["replaced"]


def _of_gate(validation: Json) -> Iterator[Finding]:
    if not (test := validation["test"]):
        yield UNCHECKED, validation["sentence"]
        return
    for row in test["comparisons"]:
        if row["name"] != "rejected_last" and (kind := _against_composite(row)):
            verb = "did worse than" if kind == NEGATIVE else "was not shown to beat"
            rival = row["title"][0].lower() + row["title"][1:]
            yield kind, f"The composite {verb} {rival}. {_change(row)}"
    idle = []
    for row in test["ablations"]:
        kind, part = _against_composite(row), row["title"].removeprefix("Without ")
        if kind == NEGATIVE:
            yield kind, f"The composite does better without {part}. {_change(row)}"
        elif kind == NULL and row["name"] != "critical_failure":  # That rule changes no score.
            idle.append(part)
    if idle:
        yield NULL, f"No loss could be measured on removing any one of {_listed(idle, 'or')}."


def _against_composite(row: Json) -> str:
    """Negative if this row beats the composite, null if the two cannot be told apart."""
    if row["change"] is None:
        return NULL
    change = estimate_from_json(row["change"])
    if not isinstance(change, Estimate) or change.high < 0:
        return ""
    return NEGATIVE if change.low > 0 else NULL


def _change(row: Json) -> str:
    if row["change"] is None:
        return "They rank the documents alike."
    return f"Switching changes Spearman by {estimate_from_json(row['change'])}."


def _kind(verdict: str) -> str:
    return NEGATIVE if verdict == Verdict.FAIL else UNCHECKED


def _listed(names: list[Any], last: str = "and") -> str:
    return str(get_text_list(names, last))
