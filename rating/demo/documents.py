"""The demo's documents, scored by a simulated judge and rated by simulated people."""

import json
import random
import re

from django.db import transaction

from assay_site import jobs
from packs.store import named
from rating import from_pack
from rating.demo.people import leave_some
from rating.documentation import pack_scores
from rating.documentation.setups import Wish
from rating.models import Rater, Rating, Scoring, Study
from rating.pseudonyms import pseudonym
from rounds.demo.documents import PACK
from rounds.providers.scripted import Asked

PEOPLE = 3
REASONS = {
    1: "it says nothing of this code",
    2: "it is vague, or names something that the code lacks",
    3: "it gives the purpose and little else",
    4: "it is sound, with a small gap",
    5: "it is complete and plain",
}


def populate() -> None:
    """Score and rate the demo pack's simulated documents, unless they have a study already."""
    version = named(PACK)
    written = pack_scores.generations(version.pack)
    generation = next((each for each in written if each.round.simulated), None)
    if generation is None or from_pack.find_study(version.pack, simulated=True):
        return
    scoring = pack_scores.start_pack_scoring(version.pack, Wish(), generation=generation)
    jobs.wait(Scoring.objects.filter(pk=scoring.pk))
    _rate(scoring.study)


def judge(asked: Asked) -> str:
    """A script that goes by length and stray names. It knows the written rubric's criteria."""
    shown = dict(
        re.findall(r"(?s)<(code|output)-\w+>\n(.*?)\n</\1-", asked.messages[-1]["content"])
    )
    merits = _merits(shown.get("output", ""), shown.get("code", ""))
    chance = random.Random(shown.get("output", ""))
    answers = {}
    for name in asked.body["response_format"]["json_schema"]["schema"]["properties"]:
        level = _level(merits.get(name, 3) + chance.gauss(0.2, 0.35))
        answers[name] = {"reasoning": f"Simulated: {REASONS[level]}.", "verdict": str(level)}
    return json.dumps(answers)


def _merits(text: str, code: str) -> dict[str, float]:
    words = len(text.split())
    invents = any(name not in code for name in re.findall(r"`(\w+_\w+)`", text))
    is_vague = "helper" in text
    return {
        "accuracy": 1.2 if is_vague else 2.2 if invents else min(4.8, 2.6 + words / 22),
        "clarity": 2.0 if is_vague else min(4.7, 3.0 + words / 25),
        "consistency": 2.4 if is_vague or invents else 4.5,
    }


def _level(merit: float) -> int:
    return min(5, max(1, round(merit)))


@transaction.atomic
def _rate(study: Study) -> None:
    chance, criteria = random.Random(21), list(study.rubric.criteria.all())
    names = (f"{pseudonym(f'{study.name} {n}')} (simulated)" for n in range(PEOPLE))
    people = [Rater.objects.create(study=study, kind=Rater.Kind.HUMAN, name=n) for n in names]
    Rating.objects.bulk_create(
        Rating(
            item=item,
            criterion=criterion,
            rater=person,
            value=_level(_merits(item.text, item.code)[criterion.name] + chance.gauss(0, 0.6)),
        )
        for item in study.items.order_by("key")
        for criterion in criteria
        for person in people
    )
    leave_some(study)
