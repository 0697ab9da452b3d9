"""The API's bodies, as JSON Schema. An answer may gain fields, and never loses one."""

from collections.abc import Iterable
from typing import Any

from assay.drift import Status
from assay.results import Verdict
from calibration.models import Alert, DriftStatus, Monitor
from calibration.monitors.readings import MOST_SCORES, MOST_SERIES, MOST_STAMPS
from portal.api import limits
from portal.api.protocol import CODES
from rating.import_export.scales import FORMS

Json = dict[str, Any]


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _type(types: str, description: str = "", **rest: Any) -> Json:
    names = types.split()
    told = {"description": description} if description else {}
    return {"type": names if len(names) > 1 else names[0]} | told | rest


def _one_of(values: Iterable[str], description: str = "", *, null: bool = False) -> Json:
    words: list[str | None] = [*map(str, values), *[None] * null]
    return _type("string null" if null else "string", description, enum=words)


def _list(of: Json, description: str = "", **rest: Any) -> Json:
    return _type("array", description, items=of, **rest)


def _keyed(of: Json, description: str = "", **rest: Any) -> Json:
    return _type("object", description, additionalProperties=of, **rest)


def _object(required: Json, optional: Json | None = None, description: str = "") -> Json:
    fields = required | (optional or {})
    return _type("object", description, properties=fields, required=list(required))


def _only(required: Json, optional: Json | None = None) -> Json:
    return _object(required, optional) | {"additionalProperties": False}


TEXT, NUMBER, COUNT, FLAG = map(_type, ("string", "number", "integer", "boolean"))
TEXTS, KEY, MAYBE = _list(TEXT), _type("string integer"), _type("number null")
RESULT, VERDICT = ref("Result"), ref("Verdict")
OK = _type("boolean", "True only on PASS.")
NEXT_PAGE = _type("integer null", "The `page` to ask for next, or null on the last.")
STANDING, KIND = _one_of(DriftStatus), _one_of(Monitor.Kind)

_SETTINGS = {
    "baseline_runs": _type("integer", "Runs that set what is normal.", default=20),
    "min_effect": _type("number", "The smallest change that matters, in SDs.", default=0.1),
    "false_alarms": _type("number", "The budget per 100 quiet runs.", default=0.4),
    "every_hours": _type("integer", "A run half a period late alerts. 0 is never.", default=0),
    "lower_is_better": _list(TEXT, "Metrics in which a rise is bad."),
    "keep_order": _type("boolean", "Take runs as they come, unsorted.", default=False),
    "unjudged": _list(TEXT, "Metrics that no judge scores."),
}
_SCORES = {
    "items": _list(KEY, "What each score is for. One that recurs is held to its own past."),
    "inputs": _list(MAYBE, "A number for each input, such as its length. It helps name a cause."),
    "human": _list(MAYBE, "For the golden set: people's score for each item."),
}

SENT = {
    "Item": _object(
        {"item": KEY},
        {
            "system": _type("string", "What produced it."),
            "group": _type("string integer", "Its task or prompt. Intervals resample these."),
            "text": _type("string", "The output."),
            "input": _type("string array", "The question, or the chat so far."),
            "context": _type("string array"),
            **dict.fromkeys(("code", "language", "text_b", "system_b"), TEXT),
            "sampling_probability": _type("number", "Its chance of having been rated by people."),
        },
        "A row of an items file. Any other field is kept with the item, unseen by raters.",
    ),
    "Rating": _object(
        {
            "item": KEY,
            "rater": TEXT,
            "value": _type("number string boolean null", "Null is unscored."),
        },
        {
            "rater_kind": _one_of(["human", "judge"], "Without it, it is guessed from the name."),
            "criterion": _type("string", "By default the study's only one, or `overall`."),
            "prompt": _type("string", "The name of a judge's prompt."),
            "order": _type("string integer", "For a pair: 12 or 21."),
            "run": KEY,
            "repeat": COUNT,
            "comment": TEXT,
            "seconds": NUMBER,
            "rated_at": _type("string", "An older one never replaces a newer.", format="date-time"),
        },
        "A row of a ratings file. It is known by item, rater, criterion, prompt, order, run and "
        "repeat. Another value replaces the stored one, which stays in history.",
    ),
    "Items": _only({"items": _list(ref("Item"), minItems=1, maxItems=limits.RECORDS)}),
    "Ratings": _only(
        {"ratings": _list(ref("Rating"), minItems=1, maxItems=limits.RECORDS)},
        {
            "items": _list(ref("Item"), maxItems=limits.RECORDS),
            "scales": _keyed(TEXT, f"By criterion: {FORMS}. Otherwise the values decide."),
        },
    ),
    "Scores": {
        "oneOf": [
            _object({"scores": _list(_type("number boolean null"), maxItems=MOST_SCORES)}, _SCORES),
            _object({"mean": MAYBE}, {"n": COUNT, "sd": MAYBE, "unscored": COUNT}),
        ]
    },
    "Run": _only(
        {"run": _type("string integer", "Its name, which it keeps for good.")},
        {
            "date": _type("string", "When it was measured, in ISO 8601. It orders the runs."),
            "metrics": _keyed(ref("Scores"), "The fresh sample.", maxProperties=MOST_SERIES),
            "golden": _keyed(ref("Scores"), "The judge's scores of outputs that never change."),
            "stamps": _keyed(
                KEY, "Such as the model. A change is marked.", maxProperties=MOST_STAMPS
            ),
            "links": _keyed(TEXT, "The address of each item's own page."),
            "failure": _type("string", "Why scores are missing."),
        },
    ),
    "Runs": _only({"runs": _list(ref("Run"), "Oldest first.", minItems=1, maxItems=limits.RUNS)}),
    "NewMonitor": _only({}, _SETTINGS),
}

_JUDGE = {
    **dict.fromkeys(("judge", "prompt", "criterion", "model", "prompt_hash", "sentence"), TEXT),
    "kind": _one_of(["judge", "check"]),
    "verdict": VERDICT,
    **dict.fromkeys(("kappa", "spearman", "kendall", "accuracy"), RESULT),
    "unscored": COUNT,
    "lapsed": _type("string", "Why its audit no longer holds, or empty."),
    "findings": _list(
        _object({"name": TEXT, "verdict": VERDICT, "explanation": TEXT, "estimate": RESULT})
    ),
    "corrected": _list(
        _object({"system": TEXT, "judge": RESULT, "corrected": RESULT, "text": TEXT}),
        "Each system's human score, estimated when people rated only some items.",
    ),
    "controls": VERDICT,
    "obligations": VERDICT,
}
_STAMPS = {
    "data_hash": TEXT,
    **dict.fromkeys(("rubric_version", "seed", "resamples"), COUNT),
    "resampled": _one_of(["groups", "items"]),
    "packages": _keyed(TEXT),
}
_MONITOR = {
    "monitor": TEXT,
    "kind": KIND,
    "simulated": FLAG,
    "status": STANDING,
    "verdict": VERDICT,
    "ok": OK,
    "text": TEXT,
    "url": TEXT,
    "gathering": _type("boolean", "Nothing is amiss, but a baseline needs more runs."),
    "order": _type("string null", "What put the sent runs in their order."),
    "runs": COUNT,
    "last_run_at": _type("string null", format="date-time"),
    "stamps": _keyed(TEXT),
    "series": _list(ref("Series")),
    "alerts": _list(ref("Alert"), "Those that are open."),
    "notices": _list(ref("Alert"), "Improvements that still go on."),
}

ANSWERED = {
    "Error": _object({"error": _type("string", "What to mend."), "code": _one_of(CODES.values())}),
    "Verdict": _one_of(Verdict),
    "Result": {
        "oneOf": [
            _object(
                dict.fromkeys(("value", "low", "high"), NUMBER) | {"n": COUNT},
                {"rough": _type("string", "Why the interval may cover less than it claims.")},
                "An estimate with its 95% interval.",
            ),
            _object({"cannot_check": _type("string", "What is missing.")}),
        ]
    },
    "Stored": _object(
        {
            "study": TEXT,
            "created": _type("boolean", "Whether this request made the study."),
            "text": TEXT,
            **dict.fromkeys(("items", "new_items", "changed_items"), COUNT),
            **dict.fromkeys(("ratings", "new_ratings", "changed_ratings"), COUNT),
            **dict.fromkeys(("unscored", "out_of_scale"), COUNT),
            **dict.fromkeys(("people", "judges", "checks", "notes"), TEXTS),
            "criteria": _list(
                _object(
                    dict.fromkeys(("name", "kind", "scale"), TEXT)
                    | dict.fromkeys(("ratings", "unscored", "out_of_scale"), COUNT)
                )
            ),
        },
        description="What the request held, and how much of it was new.",
    ),
    "Studies": _object(
        {"studies": _list(_object({"study": TEXT, "simulated": FLAG})), "next_page": NEXT_PAGE}
    ),
    "Judge": _object(_JUDGE),
    "StudyVerdict": _object(
        {
            "study": TEXT,
            "simulated": FLAG,
            "verdict": VERDICT,
            "ok": OK,
            "text": TEXT,
            "judges": _list(ref("Judge")),
            "humans": _list(
                _object({"criterion": TEXT, "raters": COUNT, "items": COUNT, "alpha": RESULT})
            ),
            "left_out": _list(TEXT, "Raters whom the owner left out."),
            "stamps": _object(_STAMPS),
        }
    ),
    "Pending": _object(
        {"study": TEXT, "ok": {"const": False}, "pending": {"const": True}, "text": TEXT}
    ),
    "Monitors": _object(
        {
            "monitors": _list(
                _object(
                    {n: _MONITOR[n] for n in ("monitor", "kind", "simulated", "status", "runs")}
                )
            ),
            "next_page": NEXT_PAGE,
        }
    ),
    "Settings": _object({"monitor": TEXT} | _SETTINGS),
    "Point": _object(
        {
            "run": TEXT,
            "mean": NUMBER,
            "n": COUNT,
            "unscored": _type("integer null", "Results with no score. Null if not known."),
            "status": _one_of(Status),
            **dict.fromkeys(("centre", "average", "low", "high"), MAYBE),
            "agreement": {"oneOf": [RESULT, _type("null")]},
        },
        description="A run's mean, the moving average, and the limits that this was held to.",
    ),
    "Series": _object(
        {
            "metric": TEXT,
            "golden": FLAG,
            "status": STANDING,
            "baseline": RESULT,
            "change": RESULT,
            "points": _list(ref("Point")),
        },
        description="`change` is the latest runs' mean less the baseline's.",
    ),
    "Alert": _object(
        {
            "id": COUNT,
            "kind": _one_of(Alert.Kind),
            "cause": _one_of(Alert.Cause, null=True),
            "metric": _type("string null"),
            "run": _type("string null", "The run that signalled."),
            "began": _type("string null", "The estimated onset."),
            "state": _one_of(["open", "acknowledged", "resolved"]),
            "created": _type("string", format="date-time"),
            **dict.fromkeys(("text", "reason", "url"), TEXT),
        }
    ),
    "MonitorVerdict": _object(_MONITOR),
    "Received": _object(_MONITOR | {"received": _list(_object({"run": TEXT, "new": FLAG}))}),
}
