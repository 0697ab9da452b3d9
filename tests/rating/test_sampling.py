from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.errors import InputError
from rating import queue, sampler
from tests.assay.stats.simulated import seeded
from tests.rating.studies import add_items, make_study, rate

pytestmark = pytest.mark.django_db


def drawn(study, field="key"):
    return sorted(study.items.filter(drawn=True).values_list(field, flat=True))


def chances(study, field):
    return dict(study.items.values_list(field, "probability"))


def test_without_a_sample_size_every_item_is_drawn():
    study = make_study(items=5)
    sampler.draw(study)
    assert drawn(study, "probability") == [1] * 5


def test_the_seed_decides_the_sample():
    studies = [make_study(f"s{n}", 50, sample_size=10, seed=s) for n, s in enumerate([1, 1, 2])]
    for study in studies:
        sampler.draw(study)
    assert drawn(studies[0]) == drawn(studies[1]) != drawn(studies[2])
    assert drawn(studies[0], "probability") == [0.2] * 10


def test_strata_are_drawn_in_proportion():
    study = make_study(items=80, systems="aaab", sample_size=20, stratify_by="system")
    sampler.draw(study)
    assert Counter(drawn(study, "system")) == {"a": 15, "b": 5}
    assert chances(study, "system") == {"a": 0.25, "b": 0.25}


@pytest.mark.parametrize(("by", "shares"), [("verdict", [3, 6, 21]), ("rare", [10, 10, 10])])
def test_a_scales_levels_get_equal_shares_only_on_request(by, shares):
    study = make_study(items=100, sample_size=30, stratify_by=by)
    rate(study, "judge", [1] * 10 + [3] * 20 + [5] * 70, kind="judge")
    sampler.draw(study)
    assert list(Counter(drawn(study, "stratum")).values()) == shares


@seeded
@given(st.lists(st.integers(1, 300), min_size=1, max_size=9), st.floats(0, 1), st.integers(1, 999))
def test_the_shares_add_up_and_leave_no_stratum_out(sizes, part, least):
    total = max(int(sum(sizes) * part), len(sizes))
    shares = sampler.allocate(dict(zip("abcdefghi", sizes, strict=False)), total, least)
    assert sum(shares.values()) == total
    assert all(1 <= shares[name] <= size for name, size in zip("abcdefghi", sizes, strict=False))


def test_rare_failures_get_rated():
    study = make_study(items=100, criteria={"ok": "binary"}, sample_size=20, stratify_by="verdict")
    with pytest.raises(InputError, match="no judge has rated"):
        sampler.draw(study)
    rate(study, "judge", [0] * 4 + [1] * 95, kind="judge")
    sampler.draw(study)
    assert Counter(drawn(study, "stratum")) == {"Fail": 4, "Pass": 15, "unscored": 1}
    assert chances(study, "stratum") == {"Fail": 1, "Pass": 15 / 95, "unscored": 1}


def test_a_judge_on_another_scale_is_cut_into_bands():
    study = make_study(items=100, sample_size=20, stratify_by="verdict")
    rate(study, "judge", range(100), kind="judge")
    sampler.draw(study)
    assert list(Counter(drawn(study, "stratum")).values()) == [5, 5, 5, 5]


def test_items_that_arrive_later_get_a_chance_too():
    study = make_study(items=40, sample_size=10)
    sampler.draw(study)
    first = drawn(study)
    add_items(study, 10, systems=["late"])
    sampler.draw(study)
    assert set(first) < set(drawn(study))
    assert chances(study, "system") == {"alpha-9b": 0.25, "late": 0.2}


def test_more_items_of_one_system_raise_only_its_probabilities():
    study = make_study(items=80, systems="ab", sample_size=20, stratify_by="system")
    queue.rebuild(study)
    assert queue.queue_more(study, 10, "a") == 10
    assert chances(study, "system") == pytest.approx({"a": 0.5, "b": 0.25})
    assert study.queue.places.count() == 30
    assert queue.queue_more(study, 500) == 50
    assert chances(study, "system") == {"a": 1, "b": 1}
    assert queue.queue_more(study, 1) == 0


@pytest.mark.parametrize(("declared", "size"), [(True, 15), (False, 5)])
def test_earlier_ratings_join_the_sample_only_if_declared_random(declared, size):
    study = make_study(items=50, declared_random=declared)
    rate(study, "ann", [3] * 10)
    queue.queue_more(study, 5)
    assert drawn(study, "probability") == pytest.approx([size / 50] * size)


@pytest.mark.slow
def test_weights_add_up_to_the_study_over_many_seeds():
    study = make_study(items=40, systems="aab", criteria={"ok": "binary"}, stratify_by="verdict")
    rate(study, "judge", [0] * 8 + [1] * 32, kind="judge")
    totals = Counter()
    for study.seed in range(60):
        sampler.forget(study)
        study.sample_size = 10
        sampler.draw(study)
        sampler.draw_more(study, 6, "a")
        sampler.draw_more(study, 4)
        for stratum, chance in study.items.filter(drawn=True).values_list("stratum", "probability"):
            totals[stratum] += 1 / chance / 60
    assert totals == pytest.approx({"Fail": 8, "Pass": 32}, rel=0.04)
