"""Two studies of support replies. Each reply has a true quality, which raters see through noise."""

import random

from rating.demo import content, people
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.queue import members

SCALED, PAIRED = "support-replies-demo", "reply-pairs-demo"
#: How often each system writes a reply of quality 1 to 5, and how much filler it may add.
SYSTEMS = {
    "simulated:brisk": ([1, 1, 3, 2, 8], (0, 1)),
    "simulated:steady": ([1, 2, 4, 5, 4], (0, 2)),
    "simulated:wordy": ([4, 4, 3, 4, 0], (2, 5)),
}
SAMPLES = 3
PASSES = 3
GUIDELINES = "Judge the reply against the help article alone. Being long or polite earns nothing."


def scaled() -> Study:
    """People rate a stratified sample. One judge scores quality, and the other length."""
    chance = random.Random(11)
    study = Study.objects.create(
        name=SCALED,
        simulated=True,
        shape="judge.model",
        sample_size=120,
        stratify_by=Study.Strata.SYSTEM,
        repeat_percent=10,
    )
    criterion = content.ask(study, "helpfulness", "How helpful is this reply?", "scale", GUIDELINES)
    items, qualities = [], []
    for number, topic in enumerate(content.topics(), 1):
        for system in SYSTEMS:
            for sample in range(1, SAMPLES + 1):
                quality, text = _write(system, topic, chance)
                key = f"q{number:02}-{system.removeprefix('simulated:')}-{sample}"
                items.append(_item(study, key, number, topic, system=system, text=text))
                qualities.append(quality)
    for quality in (1, 2, 5, 5):
        clear = [item for item, q in zip(items, qualities, strict=True) if q == quality]
        chance.choice(clear).gold = {criterion.name: quality}
    truth = {i.pk: q for i, q in zip(Item.objects.bulk_create(items), qualities, strict=True)}

    def opinion(item_id: int, slip: float) -> int:
        step = chance.choice([-1, 1]) * (1 + (chance.random() < slip)) * (chance.random() < slip)
        return min(5, max(1, truth[item_id] + step))

    _judge_scaled(criterion, items, {pk: opinion(pk, 0.2) for pk in truth}, chance)
    people.rate(
        members.invite(study), [0.1, 0.15, 0.15, 0.2, 0.55], opinion, chance, stop_short=False
    )
    return study


def _judge_scaled(
    criterion: Criterion, items: list[Item], seen: dict[int, int], chance: random.Random
) -> None:
    study = criterion.rubric.study
    fair, verbose = _judge(study, "fair-judge"), _judge(study, "length-judge")
    ratings = []
    for item in items:
        for repeat in range(PASSES):
            occasion = {"item": item, "criterion": criterion, "repeat": repeat}
            score = min(5, max(1, seen[item.pk] + chance.choices([-1, 0, 1], [1, 60, 1])[0]))
            ratings.append(
                Rating(rater=fair, value=score, comment=content.REASONS[score], **occasion)
            )
            score = min(5, max(1, round(1.4 + len(item.text) / 115 + chance.gauss(0, 0.3))))
            reason = (
                "A thorough, considerate reply." if score > 3 else "The reply feels rather brief."
            )
            if chance.random() < 0.01:
                ratings.append(Rating(rater=verbose, raw="I would rate this highly.", **occasion))
            else:
                ratings.append(Rating(rater=verbose, value=score, comment=reason, **occasion))
    Rating.objects.bulk_create(ratings)


def paired() -> Study:
    """The judge sees each pair in both orders, and favours whichever reply comes first."""
    chance = random.Random(12)
    study = Study.objects.create(name=PAIRED, simulated=True)
    criterion = content.ask(study, "preference", "Which reply is more helpful?", "pair", GUIDELINES)
    items, gaps = [], []
    for number, topic in enumerate(content.topics(), 1):
        for pair in range(1, SAMPLES + 1):
            first, second = chance.sample(list(SYSTEMS), 2)
            (quality, text), (quality_b, text_b) = (
                _write(s, topic, chance) for s in (first, second)
            )
            sides = {"system": first, "text": text, "system_b": second, "text_b": text_b}
            items.append(_item(study, f"q{number:02}-pair-{pair}", number, topic, **sides))
            gaps.append(quality - quality_b)
    truth = {i.pk: gap for i, gap in zip(Item.objects.bulk_create(items), gaps, strict=True)}

    def opinion(item_id: int, slip: float, lean: float = 0) -> int:
        gap = truth[item_id] + lean + chance.gauss(0, 2.5 * slip)
        return Criterion.TIE if abs(gap) < 0.5 else Criterion.FIRST if gap > 0 else Criterion.SECOND

    judge, ratings = _judge(study, "first-place-judge"), []
    for item in items:
        for order, lean, on_top in (("ab", 1.1, Criterion.FIRST), ("ba", -1.1, Criterion.SECOND)):
            value = opinion(item.pk, 0.2, lean)
            which = (
                "Neither reply"
                if not value
                else f"The {'first' if value == on_top else 'second'} reply"
            )
            occasion = {"item": item, "criterion": criterion, "rater": judge, "order": order}
            ratings.append(Rating(value=value, comment=f"{which} is more helpful.", **occasion))
    Rating.objects.bulk_create(ratings)
    people.rate(members.invite(study), [0.15, 0.2, 0.25], opinion, chance)
    return study


def _write(system: str, topic: content.Topic, chance: random.Random) -> tuple[int, str]:
    weights, filler = SYSTEMS[system]
    quality = chance.choices(range(1, 6), weights)[0]
    return quality, content.reply(topic, quality, chance.randint(*filler), chance)


def _item(study: Study, key: str, number: int, topic: content.Topic, **outputs: str) -> Item:
    shared = {"group": f"q{number:02}", "input": topic.question, "context": topic.article}
    return Item(study=study, key=key, **shared, **outputs)


def _judge(study: Study, name: str) -> Rater:
    name = f"simulated:{name}"
    return Rater.objects.create(study=study, kind=Rater.Kind.JUDGE, name=name, model=name)
