from unittest.mock import Mock

import numpy as np
import pytest

from assay.errors import InputError
from assay.results import CannotCheck
from assay_site.jobs import cache
from assay_site.models import CachedAnswer
from rating import results
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db
TOTAL = "tests.rating.test_results.total"


def total(data, times=1):
    return {"z": np.nansum(data.people(data.criteria[0])) * times, "a": [np.nan, CannotCheck("x")]}


def refuse(data):
    raise InputError("Not this one.")


@pytest.fixture
def study():
    study = make_study()
    rate(study, "ann", [1, 2])
    return study


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(results, "SMALL", 1)
    monkeypatch.setattr("assay_site.jobs.cache.REST", -(10**6))


def test_a_small_study_is_answered_at_once_and_then_from_store(study, django_assert_num_queries):
    answer = results.get(study, TOTAL, {"times": 2})
    assert list(answer.value.items()) == [("z", 6), ("a", [None, {"cannot_check": "x"}])]
    with django_assert_num_queries(3):
        assert results.get(study, TOTAL, {"times": 2}) == answer
    rate(study, "bob", [4])
    assert results.get(study, TOTAL, {"times": 2}).value["z"] == 14


def test_the_same_data_is_not_computed_again(study):
    first = results.get(study, TOTAL)
    study.touch()
    assert results.get(study, TOTAL) == first


def test_a_large_study_shows_its_last_result_while_a_job_renews_it(study, large, run_jobs):
    waiting = results.get(study, TOTAL)
    assert (waiting.value, waiting.stale, waiting.job.state) == (None, True, "queued")
    run_jobs()
    rate(study, "bob", [4])
    stale = results.get(study, TOTAL)
    assert (stale.value["z"], stale.stale) == (3, True)
    run_jobs()
    fresh = results.get(study, TOTAL)
    assert (fresh.value["z"], fresh.stale, fresh.job) == (7, False, None)


def test_a_studys_answers_are_deleted_with_it(study):
    results.get(study, TOTAL)
    other = results.get(make_study("other"), TOTAL)
    study.delete()
    assert CachedAnswer.objects.get().computed == other.computed


def test_a_job_does_not_write_over_a_later_answer(study, large):
    early = results.get(study, TOTAL).job
    rate(study, "bob", [4])
    later = results.get(study, TOTAL, wait=True)
    cache.perform(early, Mock())
    assert results.get(study, TOTAL) == later


def test_only_the_latest_answers_on_a_topic_are_kept(study):
    for times in range(4):
        asked = {"rubric": study.rubric.pk, "function": TOTAL, "parameters": {"times": times}}
        cache.get("rating.results.work_out", "sums", asked, here=lambda seconds: True, kept=2)
    assert CachedAnswer.objects.count() == 2


def test_a_command_waits_for_the_answer(study, large):
    assert results.get(study, TOTAL, wait=True).value["z"] == 3


def test_a_failure_is_shown_and_not_retried_at_once(study, large, run_jobs):
    results.get(study, "tests.rating.test_results.refuse")
    run_jobs()
    assert results.get(study, "tests.rating.test_results.refuse").job.error == "Not this one."
