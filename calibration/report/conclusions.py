"""A report's opening: its answers, its targets, its unwelcome results and what it leaves out."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.utils.text import get_text_list

from assay.results import Json, Verdict
from assay_site.plurals import count
from calibration.gate_validation.evaluation import WORST_FIRST
from calibration.report import findings, targets

NOTHING = "There is nothing to report yet. Decide a round, import ratings or make a monitor."
#: Up to this many subjects, the opening has a line for each.
MOST_DETAILS = 6
FINDERS = {
    "suites": findings.of_suite,
    "scoreboards": findings.of_scoreboard,
    "studies": findings.of_study,
    "monitors": findings.of_monitor,
}


def draw(parts: Json, withheld: dict[str, int]) -> Json:
    """Where there is real data, simulated data enters no answer and no total."""
    kinds = {each["simulated"] for part in parts.values() for each in part}
    simulated = kinds == {True}
    counted = {
        name: [each for each in part if each["simulated"] == simulated]
        for name, part in parts.items()
    }
    every_target = [target for study in parts["studies"] for target in targets.of_study(study)]
    tally = Counter(each["status"] for each in every_target if each["simulated"] == simulated)
    answers = list(_answers(counted))
    return {
        "sentence": " ".join([*_tallied(tally), *(each["answer"] for each in answers)]) or NOTHING,
        "simulated": simulated,
        "answers": answers,
        "notes": list(_notes(parts, kinds, withheld)),
        "tally": {status: tally[status] for status in reversed(WORST_FIRST)},
        "targets": sorted(
            every_target, key=lambda each: (each["simulated"], WORST_FIRST.index(each["status"]))
        ),
        "findings": sorted(
            _findings(parts),
            key=lambda each: (each["simulated"], findings.KINDS.index(each["kind"])),
        ),
    }


def _findings(parts: Json) -> Iterator[Json]:
    for name, find in FINDERS.items():
        for each in parts[name]:
            about = {"part": name, "subject": each["name"], "simulated": each["simulated"]}
            yield from (about | {"kind": kind, "text": text} for kind, text in find(each))


def _tallied(tally: Counter[str]) -> Iterator[str]:
    if total := tally.total():
        states = ", ".join(f"{tally[status]:,} {status}" for status in reversed(WORST_FIRST))
        yield f"Of {count(total, 'target')}: {states}."


def _answers(parts: Json) -> Iterator[Json]:
    compared = [_compared(study) for study in parts["studies"] if study["comparisons"]]
    parts = parts | {"systems": compared}
    for name, question, summarise in (
        ("suites", "Which model is best over many tasks?", _of_suites),
        ("scoreboards", "Which model can do the task?", _of_scoreboards),
        ("systems", "Which system is better?", _of_systems),
        ("studies", "Can the scores be believed?", _of_studies),
        ("monitors", "Has quality held?", _of_monitors),
    ):
        if part := parts[name]:
            lines = [{"subject": each["name"], "text": each["sentence"]} for each in part]
            alone = "{subject}: {text}".format(**lines[0])
            yield {
                "part": name,
                "question": question,
                "answer": alone if len(part) == 1 else summarise(part),
                "details": lines if 1 < len(part) <= MOST_DETAILS else [],
            }


def _of_suites(suites: list[Json]) -> str:
    compared = [each["comparison"] for each in suites if each["comparison"]]
    clear = sum(
        bool(own["leader"]) and [each["could_be_best"] for each in own["systems"]].count(True) == 1
        for own in compared
        if len(own["systems"]) > 1
    )
    return f"In {clear or 'none'} of {len(suites):,} suites, only one system could be best."


def _of_scoreboards(boards: list[Json]) -> str:
    contests = [board for board in boards if board["comparisons"]]
    leaders = Counter(
        board["models"][0]["model"]
        for board in contests
        if all(each.get("exceeds_noise") for each in board["comparisons"])
    )
    if not contests:
        return f"Each of the {len(boards):,} scoreboards holds one model, so none is compared."
    if not leaders:
        return "No model yet leads all of its rivals by more than noise."
    named = [f"{model} on {times:,}" for model, times in leaders.most_common(MOST_DETAILS)]
    return (
        f"On {leaders.total():,} of {count(len(contests), 'scoreboard')} with rivals, one model "
        f"leads by more than noise: {', '.join(named)}."
    )


def _compared(study: Json) -> Json:
    """A judge's ranking never stands without its verdict."""
    first = study["comparisons"][0]
    whose = f" {first['opinion']['sentence']}" * (first["opinion"]["kind"] == "judge")
    return study | first | {"sentence": first["sentence"] + whose}


def _of_systems(studies: list[Json]) -> str:
    clear = sum(
        bool(study["leader"]) and sum(each["could_be_best"] for each in study["systems"]) == 1
        for study in studies
    )
    return (
        f"In {f'{clear:,}' if clear else 'none'} of {len(studies):,} studies that compare systems, "
        "only one system could be best."
    )


def _of_studies(studies: list[Json]) -> str:
    verdicts = Counter(study["verdict"] for study in studies)
    rest = _rest(
        verdicts,
        {
            Verdict.FAIL: "failed,failed",
            Verdict.PROVISIONAL: "is not proven yet,are not proven yet",
            Verdict.CANNOT_CHECK: "cannot be checked,cannot be checked",
        },
    )
    passed = f"{verdicts[Verdict.PASS]:,}" if verdicts[Verdict.PASS] else "none"
    return f"In {passed} of {len(studies):,} studies, every criterion has a judge to believe.{rest}"


def _of_monitors(monitors: list[Json]) -> str:
    verdicts = Counter(monitor["verdict"] for monitor in monitors)
    rest = _rest(
        verdicts,
        {
            Verdict.FAIL: "has an open drift alert,have an open drift alert",
            Verdict.PROVISIONAL: "is still off its baseline,are still off their baselines",
            Verdict.CANNOT_CHECK: "cannot be checked,cannot be checked",
        },
    )
    if not (held := verdicts[Verdict.PASS]):
        return f"Of {len(monitors):,} monitors,{rest}"
    if slight := sum(monitor["status"] == "under_threshold" for monitor in monitors):
        rest = f" {count(slight, 'is worse by less than that,are worse by less than that')}.{rest}"
        return f"Nothing is past its threshold in {held:,} of {len(monitors):,} monitors.{rest}"
    return f"Nothing is worse in {held:,} of {len(monitors):,} monitors.{rest}"


def _rest(verdicts: Counter[str], words: dict[Verdict, str]) -> str:
    said: list[Any] = [count(verdicts[v], text) for v, text in words.items() if verdicts[v]]
    return f" {get_text_list(said, 'and')}." if said else ""


def _notes(parts: Json, kinds: set[bool], withheld: dict[str, int]) -> Iterator[str]:
    if kinds == {True}:
        yield "All of this data is simulated. It says nothing about any real model or person."
    elif True in kinds:
        yield "Some of this data is simulated. It is marked, and enters no answer or total."
    nouns = (("studies", "study,studies"), ("monitors", "monitor"))
    if closed := [count(withheld[name], noun) for name, noun in nouns if withheld[name]]:
        yield (
            f"Left out of this report: {' and '.join(closed)}, for holding code whose licence "
            "does not allow publishing."
        )
    for study in parts["studies"]:
        if names := study["left_out"]:
            more = f" and {len(names) - 10:,} more" if len(names) > 10 else ""
            yield (
                f"In {study['name']}, the owner left out {count(len(names), 'rater')}, whose "
                f"ratings are in no audit: {', '.join(names[:10])}{more}."
            )
