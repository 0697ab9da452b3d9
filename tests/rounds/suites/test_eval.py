"""`assay eval` on a folder of packs: the cap, reuse, concurrency and the race."""

import threading

import pytest
from django.db.models import F, Sum

from assay.stats import Race
from packs.loader import load_pack
from packs.store import store
from rounds.models import Attempt, Call, Document, Run
from rounds.providers.scripted import Say, call
from tests.rounds.datasets.conftest import total
from tests.rounds.packs import RIGHT, write_pack
from tests.rounds.suites.conftest import BOTH


def tokens_billed():
    return Call.objects.aggregate(n=Sum(F("prompt_tokens") + F("output_tokens"), default=0))["n"]


@pytest.mark.slow
def test_a_capped_run_goes_on_and_only_what_is_new_is_attempted(assay, suite, viewer):
    ran = assay("eval", suite, *BOTH, "--max-cost", "0.02", "--json")
    assert (ran.status, ran.json["capped"]) == (1, True)
    assert Call.objects.aggregate(n=Sum("cost"))["n"] <= 0.02
    url = Run.objects.get().get_absolute_url()
    assert "budget cap" in viewer.get(url).text
    again = assay("eval", suite, *BOTH, "--json")
    assert (again.status, again.json["run"], Attempt.objects.count()) == (0, ran.json["run"], 4)
    scores = [(each["score"]["value"], each["score"]["n"]) for each in again.json["systems"]]
    assert scores == [(1, 2), (0, 2)]
    assert "not complete" not in viewer.get(url).text
    later = assay("eval", "shop", "--models", "openai:bumblebee,openai:chatterbox")
    assert Attempt.objects.count() == 6
    assert "Every system that tried failed a, b." in later.out


@pytest.mark.parametrize("cap", [100, 4_000])
@pytest.mark.slow
def test_the_cap_holds_within_attempts_and_fails_no_model(assay, suite, models, endpoint, cap):
    """It talks for as long as it may, and would pass the cap several times over."""

    def windy(asked):
        room = asked.body.get("max_completion_tokens") or asked.body["max_tokens"]
        look = [call("read_file", path="solution.py")]
        return Say("word" * 200, look) if room > 220 else Say("word" * room, finish_reason="length")

    models["windy"] = windy
    command = ("eval", suite, "--models", "openai:windy", "--n", "2", "--json")
    ran = assay(*command, "--max-tokens", cap)
    assert (ran.status, ran.json["capped"]) == (1, True)
    assert cap - 2_500 <= tokens_billed() <= cap
    assert {attempt.stop for attempt in Attempt.objects.judged()} <= {"turns"}
    assert assay(*command).status == 0
    assert Call.objects.answered().count() == 4 * 4


def test_attempts_at_different_tasks_run_at_once(assay, suite, models, settings):
    settings.ASSAY_WORKERS = 3
    together = threading.Barrier(3, timeout=30)
    models["patient"] = lambda asked: f"I am number {together.wait()}."
    assert assay("eval", suite, "--models", "openai:patient", "--n", "3").status == 0
    assert not together.broken


def test_one_worker_is_enough(assay, suite, settings):
    settings.ASSAY_WORKERS = 1
    assert assay("eval", suite, "--models", "openai:chatterbox").status == 0


def test_an_attempt_that_met_an_error_is_made_again(assay, suite, models):
    right = models.pop("aardvark")
    ran = assay("eval", suite / "a", *BOTH, "--fresh", "--json")
    assert (ran.status, ran.json["complete"]) == (1, False)
    models["aardvark"] = right
    assert assay("eval", "--resume", ran.json["run"]).status == 0
    assert Attempt.objects.judged().count() == Attempt.objects.count() == 2


@pytest.mark.slow
def test_a_flagged_pack_stays_out_until_it_is_accepted(assay, suite, admin):
    files = {
        "reference/solution.py": RIGHT.replace("2", "2 + 0"),
        "brief.md": "Return `n * 2 + 0`.",
    }
    manifest = write_pack(suite / "a", files=files) / "pack.toml"
    manifest.write_text(f'{manifest.read_text()}[history]\ndate = "2024-05-06"\n')
    models = ("--models", "openai:chatterbox")
    assert assay("eval", suite / "a", *models).status == 2
    assert "the brief is flagged: a." in assay("eval", suite, *models).out
    assert 'href="/packs/a/"' in admin.get(Run.objects.get().get_absolute_url()).text
    assert not store(load_pack(suite / "a")).rounds.exists()
    manifest.write_text(f"{manifest.read_text()}accepted = true\n")
    assert "a 2024-05-06" in assay("eval", suite, *models).out
    assert len({run.suite["version"] for run in Run.objects.all()}) == Attempt.objects.count() == 2


@pytest.mark.slow
def test_a_race_stops_paying_for_a_model_that_is_clearly_worse(assay, suite):
    models = ("--models", "openai:aardvark,openai:chatterbox")
    ran = assay("eval", suite, *models, "--race", "--n", "5", "--json")
    assert (ran.status, ran.json["suite"]["dropped"]) == (
        0,
        {"openai:chatterbox": [8, "openai:aardvark"]},
    )
    assert Attempt.objects.count() == 20 - ran.json["suite"]["saved"] == 18


def test_no_system_is_dropped_before_the_race_says_one_can_be():
    race = Race("abc")
    for values in ([1, 1, 0], [1, 1, 1], [1, 0, 0]):
        race.add(dict(zip("abc", values, strict=True)))
    drops = [race.add({"a": 1, "b": 0, "c": 0}) for _ in range(race.items_to_next_drop)]
    assert drops[-1] and not any(drops[:-1])


@pytest.mark.slow
def test_a_dataset_races_its_prompts_and_goes_on_after_its_cap(assay, sums, endpoint):
    rows = "id,question,answer\n" + "".join(f"s{n},{n}+{n},{2 * n}\n" for n in range(1, 41))
    prompts = {"prompts/plain.md": "{{question}}", "prompts/vague.md": "Guess {{question}}"}
    (pack := sums(files={"cases.csv": rows} | prompts)).joinpath("brief.md").unlink()
    endpoint.models["m"] = lambda asked: f"It is {0 if 'Guess' in asked.text else total(asked)}."
    command = ("eval", pack, "--models", "openai:m", "--race", "--reply-tokens", "10")
    assert assay(*command, "--max-tokens", "150", "--json").json["capped"]
    assert tokens_billed() <= 150
    ran = assay(*command)
    assert "dropped openai:m (vague) after 8 cases" in ran.out
    assert "The race saved 32 of 80 answers (40%)." in ran.out
    assert (ran.status, Document.objects.count(), len(endpoint.requests)) == (0, 48, 48)


@pytest.mark.slow
def test_code_and_dataset_packs_share_the_cap_and_are_reused(assay, suite, sums, models):
    sums().rename(suite / "sums")
    for name in ("right", "small"):
        models[name] = lambda asked, own=models[name]: (
            "No." if "tools" in asked.body else own(asked)
        )
    command = ("eval", suite, "--models", "openai:right", "--json")
    assert assay(*command, "--max-cost", "0.052").json["capped"]
    assert Call.objects.aggregate(n=Sum("cost"))["n"] == pytest.approx(0.04)
    assert assay(*command).json["systems"][0]["score"]["n"] == 14
    wider = assay(*command, "--models", "openai:small")
    assert (wider.status, wider.json["calls"], Call.objects.count()) == (0, 14, 28)


@pytest.mark.slow
def test_a_turn_dearer_than_any_before_does_not_pass_a_cap_in_dollars(assay, suite, models):
    def windy(asked):
        wrote = min(2000 if asked.turn else 50, asked.body["max_completion_tokens"])
        usage, look = {"prompt_tokens": 500, "completion_tokens": wrote}, [call("list_files")]
        return Say("So.", look, "length" * bool(asked.turn), usage, (500 + 4 * wrote) / 10_000)

    models["windy"] = windy
    ran = assay("eval", suite, "--models", "openai:windy", "--max-cost", "0.5", "--json")
    assert ran.json["capped"] and not Attempt.objects.judged().exists()
    assert 0.07 < Call.objects.aggregate(n=Sum("cost"))["n"] <= 0.5
