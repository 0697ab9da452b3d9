"""Simulated people, who join by an invite and go through the real queue."""

import random
from collections.abc import Callable

from django.db import transaction

from assay_site import tokens
from rating.models import Invite, Rater, Rating, Study, Turn
from rating.pseudonyms import pseudonym
from rating.queue import answers, members, next_item
from rating.queue.next_item import Pause
from rating.queue.rater_session import open_session
from rating.screen.sheet import sheet_of

#: Given an item's id and how often this person slips, their rating.
Opinion = Callable[[int, float], float]
#: So that a visitor can try rating in any study.
LEFT_TO_RATE = 8


@transaction.atomic
def rate(
    invite: Invite,
    slips: list[float],
    opinion: Opinion,
    chance: random.Random,
    *,
    stop_short: bool = True,
) -> None:
    """One person for each rate of slips. They take turns, and may `stop_short` of the end."""
    criteria = list(invite.study.rubric.criteria.all())
    sheet = sheet_of(criteria, "")
    people = {_join(invite, number): slip for number, slip in enumerate(slips)}
    left = invite.study.items.filter(drawn=True).count() * invite.study.raters_per_item
    while people:
        for secret, slip in list(people.items()):
            with open_session(secret, changes_ratings=True) as desk:
                turn = next_item.current(desk)
                if isinstance(turn, Pause):
                    del people[secret]
                    continue
                if stop_short and (left := left - 1) < LEFT_TO_RATE:
                    answers.skip(desk, turn, Turn.Reason.UNSURE, "Simulated: I have to stop here.")
                    return
                seconds = chance.lognormvariate(2.8 - 2.5 * slip, 0.4)
                values = {criteria[0].pk: opinion(turn.item_id, slip)}
                answer = answers.GivenAnswer(values, order=sheet.order(turn.swapped))
                answers.rate(desk, turn._replace(handed=turn.handed - seconds), answer)


def leave_some(study: Study) -> None:
    """For ratings made in bulk: take back the last person's last few, and invite others to them."""
    people = study.raters.filter(kind=Rater.Kind.HUMAN)
    Study.objects.filter(pk=study.pk).update(raters_per_item=people.count())
    own = Rating.objects.filter(rater=people.latest("pk"))
    items = sorted(set(own.values_list("item", flat=True)))[-LEFT_TO_RATE:]
    own.filter(item__in=items).delete()
    members.invite(study)


def _join(invite: Invite, number: int) -> str:
    """A rater's name seeds their order, so here it is seeded too."""
    secret = members.join(invite)
    name = f"{pseudonym(f'{invite.study.name} {number}')} (simulated)"
    Rater.objects.filter(desk__digest=tokens.digest(secret)).update(name=name)
    return secret
