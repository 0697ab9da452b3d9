import json
import re

import pytest

from rating.models import Criterion, Item, Rubric, Study

LEVELS = {
    "scale": [
        {"value": n, "label": label, "description": f"A {label} response."}
        for n, label in enumerate(["wrong", "weak", "fair", "good", "fine"], 1)
    ],
    "binary": [{"value": 0, "label": "Fail"}, {"value": 1, "label": "Pass"}],
    "pair": [{"value": v, "label": label} for v, label in [(1, "A"), (2, "B"), (0, "Tie")]],
    "categories": [{"value": v, "label": label} for v, label in enumerate(["Bug", "Typo"])],
}


@pytest.fixture
def new_study(background_jobs):
    def make(kind="scale", items=6):
        study = Study.objects.create(name="answers")
        rubric = Rubric.objects.create(study=study, guidelines="Ignore minor errors.")
        Criterion.objects.create(
            rubric=rubric, name="quality", question="Is it helpful?", kind=kind, levels=LEVELS[kind]
        )
        Item.objects.bulk_create(
            Item(
                study=study,
                key=f"i{n}",
                system="secret-system",
                input=f"question {n}",
                text=f"answer {n}",
                text_b=f"other {n}" if kind == "pair" else "",
            )
            for n in range(items)
        )
        return study

    return make


def says(verdict, reasoning="Because."):
    return json.dumps({"quality": {"reasoning": reasoning, "verdict": verdict}})


def by_number(asked):
    """A judge that gives "answer N" the score N mod 5, plus 1."""
    return says(str(int(re.search(r"answer (\d+)", asked.text)[1]) % 5 + 1))
