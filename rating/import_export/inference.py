"""A criterion's scale from its answers, as `assay.scale_kinds` reads them, with slips refused."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assay import scale_kinds as reading
from assay.scale_kinds import MAX_CATEGORIES
from assay.scales import MAX_LEVEL, USUAL_TOPS
from assay.tables.cells import TRUTHS, as_key, number_text, quoted
from assay.tables.column import not_a_number
from rating.import_export.batch import DEFAULT_CRITERION, Answer
from rating.import_export.scales import (
    PAIR,
    PASS_FAIL,
    UNORDERED,
    Kind,
    Scale,
)

_PAIR_CRITERION = re.compile(r"prefer|winner|pair|choice|better", re.I)
#: A spelling or a number this rare, beside a common one, is taken for a slip.
_SLIP_SHARE = 0.1


class Misfit(Exception):
    """A person's answer that the scale cannot hold, or an example of what is wrong with all."""

    def __init__(self, answer: Answer, cause: str, *, of_all: bool = False) -> None:
        self.answer, self.cause, self.of_all = answer, cause, of_all


@dataclass(frozen=True)
class Evidence:
    """How often each scored answer was given for one criterion."""

    criterion: str
    by_people: Counter[Answer]
    by_judges: Counter[Answer]
    of_pairs: bool

    @property
    def deciding(self) -> Counter[Answer]:
        return self.by_people or self.by_judges


def infer(evidence: Evidence) -> Scale:
    """The scale that suits the answers. Raises `Misfit` at one that is unclear or a likely slip."""
    _refuse_unclear_sides(evidence)
    found = reading.scale_of(
        _counts(evidence.by_people),
        _counts(evidence.by_judges),
        of_pairs=evidence.of_pairs,
        asks_for_pick=bool(_PAIR_CRITERION.search(evidence.criterion)),
    )
    if found.kind in (Kind.PAIR, Kind.BINARY):
        return PAIR if found.kind == Kind.PAIR else PASS_FAIL
    if any(isinstance(level, str) for level in found.levels):
        _refuse_numbers_among_passes(evidence.by_people)
        return _worded(found.kind, found.levels, evidence)
    for answer in evidence.by_people:
        if answer.number is None:
            raise Misfit(answer, not_a_number(answer.text))
    _refuse_slips_of_size(evidence.by_people)
    return Scale.labelled(found.kind, map(reading.spelt, found.levels))


def categories(evidence: Evidence) -> Scale:
    """The classes that were used, for a criterion that is said to have categories."""
    classes = reading.classes_of(*(+_counts(c) for c in (evidence.deciding, evidence.by_judges)))
    return _worded(Kind.CATEGORIES, classes, evidence)


def _counts(answers: Counter[Answer]) -> Counter[reading.Answer]:
    """The 5 of "4/5" is a level too, if one that nobody gave."""
    counts: Counter[reading.Answer] = Counter()
    for answer, count in answers.items():
        counts[(answer.label or "") if answer.number is None else float(answer.number)] += count
        if answer.top:
            counts[float(answer.top)] += 0
    return counts


def _worded(kind: str, levels: Sequence[reading.Answer], evidence: Evidence) -> Scale:
    _refuse_slips_of_spelling(evidence.by_people)
    if len(classes := _classes(evidence.deciding)) > MAX_CATEGORIES and kind == Kind.CATEGORIES:
        raise Misfit(
            next(iter(evidence.deciding)),
            f"{quoted(evidence.criterion)} has {len(classes):,} different values, more than the "
            f"limit of {MAX_CATEGORIES} categories. Check that this column holds the ratings.",
            of_all=True,
        )
    written = _classes(evidence.by_judges) | classes
    return Scale.labelled(kind, (written.get(name, name) for name in map(reading.spelt, levels)))


def widen(scale: Scale, evidence: Evidence) -> Scale:
    """Room for what an earlier file happened not to use: a 5 on 1 to 4, a further category."""
    new = [answer for answer in evidence.by_people if not _fits(scale, answer)]
    if scale == UNORDERED and new and all(answer.number is not None for answer in new):
        # A 3 shows that they were levels after all.
        known = Counter({Answer(label, label, value): 1 for value, label in scale.levels})
        return infer(replace(evidence, by_people=evidence.by_people + known))
    if new and scale.kind == Kind.CATEGORIES:
        known = Counter({Answer(label, label.casefold(), None): 10**9 for _, label in scale.levels})
        _refuse_slips_of_spelling(known + evidence.by_people)
        added = _classes(Counter(new)).values()
        wider = Scale.labelled(scale.kind, [*(label for _, label in scale.levels), *added])
        keeps_codes = wider.levels[: len(scale.levels)] == scale.levels
        return wider if keeps_codes and len(wider.levels) <= MAX_CATEGORIES else scale
    if new and scale.kind == Kind.SCALE and not scale.words:
        low, high = min(scale.values), max(scale.values)
        top = min((usual for usual in USUAL_TOPS if usual >= high), default=high)
        reached = [a.number for a in new if a.number in range(int(high), int(top) + 1)]
        if scale == Scale.whole_numbers(low, high):
            return Scale.whole_numbers(low, max([high, *filter(None, reached)]))
    return scale


def _fits(scale: Scale, answer: Answer) -> bool:
    value = scale.worth(answer)
    return value is not None and scale.holds(value)


def _refuse_numbers_among_passes(answers: Counter[Answer]) -> None:
    strays = [answer for answer in answers if not _fits(PASS_FAIL, answer)]
    if strays and all(answer.number is not None for answer in strays):
        raise Misfit(
            strays[0],
            f"{quoted(strays[0].text)} is neither a pass nor a fail, unlike the other values.",
        )


def _refuse_unclear_sides(evidence: Evidence) -> None:
    """Of two outputs, 0 and 1 may be the first and the second, a tie and the first, or a flag."""
    name = evidence.criterion
    if not evidence.of_pairs or not (name == DEFAULT_CRITERION or _PAIR_CRITERION.search(name)):
        return
    has_second = any(PAIR.worth(answer) == 2 for answer in evidence.by_judges)
    zero = next((answer for answer in evidence.deciding if answer.number == 0), None)
    if zero and not has_second and all(answer.number in (0, 1) for answer in evidence.deciding):
        raise Misfit(
            zero,
            f"with only 0 and 1, {quoted(zero.text)} could be the first output, the second, a tie "
            "or a fail. Write A, B or tie, or set the scale: pair (0 is a tie) or pass-fail.",
            of_all=True,
        )


def _refuse_slips_of_size(answers: Counter[Answer]) -> None:
    large = [answer for answer in answers if abs(answer.number or 0) > MAX_LEVEL]
    small = [answer.number or 0 for answer in answers if abs(answer.number or 0) <= MAX_LEVEL]
    rare = sum(answers[answer] for answer in large) <= _SLIP_SHARE * answers.total()
    if large and rare and min(abs(a.number or 0) for a in large) > 2 * max(map(abs, small)):
        raise Misfit(
            large[0],
            f"{quoted(large[0].text)} lies far outside people's other values, which run from "
            f"{min(small):g} to {max(small):g}. Correct it, or set the scale to number.",
        )


def _refuse_slips_of_spelling(answers: Counter[Answer]) -> None:
    uses: Counter[str] = Counter()
    for answer, count in answers.items():
        uses[answer.label or ""] += count
    if len(uses) > MAX_CATEGORIES:
        return
    for answer in answers:
        label = answer.label or ""
        common = [other for other in uses if uses[label] <= _SLIP_SHARE * uses[other]]
        close = difflib.get_close_matches(label, common, n=1, cutoff=0.75)
        if close and label not in TRUTHS and _is_a_slip_for(label, close[0]):
            raise Misfit(
                answer,
                f"{quoted(answer.text)} looks like a slip for {quoted(close[0])}. Correct it, or "
                "set the scale to a list of its categories.",
            )


def _is_a_slip_for(label: str, other: str) -> bool:
    """Not `unsafe` beside `safe`, nor `type 3` beside `type 1`."""
    same_start = label[:1] == other[:1] and abs(len(label) - len(other)) <= 1
    return same_start and label.isalpha() and other.isalpha()


def _classes(answers: Counter[Answer]) -> dict[str, str]:
    """Each class with its commonest spelling."""
    classes: dict[str, str] = {}
    for answer, _ in answers.most_common():
        if answer.number is None:
            classes.setdefault(answer.label or "", as_key(answer.text))
        else:
            classes.setdefault(number_text(answer.number), number_text(answer.number))
    return classes
