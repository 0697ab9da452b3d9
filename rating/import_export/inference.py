"""Which scale a criterion's answers are on. People's answers decide; a judge may stray."""

import difflib
import re
from collections import Counter
from dataclasses import dataclass

from assay.scales import MAX_LEVEL, PAIR_WORDS, PLACES, USUAL_TOPS, ladder_of, whole_range
from assay.tables.cells import TRUTHS, as_key, name_key, number_text, quoted
from assay.tables.column import not_a_number
from rating.import_export.batch import DEFAULT_CRITERION, Answer
from rating.import_export.scales import (
    MAX_CATEGORIES,
    NUMBER,
    PAIR,
    PASS_FAIL,
    Kind,
    Scale,
)

_PAIR_CRITERION = re.compile(r"prefer|winner|pair|choice|better", re.I)
#: A spelling or a number this rare, beside a common one, is taken for a slip.
_SLIP_SHARE = 0.1


class Misfit(Exception):
    """A person's answer that the scale cannot hold."""

    def __init__(self, answer: Answer, cause: str) -> None:
        self.answer, self.cause = answer, cause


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
    answers = evidence.deciding
    if not answers:
        return PAIR if evidence.of_pairs else NUMBER
    _refuse_unclear_sides(evidence)
    if _is_pair(evidence):
        return PAIR
    if _mostly(evidence, PASS_FAIL):
        return PASS_FAIL
    numeric = sum(count for answer, count in answers.items() if answer.number is not None)
    if 2 * numeric >= answers.total():
        return _numbers(evidence)
    strays = [answer for answer in evidence.by_people if not _fits(PASS_FAIL, answer)]
    if strays and all(answer.number is not None for answer in strays):
        raise Misfit(
            strays[0],
            f"{quoted(strays[0].text)} is neither a pass nor a fail, unlike the other values.",
        )
    return categories(evidence, ladders=True)


def categories(evidence: Evidence, *, ladders: bool = False) -> Scale:
    """A class that only a judge used is still a class: dropping it would flatter the judge."""
    _refuse_slips_of_spelling(evidence.by_people)
    classes = _classes(evidence.deciding)
    if len(classes) > MAX_CATEGORIES:
        raise Misfit(
            next(iter(evidence.deciding)),
            f"{quoted(evidence.criterion)} has {len(classes):,} different values, more than the "
            f"limit of {MAX_CATEGORIES} categories. Check that this column holds the ratings.",
        )
    known = Scale.labelled(Kind.CATEGORIES, classes.values())
    short = Counter(
        {
            a: n
            for a, n in evidence.by_judges.items()
            if _could_be_a_class(a) and not _fits(known, a)
        }
    )
    all_numbers = all(answer.number is not None for answer in evidence.deciding)
    if not all_numbers and len(wider := _classes(short) | classes) <= MAX_CATEGORIES:
        classes = wider
    if ladders and (steps := ladder_of(classes)):
        return Scale.labelled(Kind.SCALE, (classes[step] for step in steps))
    in_order = sorted(classes, key=float) if all_numbers else sorted(classes)
    return Scale.labelled(Kind.CATEGORIES, (classes[label] for label in in_order))


def widen(scale: Scale, evidence: Evidence) -> Scale:
    """Room for what an earlier file happened not to use: a 5 on 1 to 4, a further category."""
    new = [answer for answer in evidence.by_people if not _fits(scale, answer)]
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


def _mostly(evidence: Evidence, scale: Scale) -> bool:
    """Every person's answer fits or, with no people, nine in ten of the judges' and no number."""
    misfits = {a: n for a, n in evidence.deciding.items() if not _fits(scale, a)}
    if evidence.by_people or any(answer.number is not None for answer in misfits):
        return not misfits
    return sum(misfits.values()) <= _SLIP_SHARE * evidence.deciding.total()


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
        )


def _is_pair(evidence: Evidence) -> bool:
    picks = sum(n for a, n in evidence.deciding.items() if a.number is None and _fits(PAIR, a))
    if evidence.of_pairs and 2 * picks > evidence.deciding.total():
        return True  # Any other word is then a slip, and not a class.
    if not _mostly(evidence, PAIR):
        return False
    words = {name_key(a.label or "") for a in evidence.deciding if a.number is None}
    if words & PAIR_WORDS.keys() - {"a", "b", *PLACES} or (words and evidence.of_pairs):
        return True
    has_second = any(PAIR.worth(a) == 2 for a in (*evidence.by_people, *evidence.by_judges))
    named_so = bool(_PAIR_CRITERION.search(evidence.criterion))
    return (evidence.of_pairs and (has_second or named_so)) or (has_second and named_so)


def _numbers(evidence: Evidence) -> Scale:
    for answer in evidence.by_people:
        if answer.number is None:
            raise Misfit(answer, not_a_number(answer.text))
    _refuse_slips_of_size(evidence.by_people)
    numbers = {answer.number for answer in evidence.deciding if answer.number is not None}
    tops = {float(answer.top) for answer in evidence.deciding if answer.top}
    reached = [n for a in evidence.by_judges for n in (a.number, a.top) if n is not None]
    ends = whole_range(numbers | tops, reached)
    return Scale.whole_numbers(*ends) if ends else NUMBER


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


def _could_be_a_class(answer: Answer) -> bool:
    return answer.number is None and len(answer.text) <= 40 and len(answer.text.split()) <= 3


def _classes(answers: Counter[Answer]) -> dict[str, str]:
    """Each class with its commonest spelling."""
    classes: dict[str, str] = {}
    for answer, _ in answers.most_common():
        if answer.number is None:
            classes.setdefault(answer.label or "", as_key(answer.text))
        else:
            classes.setdefault(number_text(answer.number), number_text(answer.number))
    return classes
