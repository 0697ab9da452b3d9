"""A new pack kind and a new harness are each one module, and take the one path to results."""

from pathlib import Path

import pytest

from assay.errors import InputError
from calibration.monitors.scoreboards import model_charts
from packs import kinds
from packs.search import packs_in
from packs.store import resolve
from rounds.batch.caps import Cap
from rounds.decision import abandon
from rounds.harnesses import HARNESSES
from rounds.harnesses.protocol import Ending
from rounds.models import Call, Document, Score, Scoreboard
from rounds.outcomes import Stop
from rounds.providers import Reply, Request, send
from rounds.providers.scripted import Say
from rounds.reruns import run_again
from rounds.results import results
from rounds.start import start_round
from tests.rounds.packs import RIGHT


@pytest.fixture
def quiz(transactional_db, tmp_path, monkeypatch, endpoint, run_jobs):
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(Path(__file__).parent / "kinds")])
    endpoint.models["two"] = lambda asked: Say("2", cost=0.5)

    def run(cases="1+1=2 1+2=3 4/2=2", settings="", **options):
        (tmp_path / "pack.toml").write_text(f'name = "q"\nversion = 1\nkind = "quiz"\n{settings}')
        (tmp_path / "cases.txt").write_text(cases)
        round_ = start_round(resolve(tmp_path), "openai:two", **options)
        run_jobs()
        round_.refresh_from_db()
        return round_

    return run


def rows(round_):
    return [(r.system, r.case, r.group, r.value, r.cost) for r in results([round_])]


def test_a_new_kind_is_asked_graded_and_shown(quiz, viewer):
    round_ = quiz()
    assert rows(round_) == [
        ("openai:two", "1+1", "1", 1.0, 0.5),
        ("openai:two", "1+2", "1", 0.0, 0.5),
        ("openai:two", "4/2", "4", 1.0, 0.5),
    ]
    assert "openai:two wrote 3 outputs." in viewer.get(round_.get_absolute_url()).text
    assert "Quiz round" in viewer.get("/rounds/").text
    assert "Quiz" in viewer.get("/packs/").text
    assert "Past rounds" in viewer.get("/packs/q/").text
    assert "4/2" in viewer.get(Document.objects.get(case="4/2").get_absolute_url()).text


def test_a_changed_answer_is_graded_again_and_only_a_new_case_is_asked(quiz, endpoint):
    quiz()
    changed = quiz("9-7=2 1+1=2 1+2=2")
    assert [value for *_, value, _ in rows(changed)] == [1, 1, 1]
    assert len(endpoint.requests) == 4


def test_repeats_and_prompts_never_share_an_answer(quiz, endpoint):
    prompts = "[prompts]\ncold = {temperature = 0}\nplain = {}"
    quiz(settings=prompts)
    round_ = quiz(settings=prompts, n=2)
    assert len(rows(round_)) == round_.size == len(endpoint.requests) == 12
    assert {system for system, *_ in rows(round_)} == {"openai:two (cold)", "openai:two (plain)"}
    assert sum(request.body.get("temperature") == 0 for request in endpoint.requests) == 6


def test_a_new_kind_stops_at_its_cap_and_goes_on(quiz, endpoint):
    capped = quiz(cap=Cap(cost=1.6))
    assert (capped.status, len(rows(capped))) == ("stopped", 2)
    assert (quiz(), len(rows(capped)), len(endpoint.requests)) == (capped, 3, 3)


def test_a_providers_fault_has_no_value(quiz, endpoint):
    endpoint.models["two"] = lambda asked: Say("2", finish_reason="content_filter")
    assert {(r.value, r.counts) for r in results([quiz()])} == {(None, False)}


def test_a_blind_round_gives_results_only_once_it_is_revealed(play):
    round_ = play("aardvark", "bumblebee")
    assert rows(round_) == []
    abandon(round_)
    assert sorted(rows(round_)) == [
        (
            "openai:aardvark",
            "doubling",
            "doubling",
            1.0,
            pytest.approx(Call.objects.filter(model="openai:aardvark").receipt().cost),
        ),
        ("openai:bumblebee", "doubling", "doubling", 0.0, None),
    ]


class Greedy:
    """Writes the answer, then calls the model by its own means for as long as it may."""

    def __init__(self):
        self.limits = []

    def identify(self, model):
        return "greedy@1.0"

    def work(self, task, meter):
        (task.root / "solution.py").write_text(RIGHT)
        while True:
            meter.ask(Request(task.model, task.prompt.messages, max_tokens=10**9), self.send)

    def send(self, request, clock) -> Reply:
        self.limits.append(request.max_tokens)
        return send(request, clock)


@pytest.fixture
def repeat(version, models, run_jobs, monkeypatch):
    def run(harness, names="own+openai:chatterbox", **options):
        monkeypatch.setitem(HARNESSES, "own", harness)
        monkeypatch.setitem(HARNESSES, harness.identify(None).partition("@")[0], harness)
        round_ = start_round(version, names, 1, **options)
        run_jobs()
        return round_

    return run


def test_another_harness_has_the_same_ceilings_and_a_score_of_its_own(repeat):
    round_ = repeat(greedy := Greedy(), "own+openai:chatterbox openai:chatterbox", max_tokens=900)
    attempt = round_.attempts.get(harness="greedy@1.0")
    assert (attempt.outcome, attempt.stop, attempt.turns) == ("pass", "turns", round_.max_turns)
    assert greedy.limits[0] == 900 > greedy.limits[1]
    scored = {"greedy@1.0+openai:chatterbox": 1, "openai:chatterbox": 0}
    assert {result.system: result.value for result in results([round_])} == scored
    assert set(Score.objects.values_list("model", flat=True)) == set(scored)
    board = Scoreboard.objects.get()
    assert {chart.model for chart in model_charts(board, board.updated)} == set(scored)


def test_a_harness_that_cannot_start_is_not_the_models_failure(repeat, run_jobs):
    broken = Greedy()
    broken.work = lambda task, meter: Ending(Stop.FAULT, "It is not installed.")
    round_ = repeat(broken)
    assert [(r.value, r.output.problem) for r in results([round_])] == [
        (None, "It is not installed.")
    ]
    del broken.work
    run_again(round_)
    run_jobs()
    assert [result.value for result in results([round_])] == [1]


def test_a_plain_call_asks_once_for_each_case_and_takes_no_other_harness(quiz, endpoint):
    round_ = quiz()
    assert len(endpoint.requests) == 3
    assert start_round(round_.version, "call+openai:two") == round_
    with pytest.raises(InputError, match="a quiz pack"):
        start_round(round_.version, "loop+openai:two")


@pytest.mark.parametrize(
    ("named", "cause"), [("nope+openai:a", "no harness 'nope'"), ("call+openai:a", "a code pack")]
)
def test_a_harness_that_cannot_run_the_pack_is_refused(version, endpoint, named, cause):
    with pytest.raises(InputError, match=cause):
        start_round(version, named)


def test_the_search_finds_our_packs_the_shallowest_first(tmp_path):
    for folder, text in {
        "a/deep": 'kind = "documentation"',
        "z": "[budget]",
        "other": 'name = "another tool"',
        "node_modules/x": "[budget]",
    }.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "pack.toml").write_text(text)
    assert list(packs_in(tmp_path)) == [tmp_path / "z", tmp_path / "a/deep"]
