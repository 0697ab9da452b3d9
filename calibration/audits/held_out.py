"""Which of people's labels may speak for a judge: those that it cannot have been fitted to."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Min
from django.db.models.functions import Coalesce, Left

from assay.hashes import digest
from assay.judge.findings import Agreement
from assay.judge.looks import lowest
from assay.judge.thresholds import Thresholds
from assay.labels import row_mean
from assay.results import Estimate, Verdict
from assay.splits import Split
from calibration.audits.criterion_data import Judged, Mask, Sheet
from rating import holdout
from rating.arrays import StudyData
from rating.documentation.setups import chosen_criteria
from rating.judges import blends
from rating.judges.choices import choices_of
from rating.judges.identity import judge_behind
from rating.models import Criterion, Rater
from rating.scoring import opinions

#: A prompt quotes an item if it has this many of its first words, and no other item opens so.
OPENING_WORDS = 8
OPENING_CHARACTERS = 600
MOST_ASKED_FOR = 1000


@dataclass(frozen=True)
class CountedLabels:
    """The items whose labels count for one judge. `look` is 0 unless it took a look."""

    counted: Mask
    quoted: Mask
    is_revision: bool = False
    look: int = 0


class HumanLabels:
    """One criterion's labels, as each of its judges may use them."""

    def __init__(self, data: StudyData, criterion: Criterion) -> None:
        self.data, self.criterion = data, criterion
        self.human = row_mean(data.people(criterion))
        self.rated = ~np.isnan(self.human)
        self._terms: dict[int, CountedLabels] = {}

    @cached_property
    def sides(self) -> tuple[Mask, Mask]:
        """The development items, and the held-out ones. With under two groups, none is held out.

        New groups are dealt as the documentation gate deals them, whichever comes first.
        """
        if scales := opinions.scales_of(self.data.rubric):
            predicts = chosen_criteria(self.data.rubric)
            holdout.split_of(self.data, opinions.target(self.data, scales, predicts))
        split = holdout.split_of(self.data, self.human)
        if isinstance(split, Split):
            return split.masks(holdout.group_names(self.data))
        return self.rated, np.zeros_like(self.rated)

    def terms(self, rater: Rater) -> CountedLabels:
        """Asking for a later version's is a look at the held-out labels, and is recorded."""
        if not self._terms:
            for judge in sorted(self.data.judges, key=lambda judge: (judge.created, judge.pk)):
                self._terms[judge.pk] = self._terms_of(judge, looks=True)
        return self._terms.get(rater.pk) or self._terms_of(rater, looks=False)

    def _terms_of(self, rater: Rater, *, looks: bool) -> CountedLabels:
        quoted = self.quoted_by(rater)
        fit = rater.blend and rater.blend["fits"].get(self.criterion.name)
        if rater.blend and not fit and (base := blends.members_on(rater.blend, self.criterion)):
            return self._terms.get(base[0].pk) or self._terms_of(base[0], looks=looks)
        if not (fit or self._follows_another(rater)):
            return CountedLabels(~quoted, quoted)
        fresh = self._unrated_at(rater.created)
        if fresh[self.rated].all():
            return CountedLabels(~quoted, quoted)
        counted, look = (self.sides[1] | fresh) & ~quoted, 0
        judged = self.data.scores(self.criterion, rater).rated
        if looks and (counted & judged & self.rated).any():
            key = look_key(fit, rater.identity or digest([rater.name, rater.prompt]))
            look = holdout.record_look(self.data.rubric, self.criterion.name, key, str(rater))
        return CountedLabels(counted, quoted, is_revision=True, look=look)

    @cached_property
    def _judges(self) -> list[Rater]:
        """All that have rated this criterion, candidates and left-out ones too."""
        kinds = (Rater.Kind.JUDGE, Rater.Kind.CANDIDATE)
        raters = (r for r in self.data.raters if r.kind in kinds and not r.probe_of_id)
        return [rater for rater in raters if len(self.data.ratings(self.criterion, rater))]

    def _follows_another(self, rater: Rater) -> bool:
        """A new name starts no new line for the same model, nor for a prompt that was reworked."""
        if rater not in self._judges:
            return False
        for other in self._judges:
            if other.name == rater.name and 0 < other.version < rater.version:
                return True
            if rater.identity and (other.created, other.pk) < (rater.created, rater.pk):
                if other.name == rater.name or (rater.model and other.model == rater.model):
                    return True
                if other.prompt_hash == rater.prompt_hash and self._follows_another(other):
                    return True
        return False

    @cached_property
    def _first_labels(self) -> Any:
        """For each item, when a person first rated any item of its group."""
        theirs = self.criterion.ratings.filter(rater__kind=Rater.Kind.HUMAN)
        first = Min(Coalesce("history__created", "created"))  # A changed rating is no fresh one.
        firsts = dict(theirs.values_list("item").annotate(first=first).order_by())
        items = self.data.items
        times = [firsts[pk].timestamp() if pk in firsts else np.inf for pk in items.ids.tolist()]
        earliest = np.full(items.groups.max(initial=0) + 1, np.inf)
        np.minimum.at(earliest, items.groups, times)
        return earliest[items.groups]

    def _unrated_at(self, moment: datetime) -> Mask:
        return self._first_labels > moment.timestamp()

    def quoted_by(self, rater: Rater) -> Mask:
        """The rated items whose output is in the judge's prompt, or in a member's."""
        judge = rater.identity and judge_behind(rater, or_blend=True)
        return self.quoted_in(judge.own_words(self.data.rubric) if judge else "")

    def quoted_in(self, prompt: str) -> Mask:
        """Letter case, spacing and punctuation make no difference."""
        found = np.zeros(len(self.rated), bool)
        if not (words := _words(prompt)):
            return found
        whole, sizes = f" {' '.join(words)} ", range(1, OPENING_WORDS + 1)
        phrases = {words[at : at + size] for size in sizes for at in range(len(words))}
        for at, opening, needed in self._openings:
            if opening in phrases and f" {' '.join(needed)} " in whole:
                found[at] = True
        return found

    @cached_property
    def _openings(self) -> list[tuple[int, tuple[str, ...], tuple[str, ...]]]:
        """For each rated output: its item, its first words, and what else a prompt must hold.

        An output that is only a verdict, such as "yes", is in every prompt. Its input must be too.
        """
        place = dict(
            zip(self.data.items.ids[self.rated].tolist(), np.flatnonzero(self.rated), strict=True)
        )
        starts = (Left(name, OPENING_CHARACTERS) for name in ("input", "text", "text_b"))
        outputs = [
            (place[pk], _words(text)[: -1 if len(text) == OPENING_CHARACTERS else None], asked)
            for pk, asked, *texts in self.data.study.items.values_list("pk", *starts).iterator()
            if pk in place
            for text in texts
        ]
        verdicts = {_words(v) for v in (*choices_of(self.criterion), "yes", "no", "true", "false")}
        uses = Counter(words[:OPENING_WORDS] for _, words, _ in outputs)
        found = []
        for at, words, asked in outputs:
            opening = words[:OPENING_WORDS]
            needed = opening if uses[opening] == 1 else words
            if needed := _words(asked)[:OPENING_WORDS] if words in verdicts else needed:
                found.append((int(at), opening, needed))
        return found


def look_key(fit: Any, identity: str) -> str:
    """A blend is known by its fit on this criterion, which a later version may keep."""
    return digest(fit) if fit else identity


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text).casefold()))


def narrowed(sheet: Sheet, kept: Mask) -> Sheet:
    """The sheet as if people had rated only these items."""
    panel = sheet.panel
    if kept[panel.rated].all():
        return sheet
    raters = {name: np.where(kept, row, np.nan) for name, row in panel.raters.items()}
    settled = None if panel.settled is None else np.where(kept, panel.settled, np.nan)
    ratings = np.where(kept, panel.ratings, np.nan)
    return replace(sheet, panel=replace(panel, ratings=ratings, raters=raters, settled=settled))


def on_shared_labels(one: Judged, other: Judged) -> tuple[Judged, Judged]:
    """Both judges, held against the labels that count for each of them."""
    if one.sheet is other.sheet:
        return one, other
    sheet = narrowed(one.sheet, other.sheet.panel.rated)
    return replace(one, sheet=sheet), replace(other, sheet=sheet)


def weighed(agreement: Agreement, terms: CountedLabels, bars: Thresholds) -> Agreement:
    """The finding, with the labels that it rests on, held to the bar of its look."""
    facts = account(agreement, terms, bars)
    explanation = f"{agreement.explanation} {facts['note']}".strip()
    if agreement.ok and facts["more"]:
        headline = "seems to agree with people, but the held-out labels have been looked at often"
        return replace(
            agreement, verdict=Verdict.PROVISIONAL, headline=headline, explanation=explanation
        )
    return replace(agreement, explanation=explanation)


def account(agreement: Agreement, terms: CountedLabels, bars: Thresholds) -> dict[str, Any]:
    """As JSON: which labels counted, which look it was, and how many `more` items to have rated."""
    kappa, bar, more, notes = agreement.estimate, bars.min_kappa, 0, []
    if terms.is_revision:
        notes.append("It is a later version, so only held-out labels count.")
        if (short := bars.min_labels - agreement.n - agreement.details["unscored"]) > 0:
            more = 2 * short
            notes.append(f"About half of all labels are held out: have {more:,} more items rated.")
        elif isinstance(kappa, Estimate) and kappa.value > bar:
            least = lowest(kappa, max(terms.look, 1))
            if terms.look > 1:
                notes.append(
                    f"This is look {terms.look} at them, so its interval must clear "
                    f"{bar + kappa.low - least:.2f}, not {bar:g}."
                )
            if least < bar:
                wanted = 2 * kappa.n * (((kappa.value - least) / (kappa.value - bar)) ** 2 - 1)
                more = min(math.ceil(wanted / 10) * 10, MOST_ASKED_FOR)
                notes.append(f"Have {more:,} more items rated, and the judge rate them.")
    if quoted := int(terms.quoted.sum()):
        notes.append(f"Its prompt quotes {quoted:,} of the rated items, which do not count for it.")
    return {
        "labels": "held-out" if terms.is_revision else "all",
        "look": terms.look or None,
        "quoted": quoted,
        "more": more,
        "note": " ".join(notes),
    }
