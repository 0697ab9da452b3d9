"""Attempts that no rate counts: how lists show them, what a page says, and running them again."""

from importlib import import_module
from urllib.parse import parse_qs, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.apps import apps

from assay_site import jobs
from rounds.blind_view import blind_board
from rounds.decision import abandon, choose
from rounds.models import Call, Round, Score
from rounds.providers.scripted import Raw, writes
from rounds.reruns import run_again
from rounds.start import start_round
from tests.environment import eventually
from tests.rounds.packs import RIGHT, WRONG
from tests.team.conftest import Held

BAD_KEY = Raw({"error": {"message": "Your Zephyr key is wrong."}}, 401)


def cut_off(solution):
    """A model that writes its solution, and then loses its provider."""
    script = writes({"solution.py": solution}, cost=0.25)
    return lambda asked: BAD_KEY if asked.turn else script(asked)


def words(client, url):
    return " ".join(BeautifulSoup(client.get(url).text, "html.parser").get_text(" ").split())


def run_again_form(client, url):
    link = BeautifulSoup(client.get(url).text, "html.parser").find("a", string="Run again")
    return parse_qs(urlsplit(link["href"]).query)


def test_lists_count_an_error_as_neither_passed_nor_failed(play, models, viewer):
    models["cut"] = cut_off(RIGHT)
    play("aardvark", "bumblebee", "cut", "nobody")
    assert "1 of 2 2 not counted" in words(viewer, "/rounds/")
    assert "1 of 2 attempts passed these checks. 2 more ended in an error" in words(viewer, "/")


def test_a_stopped_repeat_is_not_listed_as_failed(version, models, viewer):
    abandon(start_round(version, "openai:aardvark", 3))
    listed = words(viewer, "/rounds/")
    assert "3 not counted" in listed and "0 of" not in listed


def test_the_migration_counts_stored_rounds_as_they_are_counted_now(play, models):
    models["cut"] = cut_off(RIGHT)
    play("aardvark", "bumblebee", "cut", "nobody")
    play("nobody", n=2)
    Round.objects.update(passed=9, judged=None)
    import_module("rounds.migrations.0007_count_judged").count_judged(apps, None)
    assert set(Round.objects.values_list("passed", "judged")) == {(1, 2), (0, 0)}


@pytest.mark.parametrize("n", [None, 2])
def test_a_wrong_name_is_shown_when_nothing_ran(play, maintainer, n):
    url = play("gpt-5.4-mnii", n=n).get_absolute_url()
    page = words(maintainer, url)
    assert "The model gpt-5.4-mnii does not exist. Check the model's name" in page
    assert "[hidden]" not in page
    form = run_again_form(maintainer, url)
    assert (form["models"], form.get("n")) == (["openai:gpt-5.4-mnii"], n and ["2"])


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (401, "Bad Zephyr key", "no key that it accepts"),
        (402, "Zephyr needs paying", "credit or quota"),
        (404, "The model Zephyr does not exist", "does not know a model"),
        (400, "Zephyr's moderation flagged it", "content filter"),
        (400, "Zephyr's context length is 10", "context is too small"),
        (422, "Zephyr will not", "refused the request"),
    ],
)
def test_a_blind_board_gives_the_cause_in_its_own_words(play, models, admin, status, said, cause):
    models["zephyr"] = lambda asked: Raw({"error": {"message": said}}, status)
    round_ = play("aardvark", "zephyr")
    [note] = blind_board(round_).notes
    page = admin.get(round_.get_absolute_url()).text
    assert cause in note and "Run again" in page
    assert not any(tell in page.lower() for tell in ("zephyr", "aardvark", f"http {status}"))


def test_an_open_board_is_run_again_without_telling_who_came_back(play, maintainer):
    first = play("aardvark", "nobody", max_tokens=500)
    url = maintainer.post(f"{first.get_absolute_url()}again/").url
    second = Round.objects.exclude(pk=first.pk).get()
    assert (url, second.policy) == (second.get_absolute_url(), first.policy)
    assert {a.model for a in second.attempts.all()} == {"openai:aardvark", "openai:nobody"}


def test_a_board_of_errors_goes_on_from_its_turns(play, models, endpoint, maintainer, run_jobs):
    models["cut"] = cut_off(WRONG)
    round_ = play("cut", "cut")
    models["cut"] = writes({"solution.py": WRONG}, cost=0.25)
    endpoint.requests.clear()
    for _ in range(2):
        maintainer.post(f"{round_.get_absolute_url()}again/")
    run_jobs()
    assert [asked.turn for asked in endpoint.requests] == [1, 1]
    assert list(Round.objects.values_list("status", "passed", "judged")) == [("ready", 0, 2)]
    assert {attempt.cost for attempt in round_.attempts.all()} == {0.5}
    assert "Run again" not in maintainer.get(round_.get_absolute_url()).text


def test_a_choice_is_final_so_run_again_starts_another_round(play, maintainer):
    round_ = play("aardvark", "nobody")
    choose(round_, "none")
    url = round_.get_absolute_url()
    for page in (url, round_.attempts.unjudged().get().get_absolute_url()):
        assert run_again_form(maintainer, page)["models"] == ["openai:aardvark\nopenai:nobody"]
    assert "no attempt that can be run again" in maintainer.post(f"{url}again/", follow=True).text


@pytest.mark.slow
def test_a_repeat_that_is_run_again_counts_each_attempt_once(play, models, maintainer, run_jobs):
    models |= {"right": cut_off(RIGHT), "wrong": cut_off(WRONG)}
    round_ = play("aardvark", "right", "wrong", n=2)
    page = words(maintainer, round_.get_absolute_url())
    assert "openai:right, 2 attempts: HTTP 401: Your Zephyr key is wrong. Set OPENAI_API" in page
    assert "Run again" in page
    for name, solution in {"right": RIGHT, "wrong": WRONG}.items():
        models[name] = writes({"solution.py": solution})
        run_again(round_)
        run_jobs()
    assert {score.model: score.tally["outcomes"] for score in Score.objects.all()} == {
        "openai:aardvark": {"pass": 2},
        "openai:right": {"pass": 2},
        "openai:wrong": {"fail": 2},
    }


def test_the_reply_in_flight_at_stop_is_used(background_jobs, version, endpoint, maintainer):
    held = endpoint.models["m"] = Held(writes({"solution.py": RIGHT}, cost=0.25))
    round_ = start_round(version, "openai:m", 1)
    url = round_.get_absolute_url()
    eventually(lambda: held.waiting)
    maintainer.post(f"{url}abandon/")
    too_soon = maintainer.post(f"{url}again/", follow=True).text
    held.released.set()
    assert "still on its way" in too_soon and "Run again</button>" in too_soon
    eventually(lambda: Call.objects.filter(state="late").exists())
    maintainer.post(f"{url}again/")
    jobs.wait(round_.attempts.all())
    assert list(round_.attempts.values_list("outcome", "cost")) == [("pass", 0.5)]
    assert len(endpoint.requests) == 2


@pytest.mark.slow
def test_a_command_runs_its_errors_again_when_asked(assay, folder, models, endpoint):
    models["cut"] = cut_off(RIGHT)
    command = ["repeat", folder, "--n", 2, "--models", "openai:aardvark,openai:cut"]
    assert "Run again: once the cause is mended, add --again" in assay(*command).out
    models["cut"] = writes({"solution.py": RIGHT})
    endpoint.requests.clear()
    assert assay(*command, "--again", "--json").json["round"] == str(Round.objects.get().pk)
    assert {(asked.model, asked.turn) for asked in endpoint.requests} == {("cut", 1)}
    assert assay(*command, "--again").status == 2
