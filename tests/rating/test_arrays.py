import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rating import arrays
from rating.models import Item, Rater, Rating
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db
NAN = np.nan


def loaded(study):
    data = arrays.load(study)
    return data, data.criteria[0]


def test_an_empty_study_loads():
    data, criterion = loaded(make_study(items=0))
    assert data.people(criterion).shape == (0, 0)
    assert not data.sample(criterion).is_random
    assert len(data.hash) == 64


def test_unscored_is_told_from_not_rated():
    study = make_study()
    judge = rate(study, "judge", [4, None], kind="judge")
    data, criterion = loaded(study)
    scores = data.scores(criterion, judge)
    assert_array_equal(scores.values, [4, NAN, NAN])
    assert scores.rated.tolist() == [True, True, False]


def test_a_judge_is_read_by_order_run_and_repeat():
    study = make_study(items=1, criteria={"better": "pair"})
    judge = rate(study, "judge", [0], kind="judge", order="ab", run="monday")
    rate(study, "judge", [2], kind="judge", order="ba")
    rate(study, "judge", [2], kind="judge", order="ab", repeat=1)
    rate(study, "judge", [1], kind="judge", order="ab")
    data, criterion = loaded(study)
    assert data.scores(criterion, judge).values == [1]
    assert data.ratings(criterion, judge, "monday").value == [0]
    assert not len(data.ratings(criterion, judge, "never"))
    assert data.ratings(criterion, judge).ordinary().value.tolist() == [1, 2, 2]


def test_people_leaves_out_repeats_left_out_raters_and_gold_outside_the_sample():
    study = make_study()
    rate(study, "ann", [1, 2, 5])
    rate(study, "ann", [3], repeat=1)
    rate(study, "bob", {1: 4})
    rate(study, "judge", [5, 5, 5], kind="judge")
    rate(study, "owner", {1: 3}, kind="owner")
    careless = rate(study, "cy", [5, 5, 5])
    Rater.objects.filter(pk=careless.pk).update(left_out=True)
    study.items.exclude(key="item-2").update(drawn=True, probability=2 / 3)
    study.items.filter(key="item-2").update(gold={"quality": 5})
    data, criterion = loaded(study)
    assert_array_equal(data.people(criterion), [[1, 2, NAN], [NAN, 4, NAN]])
    assert_array_equal(data.settled(criterion), [NAN, 3, NAN])
    assert data.left_out == [careless]
    raters, matrix = data.people_by_rater(criterion, most=1)
    assert [rater.name for rater in raters] == ["ann"]
    assert_array_equal(matrix, [[1, 2, NAN]])


def test_an_item_without_a_group_is_a_group_of_one():
    study = make_study(items=4)
    study.items.filter(key__in=["item-1", "item-3"]).update(group="task")
    assert arrays.load(study).items.groups.tolist() == [1, 0, 2, 0]


def test_the_hash_ignores_ids_and_row_order_but_no_value():
    first, second = make_study("first"), make_study("second", items=0)
    for item in first.items.order_by("-pk"):
        Item.objects.create(study=second, key=item.key, system=item.system, text=item.text)
    rate(first, "ann", [1, 2, None])
    rate(first, "bob", [3, 4, 5])
    rate(second, "bob", {2: 5, 1: 4, 0: 3})
    rate(second, "ann", [1, 2, None])
    assert arrays.load(first).hash == arrays.load(second).hash
    Rating.objects.filter(rater__study=second, value=None).update(value=0)
    assert arrays.load(first).hash != arrays.load(second).hash


def test_ratings_made_elsewhere_are_not_a_random_sample_unless_declared_or_complete():
    study = make_study(items=4)
    rate(study, "ann", [1, 2])
    data, criterion = loaded(study)
    assert not data.sample(criterion).is_random
    data.study.declared_random = True
    assert data.sample(criterion).is_random
    assert_array_equal(data.sample(criterion).probability, [0.5, 0.5, NAN, NAN])
    rate(study, "bob", {2: 1, 3: 1})
    data, criterion = loaded(study)
    assert data.sample(criterion).is_random


def test_a_sample_that_is_half_rated_is_weighted_by_what_is_done():
    study = make_study(items=8)
    study.items.update(probability=0.5)
    study.items.filter(key__lt="item-4").update(drawn=True)
    rate(study, "ann", [1, 2])
    data, criterion = loaded(study)
    assert not data.sample(criterion).is_random
    study.raters.update(invited=True)
    data, criterion = loaded(study)
    assert data.sample(criterion).is_random
    assert np.nansum(1 / data.sample(criterion).probability) == 8
