"""A rubric as controls, and what was sent from them as values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from assay.errors import InputError
from rating.models import Criterion, Rubric, Turn

KEYS = "1234567890"
SIDES = {Criterion.FIRST: "A is better", Criterion.SECOND: "B is better", Criterion.TIE: "Tie"}


@dataclass(frozen=True)
class Option:
    #: As sent by the form. For a pair it names a side, not an output.
    code: str
    key: str
    label: str
    description: str


@dataclass(frozen=True)
class ShownCriterion:
    criterion_id: int
    field: str
    name: str
    text: str
    is_pair: bool
    #: Empty on a continuous scale, which takes a typed number.
    options: list[Option]

    @property
    def is_bare(self) -> bool:
        return all(option.label == option.key and not option.description for option in self.options)

    def read(self, sent: str, order: str) -> float:
        if self.options and sent not in [option.code for option in self.options]:
            raise InputError(f"Choose an answer for “{self.name}”.")
        try:
            value = float(sent.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"Give a number for “{self.name}”.")
        return self.turned(value, order)

    def turned(self, value: float, order: str) -> float:
        """From a side to the output that stood there, or back."""
        return Criterion.OTHER_SIDE.get(value, value) if self.is_pair and order == "ba" else value


@dataclass(frozen=True)
class AnswerSheet:
    questions: list[ShownCriterion]
    guidelines: str

    @property
    def is_quick(self) -> bool:
        """Whether one choice is a whole answer."""
        return len(self.questions) == 1 and bool(self.questions[0].options)

    def order(self, swapped: bool) -> str:
        """Sides stay put if a criterion is about one output, as it would not say which."""
        pairs = [question.is_pair for question in self.questions]
        return "" if not any(pairs) else "ba" if swapped and all(pairs) else "ab"

    def read(self, form: Mapping[str, str], order: str) -> dict[int, float]:
        return {q.criterion_id: q.read(form.get(q.field, ""), order) for q in self.questions}

    def filled(self, values: Mapping[int, float | None], order: str) -> dict[str, str]:
        """The inverse of `read`."""
        given = ((question, values.get(question.criterion_id)) for question in self.questions)
        return {q.field: _code(q.turned(value, order)) for q, value in given if value is not None}

    def controls(self, form: Mapping[str, str]) -> SafeString:
        rows = [(question, form.get(question.field, "")) for question in self.questions]
        return render_to_string("rating/screen/controls.html", {"rows": rows})

    @cached_property
    def blank_controls(self) -> SafeString:
        return self.controls({})

    @cached_property
    def guide(self) -> SafeString:
        described = self.is_quick and any(o.description for o in self.questions[0].options)
        return render_to_string("rating/screen/guide.html", {"sheet": self, "described": described})


@lru_cache(maxsize=64)
def kept(rubric_id: int, stamp: object) -> AnswerSheet:
    """`stamp` is the queue's, which changes whenever a criterion may have."""
    rubric = Rubric.objects.get(pk=rubric_id)
    return sheet_of(list(rubric.criteria.all()), rubric.guidelines)


def sheet_of(criteria: list[Criterion], guidelines: str) -> AnswerSheet:
    """The questions for these criteria, whose fields are named `c1`, `c2` and so on."""
    return AnswerSheet([_question(c, f"c{n}") for n, c in enumerate(criteria, 1)], guidelines)


def _question(criterion: Criterion, field: str) -> ShownCriterion:
    name, is_pair = criterion.name.replace("_", " "), criterion.kind == Criterion.Kind.PAIR
    return ShownCriterion(
        criterion.pk, field, name, criterion.question, is_pair, _options(criterion)
    )


def _options(criterion: Criterion) -> list[Option]:
    described = {level["value"]: level.get("description", "") for level in criterion.levels}
    if criterion.kind == Criterion.Kind.PAIR:
        sides = enumerate(SIDES.items())
        return [Option(_code(v), KEYS[n], label, described.get(v, "")) for n, (v, label) in sides]
    values = criterion.scale[::-1] if criterion.kind == Criterion.Kind.BINARY else criterion.scale
    return [
        Option(_code(value), key, criterion.label(value), described[value])
        for value, key in zip(values, _keys(criterion), strict=True)
    ]


def _keys(criterion: Criterion) -> list[str]:
    """On a scale of digits each is its own key. Otherwise keys count the options, up to ten."""
    scale = criterion.scale
    if criterion.kind == Criterion.Kind.SCALE and all(value in range(10) for value in scale):
        return [_code(value) for value in scale]
    return list(KEYS[: len(scale)]) if len(scale) <= len(KEYS) else [""] * len(scale)


def _code(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@cache
def skip_reasons() -> SafeString:
    """The HTML of the choice of a reason for skipping an item."""
    return render_to_string("rating/screen/reasons.html", {"reasons": Turn.Reason.choices})
