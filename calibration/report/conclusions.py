"""A report's opening: its answers, its targets, its unwelcome results and what it leaves out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from django.utils.text import get_text_list

from assay.results import Json, Verdict
from assay.stats.leaderboard.sentences import listed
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
        "next_step": _next_step(counted),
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
    compared = [s | {"sentence": ranking(s)} for s in parts["studies"] if s["comparisons"]]
    parts = parts | {"systems": compared}
    for name, question, summarise in (
        ("suites", "Which model is best over many tasks?", _of_systems),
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


def _next_step(parts: Json) -> str:
    """The most pressing thing to do, as it follows "Next:"."""
    monitors, judged = parts["monitors"], [each for each in parts["studies"] if each["judges"]]
    unsure = [board for board in parts["scoreboards"] if board["comparisons"] and not _leads(board)]
    close = [each for each in parts["studies"] if each["comparisons"] and not _best(each)]
    cut_short = [each for each in parts["suites"] if not each["complete"]]
    tied = [each for each in parts["suites"] if _is_contest(each["comparison"]) and not _best(each)]
    for subjects, step in (
        (_with(monitors, Verdict.FAIL), "look into the drift in {}."),
        (_with(judged, Verdict.FAIL), "mend or replace what failed its audit in {}."),
        (_with(judged, Verdict.PROVISIONAL, Verdict.CANNOT_CHECK), "finish the audit of {}."),
        (_with(monitors, Verdict.PROVISIONAL, Verdict.CANNOT_CHECK), "check on {}."),
        (cut_short, "finish the run of {}."),
        (tied, "add tasks to {}, to tell the models apart."),
        (unsure, "run more attempts of {}, to tell the models apart."),
        (close, "add items to {}, to tell the systems apart."),
    ):
        if subjects:
            return step.format(_named(each["name"] for each in subjects))
    return "nothing needs mending." if monitors else "make a monitor, to hear if this changes."


def _with(subjects: list[Json], *verdicts: Verdict) -> list[Json]:
    return [each for each in subjects if each["verdict"] in verdicts]


def _named(names: Iterable[str]) -> str:
    return listed(list(dict.fromkeys(names)))


def _leads(board: Json) -> bool:
    return all(each.get("exceeds_noise") for each in board["comparisons"])


def _of_scoreboards(boards: list[Json]) -> str:
    contests = [board for board in boards if board["comparisons"]]
    if not contests:
        return f"Each of the {len(boards):,} scoreboards holds one model, so none is compared."
    if not (won := list(filter(_leads, contests))):
        return "No model yet leads all of its rivals by more than noise."
    wins = _named(f"{board['models'][0]['model']} on {board['name']}" for board in won)
    rest = count(len(contests) - len(won), "other is,others are")
    return f"The clear leader is {wins}." + f" {rest} too close to call." * (won != contests)


def ranking(study: Json) -> str:
    """Which system leads on the first criterion. A judge's ranking never lacks its verdict."""
    first = study["comparisons"][0]
    on = f"On {first['criterion']}: " * (len(study["comparisons"]) > 1)
    whose = f" {first['opinion']['sentence']}" * (first["opinion"]["kind"] == "judge")
    return on + first["sentence"] + whose


def _is_contest(comparison: Json | None) -> bool:
    return bool(comparison and comparison["leader"] and len(comparison["systems"]) > 1)


def _best(subject: Json) -> str:
    """A suite's or a study's one system that could be best, unless an unproven judge says so."""
    first = subject["comparisons"][0] if "comparisons" in subject else subject["comparison"]
    if not _is_contest(first):
        return ""
    opinion = first.get("opinion", {})
    if opinion.get("kind") == "judge" and opinion["verdict"] != Verdict.PASS:
        return ""
    could = [each["system"] for each in first["systems"] if each["could_be_best"]]
    return could[0] if len(could) == 1 else ""


def _of_systems(subjects: list[Json]) -> str:
    if not (wins := [f"{best} in {each['name']}" for each in subjects if (best := _best(each))]):
        return f"There is no clear winner yet in {_named(each['name'] for each in subjects)}."
    rest = len(subjects) - len(wins)
    unsettled = f" {count(rest, 'other has,others have')} no clear winner." * bool(rest)
    return f"The best is {_named(wins)}.{unsettled}"


def _of_studies(studies: list[Json]) -> str:
    rest = _rest(
        Counter(study["verdict"] for study in studies),
        {
            Verdict.FAIL: "failed,failed",
            Verdict.PROVISIONAL: "is not proven yet,are not proven yet",
            Verdict.CANNOT_CHECK: "cannot be checked,cannot be checked",
        },
    )
    if not (passed := _with(studies, Verdict.PASS)):
        return f"No study has passed its audit yet:{rest}"
    if not rest:
        return "Every study has a judge that can be believed."
    names = _named(study["name"] for study in passed)
    return f"There is a judge to believe in {names}. Of the other studies,{rest}"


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
