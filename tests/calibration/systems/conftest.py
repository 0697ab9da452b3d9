import csv

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from rating.import_export.parser import from_dicts
from rating.import_export.store import store
from rating.models import Study

SKILLS = {"large": 0.85, "medium": 0.8, "small": 0.35}


def results(items=40, seed=0):
    """Passes and failures of three systems, with texts, costs, tokens and a topic."""
    rng = np.random.default_rng(seed)
    return [
        {"item": f"q{n}", "system": system, "resolved": int(rng.random() < skill)}
        | {"text": f"The answer is {n} says {system}", "cost_usd": round(skill / 10, 3)}
        | {"input_tokens": 1000, "output_tokens": 100, "topic": ("sums", "words")[n % 2]}
        for n in range(items)
        for system, skill in SKILLS.items()
    ]


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def stored(name, ratings=(), items=()):
    store(name, from_dicts(ratings, items), {})
    return Study.objects.get(name=name)


def sampled(items=200, rated=60, seed=0):
    """Two equal systems. The judge passes all that `flattering` writes, and is right otherwise."""
    rng, outputs, ratings = np.random.default_rng(seed), [], []
    for system in ("flattering", "plain"):
        drawn = rng.permutation(items) < rated
        for n in range(items):
            key, is_right = f"{system}-{n}", rng.random() < 0.6
            outputs.append({"item": key, "group": f"q{n}", "system": system, "text": key})
            said = is_right or (system == "flattering" and rng.random() < 0.7)
            ratings.append({"item": key, "rater": "gpt", "rater_kind": "judge", "value": int(said)})
            if drawn[n]:
                ratings.append(
                    {"item": key, "rater": "ann", "rater_kind": "human", "value": int(is_right)}
                )
    return ratings, outputs


def tab(client, study, **query):
    response = client.get(reverse("calibration:systems", args=[study.pk]), query)
    assert response.status_code == 200
    return BeautifulSoup(response.text, "html.parser")


@pytest.fixture
def bench(assay, tmp_path):
    assert assay("import", "bench", write(tmp_path / "bench.csv", results())).status == 0
    return Study.objects.get(name="bench")
