"""What the routes of studies take and give."""

from typing import Annotated, Any, Literal, Required

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from assay.results import Json, Verdict
from portal.api import limits
from portal.api.protocol import SOME_RECORDS, Sent, or_say, record
from portal.api.schemas import Moment, NextPage, Ok, Result, about
from rating.import_export.scales import FORMS
from rating.import_export.summary import CriterionSummary


class Item(TypedDict, total=False):
    """A row of an items file. Any other field is kept with the item, unseen by raters."""

    item: Required[str | int]
    system: Annotated[str, about("What produced it.")]
    group: Annotated[str | int, about("Its task or prompt. Intervals resample these.")]
    text: Annotated[str, about("The output.")]
    input: Annotated[str | list[Any], about("The question, or the chat so far.")]
    context: str | list[Any]
    code: str
    language: str
    text_b: str
    system_b: str
    sampling_probability: Annotated[float, about("Its chance of having been rated by people.")]


class Rating(TypedDict, total=False):
    """A row of a ratings file. It is known by item, rater, criterion, prompt, order, run and
    repeat. Another value replaces the stored one, which stays in history."""

    item: Required[str | int]
    rater: Required[str]
    value: Required[Annotated[float | str | bool | None, about("Null is unscored.")]]
    rater_kind: Annotated[
        Literal["human", "judge", "check"], about("Or it is guessed from the name.")
    ]
    criterion: Annotated[str, about("By default the study's only one, or `overall`.")]
    prompt: Annotated[str, about("The name of a judge's prompt.")]
    order: Annotated[str | int, about("For a pair: 12 or 21.")]
    run: str | int
    repeat: int
    comment: str
    seconds: float
    rated_at: Annotated[Moment, about("An older one never replaces a newer.")]


ItemRows = Annotated[
    list[Annotated[Json, record(Item)]], Field(max_length=limits.RECORDS, fail_fast=True)
]
Scales = Annotated[
    dict[str, str],
    about(f"By criterion: {FORMS}. Otherwise the values decide."),
    BeforeValidator(lambda sent: sent or {}),
    or_say(f'"scales" must give each criterion one of {FORMS}.'),
]


class Items(Sent):
    items: ItemRows = Field(min_length=1)


class Ratings(Sent):
    ratings: list[Annotated[Json, record(Rating)]] = SOME_RECORDS
    items: Annotated[ItemRows, BeforeValidator(lambda sent: sent or [])] = []
    scales: Scales = {}


class Stored(TypedDict):
    """What the request held, and how much of it was new."""

    study: str
    created: Annotated[bool, about("Whether this request made the study.")]
    text: str
    items: int
    new_items: int
    changed_items: int
    ratings: int
    new_ratings: int
    changed_ratings: int
    unscored: int
    out_of_scale: int
    people: list[str]
    judges: list[str]
    checks: list[str]
    notes: list[str]
    criteria: list[CriterionSummary]


class ListedStudy(TypedDict):
    study: str
    simulated: bool


class Studies(TypedDict):
    studies: list[ListedStudy]
    next_page: NextPage


class Finding(TypedDict):
    name: str
    verdict: Verdict
    explanation: str
    estimate: Result


class Corrected(TypedDict):
    """A system's human score, estimated when people rated only some items."""

    system: str
    judge: Result
    corrected: Result
    text: str


class Judge(TypedDict):
    judge: str
    prompt: str
    criterion: str
    kind: Literal["judge", "check"]
    verdict: Verdict
    sentence: str
    kappa: Result
    spearman: Result
    kendall: Result
    accuracy: Result
    unscored: int
    model: str
    prompt_hash: str
    lapsed: Annotated[str, about("Why its audit no longer holds, or empty.")]
    findings: list[Finding]
    corrected: list[Corrected]
    controls: Verdict
    obligations: Verdict


class People(TypedDict):
    criterion: str
    raters: int
    items: int
    alpha: Result


class Stamps(TypedDict):
    data_hash: str
    rubric_version: int
    seed: int
    resamples: int
    resampled: Literal["groups", "items"]
    packages: dict[str, str]


class StudyVerdict(ListedStudy):
    verdict: Verdict
    ok: Ok
    text: str
    judges: list[Judge]
    humans: list[People]
    left_out: Annotated[list[str], about("Raters whom the owner left out.")]
    stamps: Stamps


class Pending(TypedDict):
    study: str
    ok: Literal[False]
    pending: Literal[True]
    text: str
