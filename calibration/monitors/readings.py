"""What one run brings to its monitor, whoever measured it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Self

from assay import hashes
from assay.drift import Key, Run
from assay.drift.files import DriftFile
from assay.errors import InputError
from calibration.models.monitors import LONGEST_NAME

MOST_SERIES = 100
MOST_SCORES = 200_000
MOST_STAMPS = 50
LONGEST_TEXT = 2000
FIELDS = ("run", "metrics", "golden", "stamps", "links", "failure", "date")


@dataclass(frozen=True)
class Reading:
    """`people` holds, per metric, people's score for each golden item."""

    label: str
    runs: Mapping[Key, Run] = field(default_factory=dict)
    stamps: Mapping[str, str] = field(default_factory=dict)
    links: Mapping[str, str] = field(default_factory=dict)
    people: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    failure: str = ""
    dated: datetime | None = None

    def __post_init__(self) -> None:
        for name in (self.label, *(key.metric for key in self.runs), *self.stamps):
            _check_text(name, "The name of a run, metric or stamp", 1, LONGEST_NAME)
        items = {item for run in self.runs.values() for item in run.items or ()}
        for text in (
            self.failure,
            *items,
            *self.stamps.values(),
            *self.links,
            *self.links.values(),
        ):
            _check_text(text, "An item, stamp, link or failure", 0, LONGEST_TEXT)
        scores = sum(run.n for run in self.runs.values() if run.scores is not None)
        for what, count, most in (
            ("series", len(self.runs), MOST_SERIES),
            ("scores", scores, MOST_SCORES),
            ("links", len(self.links), MOST_SCORES),
            ("stamps", len(self.stamps), MOST_STAMPS),
            ("as one mean's n", max((run.size for run in self.runs.values()), default=0), 10**9),
        ):
            if count > most:
                raise InputError(f"Run {self.label} has {count:,} {what}; the limit is {most:,}.")

    @classmethod
    def from_json(cls, sent: Any) -> Self:
        """Read a run as another system sends it. Only `run` is required.

        {"run": "3f2a9c1", "date": "2026-03-01T05:17:00Z",
         "metrics": {"accuracy": {"scores": [4, 5], "items": ["a", "b"], "inputs": [812, 90]},
                     "pass rate": {"mean": 0.82, "n": 150}},
         "golden": {"accuracy": {"scores": [3, 5], "items": ["g1", "g2"], "human": [3, 4]}},
         "stamps": {"model": "...", "prompt hash": "...", "rubric version": "..."},
         "links": {"a": "https://..."},
         "failure": "why scores are missing"}
        """
        if not isinstance(sent, Mapping) or not isinstance(sent.get("run"), str | int):
            raise InputError('A run is an object with its name in "run".')
        label = str(sent["run"]).strip()
        if unknown := sorted(set(sent) - set(FIELDS)):
            raise InputError(f"Run {label}: {unknown[0]!r} is not one of {', '.join(FIELDS)}.")
        metrics, golden, stamps, links = (_object(label, sent, name) for name in FIELDS[1:5])
        runs = {Key(name): Run.from_json(label, own) for name, own in metrics.items()}
        runs |= {Key(name, True): Run.from_json(label, own) for name, own in golden.items()}
        if not all(str(link).startswith(("https://", "http://")) for link in links.values()):
            raise InputError(f"Run {label}: every link must start with https:// or http://.")
        people = {name: _people(label, own) for name, own in golden.items() if own.get("human")}
        stamps = {name: str(value) for name, value in stamps.items()}
        failure, dated = str(sent.get("failure") or ""), _date(label, sent.get("date"))
        return cls(label, runs, stamps, links, people, failure, dated)

    def under(self, runs: Mapping[Key, Run]) -> Self:
        """The same reading, whose runs are given in the same order under other names."""
        if [*runs] == [*self.runs]:
            return self
        names = {a.metric: b.metric for a, b in zip(self.runs, runs, strict=True) if a.golden}
        people = {names.get(metric, metric): own for metric, own in self.people.items()}
        return replace(self, runs=runs, people=people)

    @property
    def missing(self) -> str:
        """Why scores are missing, or nothing if the run is whole."""
        empty = [str(key) for key, run in self.runs.items() if not run.n]
        if self.failure or (self.runs and not empty):
            return self.failure
        return f"No score came for {', '.join(empty) or 'any metric'}."

    def digest(self) -> str:
        runs = [(key, self.runs[key].as_json()) for key in sorted(self.runs)]
        content = [runs, self.stamps, self.links, self.people, self.failure]
        return hashes.digest(content)


def readings_in(fresh: DriftFile, golden: DriftFile | None = None) -> Iterator[Reading]:
    """A drift file's runs, oldest first, each with its rows from a file of golden scores."""
    runs: dict[str, dict[Key, Run]] = {label: {} for label in fresh.runs}
    for is_golden, file in ((False, fresh), (True, golden)):
        for metric, series in file.series.items() if file else ():
            for run in series:
                if run.label not in runs:
                    raise InputError(f"Run {run.label} has golden scores, but no other scores.")
                runs[run.label][Key(metric, is_golden)] = run
    return (Reading(label, own, dated=fresh.dates.get(label)) for label, own in runs.items())


def _object(label: str, sent: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    if not isinstance(value := sent.get(name) or {}, Mapping):
        raise InputError(f'Run {label}: "{name}" must be an object, keyed by name.')
    return value


def _date(label: str, sent: Any) -> datetime | None:
    """A time with no zone is in UTC."""
    if sent is None:
        return None
    try:
        moment = datetime.fromisoformat(sent)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        message = f'Run {label}: write "date" like 2026-03-01 or 2026-03-01T05:17:00Z.'
        raise InputError(message) from None


def _people(label: str, golden: Mapping[str, Any]) -> dict[str, float]:
    if not isinstance(golden.get("items"), list | tuple):
        raise InputError(f'Run {label}: "human" scores need "items" beside them.')
    rated = Run.of_scores(label, golden["human"], golden["items"])
    return (
        {}
        if rated.scores is None
        else dict(zip(rated.items or (), rated.scores.tolist(), strict=True))
    )


def _check_text(text: str, what: str, shortest: int, longest: int) -> None:
    if not shortest <= len(text) <= longest:
        raise InputError(f"{what} must have {shortest} to {longest:,} characters: {text[:40]!r}.")
    if "\0" in text or text.encode(errors="replace").decode() != text:
        raise InputError(f"{what} holds a character that is not text: {text[:40]!r}.")
