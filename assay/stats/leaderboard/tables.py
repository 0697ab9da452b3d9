"""The tables of a comparison."""

from collections import Counter
from collections.abc import Mapping, Sequence

from assay.figures import number
from assay.results import Estimate
from assay.stats.leaderboard.layout import Section
from assay.stats.leaderboard.rows import Change, Difference, Standing
from assay.stats.leaderboard.sentences import Units, finding, spent

MOST_CHANGES = 20
LONG = 12
_MARGIN = {True: "within", False: "beyond", None: "cannot say"}


def leaderboard(systems: Sequence[Standing], units: Units, basis: str | None) -> Section:
    """A row and a bar for each system. `basis` is the comparison's `cost_basis`."""

    def priced(amount: float | None, kind: str | None, on_frontier: bool | None) -> str:
        return spent(amount, kind) + " (frontier)" * bool(on_frontier)

    columns = {
        "Rank": ["–".join(map(str, dict.fromkeys(s.ranks))) for s in systems],
        "System": [s.system for s in systems],
        "Strength" if units.noun == "vote" else "Score": [units.score(s.score) for s in systems],
        "n": [f"{s.score.n:,}" if isinstance(s.score, Estimate) else "" for s in systems],
        "Could be best": ["yes" * s.could_be_best for s in systems],
        "Won-tied-lost": ["-".join(map(str, s.record or ())) for s in systems],
        "Missing": [f"{s.missing:,}" * bool(s.missing) for s in systems],
    }
    if any(s.pool for s in systems):
        columns["Set"] = [str(s.pool + 1) for s in systems]
    if basis:
        columns["Cost an item"] = [
            priced(getattr(s.spend, basis), basis, s.on_frontier) for s in systems
        ]
    if any(s.spend.at_your_prices is not None for s in systems):
        columns["At your prices"] = [
            priced(s.spend.at_your_prices, "cost", s.on_your_frontier) for s in systems
        ]
    scores = [s.score if isinstance(s.score, Estimate) else None for s in systems]
    low = min((score.low for score in scores if score), default=0)
    width = max((score.high for score in scores if score), default=1) - low or 1
    bars = [
        ((s.low - low) / width, (s.value - low) / width, (s.high - low) / width) if s else None
        for s in scores
    ]
    return _section("Leaderboard, with 95% intervals", columns)._replace(bars=bars)


def differences(
    rows: Sequence[Difference],
    units: Units,
    margin: float | None,
    changes: Mapping[str, Sequence[Change]],
) -> Section:
    """A row for each gap, with a column that counts each titled list of `changes`."""
    columns = {
        "System": [d.system for d in rows],
        "Difference": [units.gap(d.difference) for d in rows],
        "n": [f"{d.difference.n:,}" if isinstance(d.difference, Estimate) else "" for d in rows],
        "Finding": [finding(d) for d in rows],
        "Preferred": [Units(True, 0).score(d.win_chance) if d.win_chance else "" for d in rows],
        f"More {units.noun}s to settle": [_more(d.more_items) for d in rows],
    }
    if margin is not None:
        columns["Margin"] = [_MARGIN[d.within_margin] for d in rows]
        columns["More for the margin"] = [_more(d.more_for_margin) for d in rows]
    for title, found in changes.items():
        counts = Counter(change.system for change in found)
        columns[title] = [f"{counts[d.system]:,}" for d in rows]
    corrected = ", corrected for the number of systems" if len(rows) > 1 else ""
    title = f"Each system less {rows[0].against}{corrected}"
    return _section(title, columns)._replace(folded=len(rows) > LONG)


def changed(title: str, changes: Sequence[Change]) -> Section:
    """The largest of the `changes`, folded under a title that counts them all."""
    shown = sorted(changes, key=lambda change: -abs(change.after - change.before))[:MOST_CHANGES]
    part = f", of which {len(shown)} are shown" if len(changes) > len(shown) else ""
    rows = [[c.system, c.item, number(c.before), number(c.after)] for c in shown]
    return Section(
        f"{title}: {len(changes):,}{part}", ["System", "Item", "Before", "After"], rows, folded=True
    )


def sliced(name: str, parts: Mapping[str, Sequence[Standing]], units: Units) -> Section:
    """A folded table of the scores in `parts`, which are by label of the column `name`."""
    rows = [
        [label, s.system, units.score(s.score), f"{s.score.n:,}", "yes" * s.could_be_best]
        for label, systems in parts.items()
        for s in systems
        if isinstance(s.score, Estimate)
    ]
    return Section(f"By {name}", [name, "System", "Score", "n", "Could be best"], rows, folded=True)


def _more(count: int | None) -> str:
    return f"about {count:,}" if count else ""


def _section(title: str, columns: Mapping[str, Sequence[str]]) -> Section:
    used = {name: cells for name, cells in columns.items() if any(cells)}
    return Section(title, list(used), list(zip(*used.values(), strict=True)))
