"""Which scale a criterion's answers are on. Lists, files and imports all ask `scale_of`."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from assay import scales
from assay.tables.cells import TRUTHS, name_key, number_text

BINARY, SCALE, CATEGORIES, PAIR = "binary", "scale", "categories", "pair"
MAX_CATEGORIES = 30
#: A judge's answers may stray this often and still show the scale.
STRAY_SHARE = 0.1

#: A number, or a word in lower case.
Answer = float | str
Counts = Mapping[Answer, int]


class InferredScale(NamedTuple):
    """`levels` are in order. There are none for a pair, pass or fail, or a continuous scale."""

    kind: str
    levels: tuple[Answer, ...] = ()


def scale_of(
    people: Counts, judges: Counts, *, of_pairs: bool = False, asks_for_pick: bool = False
) -> InferredScale:
    """The kind of criterion and its levels, from how often each answer was given.

    People's answers decide, or the judges' until a person has rated. `of_pairs` says that items
    have two outputs, and `asks_for_pick` that the criterion is called "winner" or the like. An
    answer that the result cannot hold is a slip if it is a person's, and unscored if a judge's.
    """
    deciding = people or judges
    if not deciding:
        return InferredScale(PAIR if of_pairs else SCALE)
    if _are_picks(people, judges, of_pairs=of_pairs, asks_for_pick=asks_for_pick):
        return InferredScale(PAIR)
    if _hold(people, judges, {a for a in deciding if truth(a) is not None}):
        return InferredScale(BINARY)
    numbers = _numbers(deciding)
    if 2 * sum(deciding[number] for number in numbers) >= sum(deciding.values()):
        return _of_numbers(numbers, _numbers(judges))
    words = [answer for answer in deciding if isinstance(answer, str)]
    if (ladder := scales.ladder_of(words, beside=judges)) and not (people and numbers):
        return InferredScale(SCALE, tuple(ladder))
    return InferredScale(CATEGORIES, classes_of(deciding, judges))


def classes_of(deciding: Collection[Answer], judges: Collection[Answer]) -> tuple[Answer, ...]:
    """A class that only a judge used is still a class: dropping it would flatter the judge."""
    if len(numbers := _numbers(deciding)) == len(deciding):
        return tuple(sorted(numbers))
    meant = set(map(truth, deciding)) - {None}  # The judge's "yes" is people's "pass".
    wider = {*deciding, *(a for a in judges if _could_be_a_class(a) and truth(a) not in meant)}
    is_too_many = len(deciding) <= MAX_CATEGORIES < len(wider)
    return tuple(sorted(deciding if is_too_many else wider, key=spelt))


def spelt(answer: Answer) -> str:
    """A word as it is, or a number as a cell would hold it."""
    return answer if isinstance(answer, str) else number_text(answer)


def truth(answer: Answer) -> float | None:
    """1 for a pass, 0 for a fail and None for anything else."""
    return TRUTHS.get(spelt(answer))


def pick(answer: Answer) -> float | None:
    """Which of two outputs the answer names, or a tie; None if it does neither."""
    if isinstance(answer, str):
        return scales.PAIR_WORDS.get(name_key(answer))
    return answer if answer in (scales.TIE, scales.FIRST, scales.SECOND) else None


def _numbers(answers: Collection[Answer]) -> set[float]:
    return {answer for answer in answers if not isinstance(answer, str)}


def _of_numbers(numbers: set[float], judges: set[float]) -> InferredScale:
    # 0, 1 and 2 alone so often mean tie, first and second that no order is read into them.
    if numbers <= {0, 1, 2} and 0 in numbers | judges:
        return InferredScale(CATEGORIES, (0.0, 1.0, 2.0))
    ends = scales.whole_range(numbers, judges)
    return InferredScale(SCALE, tuple(map(float, range(ends[0], ends[1] + 1))) if ends else ())


def _hold(people: Counts, judges: Counts, fitting: set[Answer]) -> bool:
    """Every person's answer fits or, with no people, nine in ten of the judges' and each number."""
    misfits = (people or judges).keys() - fitting
    if people or _numbers(misfits):
        return not misfits
    return sum(judges[answer] for answer in misfits) <= STRAY_SHARE * sum(judges.values())


def _are_picks(people: Counts, judges: Counts, *, of_pairs: bool, asks_for_pick: bool) -> bool:
    """A and B alone, left and right, or 1 and 2, could be anything."""
    deciding = people or judges
    picks = {answer for answer in deciding if pick(answer) is not None}
    words = [answer for answer in picks if isinstance(answer, str)]
    if of_pairs and 2 * sum(deciding[word] for word in words) > sum(deciding.values()):
        return True
    has_both = {scales.FIRST, scales.SECOND} <= set(map(pick, picks))
    if of_pairs and has_both and not (people or _numbers(deciding) - picks):
        return True  # The rest are replies with no pick.
    if not _hold(people, judges, picks):
        return False
    if set(map(name_key, words)) - {"a", "b", *scales.PLACES} or (words and of_pairs):
        return True
    has_second = scales.SECOND in map(pick, (*people, *judges))
    return sum((of_pairs, asks_for_pick, has_second)) >= 2


def _could_be_a_class(answer: Answer) -> bool:
    return isinstance(answer, str) and len(answer) <= 40 and len(answer.split()) <= 3
