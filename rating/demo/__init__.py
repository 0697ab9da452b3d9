"""The demo's studies. Every rating in them comes from a seeded mechanism."""

import random
from collections.abc import Callable

from django.db import transaction

from assay_site.addresses import link_to
from packs.models import StoredPack
from rating import from_pack, queue
from rating.demo import documents, people, replies
from rating.models import Rater, Rating, Study
from rating.queue import members

PACK = "chore-recurrence"
JUDGE = "simulated:code-reader"
LEFT_TO_RATE = 20


def populate(show: Callable[[str], None]) -> None:
    with transaction.atomic():
        _rate_attempts()
        if not Study.objects.filter(name=replies.PAIRED).exists():
            replies.paired()
        if not Study.objects.filter(name=replies.SCALED).exists():
            queue.queue_more(replies.scaled(), LEFT_TO_RATE)
    documents.populate()
    study = Study.objects.get(name=replies.SCALED)
    if study.simulated and (invite := next((i for i in study.invites.all() if i.is_open), None)):
        show(f"Try rating, in a simulated study with items left: {link_to(invite.path)}")


def _rate_attempts() -> None:
    """People mostly come to the hidden check's verdict, but now and then miss a wrong row.

    A judge that only reads the code misses many more.
    """
    pack = StoredPack.objects.filter(name=PACK).first()
    if pack is None or pack.studies.filter(simulated=True).exists():
        return
    if not (sent := from_pack.send_one(pack, simulated=True)):
        return
    chance = random.Random(13)
    verdicts = Rating.objects.filter(item__study=sent.study, rater__kind=Rater.Kind.CHECK)
    passed = dict(verdicts.values_list("item", "value"))

    def opinion(item_id: int, slip: float) -> float:
        slipped = chance.random() < (slip / 3 if passed[item_id] else slip)
        return float(bool(passed[item_id]) != slipped)

    judge = sent.study.raters.create(kind=Rater.Kind.JUDGE, name=JUDGE, model=JUDGE)
    Rating.objects.bulk_create(
        Rating(item_id=item, criterion_id=criterion, rater=judge, value=opinion(item, 0.45))
        for item, criterion in verdicts.order_by("item").values_list("item", "criterion")
    )
    people.rate(members.invite(sent.study), [0.08, 0.12, 0.2], opinion, chance)
