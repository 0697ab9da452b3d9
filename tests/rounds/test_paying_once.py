"""However work is stopped and taken up again, the provider sees each question once."""

import signal
import threading
from collections import Counter
from itertools import count

import pytest

from assay_site import jobs
from assay_site.jobs import claims, dispatch, shutdown
from packs.documentation.corpus_builder import built_corpus
from packs.store import resolve
from rating.judges.identity import Judge
from rating.judges.runs import start_run
from rating.models import JudgeRun, Rating, Scoring
from rounds import start
from rounds.models import Call, Document, Generation
from tests.documentation import writer
from tests.environment import eventually
from tests.rating.judges.conftest import by_number, new_study  # noqa: F401
from tests.team.conftest import PACK, Held, finished_attempts, solver, start_round

JUDGE = Judge("openai:judge")
BUDGET = {"max_tokens": 1_000_000}
JUDGE_COMMAND = ("run-judge", "answers", "--model", "openai:judge", "--no-probes", "--repeats", 1)


@pytest.fixture
def hold(endpoint, monkeypatch):
    """`hold(name, script)` answers its first request, and holds the rest until released."""
    made = []
    monkeypatch.setenv("OPENAI_CONCURRENCY", "4")  # So that a stop finds questions left to ask.

    def make(name, script):
        numbers = count()
        made.append(Held(script, when=lambda asked: next(numbers) >= 1))
        endpoint.models[name] = made[-1]
        return made[-1]

    yield make
    for held in made:
        held.released.set()


@pytest.fixture
def study(new_study):  # noqa: F811
    return new_study(items=10)


@pytest.fixture
def corpus(docs_pack, background_jobs):
    return built_corpus(resolve(str(docs_pack)), docs_pack)


def wait_for_all():
    for model in (Generation, Scoring, JudgeRun):
        jobs.wait(model.objects.all())


def test_stop_turns_the_replies_in_flight_into_ratings(study, hold, endpoint, maintainer):
    judge = hold("judge", by_number)
    url = start_run(study, JUDGE, repeats=1).get_absolute_url()
    eventually(lambda: len(judge.waiting) > 1)
    assert "is stopping" in maintainer.post(f"{url}stop/", follow=True).text
    judge.released.set()
    wait_for_all()
    assert JudgeRun.objects.get().state == "interrupted"
    assert Rating.objects.count() == len(endpoint.requests) < 10

    maintainer.post(f"{url}resume/", BUDGET)
    wait_for_all()
    assert Rating.objects.count() == len(endpoint.requests) == 10


def test_resume_may_be_pressed_before_the_last_replies_are_in(study, hold, endpoint, maintainer):
    first, rest = threading.Event(), threading.Event()
    numbers = count()

    def judge(asked):
        number = next(numbers)
        assert number == 0 or (first if number == 1 else rest).wait(90)
        return by_number(asked)

    endpoint.models["judge"] = judge
    url = start_run(study, JUDGE, repeats=1).get_absolute_url()
    eventually(lambda: len(endpoint.requests) > 2)
    assert "Resume" in maintainer.post(f"{url}stop/", follow=True).text
    first.set()
    eventually(lambda: Rating.objects.count() == 2)
    maintainer.post(f"{url}resume/", BUDGET)
    rest.set()
    wait_for_all()
    assert JudgeRun.objects.get().is_complete
    assert Rating.objects.count() == len(endpoint.requests) == 10


def test_a_stopped_documentation_round_keeps_its_replies(corpus, hold, endpoint, maintainer):
    held = hold("writer", writer)
    endpoint.models["other"] = endpoint.models["third"] = held
    url = start.start_round(
        corpus.version, "openai:writer,openai:other,openai:third"
    ).get_absolute_url()
    eventually(lambda: held.waiting)
    maintainer.post(f"{url}stop/")
    held.released.set()
    wait_for_all()
    assert Document.objects.count() == len(endpoint.requests)
    maintainer.post(f"{url}resume/", BUDGET)
    wait_for_all()
    assert Document.objects.count() == len(endpoint.requests) == 9


@pytest.mark.slow
def test_a_scoring_whose_judge_was_stopped_goes_on(docs_pack, corpus, hold, endpoint, maintainer):
    from rating.documentation.pack_scores import start_pack_scoring
    from rating.documentation.setups import Wish

    generation = start.start_round(corpus.version, "openai:writer").generation
    wait_for_all()
    generation.refresh_from_db()
    endpoint.requests.clear()
    judge = hold("kind", endpoint.models["kind"])
    scoring = start_pack_scoring(corpus.version.pack, Wish("openai:kind"), generation=generation)
    eventually(lambda: judge.waiting)
    maintainer.post(f"{JudgeRun.objects.get().get_absolute_url()}stop/")
    judge.released.set()
    wait_for_all()
    assert Scoring.objects.get().can_resume
    page = maintainer.get(scoring.get_absolute_url()).text
    resume = f"/studies/{scoring.study_id}/scores/{scoring.pk}/resume/"
    assert resume in page
    maintainer.post(resume, BUDGET)
    wait_for_all()
    scoring.refresh_from_db()
    assert (scoring.is_complete, scoring.calls, len(endpoint.requests)) == (True, 9, 9)


def test_two_runs_of_one_judge_with_different_options_share_the_work(study, hold, endpoint):
    judge = hold("judge", by_number)
    start_run(study, JUDGE, repeats=2)
    start_run(study, JUDGE, repeats=3)
    eventually(lambda: judge.waiting and JudgeRun.objects.filter(state="running").count() == 2)
    judge.released.set()
    wait_for_all()
    assert all(run.is_complete for run in JudgeRun.objects.all())
    assert Rating.objects.count() == len(endpoint.requests) == 30


def test_another_run_uses_answers_that_never_became_ratings(study, endpoint):
    endpoint.models["judge"] = by_number
    start_run(study, JUDGE, repeats=1)
    wait_for_all()
    Rating.objects.all().delete()
    start_run(study, JUDGE, repeats=2)
    wait_for_all()
    assert Rating.objects.count() == len(endpoint.requests) == 20


def test_two_documentation_rounds_at_once_share_the_work(corpus, hold, endpoint):
    held = hold("writer", writer)
    start.start_round(
        corpus.version, "openai:writer", only=[row.pk for row in corpus.symbols()[:2]]
    )
    start.start_round(corpus.version, "openai:writer")
    eventually(lambda: held.waiting and Generation.objects.filter(state="running").count() == 2)
    held.released.set()
    wait_for_all()
    assert (Document.objects.count(), len(endpoint.requests)) == (5, 3)


def test_a_fault_of_ours_waits_for_the_replies_in_flight(study, hold, endpoint, monkeypatch):
    judge = hold("judge", by_number)
    stores = count()

    def store_once(*arguments):
        if next(stores):
            raise KeyError

    monkeypatch.setattr("rating.judges.runs._store", store_once)
    start_run(study, JUDGE, repeats=1)
    eventually(lambda: len(judge.waiting) > 1)
    judge.released.set()
    wait_for_all()
    assert JudgeRun.objects.get().state == "failed"
    assert Call.objects.answered().count() == len(endpoint.requests)


def test_a_command_takes_over_the_run_that_a_stopped_server_left(study, endpoint, monkeypatch):
    endpoint.models["judge"] = by_number
    with monkeypatch.context() as server:
        server.setattr("assay_site.jobs.dispatch.LocalRunner.current", None)
        left = start_run(study, JUDGE, repeats=1)
    assert jobs.finish(lambda: start_run(study, JUDGE, repeats=1)) == left
    assert Rating.objects.count() == len(endpoint.requests) == 10


def test_a_worker_that_is_shut_down_hands_its_job_back(study, endpoint, run_jobs, monkeypatch):
    dispatch.LocalRunner.current = None
    monkeypatch.setattr(shutdown, "begun", threading.Event())
    endpoint.models["judge"] = lambda asked: shutdown.begun.set() or by_number(asked)
    run = start_run(study, JUDGE, repeats=1)
    claims.take(JudgeRun, run.pk)
    run.refresh_from_db()
    assert (run.state, run.tries, run.ratings) == ("queued", 0, 1)
    shutdown.begun.clear()
    endpoint.models["judge"] = by_number
    run_jobs()
    assert Rating.objects.count() == len(endpoint.requests) == 10


@pytest.fixture
def site(new_site, endpoint):
    """Its leases are far longer than a test, so nothing here can pass by waiting one out."""
    site = new_site(ASSAY_LEASE_SECONDS="3600")
    rows = "".join(f"i{n},answer {n},ann,quality,{n % 5 + 1}\n" for n in range(10))
    (site.folder / "items.csv").write_text(f"item,text,rater,criterion,value\n{rows}")
    return site


def shut_down(process, held, number=signal.SIGTERM):
    process.send_signal(number)
    eventually(lambda: "in flight" in process.log.read_text())
    held.released.set()
    return process.wait(90)


def test_a_command_that_is_told_to_end_keeps_its_replies(site, hold, endpoint):
    judge = hold("judge", by_number)
    site.json("import", "answers", "items.csv")
    command = site.start(*JUDGE_COMMAND)
    eventually(lambda: len(judge.waiting) > 1)
    assert shut_down(command, judge) == 128 + signal.SIGTERM
    assert site.json(*JUDGE_COMMAND)["complete"]
    assert len(endpoint.requests) == 10


def test_a_rerun_just_after_a_kill_goes_on_at_once(site, hold, endpoint):
    judge = hold("judge", by_number)
    site.json("import", "answers", "items.csv")
    command = site.start(*JUDGE_COMMAND)
    eventually(lambda: judge.waiting)
    command.kill()
    command.wait()
    judge.released.set()
    assert site.json(*JUDGE_COMMAND)["ratings"] == 9
    assert Counter(asked.text for asked in endpoint.requests)[endpoint.requests[0].text] == 1


def test_a_server_that_is_shut_down_keeps_an_attempts_reply(site, hold, endpoint):
    model = hold("solver", solver())
    server = site.serve()
    start_round(site.admin(), "openai:solver")
    eventually(lambda: model.waiting)
    assert shut_down(server, model) == 0
    site.serve()
    assert finished_attempts(site) == [("pass", 0.5)]
    assert len(endpoint.requests) == 2


def test_a_repeat_that_is_told_to_end_goes_on_when_run_again(site, hold, endpoint):
    model = hold("solver", solver())
    command = ("repeat", PACK, "--models", "openai:solver", "--n", 2)
    first = site.start(*command)
    eventually(lambda: model.waiting)
    shut_down(first, model)
    [row] = site.json(*command)["models"]
    assert (row["passed"], row["n"], site.count("rounds_round")) == (2, 2, 1)
    assert len(endpoint.requests) == 4
