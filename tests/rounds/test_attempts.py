"""One attempt, from its first request to its outcome."""

from datetime import timedelta

import pytest
from django.utils import timezone

from assay_site import jobs
from packs.loader import load_pack
from packs.store import store
from rounds.models import Attempt, Call
from rounds.providers.scripted import Raw, Say, call, in_order, turns, writes
from rounds.start import start_round
from tests.rounds.packs import BREAKS_ON_A_PASS, RIGHT, WRONG, write_pack

OUTAGE = Raw({"error": {"message": "Down."}}, 503, {"Retry-After": "0"})
LOOK = Say(calls=[call("list_files")])
DONE = Say(calls=[call("done", summary="")])


def write(code, **options):
    return Say(calls=[call("write_file", path="solution.py", content=code)], **options)


@pytest.fixture
def attempt(play, models, tmp_path):
    def attempt(script, **pack):
        models["m"] = script
        version = store(load_pack(write_pack(tmp_path / "custom", **pack)))
        return play("m", version=version).attempts.get()

    return attempt


@pytest.mark.parametrize(
    ("script", "outcome", "stop"),
    [
        (turns(write(RIGHT), DONE), "pass", "finished"),
        (turns(write(WRONG), "Finished."), "fail", "finished"),
        (turns(write("def double(n:"), DONE), "fail", "finished"),
        (turns(LOOK, DONE), "no_artefact", "finished"),
        (turns(Say(extra={"refusal": "No."})), "no_artefact", "finished"),
        (turns(Say(" ")), "empty_output", "finished"),
        (
            turns(Say(finish_reason="length", usage={"completion_tokens": 9})),
            "empty_output",
            "tokens",
        ),
        (turns(OUTAGE), "transport_error", "provider"),
        (turns(write(WRONG), OUTAGE), "transport_error", "provider"),
        (turns(write(RIGHT), OUTAGE), "pass", "provider"),
        (turns(LOOK, Raw({"error": "context length exceeded"}, 400)), "no_artefact", "context"),
        (turns(write(RIGHT)), "pass", "turns"),
    ],
)
def test_the_outcome_and_the_stop_are_kept_apart(attempt, script, outcome, stop):
    ended = attempt(script)
    assert (ended.outcome, ended.stop) == (outcome, stop)


def test_an_untouched_fixture_is_no_ones_work(attempt):
    ended = attempt(turns(write(WRONG), DONE), files={"fixture/solution.py": WRONG})
    assert (ended.outcome, ended.changes, ended.result) == ("no_artefact", None, None)


def test_a_broken_check_is_not_the_models_failure(attempt):
    ended = attempt(turns(write(RIGHT), DONE), files={"check.py": BREAKS_ON_A_PASS})
    assert ended.outcome == "check_error"
    assert "oops" in ended.check_error


def test_a_fault_of_ours_is_not_the_models_failure(attempt, monkeypatch):
    monkeypatch.setattr("rounds.attempt_job.check", lambda *arguments: 1 / 0)
    ended = attempt(turns(write(RIGHT, cost=0.5), "Done."))
    assert (ended.outcome, ended.stop, ended.turns) == ("check_error", "fault", 2)
    assert ended.round.status == "ready"


def test_the_turn_ceiling_limits_requests(attempt, endpoint):
    assert attempt(turns(LOOK), turns=3).stop == "turns"
    assert len(endpoint.requests) == 3


def test_the_token_ceiling_spans_the_attempt_and_counts_hidden_thinking(attempt, endpoint):
    usage = {"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 450}
    ended = attempt(turns(Say(calls=[call("list_files")], usage=usage)), turns=99, tokens=1000)
    assert [asked.body["max_completion_tokens"] for asked in endpoint.requests] == [1000, 600, 200]
    assert (ended.stop, ended.completion_tokens, ended.output_tokens) == ("tokens", 30, 1200)


def test_a_provider_that_hangs_is_given_up_after_the_length_of_the_ceiling(attempt, endpoint):
    ended = attempt(lambda asked: str(endpoint.closed.wait()), seconds=1)
    assert (ended.outcome, ended.stop, ended.cost) == ("transport_error", "provider", None)


def test_the_receipt_adds_up_what_the_provider_reported(attempt):
    usage = {"completion_tokens": 40, "completion_tokens_details": {"reasoning_tokens": 25}}
    ended = attempt(turns(write(RIGHT, usage=usage, cost=0.1), Say("Done", usage=usage, cost=0.2)))
    assert (ended.completion_tokens, ended.reasoning_tokens, ended.cost) == (80, 50, 0.3)
    assert ended.seconds > 0


def test_a_cold_start_is_billed_and_asked_again(attempt):
    cold = Say(usage={"prompt_tokens": 70, "completion_tokens": 0}, cost=0.25)
    ended = attempt(in_order(cold, write(RIGHT, cost=0.5), Say("Done", cost=0.25)))
    assert (ended.outcome, ended.cost) == ("pass", 1.0)


def test_malformed_calls_go_back_to_the_model(attempt, endpoint):
    broken = Say(calls=[{"id": "1", "function": {"name": "write_file", "arguments": '{"pa'}}])
    filtered = Say(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL")
    assert attempt(in_order(broken, filtered, write(RIGHT), DONE)).outcome == "pass"
    _, second, third, _ = endpoint.requests
    assert "not a JSON object" in second.messages[-1]["content"]
    assert second.messages[-2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "malformed" in third.messages[-1]["content"]


def test_signatures_come_back_in_every_later_request(attempt, endpoint):
    signed = call("list_files") | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    blocks = [{"type": "reasoning.encrypted", "data": "abc"}]
    attempt(turns(Say(calls=[signed], extra={"reasoning_details": blocks}), LOOK, DONE))
    turn = endpoint.requests[-1].messages[2]
    assert (turn["tool_calls"], turn["reasoning_details"]) == ([signed], blocks)


def test_a_model_sees_the_brief_and_the_fixture_and_only_the_packs_tools(attempt, endpoint):
    attempt(turns(LOOK, DONE))
    asked = endpoint.requests[-1]
    assert asked.messages[1] == {"role": "user", "content": "Make `double` double a number."}
    assert asked.messages[-1]["content"] == "solution.py"
    names = [tool["function"]["name"] for tool in asked.body["tools"]]
    assert names == ["list_files", "read_file", "write_file", "done"]


def test_run_works_in_the_workspace_and_sees_no_key(attempt, endpoint):
    command = "sed -i 's/raise.*/return 2 * n/' solution.py; env; exit 3"
    ended = attempt(turns(Say(calls=[call("run", command=command)]), DONE), tools=["run"])
    result = endpoint.requests[-1].messages[-1]["content"]
    assert ended.outcome == "pass"
    assert "PATH=" in result and "Exit status 3" in result
    assert "scripted-endpoint-key" not in result


def test_a_killed_attempt_goes_on_from_its_last_turn(
    version, models, endpoint, run_jobs, monkeypatch
):
    from rounds import providers

    class Killed(BaseException):
        pass

    def dies_in_the_second_call(request, clock, send=providers.send):
        if len(request.messages) > 2:
            raise Killed
        return send(request, clock)

    round_ = start_round(version, "openai:aardvark")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(providers, "send", dies_in_the_second_call)
        run_jobs()
    Attempt.objects.update(lease_expires=timezone.now() - timedelta(hours=1))
    run_jobs()
    ended = round_.attempts.get()
    assert [asked.turn for asked in endpoint.requests] == [0, 1]
    assert [call.state for call in Call.objects.of(ended)] == ["answered", "sent", "answered"]
    assert (ended.outcome, ended.turns, ended.cost) == ("pass", 2, None)


def test_a_dead_commands_attempts_end_as_interrupted(version, models):
    round_ = start_round(version, "openai:aardvark")
    Attempt.objects.update(local=True, lease_expires=timezone.now() - timedelta(hours=1))
    jobs.sweep()
    ended = round_.attempts.get()
    round_.refresh_from_db()
    assert (ended.outcome, ended.stop, round_.status) == ("check_error", "interrupted", "ready")


def test_repeats_never_share_an_answer(play, models, endpoint):
    codes = iter([RIGHT, WRONG])
    models["m"] = lambda asked: DONE if asked.turn else writes({"solution.py": next(codes)})(asked)
    round_ = play("m", n=2)
    assert sorted(round_.attempts.values_list("outcome", flat=True)) == ["fail", "pass"]
    assert all("no-store" in asked.headers["cache-control"] for asked in endpoint.requests)
