"""An agent's own request in each API: what it asks for, and what of it may go to the provider."""

import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from assay.results import Json
from rounds.providers import Model, Request
from rounds.providers.catalogue import Endpoint
from rounds.providers.dialects import DIALECTS
from rounds.providers.dialects.responses import LEAST_LIMIT
from rounds.providers.fields import first, joined, objects, storable, text
from rounds.providers.keys import setting

PATHS = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}
GEMINI_PATH = re.compile(r"/v1(?:beta)?/models/(.+):(generateContent|streamGenerateContent)")
LOCAL = ("chat", "responses", "messages")
SPOKEN = {
    "openai": ("chat", "responses"),
    "anthropic": ("chat", "messages"),
    "gemini": ("chat", "gemini"),
    **dict.fromkeys(("openrouter", "ollama", "vllm", "llama"), LOCAL),
}
LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
#: These name other models, multiply the reply, leave it unmetered, or reach the network.
WITHHELD = (
    *("models", "fallbacks", "route", "n", "best_of", "n_predict", "background"),
    *("plugins", "web_search_options", "mcp_servers", "container"),
)
#: The kinds of tool that the agent runs itself. Any other would run at the provider.
OWN_TOOLS = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+"
)
LEAST_THINKING = 1024
LONGEST_RESULT = 40_000


def apis_of(model: Model) -> tuple[str, ...]:
    """The APIs in which an agent may call `model`."""
    endpoint = model.endpoint()
    if model.is_simulated or endpoint.api == "app":
        return ()
    if setting(endpoint.provider.variable("API")) and not endpoint.is_hosted:
        return (endpoint.api,)
    return SPOKEN.get(model.provider, ("chat",))


def asked_for(path: str, body: Json) -> tuple[str, str]:
    """The API that `path` belongs to, or nothing, and the model that the request names."""
    path = path.partition("?")[0]
    if found := GEMINI_PATH.fullmatch(path):
        return "gemini", unquote(found[1])
    return PATHS.get(path.removeprefix("/v1"), ""), text(body.get("model"))


def own_limit(body: Json) -> int | None:
    """The agent's own limit on the reply's tokens, if it set one."""
    limits = [*map(body.get, LIMITS), first(body.get("generationConfig")).get("maxOutputTokens")]
    return min((limit for limit in limits if type(limit) is int and limit > 0), default=None)


def endpoint_for(model: Model, api: str, betas: str) -> Endpoint:
    """Where `model` takes `api`. `betas` is the agent's `anthropic-beta` header."""
    endpoint = model.endpoint()
    base, headers = endpoint.base_url, endpoint.headers
    if api == "gemini":
        base = base.removesuffix("/openai")
    elif api == "messages":
        base += "/v1" if base.count("/") == 2 else ""
        headers = headers | ({"anthropic-beta": betas} if re.fullmatch(r"[ -~]+", betas) else {})
    return replace(endpoint, api=api, base_url=base, headers=headers)


def path_for(api: str, path: str, model: Model) -> str:
    """The provider's path. None of the agent's own text goes into it."""
    if api != "gemini":
        return DIALECTS[api].path
    is_streamed = ":streamGenerateContent" in path
    method = "streamGenerateContent?alt=sse" if is_streamed else "generateContent"
    return f"/models/{model.name}:{method}"


def bounded(body: Json, request: Request, endpoint: Endpoint) -> Json:
    """The agent's body with the token limit and effort of `request`, and no hosted tool."""
    limit, effort = request.max_tokens or own_limit(body), request.model.effort
    body = {name: value for name, value in body.items() if name not in (*WITHHELD, *LIMITS)}
    if endpoint.api == "gemini":
        return _bounded_gemini(body, limit, effort)
    tools = objects(body.pop("tools", None))
    if tools := [tool for tool in tools if OWN_TOOLS.fullmatch(text(tool.get("type")) or "custom")]:
        body["tools"] = tools
    ours = DIALECTS[endpoint.api].encode(replace(request, max_tokens=limit), endpoint)
    body |= {name: ours[name] for name in LIMITS if ours.get(name)}
    if effort:
        body |= {name: ours[name] for name in ("reasoning_effort", "thinking") if ours.get(name)}
        for name in ("reasoning", "output_config"):
            body |= {name: first(body.get(name)) | ours[name]} if ours.get(name) else {}
    if endpoint.api == "chat" and body.get("stream") and "stream_options" not in request.omit:
        body["stream_options"] = first(body.get("stream_options")) | {"include_usage": True}
    # Anthropic refuses a thinking budget that is not below the limit.
    budget, limit = first(body.get("thinking")).get("budget_tokens"), limit or LEAST_LIMIT
    if type(budget) is int and budget >= limit:
        body["thinking"] = first(body["thinking"]) | {"budget_tokens": limit - 1}
        if limit <= LEAST_THINKING:
            del body["thinking"]
            body.pop("context_management", None)  # Its edits of thinking need thinking.
    return body


def _bounded_gemini(body: Json, limit: int | None, effort: str) -> Json:
    kept = ("contents", "systemInstruction", "toolConfig", "safetySettings")
    config = first(body.get("generationConfig")) | {"maxOutputTokens": limit}
    for name in ("candidateCount", "candidate_count", "max_output_tokens"):
        config.pop(name, None)
    if effort:
        level = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort}
        config["thinkingConfig"] = level
    declared = [
        f for t in objects(body.get("tools")) for f in objects(t.get("functionDeclarations"))
    ]
    tools = {"tools": [{"functionDeclarations": declared}]} if declared else {}
    return (
        {name: body[name] for name in kept if name in body} | tools | {"generationConfig": config}
    )


def tool_results(body: Json) -> dict[str | int, Any]:
    """What the agent's tools returned, by call id or, in Gemini's last message, by position."""
    found: dict[str | int, Any] = {}
    for message in objects(body.get("messages")):
        if message.get("role") == "tool":
            found[text(message.get("tool_call_id"))] = message.get("content")
        for block in objects(message.get("content")):
            if block.get("type") == "tool_result":
                found[text(block.get("tool_use_id"))] = block.get("content")
    for item in objects(body.get("input")):
        if text(item.get("type")).endswith("call_output"):
            found[text(item.get("call_id"))] = item.get("output")
    for content in objects(body.get("contents"))[-1:]:
        answers = [first(part.get("functionResponse")) for part in objects(content.get("parts"))]
        found.update(enumerate(answer.get("response") for answer in answers if answer))
    return found


def as_text(result: Any) -> str:
    """A tool's result, fit to store."""
    said = result if isinstance(result, str) else joined(result, "text") or json.dumps(result)
    return storable(said[:LONGEST_RESULT], str)
