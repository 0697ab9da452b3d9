from uuid import uuid4

import pytest
from django.db import OperationalError, connection

from assay_site.jobs import Lease, LeaseLost
from rounds import calls
from rounds.models import Attempt, Call, Round
from rounds.providers import Request, Silent, parse_model
from rounds.providers.scripted import Raw, Say, in_order

QUESTION = Request(parse_model("openai:m"), [{"role": "user", "content": "Hello"}])


@pytest.fixture
def job(transactional_db, version):
    round_ = Round.objects.create(pack=version.pack, version=version)
    return Attempt.objects.create(round=round_, lease=uuid4())


@pytest.fixture
def lease(job):
    return Lease(Attempt, job.pk, job.lease)


def test_a_call_is_stored_before_it_is_sent_and_found_again(endpoint, job, lease):
    endpoint.models["m"] = lambda asked: Say(Call.objects.get().state, cost=0.25)
    first = calls.ask(QUESTION, lease, "q")
    assert first.text == "sent"
    assert Call.objects.filter(key="q").answered().get().reply == first
    assert len(endpoint.requests) == 1
    assert Call.objects.of(job).receipt() == first.receipt


def test_a_refused_try_is_stored_and_leaves_the_cost_known(endpoint, job, lease):
    endpoint.models["m"] = in_order(Raw({}, 429, {"Retry-After": "0"}), Say("Hi", cost=0.25))
    calls.ask(QUESTION, lease, "q")
    assert [call.state for call in Call.objects.of(job)] == ["refused", "answered"]
    assert Call.objects.of(job).receipt().cost == 0.25


def test_a_call_cut_off_in_flight_makes_the_cost_unknown(endpoint, job, lease):
    endpoint.models["m"] = lambda asked: Say("Hi", cost=0.25)
    calls.ask(QUESTION, lease, "first")
    endpoint.models["m"] = lambda asked: str(endpoint.closed.wait())
    with pytest.raises(Silent):
        calls.ask(QUESTION, lease, "second", seconds=0.2)
    assert Call.objects.of(job).receipt().cost is None


def test_an_answer_that_outlives_its_lease_keeps_the_bill_but_not_the_reply(endpoint, job, lease):
    def taken_over(asked):
        Attempt.objects.update(lease=uuid4())
        return Say("Hi", cost=0.25)

    endpoint.models["m"] = taken_over
    with pytest.raises(LeaseLost):
        calls.ask(QUESTION, lease, "q")
    assert not Call.objects.answered()
    assert Call.objects.of(job).receipt().cost == 0.25


def test_a_paid_reply_outlasts_a_moment_without_the_database(endpoint, job, lease):
    outages = iter([True])

    def away_once_after_the_call(execute, *arguments):
        if endpoint.requests and next(outages, False):
            raise OperationalError("the database system is starting up")
        return execute(*arguments)

    endpoint.models["m"] = lambda asked: Say("Hi", cost=0.25)
    with connection.execute_wrapper(away_once_after_the_call):
        calls.ask(QUESTION, lease, "q")
    assert Call.objects.answered().get().cost == 0.25
