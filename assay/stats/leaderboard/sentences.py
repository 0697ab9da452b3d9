"""A comparison in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from assay import figures
from assay.results import CannotCheck, Estimate
from assay.stats.intervals import Result
from assay.stats.leaderboard.rows import Difference, Standing

MOST_NAMED = 5
#: Ends the note by which a stored comparison says that its sample is groups.
IN_NEW_GROUPS = "must come in new groups."


@dataclass(frozen=True)
class Units:
    """How a comparison's numbers are written. `noun` is "item" or "vote"."""

    percent: bool
    digits: int
    noun: str = "item"

    @property
    def in_points(self) -> bool:
        """Whether a margin is a share of 1."""
        return self.percent or self.noun == "vote"

    def score(self, result: Result) -> str:
        """As "74.4% [70.4, 78.0]"."""
        if isinstance(result, CannotCheck):
            return "cannot check"
        value, low, high = result.figures(percent=self.percent, digits=self.digits)
        return f"{value} [{low}, {high}]"

    def gap(self, result: Result) -> str:
        """As "-9.4 points [-12.8, -6.0]"."""
        ahead = isinstance(result, Estimate) and result.value > 0
        return "+" * ahead + self.score(result).replace("%", " points")

    def amount(self, size: float) -> str:
        """A margin, as "2 points"."""
        if self.in_points:
            return f"{size * 100:g} point{'' if math.isclose(size, 0.01) else 's'}"
        return figures.number(size, 6)

    def count(self, number: int, adjective: str = "") -> str:
        return counted(number, f"{adjective} {self.noun}".strip())


def counted(number: int, noun: str) -> str:
    """A number with its regular noun, as in "1,200 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c". A long list ends with how many others there are."""
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def spent(amount: float | None, basis: str | None = "cost") -> str:
    """A cost to three figures or to the cent, or a number of tokens."""
    if basis == "tokens" and amount is not None:
        return f"{figures.number(amount, 1)} tokens"
    return figures.dollars(amount)


def cheapest(systems: Sequence[Standing], basis: str | None) -> Standing | None:
    """The cheapest of those that could be best and whose cost is known."""
    known = [s for s in _contenders(systems) if basis and _spend(s, basis) is not None]
    return min(known, key=lambda s: getattr(s.spend, basis or "cost"), default=None)


def none_passed(systems: Sequence[Standing], units: Units, lower_is_better: bool) -> bool:
    """Whether the scores are pass rates, and all of them are 0."""
    values = {s.score.value for s in systems if isinstance(s.score, Estimate)}
    return units.percent and not lower_is_better and values == {0}


def answer(
    systems: Sequence[Standing], units: Units, basis: str | None, lower_is_better: bool
) -> str:
    """Who leads, who cannot be told from the leader, and which of those is cheapest."""
    if not systems:
        return f"There are no {'votes' if units.noun == 'vote' else 'results'} to compare."
    leader = systems[0]
    if isinstance(leader.score, CannotCheck):
        return f"The systems cannot be ranked. {leader.score.reason}"
    if pools := max(s.pool for s in systems):
        firsts = {s.pool: s.system for s in reversed(systems)}
        return (
            f"The systems fall into {pools + 1} sets that never met, so none can be called best. "
            f"{listed([firsts[pool] for pool in sorted(firsts)])} each come first in their own."
        )
    strength = "a strength of " if units.noun == "vote" else ""
    score = f"{strength}{units.score(leader.score)} on {units.count(leader.score.n)}"
    others = [s for s in systems[1:] if isinstance(s.score, Estimate)]
    unranked = [s.system for s in systems if isinstance(s.score, CannotCheck)]
    rest = f" There is too little to rank {listed(unranked)}." if unranked else ""
    if not others:
        return f"{leader.system} has {score}.{rest or ' There is no other system.'}"
    if not (rivals := _contenders(others)):
        beaten = others[0].system if len(others) == 1 else f"the other {len(others)}"
        shown = f"is shown better than {beaten}"
        if leader.ranks[1] > 1 + len(unranked):  # Some were beaten by another, and not by it.
            shown = "no other could be best"
        return f"{leader.system} leads with {score}, and {shown}.{rest}"
    costs = _cheapest(systems, units, basis, "cheapest" if basis == "cost" else "most sparing")
    costs += _cheapest(systems, units, "at_your_prices", "cheapest at your prices")
    level = [math.isclose(getattr(s.score, "value", math.nan), leader.score.value) for s in others]
    if all(level) and len(rivals) == len(others):
        names = listed([s.system for s in (leader, *others)])
        own = {(units.score(s.score), getattr(s.score, "n", 0)) for s in (leader, *others)}
        score += f" (the interval and count are {leader.system}'s)" * (len(own) > 1)
        if not none_passed(systems, units, lower_is_better):
            return f"{names} scored the same: {score}.{costs}{rest}"
        nobody = "None that can be ranked" if unranked else "No system"
        return f"{nobody} passed anything: {names} scored {score}.{rest}"
    return (
        f"{leader.system} {'shares the lead' if level[0] else 'leads'} with {score}, "
        f"{'and' if level[0] else 'but'} "
        f"{listed([s.system for s in rivals])} cannot be told from it.{costs}{rest}"
    )


def against_baseline(differences: Sequence[Difference], units: Units) -> str:
    """A sentence that sorts the systems by their finding. A lone one also gets its gap."""
    if len(differences) == 1 and isinstance(gap := differences[0].difference, Estimate):
        (only,) = differences
        return f"Against {only.against}, {only.system} is {finding(only)}: {units.gap(gap)}."
    kinds: dict[str, list[str]] = {}
    for each in differences:
        kinds.setdefault(finding(each), []).append(each.system)
    parts = [f"{listed(names)} {_is(names)} {kind}" for kind, names in kinds.items()]
    return f"Against {differences[0].against}: {'; '.join(parts)}."


def on_margin(differences: Sequence[Difference], margin: float, units: Units) -> str:
    """Which systems are shown within `margin` of the baseline, and which are undecided."""
    shown = [d.system for d in differences if d.within_margin]
    claim = f"no worse than {differences[0].against} by more than {units.amount(margin)}"
    sentence = (
        f"{listed(shown)} {_is(shown)} shown {claim}." if shown else f"None is shown {claim}."
    )
    if undecided := [d.system for d in differences if d.within_margin is None]:
        sentence += f" For {listed(undecided)}, the data cannot say."
    return sentence


def advice(differences: Sequence[Difference], units: Units) -> str:
    """About the open gap that is the quickest to settle."""
    open_gaps = [(d.more_items, d.system, d.against) for d in differences if d.more_items]
    if not open_gaps:
        return ""
    more, system, against = min(open_gaps)
    return (
        f"If the gap between {against} and {system} is as large as it looks, about "
        f"{units.count(more, 'more')} would settle it, four times in five."
    )


def finding(difference: Difference) -> str:
    """What a difference shows, in the few words of a table's cell."""
    if isinstance(difference.difference, CannotCheck):
        return "not comparable"
    if not difference.settled:
        return "not shown to differ"
    return "shown worse" if difference.worse else "shown better"


def _contenders(systems: Sequence[Standing]) -> list[Standing]:
    return [s for s in systems if s.could_be_best and isinstance(s.score, Estimate)]


def _is(names: Sequence[str]) -> str:
    return "is" if len(names) == 1 else "are"


def _spend(standing: Standing, basis: str) -> float | None:
    return getattr(standing.spend, basis)


def _cheapest(systems: Sequence[Standing], units: Units, basis: str | None, word: str) -> str:
    best = cheapest(systems, basis)
    if best is None or basis is None:
        return ""
    unknown = [s.system for s in _contenders(systems) if _spend(s, basis) is None]
    amounts = [_spend(s, basis) for s in _contenders(systems)]
    if len(amounts) > 1 and len(set(amounts)) == 1:
        yours = " at your prices" * (basis == "at_your_prices")
        verb = "uses" if basis == "tokens" else "costs"
        return f" Each {verb} {spent(amounts[0], basis)} an item{yours}."
    but = f", though that is unknown for {listed(unknown)}" if unknown else ""
    said = f" Of these, {best.system} is {word}: {spent(_spend(best, basis), basis)} an item{but}."
    own, lead = best.score, systems[0].score
    # On a few items, even a system that fails them all cannot be told from the leader.
    is_far = (
        isinstance(own, Estimate)
        and isinstance(lead, Estimate)
        and not lead.low <= own.value <= lead.high
    )
    return f"{said} But it scored {units.score(own)}." if is_far else said
