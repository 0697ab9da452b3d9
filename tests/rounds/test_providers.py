"""Each documented habit of a provider, reproduced on a loopback endpoint."""

import json
import socket
import time

import pytest

from rounds.providers import (
    ContextFull,
    Filtered,
    OutOfCredit,
    RateLimited,
    Receipt,
    Rejected,
    Request,
    Silent,
    Unavailable,
    complete,
    parse_model,
)
from rounds.providers.scripted import Raw, Say, call, in_order

HELLO = [{"role": "user", "content": "Hello"}]
STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


@pytest.fixture
def ask(endpoint):
    def ask(*answers, provider="openai", seconds=60, **settings):
        endpoint.models["m"] = answers[0] if callable(answers[0]) else in_order(*answers)
        return complete(Request(parse_model(f"{provider}:m"), HELLO, **settings), seconds=seconds)

    return ask


@pytest.fixture
def pauses(monkeypatch):
    """Each pause that was due. None is really taken."""
    taken = []

    def refused(lane, sent, pause, patience):
        fits = sum(taken) + pause <= patience
        taken.extend([pause] * fits)
        return fits

    monkeypatch.setattr("rounds.providers.lanes.Lane.refused", refused)
    monkeypatch.setattr(
        "rounds.providers.client._Tries.rest", lambda _, pause: pause and taken.append(pause)
    )
    return taken


def error(status, message="No.", headers=None, **details):
    return Raw({"error": {"message": message, **details}}, status, headers or {})


@pytest.mark.parametrize(
    ("provider", "field"),
    [
        ("openai", "max_completion_tokens"),
        ("openrouter", "max_tokens"),
        ("gemini", "max_tokens"),
        ("anthropic", "max_tokens"),
        ("ollama", "max_tokens"),
        ("vllm", "max_tokens"),
        ("llama", "max_tokens"),
    ],
)
def test_each_provider_gets_its_one_limit_field_and_nothing_unasked(ask, endpoint, provider, field):
    assert ask("Hi", provider=provider, max_tokens=50).text == "Hi"
    [asked] = endpoint.requests
    assert asked.body == {"model": "m", "messages": HELLO, field: 50} | STREAMED
    assert asked.path == "/v1/chat/completions"
    assert asked.headers["authorization"] == "Bearer scripted-endpoint-key"


def test_any_compatible_url_is_a_provider_with_its_own_key(ask, endpoint, monkeypatch):
    monkeypatch.setenv("MY_GATEWAY_BASE_URL", endpoint.url + "/")
    monkeypatch.setenv("MY_GATEWAY_API_KEY", "gateway-key")
    monkeypatch.setenv("MY_GATEWAY_LIMIT_FIELD", "max_completion_tokens")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    ask("Hi", provider="my-gateway", max_tokens=5)
    [asked] = endpoint.requests
    assert asked.headers["authorization"] == "Bearer gateway-key"
    assert asked.body["max_completion_tokens"] == 5
    assert "org-private" not in str(asked.headers)


def test_a_receipt_is_as_reported_and_counts_reasoning_and_cache_once(ask):
    usage = {
        "prompt_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 80},
        "completion_tokens": 50,
        "completion_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 150,
        "cost": 0.00123,
    }
    assert ask(Say("Hi", usage=usage)).receipt == Receipt(100, 80, 50, 30, 50, 0.00123)


def test_geminis_hidden_thinking_counts_against_the_ceiling_but_is_not_invented(ask):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 610}
    reply = ask(Say("Hi", usage=usage), provider="gemini")
    assert (reply.spent, reply.receipt.completion_tokens) == (510, 10)
    assert reply.receipt.reasoning_tokens is None


@pytest.mark.parametrize("usage", [{}, {"cost": "free", "completion_tokens": -1}])
def test_what_is_unreported_is_unknown_yet_the_ceiling_still_bites(ask, usage):
    reply = ask(Say("x" * 400, usage=usage))
    assert reply.receipt == Receipt()
    assert reply.spent == 100


def test_a_reported_cost_of_zero_is_zero_and_one_unknown_cost_makes_a_total_unknown(ask):
    free = ask(Say("Hi", cost=0)).receipt
    assert Receipt.total([free, Receipt(cost=0.1), Receipt(cost=0.2)]).cost == 0.3
    assert Receipt.total([free, Receipt()]).cost is None


@pytest.mark.parametrize(
    "outage",
    [
        error(200, code=502),
        error(408),
        error(500),
        error(503),
        Raw({"choices": None}),
        Raw({"choices": []}),
        Raw("<html>Bad gateway</html>"),
        Raw("<html>Bad gateway</html>", 502),
        Raw({"choices": [{"message": {"content": "Half"}, "error": {"code": 502}}]}),
        Raw({"choices": [{"message": {"content": "Half"}, "finish_reason": "error"}]}),
        Raw('{"choi', headers={"Content-Length": "999"}),
    ],
)
def test_an_outage_is_retried_then_reported(ask, endpoint, pauses, outage):
    assert ask(outage, "Hi").text == "Hi"
    with pytest.raises(Unavailable):
        ask(outage)
    assert len(endpoint.requests) == 2 + 5
    assert pauses[1] < pauses[2] < pauses[3]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (error(429, type="insufficient_quota", code="credit_balance_exhausted"), OutOfCredit),
        (error(402), OutOfCredit),
        (error(200, code=402), OutOfCredit),
        (error(429, "Rate limit exceeded: free-models-per-day"), OutOfCredit),
        (
            Raw([{"error": {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}}], 429),
            OutOfCredit,
        ),
        (error(401), Rejected),
        (error(403, "Flagged by moderation"), Filtered),
        (error(403, "No access to this region"), Rejected),
        (error(400, code="content_filter"), Filtered),
        (error(400, code="invalid_prompt"), Filtered),
        (error(400, code="cyber_policy"), Filtered),
        (Say("Half", finish_reason="content_filter"), Filtered),
        (Say(finish_reason="content_filter: RECITATION"), Filtered),
        (error(429, "Request too large for m on tokens per min"), Rejected),
        (Raw([{"error": {"code": 400, "message": "API key not valid."}}], 400), Rejected),
        (error(400, code="context_length_exceeded"), ContextFull),
        (Raw("", 302, {"Location": "/elsewhere"}), Rejected),
    ],
)
def test_what_retrying_cannot_mend_is_not_retried(ask, endpoint, answer, kind):
    with pytest.raises(kind) as raised:
        ask(answer, "Hi")
    assert type(raised.value) is kind
    assert str(raised.value).startswith(raised.value.cause)
    assert raised.value.advice and str(raised.value).endswith(raised.value.advice)
    assert len(endpoint.requests) == 1


def test_vllms_advice_reaches_the_user(ask):
    advice = '"auto" tool choice requires --enable-auto-tool-choice'
    with pytest.raises(Rejected, match="enable-auto-tool-choice"):
        ask(Raw({"object": "error", "message": advice}, 400), provider="vllm")


@pytest.mark.parametrize(
    ("answer", "pause"),
    [
        (error(429, headers={"Retry-After": "7"}), 7),
        (error(503, headers={"retry-after": "3"}), 3),
        (error(429, headers={"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}), 0),
        (error(429, "Please try again in 1.5s."), 1.5),
        (Raw([{"error": {"code": 429, "details": [{"retryDelay": "36s"}]}}], 429), 36),
    ],
)
def test_the_providers_own_delay_is_honoured(ask, pauses, answer, pause):
    assert ask(answer, "Hi").text == "Hi"
    assert pauses == [pause]


def test_openrouters_time_of_reset_is_honoured(ask, pauses):
    reset = str(round((time.time() + 50) * 1000))
    ask(error(429, headers={"X-RateLimit-Reset": reset}), "Hi")
    assert 20 < pauses[0] <= 50.1


def test_a_per_minute_limit_is_waited_out_even_with_no_delay_named(ask, pauses):
    assert ask(lambda asked: "Hi" if sum(pauses) > 60 else error(429), seconds=5).text == "Hi"


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0"}, {"Retry-After": "900"}])
def test_waiting_has_a_limit_of_its_own(ask, endpoint, pauses, headers):
    with pytest.raises(RateLimited):
        ask(error(429, headers=headers))
    assert sum(pauses) <= 125 and len(endpoint.requests) < 20


def test_openais_400_for_a_spent_limit_is_a_cut_reply(ask):
    spent = "Could not finish the message because max_tokens or model output limit was reached."
    assert ask(error(400, spent), max_tokens=9).is_cut_short


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (error(401), "OPENAI_API_KEY"),
        (error(400, "API key not valid."), "OPENAI_API_KEY"),
        (error(404, "The model `m` does not exist"), "model's name"),
        (Raw("Not found", 404), "OPENAI_BASE_URL"),
        (error(400, "To use function tools, use /v1/responses."), "OPENAI_API=responses"),
    ],
)
def test_an_error_gives_the_next_step(ask, answer, advice):
    with pytest.raises(Rejected) as raised:
        ask(answer)
    assert advice in raised.value.advice


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("stream_options", error(422, "stream_options: Extra inputs are not permitted")),
        ("stream", error(400, "Your organization must be verified to stream this model.")),
        ("max_tokens", error(400, "'max_tokens' is unsupported. Use 'max_completion_tokens'.")),
        ("temperature", error(404, "No endpoints can handle the requested parameters.")),
    ],
)
def test_a_field_that_a_server_refuses_is_refused_only_once(ask, endpoint, field, refusal):
    def server(asked):
        return refusal if field in asked.body else "Hi"

    for _ in range(2):
        assert ask(server, provider="openrouter", max_tokens=9, temperature=0).text == "Hi"
    assert len(endpoint.requests) == 3
    assert 9 in endpoint.requests[-1].body.values()


def test_openrouters_token_limit_error_is_a_cut_reply_not_an_outage(ask):
    problem = {"code": 400, "metadata": {"error_type": "max_tokens_exceeded"}}
    reply = ask(Raw({"choices": [{"message": {"content": "Half"}, "error": problem}]}))
    assert (reply.text, reply.is_cut_short) == ("Half", True)


def test_an_error_keeps_what_it_billed(ask):
    with pytest.raises(Rejected) as raised:
        ask(Raw({"error": {"code": 403}, "usage": {"cost": 0.5}}))
    assert raised.value.receipt.cost == 0.5


def test_a_provider_that_hangs_is_cut_off_at_unknown_cost(ask, endpoint):
    with pytest.raises(Silent) as raised:
        ask(lambda asked: str(endpoint.closed.wait()), seconds=0.2)
    assert raised.value.receipt == Receipt()


def test_a_provider_that_trickles_is_cut_off_too(ask, endpoint):
    def keep_alive():
        while not endpoint.closed.is_set():
            yield b" "
            time.sleep(0.02)

    with pytest.raises(Silent):
        ask(Raw(keep_alive()), seconds=0.3)


def test_a_refused_connection_bills_nothing(ask, monkeypatch, pauses):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
        with pytest.raises(Unavailable, match="Could not connect") as raised:
            ask("Hi")
    assert raised.value.receipt is None


def test_signatures_and_reasoning_blocks_are_echoed_unchanged(ask):
    signed = call("done") | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    blocks = [{"type": "reasoning.encrypted", "data": "b"}, {"type": "reasoning.text", "text": "a"}]
    echo = ask(Say(calls=[signed], extra={"reasoning_details": blocks})).echo()
    assert echo["tool_calls"] == [signed]
    assert echo["reasoning_details"] == blocks


def test_calls_beside_stop_and_without_ids_are_still_calls(ask):
    nameless = [call("list_files") | {"id": ""}, call("done") | {"id": ""}]
    reply = ask(Say(calls=nameless, finish_reason="stop"))
    ids = [tool.id for tool in reply.tool_calls]
    assert all(ids) and len(set(ids)) == 2
    assert [tool["id"] for tool in reply.echo()["tool_calls"]] == ids


@pytest.mark.parametrize("arguments", ['{"path": "a', "[1]", "null"])
def test_unparseable_arguments_are_echoed_as_an_empty_object(ask, arguments):
    reply = ask(Say(calls=[{"id": "1", "function": {"name": "f", "arguments": arguments}}]))
    assert reply.tool_calls[0].arguments is None
    assert reply.echo()["tool_calls"][0]["function"]["arguments"] == "{}"


def test_the_legacy_function_call_is_a_tool_call(ask):
    legacy = {"function_call": {"name": "done", "arguments": {"summary": "Hi"}}}
    [tool] = ask(Say(extra=legacy, finish_reason="function_call")).tool_calls
    assert (tool.name, tool.arguments) == ("done", {"summary": "Hi"})


@pytest.mark.parametrize("name", ["reasoning", "reasoning_content"])
def test_thinking_and_refusals_are_kept_apart_from_the_text(ask, name):
    reply = ask(Say(extra={name: "Hmm", "refusal": "No"}, finish_reason="something_new"))
    assert (reply.text, reply.reasoning, reply.refusal) == ("", "Hmm", "No")
    assert reply.finish_reason == "something_new"


def test_text_that_no_database_can_hold_is_replaced(ask):
    assert ask("a\x00b\ud800").text == "a\ufffdb\ufffd"


def test_a_schema_is_strict_and_openrouter_must_honour_it(ask, endpoint):
    ask("{}", provider="anthropic", schema=SCHEMA)
    ask("{}", provider="openrouter", schema=SCHEMA)
    anthropic, openrouter = (asked.body for asked in endpoint.requests)
    assert anthropic["response_format"]["json_schema"]["strict"] is True
    assert "provider" not in anthropic
    assert openrouter["provider"] == {"require_parameters": True}


def test_a_refused_temperature_is_left_out_and_the_reply_says_so(ask):
    def claude(asked):
        return error(400, "`temperature` is deprecated") if "temperature" in asked.body else "Hi"

    assert ask(claude, provider="anthropic", temperature=0, seed=1).dropped == ("temperature",)


def test_a_limit_above_the_models_own_is_lowered(ask, endpoint):
    too_large = error(400, "This model supports at most 16384 completion tokens, whereas you...")
    ask(too_large, "Hi", max_tokens=90_000)
    assert endpoint.requests[-1].body["max_completion_tokens"] == 16384


def test_a_limit_that_overfills_the_window_is_not_the_models_doing(ask, endpoint):
    refusal = error(
        400,
        "This model's maximum context length is 8192 tokens. However, you requested 12436 tokens "
        "(436 in the messages, 12000 in the completion).",
    )
    assert ask(refusal, "Hi", provider="vllm", max_tokens=12_000).text == "Hi"
    assert "max_tokens" not in endpoint.requests[-1].body
    with pytest.raises(ContextFull):
        ask(refusal, provider="vllm", max_tokens=12_000)


def test_anthropics_workspace_goes_to_anthropic_alone(ask, endpoint, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    ask("Hi", provider="anthropic")
    ask("Hi")
    sent = [asked.headers.get("anthropic-workspace-id") for asked in endpoint.requests]
    assert sent == ["wrkspc_1", None]


def test_a_key_quoted_back_goes_no_further(ask):
    with pytest.raises(Rejected) as raised:
        ask(lambda asked: error(401, f"Bad key: {asked.headers['authorization']}"))
    assert raised.value.cause == "HTTP 401: Bad key: Bearer [key]"


def test_the_official_client_sends_the_same_request_and_reads_the_same_reply(ask, endpoint):
    from openai import OpenAI

    tools = [{"type": "function", "function": {"name": "done", "parameters": SCHEMA}}]
    ours = ask(Say("Hi", [call("done", summary="x")]), tools=tools, max_tokens=9)
    theirs = OpenAI(base_url=endpoint.url, api_key="k").chat.completions.create(
        model="m", messages=HELLO, tools=tools, max_completion_tokens=9
    )
    assert endpoint.requests[0].body == endpoint.requests[1].body | STREAMED
    assert ours.echo() == theirs.choices[0].message.to_dict()
    assert ours.receipt.completion_tokens == theirs.usage.completion_tokens
    assert json.loads(ours.tool_calls[0].raw_arguments) == {"summary": "x"}
