"""Votes as numbers, however the winner was written."""

from dataclasses import dataclass

import numpy as np

from assay.errors import InputError
from assay.scales import FIRST, PAIR_WORDS, SECOND, TIE
from assay.stats.codes import combine, examples, renumber
from assay.stats.columns import Codes, Column, Floats, Mask, same_length
from assay.stats.corrected_votes import PeopleSample
from assay.stats.leaderboard.sentences import counted
from assay.stats.leaderboard.sources import Votes, check_systems, named
from assay.tables.cells import as_label, name_key

_SHARE_OF = {FIRST: 1.0, SECOND: 0.0, TIE: 0.5}
_WORDS = {word: _SHARE_OF[int(v)] for word, v in PAIR_WORDS.items() if not word.isdigit()} | {
    **dict.fromkeys(("system", "win", "true", "a>>b", "leftvote"), 1.0),
    **dict.fromkeys(("loss", "lose", "false", "b>>a", "rightvote"), 0.0),
    **dict.fromkeys(("=", "tievote", "bothbadvote"), 0.5),
}
_SHARES = {1.0: 1.0, 0.5: 0.5, 0.0: 0.0}
_POSITIONS = {1.0: 1.0, 2.0: 0.0, 0.0: 0.5, 1.5: 0.5}


class UnknownWinner(InputError):
    """A vote whose winner cannot be read, in the place `row`."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


@dataclass(frozen=True, eq=False)
class Ballots:
    """The votes that count. `share` is the first system's: 1, a half or 0.

    `groups` numbers each vote's cluster, and `clusters` holds their names, "" for a lone vote.
    `blank` counts each system's votes with no winner. Where people's sample corrects the votes,
    those stay, with a `share` of NaN. Otherwise the rows of `undecided` are their first
    systems, their second ones and their clusters.
    """

    systems: list[str]
    first: Codes
    second: Codes
    share: Floats
    groups: Codes
    clusters: list[str]
    blank: Codes
    undecided: Codes
    notes: list[str]
    sample: PeopleSample | None = None


Named = tuple[list[str], Codes]


@dataclass(frozen=True, eq=False)
class Poll:
    """Every row that was given. `labels` holds the columns that it can be sliced by."""

    systems: list[str]
    first: Codes
    second: Codes
    share: Floats
    items: Named
    groups: Named
    labels: dict[str, Named]
    sample: PeopleSample | None
    notes: list[str]

    @classmethod
    def of(cls, votes: Votes) -> "Poll":
        """Read votes, or raise `InputError`."""
        (left, a), (right, b) = named(votes.system, "system"), named(votes.system_b, "system_b")
        words, word = named(votes.winner, "winner", required=False)
        same_length(system=a, system_b=b, winner=word)
        systems = sorted({*left, *right})
        check_systems(systems)
        first = np.array([systems.index(name) for name in left], dtype=np.intp)[a]
        second = np.array([systems.index(name) for name in right], dtype=np.intp)[b]
        notes: list[str] = []
        share = _shares(systems, first, second, words, word, notes)

        def column(given: Column | None, name: str) -> Named:
            found = named([None] * len(a) if given is None else given, name, required=False)
            same_length(system=a, **{name: found[1]})
            return found

        items = column(votes.item, "item")
        labels = {} if votes.groups is None else {"group": column(votes.groups, "groups")}
        groups = labels.get("group", items)
        labels |= {name: column(each, f"the slice {name}") for name, each in votes.slices.items()}
        sample = None
        if votes.human is not None:
            sample = PeopleSample.of(votes.human, votes.probabilities, len(a))
        return cls(systems, first, second, share, items, groups, labels, sample, notes)

    def take(self, rows: Mask) -> "Poll":
        """One slice, uncorrected. Within one group, its items are the sample."""
        items, groups = ((names, codes[rows]) for names, codes in (self.items, self.groups))
        groups = items if np.ptp(groups[1]) == 0 else groups
        sides = self.first[rows], self.second[rows], self.share[rows]
        return Poll(self.systems, *sides, items, groups, {}, None, [])

    def ballots(self) -> Ballots:
        first, second, (names, group) = self.first, self.second, self.groups
        is_blank, is_own, notes = np.isnan(self.share), first == second, list(self.notes)
        dropped = is_blank & (self.sample is None)
        used = ~dropped & ~is_own
        for left_out, what in ((dropped, "with no winner"), (is_own, "of a system against itself")):
            if left_out.any():
                notes.append(f"Left out: {counted(int(left_out.sum()), 'vote')} {what}.")
        is_alone = np.array([not name for name in names], dtype=bool)[group]
        clusters = np.where(is_alone, len(names) + np.arange(len(first)), group)
        groups = renumber(clusters[used])
        # A cluster with no vote that counts is numbered after those that have one.
        numbers = len(groups) + np.arange(len(names) + len(first))
        numbers[clusters[used]] = groups
        blanks = np.append(first[is_blank], second[is_blank])
        return Ballots(
            systems=self.systems,
            first=first[used],
            second=second[used],
            share=self.share[used],
            groups=groups,
            clusters=[names[code] for code in group[used][examples(groups)].tolist()],
            blank=np.bincount(blanks, minlength=len(self.systems)),
            undecided=np.array([first, second, numbers[clusters]])[:, dropped & ~is_own],
            notes=notes,
            sample=self.sample and self.sample.take(used),
        )


def ballots_of(votes: Votes) -> Ballots:
    """Read votes, or raise `InputError`."""
    return Poll.of(votes).ballots()


def _shares(
    systems: list[str], first: Codes, second: Codes, words: list[str], word: Codes, notes: list[str]
) -> Floats:
    """A column that could name systems or sides, as "a" can, is read one way throughout."""
    cases = combine(word, first, second)
    rows = examples(cases)
    by_name = [_by_name(words[word[r]], systems[first[r]], systems[second[r]]) for r in rows]
    labels = [as_label(each) for each in words]
    plain = [np.nan if label is None else _WORDS.get(name_key(label)) for label in labels]
    unnamed = [plain[word[r]] for r, found in zip(rows, by_name, strict=True) if found is None]
    if all(share is not None and share not in (0, 1) for share in unnamed):
        shares = [plain[word[r]] if s is None else s for r, s in zip(rows, by_name, strict=True)]
        return np.array(shares, dtype=float)[cases]
    numbered = {code: _number(labels[code]) for code, share in enumerate(plain) if share is None}
    scheme = _POSITIONS if {2.0, 1.5} & set(numbered.values()) else _SHARES
    if 0.0 in numbered.values() or scheme is _POSITIONS:
        notes.append(
            "A winner of 1 is read as the first system, "
            + ("2 as the second, and 0 as a tie." if scheme is _POSITIONS else "0 as the second.")
        )
    shares = []
    for row, name in zip(rows, by_name, strict=True):
        code = word[row]
        share = scheme.get(numbered[code], name) if code in numbered else plain[code]
        if share is None:
            raise UnknownWinner(
                f"The winner {words[code]!r}, in a vote between {systems[first[row]]} and "
                f"{systems[second[row]]}, names neither. Write the winner's name, a, b or tie.",
                int(np.argmax(cases == cases[row])),
            )
        shares.append(share)
    return np.array(shares, dtype=float)[cases]


def _by_name(word: str, first: str, second: str) -> float | None:
    for key in (str, str.casefold):
        if key(word) in (key(first), key(second)):
            return float(key(word) == key(first))
    return None


def _number(label: str | None) -> float:
    try:
        number = float((label or "").replace(",", "."))
    except ValueError:
        return np.nan
    # AlpacaEval gives 1 plus the chance that the second is better.
    return float(round(number)) if 1 < number < 2 and number != 1.5 else number
