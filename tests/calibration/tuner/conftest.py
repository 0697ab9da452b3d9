import json
import random
import re

import pytest

from assay_site import jobs
from calibration.audits.verdicts import StudyAudit
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.models import Item
from tests.rating.studies import make_study, rate

FLAW = "Long replies are better."
TEMPLATE = f"{FLAW} Pass or fail?\n<reply>{{{{text}}}}</reply>"


def reply(number):
    """Half are right. Half are long, whether right or not."""
    words = f"Reply {number} is {'sound' if number % 2 else 'broken'}."
    return words + " And so on." * 3 * (number % 4 > 1)


def flawed_judge(asked):
    """It can tell right from wrong, but goes by length for as long as its prompt says to."""
    shown = re.findall(r"<reply>(.*?)</reply>", asked.text, re.S)[-1]
    return "pass" if ("so on" if FLAW in asked.text else "sound") in shown else "fail"


@pytest.fixture
def replies(background_jobs):
    study = make_study(items=0, criteria={"correct": "binary"})
    Item.objects.bulk_create(Item(study=study, key=f"item-{n}", text=reply(n)) for n in range(72))
    rate(study, "ann", [n % 2 for n in range(72)])
    return study


@pytest.fixture
def scores(db):
    """Three imported judges that see the truth through noise, each a level or two too harsh."""
    chance = random.Random(3)
    study = make_study(items=400, declared_random=True)
    truth = [chance.choice([2, 3, 4, 4, 5, 5]) for _ in range(400)]
    rate(study, "ann", truth[:300])
    for name in ("harsh", "hard", "stern"):
        said = [min(max(round(t - 1.5 + chance.gauss(0, 0.8)), 1), 5) for t in truth]
        rate(study, name, said, kind="judge")
    return study


def run(study, template, name="grader", model="openai:judge", **options):
    judge = Judge(model, name, template)
    return jobs.finish(lambda: start_run(study, judge, repeats=1, **options)).rater


def audits(study):
    study.refresh_from_db()
    found = StudyAudit(study, wait=True).calibration().value
    return {row["label"]: json.loads(json.dumps(row)) for row in found["judges"]}
