"""Endings that are not the model's: how they are found, named and counted."""

import json

import pytest

from rounds.blind_view import blind_board
from rounds.decision import choose
from rounds.harnesses.tools import TOOLS
from rounds.models import Scoreboard
from rounds.providers import Rejected, Request, SetupFault, Truncated, complete, parse_model
from rounds.providers.scripted import Raw, Say, call, turns
from rounds.reruns import run_again
from rounds.scoreboard.summary import summarise_round, summarise_scoreboard
from tests import live
from tests.rounds.packs import RIGHT, WRONG

SPECIFICATIONS = [tool.specification() for tool in TOOLS]
PROSE = "The quick brown fox jumps over the lazy dog, and then it sleeps. "  # 15 tokens


def write(code):
    return Say(calls=[call("write_file", path="solution.py", content=code)])


@pytest.fixture
def ask(endpoint):
    def ask(answer, *messages, model="ollama:m", **settings):
        endpoint.models["m"] = lambda asked: answer
        said = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
        return complete(Request(parse_model(model), said, **settings))

    return ask


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "write_file", "arguments": {"path": "a"}}',
        'I will.\n```json\n{\n  "name": "list_files",\n  "parameters": {}\n}\n```',
        '{"arguments": {"path": "a"}, "name": "read_file"}',
        "<tool_call>\n<function=read_file>\n<parameter=path>a</parameter>",
        '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
        '<|channel|>commentary to=functions.read_file <|message|>{"path": "a"}',
    ],
)
def test_a_tool_call_as_text_is_a_fault_of_the_set_up(ask, text):
    with pytest.raises(SetupFault, match="--tool-call-parser"):
        ask(text, "Go", tools=SPECIFICATIONS)
    assert ask(text, "Go").text == text
    parsed_before = {"role": "assistant", "content": None, "tool_calls": [call("list_files")]}
    assert ask(text, "Go", parsed_before, tools=SPECIFICATIONS).text == text


@pytest.mark.parametrize("text", ["I would use write_file.", '{"name": "Ann", "arguments": 2}'])
def test_talk_of_tools_is_the_models_own_answer(ask, text):
    assert ask(text, "Go", tools=SPECIFICATIONS).text == text


@pytest.mark.parametrize(
    ("model", "prompt", "read", "is_truncated"),
    [
        ("ollama:m", PROSE * 1000, 2050, True),
        ("ollama:m", PROSE * 1000, 40, True),
        ("ollama:m", PROSE * 320, 4096, True),
        ("openai:m", PROSE * 1000, 4096, True),
        ("ollama:m", PROSE * 1000, 15_000, False),
        ("ollama:m", PROSE * 273, 4096, False),
        ("ollama:m", (" " * 60 + "=" * 60 + "\n") * 500, 1500, False),
        ("ollama:m", PROSE * 1000, 0, False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_silent_truncation_is_told_from_the_tokens_read(ask, model, prompt, read, is_truncated):
    answer = Say("Hi", usage={"prompt_tokens": read, "completion_tokens": 1})
    if is_truncated:
        with pytest.raises(Truncated, match="OLLAMA_CONTEXT_LENGTH"):
            ask(answer, prompt, model=model)
    else:
        assert ask(answer, prompt, model=model).text == "Hi"


def test_a_refused_effort_is_an_error_and_never_dropped(ask, endpoint):
    refusal = Raw({"error": {"message": "Unsupported value for reasoning_effort"}}, 400)
    with pytest.raises(Rejected, match="Name a reasoning effort"):
        ask(refusal, "Go", model="openai:m@max")
    assert [asked.body["reasoning_effort"] for asked in endpoint.requests] == ["max"]


def test_openais_400_for_a_spent_limit_is_the_token_ceiling(play, models):
    spent = "Could not finish the message because max_tokens or model output limit was reached."
    models["m"] = turns(write(WRONG), Raw({"error": {"message": spent}}, 400))
    attempt = play("m", n=1).attempts.get()
    assert (attempt.outcome, attempt.stop, attempt.is_judged) == ("fail", "tokens", True)


def test_a_content_filter_is_named_on_the_board_and_the_scoreboard(play, models):
    models["m"] = turns(Say(calls=[call("list_files")]), Say(finish_reason="content_filter"))
    [attempt] = blind_board(play("m")).attempts
    assert summarise_round(play("m", n=1)).standings[0].errors == "1 content filter"
    assert "content filter" in attempt.sentence
    assert attempt.outcome.is_error


def test_a_pass_that_was_cut_off_can_be_chosen_but_is_in_no_rate(play, models):
    models["m"] = turns(write(RIGHT), Raw({}, 401))
    round_ = play("m")
    assert "no rate counts it" in blind_board(round_).attempts[0].sentence
    choose(round_, "A")
    [standing] = summarise_scoreboard(Scoreboard.objects.get()).standings
    assert (standing.tally.judged, standing.tally.chosen, standing.errors) == (0, 1, "1 transport")
    assert round_.attempts.get().as_json()["counted"] is False


def test_an_alias_that_moves_is_marked_on_the_scoreboard(play, models, viewer):
    def serving(name):
        return lambda asked: Raw(Say("No.").completion(asked) | {"model": name})

    models["m-latest"] = serving("m-2.5")
    play("m-latest", n=2)
    assert "Model changed" not in viewer.get("/scoreboard/").text
    models["m-latest"] = serving("m-3")
    play("m-latest", n=1)
    page = viewer.get("/scoreboard/").text
    assert "Model changed" in page
    assert page.index("m-2.5 (2 attempts") < page.index("m-3 (1 attempt")


@pytest.mark.slow
def test_make_test_live_runs_a_round_and_a_judge(endpoint, monkeypatch, capsys):
    def model(asked):
        if "tools" in asked.body:
            return turns(write(RIGHT), "Done.")(asked)
        return json.dumps({"overall": {"reasoning": "Fine.", "verdict": "pass"}})

    endpoint.models["m"] = model
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "assay_site.settings")
    monkeypatch.setenv("ASSAY_MODELS", "openai:m,gemini:missing")
    assert live.main() == 1
    verdicts = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert verdicts == ["ok", "ok", "FAILED", "FAILED"]


def test_running_again_takes_a_mended_set_up_off_the_scoreboard(play, models, run_jobs):
    models["m"] = turns('{"name": "list_files", "arguments": {}}')
    round_ = play("m", n=1)
    assert summarise_scoreboard(Scoreboard.objects.get()).standings[0].errors == "1 server set-up"
    models["m"] = turns(write(RIGHT), "Done.")
    run_again(round_)
    run_jobs()
    [standing] = summarise_scoreboard(Scoreboard.objects.get()).standings
    assert (standing.tally.passed, standing.errors) == (1, "")
