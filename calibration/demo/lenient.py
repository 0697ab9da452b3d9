"""A simulated study to correct: a lenient judge sees every item, and people a random quarter."""

import random

from django.db import transaction

from rating import sampler
from rating.demo import content, people
from rating.models import Criterion, Item, Rater, Rating, Study
from rating.pseudonyms import pseudonym

NAME = "answer-checks-demo"
JUDGE = "simulated:lenient-judge"
#: How often each system is right.
SYSTEMS = {"simulated:steady": 0.76, "simulated:wordy": 0.55}
ITEMS, SAMPLE, PEOPLE = 640, 160, 3
#: How often the judge passes a wrong reply and a right one, and how often a person slips.
PASSES, SLIPS = {False: 0.35, True: 0.98}, 0.05


@transaction.atomic
def make() -> None:
    """Store the study with its sample and ratings, unless one has its name."""
    if Study.objects.filter(name=NAME).exists():
        return
    chance, topics = random.Random(21), content.topics()
    study = Study.objects.create(
        name=NAME,
        simulated=True,
        shape="orchestrate.rag",
        sample_size=SAMPLE,
        raters_per_item=PEOPLE,
    )
    criterion = content.ask(study, "correct", "Does it agree with the article?", "binary")
    items, truths = [], []
    for number in range(ITEMS):
        system, topic = list(SYSTEMS)[number % len(SYSTEMS)], chance.choice(topics)
        truths.append(chance.random() < SYSTEMS[system])
        text = content.reply(topic, 3 if truths[-1] else 1, chance.randint(0, 2), chance)
        shown = {"input": topic.question, "context": topic.article, "text": text}
        items.append(Item(study=study, key=f"reply-{number + 1:03}", system=system, **shown))
    right = {item.pk: t for item, t in zip(Item.objects.bulk_create(items), truths, strict=True)}
    sampler.draw(study)
    Rating.objects.bulk_create(_ratings(study, criterion, right, chance))
    people.leave_some(study)


def _ratings(
    study: Study, criterion: Criterion, right: dict[int, bool], chance: random.Random
) -> list[Rating]:
    judge, ratings = study.raters.create(kind=Rater.Kind.JUDGE, name=JUDGE, model=JUDGE), []
    for item, is_right in right.items():
        passed = chance.random() < PASSES[is_right]
        reason = "It reads as a confident, plausible answer." if passed else content.REASONS[1]
        ratings.append(Rating(item_id=item, rater=judge, value=float(passed), comment=reason))
    drawn = list(study.items.filter(drawn=True).order_by("pk").values_list("pk", flat=True))
    for number in range(PEOPLE):
        name = f"{pseudonym(f'{NAME} {number}')} (simulated)"
        person = study.raters.create(kind=Rater.Kind.HUMAN, name=name)
        for item in drawn:
            value = float(right[item] != (chance.random() < SLIPS))
            ratings.append(Rating(item_id=item, rater=person, value=value))
    for rating in ratings:
        rating.criterion = criterion
    return ratings
