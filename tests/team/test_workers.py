"""Rounds and judge runs on real workers, while parts of the site are killed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.environment import eventually, free_port
from tests.processes import Visitor
from tests.rating.judges.conftest import says
from tests.team.conftest import PACK, Held, finished_attempts, solver, start_round

pytestmark = pytest.mark.slow


def test_two_workers_share_a_round_and_two_people_choosing_give_one_choice(team, endpoint):
    model = endpoint.models["solver"] = Held(solver())
    for name in ("first", "second"):
        team.worker(ASSAY_WORKERS="1", OPENAI_API_KEY=f"key-of-the-{name}-worker")
    # Until someone has signed in, a new server prints a link that cancels earlier ones.
    one, other_port = team.admin(), free_port()
    second = team.elsewhere("serve", "--port", other_port)
    board = start_round(one, "openai:solver openai:solver")
    eventually(lambda: len({asked.headers["authorization"] for asked in model.waiting}) == 2)
    model.released.set()
    assert finished_attempts(team) == [("pass", 0.5)] * 2

    eventually(lambda: "Assay is at" in second.log.read_text())
    other = Visitor(f"http://127.0.0.1:{other_port}")
    other.cookies = one.cookies
    with ThreadPoolExecutor() as pool:
        choices = [
            pool.submit(person.submit, f"{board}choose/", {"label": label})
            for person, label in [(one, "A"), (other, "B")]
        ]
    ((label,),) = team.query("SELECT choice FROM rounds_round")
    assert all(f"Attempt {label} was chosen" in choice.result().text for choice in choices)
    assert team.count("assay_site_logentry WHERE action LIKE 'chose%'") == 1


def test_a_command_hands_its_round_to_the_workers(team, endpoint):
    endpoint.models["solver"] = solver()
    team.worker(OPENAI_API_KEY="key-of-the-worker")
    assert team.json("run", PACK, "--models", "openai:solver")["attempts"][0]["outcome"] == "pass"
    assert {a.headers["authorization"] for a in endpoint.requests} == {"Bearer key-of-the-worker"}


def test_a_worker_killed_during_an_attempt_costs_the_model_nothing(team, endpoint):
    model = endpoint.models["solver"] = Held(solver(), when=lambda asked: asked.turn == 1)
    worker = team.worker()
    start_round(team.admin(), "openai:solver")
    eventually(lambda: model.waiting)
    worker.kill()
    worker.wait()
    model.released.set()
    team.worker()
    assert finished_attempts(team) == [("pass", None)], "the cut-off call's cost is unknown"
    assert team.query("SELECT key, state, cost FROM rounds_call ORDER BY id") == [
        ("turn 1", "answered", 0.25),
        ("turn 2", "sent", None),
        ("turn 2", "answered", 0.25),
    ]


def test_a_worker_killed_during_a_judge_run_loses_and_doubles_no_rating(team, endpoint):
    rows = "".join(f"i{n},answer {n},ash,{n % 5 + 1},quality\n" for n in range(30))
    (team.folder / "ratings.csv").write_text(f"item,text,rater,value,criterion\n{rows}")
    team.json("import", "answers", "ratings.csv")
    judge = Held(lambda asked: says("3"), when=lambda asked: len(endpoint.requests) > 12)
    endpoint.models["judge"] = judge
    worker, admin = team.worker(OPENAI_CONCURRENCY="4"), team.admin()
    ((study,),) = team.query("SELECT id FROM rating_study")
    admin.get(form := f"/studies/{study}/judges/")
    admin.submit(form, {"model": "openai:judge", "repeats": 1, "max_tokens": 10**6})
    eventually(lambda: len(judge.waiting) == 4)
    worker.kill()
    worker.wait()
    judge.released.set()
    team.worker()
    eventually(lambda: team.count("rating_judgerun WHERE state = 'done'"))
    assert team.query("SELECT ratings, unscored FROM rating_judgerun") == [(30, 0)]
    assert team.count("rating_rating WHERE comment = 'Because.'") == 30
    assert len(endpoint.requests) == 30 + team.count("rounds_call WHERE state = 'sent'") == 34


def test_a_worker_told_to_end_keeps_its_replies_and_hands_the_run_on(team, endpoint):
    rows = "".join(f"i{n},answer {n},ash,{n % 5 + 1},quality\n" for n in range(100))
    (team.folder / "ratings.csv").write_text(f"item,text,rater,value,criterion\n{rows}")
    team.json("import", "answers", "ratings.csv")
    judge = Held(lambda asked: says("3"), when=lambda asked: len(endpoint.requests) > 1)
    endpoint.models["judge"] = judge
    worker, admin = team.worker(), team.admin()
    ((study,),) = team.query("SELECT id FROM rating_study")
    admin.get(form := f"/studies/{study}/judges/")
    admin.submit(form, {"model": "openai:judge", "repeats": 1, "max_tokens": 10**6})
    eventually(lambda: judge.waiting)
    worker.terminate()
    eventually(lambda: "shutdown" in worker.log.read_text())
    judge.released.set()
    assert worker.wait(90) == 0
    assert team.query("SELECT state, ratings FROM rating_judgerun") == [
        ("queued", len(endpoint.requests))
    ]
    team.worker()
    eventually(lambda: team.count("rating_judgerun WHERE state = 'done'"))
    assert len(endpoint.requests) == 100


def test_no_round_is_stuck_when_redis_comes_back_empty(team, redis, endpoint):
    model = endpoint.models["solver"] = Held(solver())
    team.worker(ASSAY_WORKERS="1")
    admin = team.admin()
    start_round(admin, "openai:solver openai:solver openai:solver")
    eventually(lambda: model.waiting)
    redis.crash()
    start_round(admin, "openai:solver")
    redis.start()
    model.released.set()
    assert finished_attempts(team) == [("pass", 0.5)] * 4
    assert len(endpoint.requests) == 8


def test_a_crash_of_postgresql_loses_no_choice_and_no_receipt(team, postgres, endpoint):
    endpoint.models["solver"] = solver()
    model = endpoint.models["held"] = Held(solver())
    team.worker()
    admin = team.admin()
    board = start_round(admin, "openai:solver")
    finished_attempts(team)
    admin.submit(f"{board}choose/", {"label": "A"})
    start_round(admin, "openai:held openai:held")
    eventually(lambda: len(model.waiting) == 2)
    postgres.crash()
    model.released.set()
    assert admin.get("/healthz").status_code == 503
    postgres.start()
    assert [outcome for outcome, _ in finished_attempts(team)] == ["pass"] * 3
    assert team.count("rounds_call WHERE cost = 0.25") == len(endpoint.requests)
    assert "Attempt A was chosen" in admin.get(board).text
