"""A simulated study whose judges rank replies well but mark them too low, and are then mended."""

import random
from collections.abc import Callable

from django.db import transaction
from rich.console import RenderableType

from assay_site import jobs
from calibration.tuner.job import start_tuning
from rating.demo import content
from rating.demo.people import leave_some
from rating.models import Item, Rater, Rating, Study
from rating.pseudonyms import pseudonym

NAME = "harsh-judges-demo"
ITEMS = 200
#: The second writes more of the good replies.
SYSTEMS = ("simulated:wordy", "simulated:steady")
#: How many levels too low each judge marks, and its noise.
JUDGES = {"simulated:harsh-judge": (1.6, 0.7), "simulated:stern-judge": (1.8, 0.9)}


def populate(show: Callable[[RenderableType], None]) -> None:
    """Make the study and tune its judges, unless it exists, and `show` the outcome."""
    if not Study.objects.filter(name=NAME).exists():
        study = _study()
        tuning = jobs.finish(lambda: start_tuning(study, by="the demo"))
        show(f"{NAME} (simulated): {tuning.result['sentence'] if tuning.result else tuning.error}")


@transaction.atomic
def _study() -> Study:
    chance, topics = random.Random(5), content.topics()
    study = Study.objects.create(name=NAME, simulated=True, shape="judge.model")
    criterion = content.ask(study, "helpfulness", "Does it help the customer?", "scale")
    qualities, items = chance.choices([1, 2, 3, 4, 5], [1, 2, 5, 8, 6], k=ITEMS), []
    for number, quality in enumerate(qualities, 1):
        topic = chance.choice(topics)
        shown = {"input": topic.question, "text": content.reply(topic, quality, 0, chance)}
        system = SYSTEMS[quality + number % 3 > 4]
        items.append(Item(study=study, key=f"reply-{number:03}", system=system, **shown))
    Item.objects.bulk_create(items)
    people = {f"{pseudonym(f'{NAME} {number}')} (simulated)": (0, 0.4) for number in range(3)}
    for name, (lower, noise) in (people | JUDGES).items():
        kind = Rater.Kind.JUDGE if name in JUDGES else Rater.Kind.HUMAN
        rater = study.raters.create(kind=kind, name=name, version=int(name in JUDGES))
        said = (round(quality - lower + chance.gauss(0, noise)) for quality in qualities)
        Rating.objects.bulk_create(
            Rating(item=item, criterion=criterion, rater=rater, value=min(max(value, 1), 5))
            for item, value in zip(items, said, strict=True)
        )
    leave_some(study)
    return study
