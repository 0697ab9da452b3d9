"""The gate in CI: the documents of a checkout, with each reason at its file and line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from assay.chunks import chunks
from assay.hashes import digest
from packs.documentation.checks import MetricResult
from packs.documentation.matcher import Match
from rating import from_pack, rubrics
from rating.documentation import frozen, rubric, scorecards, studies
from rating.documentation.frozen import Frozen
from rating.documentation.scorecards import Results
from rating.models import DocumentScore, Rater, Scoring, Study
from rating.scoring.composite import Decision, Gate, GateRuling

SYSTEM = "checkout"
CI_NAME = re.compile(r" in CI(?: \(simulated\))?(?: \(rubric \w+\))?$")
#: A criterion below this, on 0 to 1, is given as a reason.
WEAK = 0.75
LONGEST_REASONING = 300


@dataclass
class Checked:
    match: Match
    results: Results
    ruling: GateRuling
    item_id: int | None = None
    criteria: dict[str, float | None] = field(default_factory=dict)
    #: What the judge said of each criterion that it rated low or left unscored.
    objections: list[str] = field(default_factory=list)

    def reasons(self, gate: Gate, *, judged: bool) -> list[str]:
        """Why it does not pass, each as "file:line: words". Empty if it does."""
        decision, match = self.ruling.decision, self.match
        awaits_judge = not judged and isinstance(self.results["integrity"], MetricResult)
        if decision == Decision.PUBLISH or (decision == Decision.UNSCORED and awaits_judge):
            return []
        found = [(match.place(), f"{decision}: {self.ruling.reason}"), *self._faults(gate)]
        found += [(match.place(), objection) for objection in self.objections]
        name = match.context.symbol.name
        lines = (f"{file}:{line}: {name}: {' '.join(why.split())}" for (file, line), why in found)
        return list(dict.fromkeys(lines))

    def _faults(self, gate: Gate) -> Iterator[tuple[Any, str]]:
        is_rejected = self.ruling.decision == Decision.REJECT
        for name, result in self.results.items():
            if name != "integrity" and (is_rejected or not gate.checks.get(name)):
                continue
            if isinstance(result, MetricResult):
                yield from ((self.match.place(e), e.message) for e in result.evidence if e.fault)
            else:
                yield self.match.place(), result.reason

    def as_json(self) -> dict[str, Any]:
        integrity = self.results["integrity"]
        return {
            "symbol": self.match.context.symbol.key,
            "file": str(self.match.file),
            "line": self.match.line,
            "decision": self.ruling.decision,
            "composite": self.ruling.composite,
            "checks": scorecards.signals_from(self.match.text, self.results).checks,
            "criteria": self.criteria,
            "unknown_names": integrity.names("unknown_name")
            if isinstance(integrity, MetricResult)
            else [],
        }


def check(match: Match, gate: Gate) -> Checked:
    """The static checks alone. This needs no database."""
    results = scorecards.run_checks(match.text, match.context)
    return Checked(match, results, gate.rule(scorecards.signals_from(match.text, results)))


@transaction.atomic
def study_for(pack_name: str, gate: Frozen, *, simulated: bool) -> Study:
    """Where a checkout's documents are judged: apart from those that people rate, and only once."""
    name = f"{pack_name} in CI" + " (simulated)" * simulated
    if gate.rubric != rubric.written():
        name += f" (rubric {digest(gate.rubric)[:6]})"
    defaults = {"simulated": simulated, "shape": studies.SHAPE, "publishable": False}
    study, is_new = Study.objects.get_or_create(name=name, defaults=defaults)
    if is_new:
        with frozen.damage_refused(gate.path):
            rubrics.install(study, gate.rubric)
    frozen.install(gate, study)
    return study


def is_for_ci(study: Study) -> bool:
    """Whether `study_for` made it. It only stores the judge's answers, so reports pass it by."""
    return not study.publishable and study.pack_id is None and bool(CI_NAME.search(study.name))


def store(study: Study, pack_name: str, documents: Sequence[Checked]) -> list[int]:
    """Make each document an item with its static checks. Returns the distinct items' ids."""
    for chunk in chunks(documents):
        items = [
            studies.item_for(study, pack_name, each.match.context.symbol, SYSTEM, each.match.text)
            for each in chunk
        ]
        with transaction.atomic():
            from_pack.store_items(study, items)
            cards = {}
            for each, item in zip(chunk, items, strict=True):
                each.item_id = item.pk
                cards[item.pk] = scorecards.card_for(item, each.results, in_project=True)
            scorecards.save(list(cards.values()))
    return sorted({each.item_id for each in documents if each.item_id})


def take_scores(scoring: Scoring, documents: Sequence[Checked]) -> None:
    """Give each of `documents` its ruling, criteria and objections from the `scoring`."""
    scores = {score.item_id: score for score in scoring.scores.all()}
    for each in documents:
        score = scores[each.item_id or 0]
        each.ruling = GateRuling(Decision(score.decision), score.composite, score.reason)
        each.criteria = score.criteria
        if scoring.rater and score.decision not in (Decision.PUBLISH, Decision.REJECT):
            each.objections = _objections(scoring.rater, score)


def _objections(rater: Rater, score: DocumentScore) -> list[str]:
    """What the judge's first run said of each weak criterion."""
    weak = [name for name, value in score.criteria.items() if value is None or value < WEAK]
    ratings = rater.ratings.filter(item=score.item_id, run="", repeat=0, criterion__name__in=weak)
    return [
        f"Judge, {rating.criterion} {rating}: {(rating.comment or rating.raw)[:LONGEST_REASONING]}"
        for rating in ratings.select_related("criterion").order_by("criterion__position")
    ]
