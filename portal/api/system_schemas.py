"""What the routes of results and comparisons take and give."""

from typing import Annotated, Literal, NotRequired, Required

from typing_extensions import TypedDict

from assay.results import Json, Verdict
from portal.api.protocol import SOME_RECORDS, Sent, record
from portal.api.schemas import Result, about
from portal.api.study_schemas import ListedStudy, Scales


class ResultRow(TypedDict, total=False):
    """How one system did on one item. Any other field is kept with it, and can slice."""

    __pydantic_config__ = {"extra": "allow"}  # type: ignore[misc]

    item: Required[str | int]
    system: Required[str]
    value: Required[Annotated[float | str | bool | None, about("Null is a missing result.")]]
    group: Annotated[str | int, about("What makes items alike. Intervals resample these.")]
    metric: str
    repeat: Annotated[int, about("From 0. Otherwise a request's repeats are numbered in order.")]
    trials: Annotated[int, about("With these, `value` counts successes.")]
    cost: Annotated[float, about("As reported, in dollars.")]
    tokens: int
    input_tokens: int
    output_tokens: int
    input: str
    text: Annotated[str, about("The output.")]


class Results(Sent):
    results: list[Annotated[Json, record(ResultRow)]] = SOME_RECORDS
    scales: Scales = {}


class Ranks(TypedDict):
    best: int
    worst: int


class Standing(TypedDict):
    system: str
    score: Result
    rank: Ranks
    could_be_best: bool
    missing: int
    cost: Annotated[float | None, about("As reported, for one attempt at an item.")]
    total_cost: float | None
    unpriced: int
    tokens: float | None
    at_your_prices: float | None
    on_frontier: bool | None
    on_your_frontier: bool | None
    rerun_error: NotRequired[float | None]
    wins: NotRequired[int]
    ties: NotRequired[int]
    losses: NotRequired[int]
    pool: NotRequired[Annotated[int, about("Systems that votes connect share one.")]]


class Difference(TypedDict):
    """`system` less `against`, corrected for the number of systems."""

    system: str
    against: str
    difference: Result
    uncorrected: Result
    settled: bool
    worse: bool
    within_margin: bool | None
    unpaired: int
    more_items: int | None
    more_for_margin: int | None
    win_chance: Result | None


class Change(TypedDict):
    system: str
    item: str
    before: float
    after: float


class Gate(TypedDict):
    verdict: Verdict
    reason: str


class Choice(TypedDict):
    by: str
    kind: Literal["people", "check", "judge"]


class Audited(TypedDict, total=False):
    """A judge's audit, item by item."""

    verdict: Verdict | None
    lapsed: str | None
    kappa: Result | None


class Opinion(Choice, Audited):
    corrected: Annotated[bool, about("Whether people's random sample corrects the judge.")]
    sentence: str


class RankAgreement(Audited):
    judge: str
    correlation: Annotated[Result, about("Of its ranking of the systems with people's.")]
    people_leader: str | None
    judge_leader: str | None
    sentence: str


class Grid(TypedDict):
    systems: list[str]
    items: list[str]
    values: list[list[float | None]]


class Slice(TypedDict):
    label: str
    sentence: str
    systems: list[Standing]
    differences: list[Difference]


class Comparison(ListedStudy):
    sentence: str
    findings: list[str]
    ok: Annotated[bool, about("With a baseline, the gate passes. Without, all was comparable.")]
    kind: Literal["results", "votes"]
    criterion: str
    opinion: Annotated[Opinion, about("Whose it is.")]
    opinions: Annotated[list[Choice], about("What `by` can be.")]
    leader: str | None
    cheapest: str | None
    baseline: str | None
    margin: float | None
    gate: Gate | None
    percent: bool
    digits: int
    lower_is_better: bool
    cost_basis: Literal["cost", "tokens"] | None
    systems: list[Standing]
    differences: list[Difference]
    broke: NotRequired[list[Change]]
    fixed: NotRequired[list[Change]]
    grid: NotRequired[Grid]
    slices: NotRequired[dict[str, list[Slice]]]
    judges: list[RankAgreement]
    notes: list[str]
