"""A scoring's decisions, counted and put in a sentence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from assay import stats
from assay.chunks import chunks
from assay_site.plurals import count
from rating.models import DocumentScore, Study
from rating.scoring.composite import Decision

MOST_SYSTEMS = 20
WORDS = {
    Decision.REVISE: "to revise",
    Decision.ESCALATE: "to escalate",
    Decision.REJECT: "rejected",
    Decision.UNSCORED: "unscored",
}


def summarise(study: Study, scores: Sequence[DocumentScore]) -> dict[str, Any]:
    """Counts, and the mean composite and share published, overall and for each system."""
    by_system = defaultdict(list)
    for chunk in chunks(scores):
        by_item = {score.item_id: score for score in chunk}
        items = study.items.filter(pk__in=by_item).values_list("pk", "key", "system", "group")
        for pk, key, system, group in items:
            by_system[system].append((key, group or f"item {key}", by_item[pk]))
    largest = sorted(by_system, key=lambda name: (-len(by_system[name]), name))[:MOST_SYSTEMS]
    systems = [{"system": name} | _figures(by_system[name]) for name in sorted(largest)]
    return _figures([row for rows in by_system.values() for row in rows]) | {"systems": systems}


def _figures(rows: list[tuple[str, str, DocumentScore]]) -> dict[str, Any]:
    rows = sorted(rows, key=lambda row: row[0])
    groups, scores = [row[1] for row in rows], [row[2] for row in rows]
    composites = [score.composite for score in scores]
    published = [
        s.decision == Decision.PUBLISH if s.composite is not None else None for s in scores
    ]
    return {
        "documents": len(rows),
        "decisions": counted(score.decision for score in scores),
        "composite": stats.mean(composites, scale=(0, 100), groups=groups).as_json(),
        "published": stats.share(published, groups=groups).as_json(),
    }


def counted(decisions: Iterable[str]) -> dict[str, int]:
    """How many there are of each decision, with a 0 for any that does not occur."""
    counts = Counter(decisions)
    return {decision.value: counts[decision] for decision in reversed(Decision)}


def headline(decisions: Mapping[str, int], *, judged: bool) -> str:
    """The counts of `decisions` in a sentence. Unless `judged`, none can have been published."""
    documents = count(sum(decisions.values()), "document")
    if not judged:
        return (
            f"The static checks reject {decisions['reject']:,} of {documents}. "
            "Without a judge, none can be cleared to publish."
        )
    rest = ", ".join(f"{decisions[d]:,} {words}" for d, words in WORDS.items() if decisions[d])
    return (
        f"{decisions['publish']:,} of {documents} may be published.{rest and f' The rest: {rest}.'}"
    )
