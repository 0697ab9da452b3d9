"""What the routes of monitors take and give."""

from typing import Annotated, Literal, Required

from pydantic import BaseModel, Field, SkipValidation, StrictBool
from typing_extensions import TypeAliasType, TypedDict

from assay.drift import Status
from assay.results import Json, Verdict
from calibration import models
from calibration.monitors.readings import MOST_SCORES, MOST_SERIES, MOST_STAMPS
from portal.api import limits
from portal.api.protocol import Sent, or_say, record
from portal.api.schemas import Moment, NextPage, Ok, Result, about

Names = Annotated[list[str], or_say('"{name}" must be a list of metrics\' names.')]
Flag = Annotated[StrictBool, or_say('"{name}" must be true or false.')]


class Tuning(BaseModel, json_schema_serialization_defaults_required=True):
    # The page's own form checks the numbers, so that the two cannot disagree.
    baseline_runs: SkipValidation[int] = about("Runs that set what is normal.", default=20)
    min_effect: SkipValidation[float] = about("The least change that matters, in SDs.", default=0.1)
    false_alarms: SkipValidation[float] = about("The budget per 100 quiet runs.", default=0.4)
    every_hours: SkipValidation[int] = about("Half a period late alerts. 0 is never.", default=0)
    keep_order: Flag = about("Take runs as they come, unsorted.", default=False)
    lower_is_better: Names = about("Metrics in which a rise is bad.", default=[])
    unjudged: Names = about("Metrics that no judge scores.", default=[])


class NewMonitor(Sent, Tuning):
    pass


class Settings(Tuning):
    monitor: str


class EachScore(TypedDict, total=False):
    scores: Required[Annotated[list[float | bool | None], Field(max_length=MOST_SCORES)]]
    items: Annotated[list[str | int], about("What each score is for. Each is held to its past.")]
    inputs: Annotated[list[float | None], about("Such as each input's length, to name a cause.")]
    human: Annotated[list[float | None], about("For the golden set: people's score of each item.")]


class MeanScore(TypedDict, total=False):
    mean: Required[float | None]
    n: int
    sd: float | None
    unscored: int


Scores = TypeAliasType("Scores", EachScore | MeanScore)


class Run(TypedDict, total=False):
    __pydantic_config__ = {"extra": "forbid"}  # type: ignore[misc]

    run: Required[Annotated[str | int, about("Its name, which it keeps for good.")]]
    date: Annotated[str, about("When it was measured, in ISO 8601. It orders the runs.")]
    metrics: Annotated[dict[str, Scores], about("The fresh sample.", max_length=MOST_SERIES)]
    golden: Annotated[dict[str, Scores], about("The judge's scores of outputs that never change.")]
    stamps: Annotated[dict[str, str | int], about("Such as the model.", max_length=MOST_STAMPS)]
    links: Annotated[dict[str, str], about("The address of each item's own page.")]
    failure: Annotated[str, about("Why scores are missing.")]


class Runs(Sent):
    runs: list[Annotated[Json, record(Run)]] = about(
        "Oldest first.", min_length=1, max_length=limits.RUNS, fail_fast=True
    )


class Point(TypedDict):
    """A run's mean, the moving average, and the limits that this was held to."""

    run: str
    mean: float
    n: int
    unscored: Annotated[int | None, about("Results with no score. Null if not known.")]
    status: Status
    centre: float | None
    average: float | None
    low: float | None
    high: float | None
    agreement: Result | None


class Series(TypedDict):
    metric: str
    golden: bool
    status: models.DriftStatus
    baseline: Result
    change: Annotated[Result, about("The latest runs' mean less the baseline's.")]
    points: list[Point]


class Alert(TypedDict):
    id: int
    kind: Literal[*models.Alert.Kind.values]  # type: ignore[valid-type]
    cause: models.Alert.Cause | None
    metric: str | None
    run: Annotated[str | None, about("The run that signalled.")]
    began: Annotated[str | None, about("The estimated onset.")]
    state: Literal["open", "acknowledged", "resolved"]
    created: Moment
    text: str
    reason: str
    url: str


class ListedMonitor(TypedDict):
    monitor: str
    kind: models.Monitor.Kind
    simulated: bool
    status: models.DriftStatus
    runs: int


class Monitors(TypedDict):
    monitors: list[ListedMonitor]
    next_page: NextPage


class MonitorVerdict(ListedMonitor):
    verdict: Verdict
    ok: Ok
    text: str
    url: str
    gathering: Annotated[bool, about("Nothing is amiss, but a baseline needs more runs.")]
    order: Annotated[str | None, about("What put the sent runs in their order.")]
    last_run_at: Moment | None
    stamps: dict[str, str]
    series: list[Series]
    alerts: Annotated[list[Alert], about("Those that are open.")]
    notices: Annotated[list[Alert], about("Improvements that still go on.")]


class ReceivedRun(TypedDict):
    run: str
    new: bool


class Received(MonitorVerdict):
    received: list[ReceivedRun]
