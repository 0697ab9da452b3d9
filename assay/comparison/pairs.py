"""Which pairs of outputs are most worth a person's vote."""

import heapq
import random
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from assay.stats.leaderboard.result import Comparison

#: Even a settled pair gets a vote in the end, once the doubtful ones have had theirs.
LEAST_DOUBT = 1e-3


class Pair(NamedTuple):
    item: str
    system: str
    system_b: str


def least_sure_pairs(comparison: Comparison) -> list[tuple[str, str, float]]:
    """Each pair of systems with the chance that its order is wrong, the least sure first."""
    names = [standing.system for standing in comparison.systems]
    pairs = [
        (names[a], names[b], float(comparison.doubt[a, b]))
        for a, b in combinations(range(len(names)), 2)
    ]
    return sorted(pairs, key=lambda pair: -pair[2])


def pairs_to_rate(
    outputs: Mapping[str, Collection[str]],
    count: int,
    comparison: Comparison | None = None,
    *,
    rated: Iterable[tuple[str, str, str]] = (),
    seed: int = 0,
) -> list[Pair]:
    """Up to `count` pairs of outputs, shared among pairs of systems by how unsure their order is.

    `outputs` maps each item to the systems that answered it. A pair that `comparison` does not
    know is wholly unsure. `rated` lists the item and systems of pairs not to give again. The first
    pairs link all the systems, so that the votes can rank them. Items and sides are drawn at
    random, by `seed`, and never by score, which would bias the votes.
    """
    rng = random.Random(seed)
    doubts = {frozenset(p[:2]): p[2] for p in least_sure_pairs(comparison)} if comparison else {}
    answered: dict[str, set[str]] = {}
    for item, systems in outputs.items():
        for system in systems:
            answered.setdefault(system, set()).add(item)
    done: dict[frozenset[str], set[str]] = {}
    for item, *both in rated:
        done.setdefault(frozenset(both), set()).add(item)
    linked = {system: {system} for system in answered}
    queue = [
        (-max(doubts.get(frozenset(both), 0.5), LEAST_DOUBT), rng.random(), 0, both)
        for both in combinations(sorted(answered), 2)
    ]
    queue.sort()
    for place, (doubt, luck, _, (a, b)) in enumerate(queue):
        if linked[a] is not linked[b] and not answered[a].isdisjoint(answered[b]):
            joined = linked[a] | linked[b]
            linked |= dict.fromkeys(joined, joined)
            queue[place] = (doubt - 1, luck, 0, (a, b))
    heapq.heapify(queue)
    chosen: list[Pair] = []
    while queue and len(chosen) < count:
        _, luck, given, (a, b) = heapq.heappop(queue)
        used = done.setdefault(frozenset((a, b)), set())
        if free := sorted(answered[a] & answered[b] - used):
            used.add(item := rng.choice(free))
            chosen.append(Pair(item, *rng.sample((a, b), 2)))
            doubt = max(doubts.get(frozenset((a, b)), 0.5), LEAST_DOUBT)
            heapq.heappush(queue, (-doubt / (given + 2), luck, given + 1, (a, b)))
    return chosen
