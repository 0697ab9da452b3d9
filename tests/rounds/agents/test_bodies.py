"""What of an agent's request reaches the provider."""

import pytest

from rounds.harnesses.agents.bodies import bounded, endpoint_for
from rounds.harnesses.agents.conversation import names_an_address, tool_results
from rounds.providers import Request, parse_model
from rounds.providers.dialects import DECODERS

THINKING = {
    "thinking": {"type": "enabled", "budget_tokens": 31999},
    "context_management": {"edits": [{"type": "clear_thinking_20251015"}]},
}


@pytest.fixture
def passed(endpoint):
    def passed(api, body, name="openai:m", limit=5000):
        model = parse_model(name)
        endpoint = endpoint_for(model.endpoint(), api, "")
        return bounded(body, Request(model, [], max_tokens=limit), endpoint)

    return passed


def test_only_the_tools_that_it_runs_itself_are_kept_wherever_they_are_listed(passed):
    own = [
        {"type": "custom", "name": "apply_patch"},
        {"type": "tool_search", "execution": "client"},
        {"type": "shell", "environment": {"type": "local"}},
    ]
    tools = [*own, {"type": "web_search"}, {"type": "tool_search"}, {"type": "shell"}]
    sent = passed("responses", {"tools": tools, "input": [{"type": "x", "tools": tools}]})
    assert sent["tools"] == sent["input"][0]["tools"] == own
    assert "tool_choice" not in passed("chat", {"tools": tools[3:], "tool_choice": "auto"})


@pytest.mark.parametrize(
    ("name", "limit", "budget"),
    [("openai:m", 5000, 4999), ("openai:m", 1024, None), ("openai:m@none", 5000, None)],
)
def test_thinking_fits_the_tokens_left_and_is_edited_only_while_on(passed, name, limit, budget):
    sent = passed("messages", THINKING, name, limit)
    assert (sent["max_tokens"], sent["thinking"].get("budget_tokens")) == (limit, budget)
    assert ("context_management" in sent) == bool(budget)


@pytest.mark.parametrize("place", ["https://example.invalid/a", "data:image/png;base64,AAAA"])
def test_an_address_for_the_provider_to_fetch_is_found_in_each_api(place):
    result = {"type": "tool_result", "content": [{"type": "image", "source": {"url": place}}]}
    for body in (
        {"messages": [{"content": [result]}]},
        {"input": [{"content": [{"type": "input_file", "file_url": place}]}]},
        {"contents": [{"parts": [{"fileData": {"fileUri": place}}]}]},
    ):
        assert names_an_address(body) == place.startswith("https")
    call = {"type": "tool_use", "input": {"image_url": place}}
    assert not names_an_address({"messages": [{"content": [call, {"text": place}]}]})


def test_a_built_in_tools_call_and_result_reach_the_transcript():
    item = {"type": "tool_search_call", "call_id": "c", "arguments": {"query": "spawn"}}
    (call,) = DECODERS["responses"].decode({"output": [item]})[0].tool_calls
    assert (call.id, call.name, call.arguments) == ("c", "tool_search", {"query": "spawn"})
    found = {"type": "tool_search_output", "call_id": "c", "tools": [{"name": "spawn"}]}
    assert tool_results({"input": [found]}) == {"c": [{"name": "spawn"}]}
