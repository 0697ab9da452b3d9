"""A simulated benchmark to compare: five systems answer the same sums, at different costs."""

import random
from collections.abc import Callable
from functools import partial
from statistics import NormalDist

from django.db import transaction

from assay_site import jobs
from assay_site.comparison import Question
from calibration.models import Prices
from calibration.systems.pairs import make_pairs
from calibration.systems.stored import StudySystems
from rating.demo import content, people
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.queue import members

NAME = "order-totals-demo"
#: Each system's skill, the price that its provider reports for a million tokens, and its wordiness.
SYSTEMS = {
    "simulated:large": (1.25, 12.0, 90),
    "simulated:medium": (1.15, 3.0, 70),
    "simulated:medium-new-prompt": (0.95, 3.0, 45),
    "simulated:older": (0.4, 8.0, 110),
    "simulated:small": (0.1, 0.5, 60),
}
#: The new prompt's planted fault is a weakness at one topic.
WEAK = ("simulated:medium-new-prompt", "discounts")
BASELINE = "simulated:medium"
TOPICS = ("plain", "shipping", "discounts")
GOODS = ("mugs", "lamps", "notebooks", "cables", "posters", "plants")
JUDGE = "simulated:totals-judge"
CASES, PAIRS, REVIEWED = 150, 60, 70


def populate(show: Callable[[str], None]) -> None:
    """Make and judge the benchmark unless it exists, and `show` which system leads."""
    if not Study.objects.filter(name=NAME).exists():
        with transaction.atomic():
            source = _benchmark()
            _review(source)
            voted = _vote(source)
        for each in filter(None, (source, voted)):
            jobs.finish(partial(start_run, each, Judge(JUDGE), repeats=1, only_rated=True))
    study = Study.objects.get(name=NAME)
    if not study.simulated:
        return
    asked = StudySystems(study, wait=True)
    for question in (Question(baseline=BASELINE), Question()):
        page = asked.page(question).value
    if "comparison" in page:
        show(f"{study} (simulated): {page['comparison']['sentence']}")


def _benchmark() -> Study:
    chance = random.Random(31)
    study = Study.objects.create(name=NAME, simulated=True, sample_size=REVIEWED, raters_per_item=2)
    criterion = content.ask(study, "correct", "Is the total right?", "binary")
    items, passes = [], []
    for number in range(1, CASES + 1):
        case, topic, hardness = f"order-{number:03}", TOPICS[number % 3], chance.gauss(0, 1)
        order = chance.choice(GOODS), chance.randint(3, 19), chance.randint(4, 40)
        for system, (skill, price, words) in SYSTEMS.items():
            skill -= 1.6 * ((system, topic) == WEAK)
            passes.append(chance.random() < NormalDist(hardness, 0.5).cdf(skill))
            asked, text = _written(
                topic, *order, slip=0 if passes[-1] else chance.choice([-10, 10])
            )
            read, wrote = 200 + len(asked) // 4, round(words * chance.uniform(0.7, 1.3))
            cost = round((read + 4 * wrote) * price / 1e6, 6)
            extra = {"topic": topic, "cost": cost, "input_tokens": read, "output_tokens": wrote}
            shown = {"system": system, "input": asked, "text": text, "extra": extra}
            items.append(Item(study=study, key=f"{case}/{system}", group=case, **shown))
    check = study.raters.create(kind=Rater.Kind.CHECK, name="exact total")
    Rating.objects.bulk_create(
        Rating(item=item, criterion=criterion, rater=check, value=passed)
        for item, passed in zip(Item.objects.bulk_create(items), passes, strict=True)
    )
    # An owner who hosts the small one, and has a deal on the large.
    yours = {system: [price, 4 * price] for system, (_, price, _) in SYSTEMS.items()}
    yours |= {"simulated:large": [2, 8], "simulated:small": [0.1, 0.1]}
    Prices.objects.create(study=study, by_system=yours)
    study.touch()
    return study


def _written(topic: str, goods: str, count: int, each: int, slip: int) -> tuple[str, str]:
    """The question, and an answer whose product is out by `slip`."""
    product = count * each + slip
    terms, step, total = {
        "plain": ("", "", product),
        "shipping": (" Shipping is $7.", "Shipping adds $7.\n", product + 7),
        "discounts": (" They have a $2 voucher.", "The voucher takes off $2.\n", product - 2),
    }[topic]
    asked = f"A customer orders {count} {goods} at ${each} each.{terms} What is the total?"
    return asked, f"The {goods} cost {count} x ${each} = ${product}.\n{step}Total: ${total}"


def _review(study: Study) -> None:
    """Simulated people work a sample of the totals out for themselves."""
    chance = random.Random(33)
    right = dict(Rating.objects.filter(item__study=study).values_list("item", "value"))

    def opinion(item_id: int, slip: float) -> float:
        return float(bool(right[item_id]) != (chance.random() < slip))

    people.rate(members.invite(study), [0.02, 0.04], opinion, chance)


def _vote(source: Study) -> Study | None:
    """Simulated people prefer the right total, and call two alike a tie."""
    if Study.objects.filter(name=f"{NAME}-pairs").exists():
        return None
    chance, study = random.Random(32), make_pairs(StudySystems(source), PAIRS).study
    right = Rating.objects.filter(item__study=source, value=1).values_list("item__text", flat=True)
    right_texts, pairs = set(right), study.items.in_bulk()

    def opinion(item_id: int, slip: float) -> int:
        if chance.random() < slip:
            return chance.choice([Criterion.FIRST, Criterion.SECOND])
        first, second = (
            text in right_texts for text in (pairs[item_id].text, pairs[item_id].text_b)
        )
        return Criterion.TIE if first == second else Criterion.FIRST if first else Criterion.SECOND

    people.rate(members.invite(study), [0.05, 0.1], opinion, chance)
    return study
