"""The conformance suite: what every dialect must do, held to the official clients and types."""

import json
import time
from collections import abc
from dataclasses import replace
from itertools import chain, repeat
from types import UnionType
from typing import Annotated, Any, Literal, Required, Union, get_args, get_origin, get_type_hints

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typing_extensions import is_typeddict

from rounds.harnesses.tools import TOOLS
from rounds.providers import (
    DeadlinePassed,
    Filtered,
    Receipt,
    Request,
    Silent,
    Unavailable,
    complete,
    parse_model,
)
from rounds.providers.dialects import DIALECTS
from rounds.providers.scripted import Raw, in_order
from tests.rounds import wire
from tests.rounds.packs import RIGHT
from tests.rounds.wire import SIGNATURE, WIRES, Said, streamed

OPENING = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
SPECIFICATIONS = [tool.specification() for tool in TOOLS]
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
CALLS = (("a", "read_file", '{"path": "é.py"}'), ("b", "list_files", "{}"))
EVERYTHING = Said("Let me look at it. 🙂", CALLS, "First read the file.")

# An application has no tools or settings. tests/rounds/datasets covers it.
MODELS_DIALECTS = [name for name in DIALECTS if name != "app"]


@pytest.fixture(params=MODELS_DIALECTS)
def api(request, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API", request.param)
    monkeypatch.setattr("rounds.providers.client.FIRST_PAUSE", 0)
    return request.param


@pytest.fixture(params=["streamed", "plain"])
def answer(request, api):
    if request.param == "plain":
        return lambda said: Raw(WIRES[api].whole(said))
    return lambda said: streamed(WIRES[api].events(said))


@pytest.fixture
def ask(endpoint):
    def ask(*answers, model="openai:m", messages=OPENING, seconds=60, silence=60, **settings):
        endpoint.models["m"] = in_order(*answers)
        request = Request(parse_model(model), messages, **settings)
        return complete(request, seconds=seconds, silence=silence)

    return ask


def following(reply):
    results = [{"role": "tool", "tool_call_id": c.id, "content": "ok"} for c in reply.tool_calls]
    return [*OPENING, reply.echo(), *results, {"role": "user", "content": "Go on."}]


def fits(value, kind):
    """Whether JSON is of an SDK's type, with no field that the type lacks."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Required, Annotated):
        return fits(value, arguments[0])
    if origin in (Union, UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(kind):
        hints = get_type_hints(kind, include_extras=True)
        needed = {name for name, hint in hints.items() if get_origin(hint) is Required}
        has_fields = isinstance(value, dict) and needed <= value.keys() <= hints.keys()
        return has_fields and all(fits(item, hints[name]) for name, item in value.items())
    if origin in (dict, abc.Mapping):
        return isinstance(value, dict)
    if origin:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return kind in (Any, object) or isinstance(value, (int, float) if kind is float else kind)


def official_type(api):
    if api == "messages":
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Params
    elif api == "responses":
        from openai.types.responses.response_create_params import (
            ResponseCreateParamsStreaming as Params,
        )
    else:
        from openai.types.chat.completion_create_params import (
            CompletionCreateParamsStreaming as Params,
        )
    return Params


def test_text_thinking_calls_and_receipt_are_read_alike(ask, answer):
    reply = ask(answer(EVERYTHING), tools=SPECIFICATIONS)
    assert (reply.text, reply.reasoning) == (EVERYTHING.text, EVERYTHING.thought)
    assert [(c.id, c.name, c.arguments) for c in reply.tool_calls] == [
        (id_, name, json.loads(arguments)) for id_, name, arguments in CALLS
    ]
    assert reply.receipt == Receipt(
        wire.PROMPT, wire.CACHED, wire.OUTPUT, wire.REASONING, wire.OUTPUT
    )
    assert (reply.served_by, reply.finish_reason) == ("m-2026", "tool_calls")


def test_requests_are_of_the_official_sdks_type(ask, answer, api, endpoint):
    said = replace(EVERYTHING, thought="") if api == "chat" else EVERYTHING  # OpenAI sends none.
    reply = ask(answer(said), tools=SPECIFICATIONS, max_tokens=900, model="openai:m@high")
    ask(answer(Said("Done")), messages=following(reply), tools=SPECIFICATIONS, max_tokens=900)
    ask(answer(Said("{}")), schema=SCHEMA, model="openai:m@none")
    kind = official_type(api)
    for asked in endpoint.requests:
        assert fits(asked.body, kind), asked.body
    assert not fits(asked.body | {"invented": 1}, kind)
    first, _, last = (json.dumps(asked.body) for asked in endpoint.requests)
    assert 'effort": "high"' in first and '"model": "m"' in first
    assert json.dumps(SCHEMA) in last


def test_the_official_client_goes_to_the_same_place_and_reads_the_same_stream(ask, api, endpoint):
    ours = ask(streamed(WIRES[api].events(EVERYTHING)))
    endpoint.models["m"] = in_order(streamed(WIRES[api].events(EVERYTHING)))
    key, hello = "scripted-endpoint-key", OPENING[1:]
    if api == "messages":
        from anthropic import Anthropic

        client = Anthropic(base_url=endpoint.url.removesuffix("/v1"), api_key=key)
        with client.messages.stream(model="m", messages=hello, max_tokens=9) as stream:
            _, said, *calls = stream.get_final_message().content
        theirs = said.text, [call.input for call in calls]
    else:
        from openai import OpenAI

        client = OpenAI(base_url=endpoint.url, api_key=key)
        if api == "responses":
            with client.responses.stream(model="m", input=hello) as stream:
                final = stream.get_final_response()
            theirs = final.output_text, [json.loads(c.arguments) for c in final.output[2:]]
        else:
            with client.chat.completions.stream(model="m", messages=hello) as stream:
                said = stream.get_final_completion().choices[0].message
            theirs = said.content, [json.loads(c.function.arguments) for c in said.tool_calls]
    assert (ours.text, [call.arguments for call in ours.tool_calls]) == theirs
    mine, official = endpoint.requests
    assert mine.path == official.path
    for name in ("authorization", "x-api-key"):
        assert official.headers.get(name) in (None, mine.headers.get(name))
    assert ("anthropic-version" in mine.headers) == ("anthropic-version" in official.headers)


def test_signed_reasoning_goes_back_once_and_before_its_calls(ask, answer, endpoint):
    ask(answer(Said("Done")), messages=following(ask(answer(EVERYTHING))))
    sent = json.dumps(endpoint.requests[-1].body)
    assert sent.count(SIGNATURE) == 1 and "native" not in sent
    assert sent.index(SIGNATURE) < sent.index("read_file") < sent.index('"ok"')


def test_a_conversation_begun_in_another_dialect_goes_on(ask, api, endpoint, monkeypatch):
    other = "responses" if api == "messages" else "messages"
    monkeypatch.setenv("OPENAI_API", other)
    reply = ask(Raw(WIRES[other].whole(EVERYTHING)))
    monkeypatch.setenv("OPENAI_API", api)
    ask(Raw(WIRES[api].whole(Said("Done"))), messages=following(reply))
    assert fits(endpoint.requests[-1].body, official_type(api))
    assert "read_file" in str(endpoint.requests[-1].body)


def test_arguments_cut_short_are_unreadable_and_go_back_empty(ask, api, endpoint):
    cut = Said(calls=[("a", "write_file", '{"path": "hal')], ending="length")
    reply = ask(streamed(WIRES[api].events(cut)))
    assert reply.is_cut_short and reply.tool_calls[0].arguments is None
    ask(Raw(WIRES[api].whole(Said("Done"))), messages=following(reply))
    assert "hal" not in str(endpoint.requests[-1].body)


def test_a_reply_spent_on_thinking_is_cut_short(ask, answer):
    reply = ask(answer(Said(thought="Hmm", ending="length")))
    assert (reply.is_cut_short, reply.text, reply.spent) == (True, "", wire.OUTPUT)


def test_a_reply_that_used_its_whole_limit_is_cut_short_whatever_the_server_says(ask, answer):
    assert ask(answer(Said("And the")), max_tokens=wire.OUTPUT).is_cut_short


def test_a_content_filter_is_named_and_its_bill_kept(ask, answer):
    with pytest.raises(Filtered, match="content filter") as raised:
        ask(answer(Said("Half", ending="filter")))
    assert raised.value.receipt.output_tokens == wire.OUTPUT


@pytest.mark.parametrize("says_why", [True, False])
def test_a_stream_that_breaks_off_is_no_answer(ask, api, says_why):
    def broken():
        events = list(WIRES[api].events(EVERYTHING))[:6]
        return streamed(events + [WIRES[api].failure] * says_why)

    assert ask(broken(), streamed(WIRES[api].events(Said("Whole")))).text == "Whole"
    with pytest.raises(Unavailable, match="Overloaded" if says_why else "broke off"):
        ask(*(broken() for _ in range(5)))


def test_a_model_still_writing_is_told_from_a_provider_gone_silent(ask, api, endpoint):
    def slowly(events):
        for event in events:
            if endpoint.closed.wait(0.02):
                return
            yield event

    events = list(WIRES[api].events(Said("word " * 9000)))
    with pytest.raises(DeadlinePassed):
        ask(streamed(slowly(events)), seconds=0.2)
    pings = chain.from_iterable(repeat([b": alive\n\n", {"type": "ping"}]))
    with pytest.raises(Silent):
        ask(streamed(chain(events[:6], slowly(pings))), silence=0.3)


def test_time_in_the_providers_queue_is_not_the_models(ask, api):
    def queued():
        first, *rest = WIRES[api].events(EVERYTHING)
        yield first
        time.sleep(1)
        yield from rest

    began = time.monotonic()
    reply = ask(streamed(queued()))
    assert reply.seconds < time.monotonic() - began - 0.5


@pytest.mark.parametrize("api", ["responses", "messages"], indirect=True)
def test_thinking_that_sends_nothing_is_the_models_own_time(ask, api, monkeypatch):
    def thinks():
        for event in WIRES[api].events(Said("Hi", thought="Hmm")):
            yield event
            time.sleep(0.6 * ("reasoning" in str(event) or '"thinking": ""' in json.dumps(event)))

    monkeypatch.setattr("rounds.providers.clock.LONGEST_GAP", 0.001)
    with pytest.raises(DeadlinePassed):
        ask(streamed(thinks()), seconds=0.1)


def test_a_key_split_between_events_goes_no_further(ask, answer):
    reply = ask(answer(Said("It is scripted-endpoint-key.")))
    assert reply.text == "It is [key]."
    assert "scripted-endpoint-key" not in str(reply.message)


def test_a_setting_that_the_api_has_no_field_for_is_reported(ask, answer, api):
    assert ask(answer(Said("Hi")), seed=1).dropped == (() if api == "chat" else ("seed",))


def test_an_attempt_passes_and_carries_its_reasoning(play, models, api, endpoint):
    arguments = json.dumps({"path": "solution.py", "content": RIGHT})
    turns = Said(calls=[("a", "write_file", arguments)], thought="Hmm"), Said("Done")
    models["m"] = in_order(*(streamed(WIRES[api].events(said)) for said in turns))
    attempt = play("m@low", n=1).attempts.get()
    assert (attempt.model, attempt.outcome, attempt.served_by) == ("openai:m@low", "pass", "m-2026")
    assert attempt.cached_tokens == 2 * wire.CACHED
    assert SIGNATURE in str(endpoint.requests[-1].body)


@pytest.mark.parametrize("api", ["messages"], indirect=True)
def test_anthropic_caches_the_instructions_and_a_tool_loops_whole_prompt(ask, api, endpoint):
    for tools in ((), SPECIFICATIONS):
        ask(Raw(WIRES[api].whole(Said("Hi"))), tools=tools)
    single, loop = (asked.body for asked in endpoint.requests)
    assert single["system"][0]["cache_control"] == loop["cache_control"] == {"type": "ephemeral"}
    assert "cache_control" not in single


def test_calls_that_share_an_index_stay_apart():
    stream = DIALECTS["chat"].stream()
    for name in ("list_files", "done"):
        call = {"index": 0, "id": "", "function": {"name": name, "arguments": "{}"}}
        stream.add({"choices": [{"delta": {"tool_calls": [call]}}]})
    reply, _ = DIALECTS["chat"].decode(stream.body())
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [
        ("list_files", {}),
        ("done", {}),
    ]


def spoil(value, choose):
    """The JSON with some of its parts replaced by values of other types."""
    if choose.random() < 0.06:
        return choose.choice([None, 7, "text", [], [3], {}, {"type": []}, True])
    if isinstance(value, dict):
        return {name: spoil(item, choose) for name, item in value.items()}
    return [spoil(item, choose) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", MODELS_DIALECTS)
@given(choose=st.randoms(use_true_random=True))
def test_no_shape_of_answer_crashes_a_dialect(name, choose):
    dialect, stream = DIALECTS[name], DIALECTS[name].stream()
    for event in WIRES[name].events(EVERYTHING):
        if isinstance(event := spoil(event, choose), dict):
            stream.add(event)
    whole = {key: spoil(item, choose) for key, item in WIRES[name].whole(EVERYTHING).items()}
    model = parse_model("ollama:m")
    for body in (stream.body(), whole):
        reply, _ = dialect.decode(body)
        assert reply.spent >= 0
        assert json.dumps(dialect.encode(Request(model, following(reply)), model.endpoint()))
