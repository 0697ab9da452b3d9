"""Corrected scores on a study, and the button that queues more ratings for them."""

import json

import numpy as np
import pytest
from django.core import signing
from django.urls import reverse

from assay import stats
from calibration.audits import slices
from calibration.audits.study_data import Scope
from rating import arrays, queue, sampler
from rating.import_export.parser import from_dicts
from rating.import_export.store import store
from rating.models import Item, Rater
from tests.assay.stats.simulated import on_scale, scores, width
from tests.calibration.audits.conftest import row_of
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db

ITEMS = 300
HUMAN, JUDGE = on_scale(scores(3, ITEMS, 2)).tolist()


def corrected(study):
    return {row["system"]: row for row in row_of(study, "judge")["corrected"]}


def numbers(items):
    return sorted(int(key.removeprefix("item-")) for key in items.values_list("key", flat=True))


def rate_by_queue(study, chosen, values=HUMAN):
    rate(study, "invited", {n: values[n] for n in chosen})
    Rater.objects.filter(name="invited").update(invited=True)


def to_rate(study):
    queue.rebuild(study)
    return numbers(Item.objects.filter(pk__in=study.queue.places.filter(free__gt=0).values("pk")))


def judged_study(**fields):
    study = make_study(items=ITEMS, systems="a", **fields)
    rate(study, "judge", JUDGE, kind="judge")
    return study


@pytest.mark.parametrize("seed", range(3))
def test_a_study_the_command_and_the_library_give_one_score(assay, seed):
    chance = np.random.default_rng(seed)
    human = np.where(chance.random(ITEMS) < 0.15, HUMAN, np.nan)
    judge = np.where(chance.random(ITEMS) < 0.3 * seed, np.nan, JUDGE)
    rows = [
        {"item": f"i{n}", "group": f"g{n // 6}", "rater": who, "rater_kind": who, "value": value}
        for who, values in (("human", human), ("judge", judge))
        for n, value in enumerate(values.tolist())
        if not np.isnan(value)
    ]
    items = [{"item": f"i{n}", "group": f"g{n // 6}"} for n in range(ITEMS)]
    chance.shuffle(rows)
    store("answers", from_dicts(ratings=rows, items=items))
    study = Item.objects.first().study
    type(study).objects.update(declared_random=True)
    study.touch()

    expected = stats.corrected_mean(human, judge, scale=(1, 5), groups=np.arange(ITEMS) // 6)
    printed = assay("calibrate", "answers", "--json").json["judges"][0]["corrected"][0]
    for found in (corrected(study)[""], printed):
        assert found["corrected"] == pytest.approx(json.loads(json.dumps(expected.as_json())))


def test_judging_only_the_rated_items_is_no_surer_than_people_alone():
    study = make_study(items=ITEMS, systems="a", sample_size=40, raters_per_item=1)
    drawn = to_rate(study)
    rate_by_queue(study, drawn)
    best = [n for n in range(ITEMS) if HUMAN[n] >= 4 and n not in drawn]
    rate(study, "imported", {n: HUMAN[n] for n in best})
    rate(study, "judge", {n: JUDGE[n] for n in drawn + best}, kind="judge")
    part = corrected(study)["a"]
    assert part["corrected"]["value"] == pytest.approx(np.mean([HUMAN[n] for n in drawn]))

    rest = set(range(ITEMS)) - {*drawn, *best}
    rate(study, "judge", {n: JUDGE[n] for n in rest}, kind="judge")
    whole = corrected(study)["a"]
    assert width(stats.Estimate(**whole["corrected"])) < width(stats.Estimate(**part["corrected"]))
    assert (part["unjudged"], whole["unjudged"]) == (len(rest), 0)


def test_more_are_queued_for_a_system_that_is_always_side_b(maintainer):
    study = make_study(items=100, criteria={"best": "pair"}, systems="ac", sample_size=20)
    study.items.update(system_b="b")
    rate(study, "judge", [1, 2, 2, 0] * 25, kind="judge")
    rate_by_queue(study, to_rate(study), [1, 2, 2, 1, 0] * 20)
    seen = signing.Signer(salt="seen").sign_object({"drawn": corrected(study)["b"]["drawn"]})
    button = {"system": "b", "count": 15, "seen": seen}
    for _ in range(2):
        maintainer.post(reverse("calibration:more-ratings", args=[study.pk]), button)
    assert study.items.filter(drawn=True).count() == 35
    assert corrected(study)["b"]["waiting"] == 15


def test_a_draw_of_one_systems_pairs_does_not_score_its_opponent():
    study = make_study(items=100, criteria={"best": "pair"}, systems="ac")
    study.items.update(system_b="b")
    rate(study, "judge", [1, 2, 2, 0] * 25, kind="judge")
    queue.queue_more(study, 20, "a")
    rate_by_queue(study, to_rate(study), [1, 2, 2, 1, 0] * 20)
    found = corrected(study)
    assert found["a"]["corrected"]["n"] == 20
    assert "no chance" in found["b"]["corrected"]["cannot_check"] and found["b"]["queue"] == 30


@pytest.mark.parametrize("first_rated_by", [rate_by_queue, None])
def test_queueing_more_keeps_the_score_beside_undeclared_ratings(first_rated_by):
    study = judged_study(sample_size=40, raters_per_item=1)
    first = to_rate(study)
    if first_rated_by:
        rate_by_queue(study, first)
    else:
        rate(study, "on paper", {n: HUMAN[n] for n in first})
    rate(study, "imported", {n: value for n, value in enumerate(HUMAN) if value >= 4})
    before = corrected(study)["a"]["corrected"]

    queue.queue_more(study, 100, "a")
    assert corrected(study)["a"]["corrected"] == pytest.approx(before)
    waiting = to_rate(study)
    for part in (waiting[:20], waiting[20:]):
        rate_by_queue(study, part)
        now = corrected(study)["a"]["corrected"]
        assert now["low"] < np.mean(HUMAN) < now["high"] and now["n"] > before["n"]
    assert now["n"] == 140


@pytest.mark.parametrize("how", ["declared", "probabilities", "probabilities of the rated"])
def test_the_rater_gets_as_many_items_as_the_button_said(how):
    study = judged_study(declared_random=how == "declared")
    rate(study, "imported", HUMAN[:80])
    rated = study.items.filter(ratings__rater__name="imported")
    if how != "declared":
        (study.items if how == "probabilities" else rated).update(probability=80 / ITEMS)
        rated.update(drawn=True)
    before = corrected(study)["a"]["corrected"]

    assert queue.queue_more(study, 51, "a") == 51
    assert len(to_rate(study)) == study.queue.places.count() == 51
    assert corrected(study)["a"]["corrected"] == pytest.approx(before)
    rate_by_queue(study, to_rate(study))
    assert corrected(study)["a"]["corrected"]["n"] == 131


def test_a_part_of_a_draw_that_was_rated_elsewhere_is_no_random_sample():
    study = judged_study(sample_size=100)
    sampler.draw(study)
    drawn = numbers(study.items.filter(drawn=True))
    rate(study, "imported", {n: HUMAN[n] for n in drawn if HUMAN[n] >= 3})
    queue.queue_more(study, 5)
    assert corrected(study)["a"]["not_random"]


@pytest.mark.parametrize("kind", ["binary", "scale"])
def test_no_mean_or_gap_of_two_groups_leaves_the_scale(kind):
    low, high = (0, 1) if kind == "binary" else (1, 5)
    study = make_study(items=60, criteria={"quality": kind}, systems="a", declared_random=True)
    for number, item in enumerate(study.items.order_by("pk")):
        Item.objects.filter(pk=item.pk).update(group=f"g{number % 2}")
    rate(study, "ann", [low, high] * 20)
    rate(study, "judge", [high, low, high, high] * 15, kind="judge")
    score = corrected(study)["a"]
    means = [score[part] for part in ("judge", "corrected", "human_only")]
    scope = Scope(arrays.load(study))
    (row,) = slices.by_system(scope.judges(scope.sheet(study.rubric.criteria.get()))[0])
    assert all(low <= e["low"] and e["high"] <= high for e in [*means, row["judge"], row["people"]])
    assert low - high <= row["gap"]["low"] and row["gap"]["high"] <= high - low
