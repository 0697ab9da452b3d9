"""An agent's own request in each API: what it asks for, and what of it may go to the provider."""

import re
from dataclasses import replace
from urllib.parse import unquote

from assay.results import Json
from rounds.providers import Model, Request
from rounds.providers.catalogue import Endpoint
from rounds.providers.dialects import DIALECTS
from rounds.providers.fields import first, objects, text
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
    *("plugins", "web_search_options", "mcp_servers", "container", "prompt"),
)
#: The kinds of tool that the agent runs itself. Any other would run at the provider.
OWN_TOOLS = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|(bash|text_editor|memory)_\d+"
)
LEAST_THINKING = 1024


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


def endpoint_for(endpoint: Endpoint, api: str, betas: str) -> Endpoint:
    """Where the server at `endpoint` takes `api`. `betas` is the agent's `anthropic-beta`."""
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
    limit, effort = request.max_tokens, request.model.effort
    body = {name: value for name, value in body.items() if name not in (*WITHHELD, *LIMITS)}
    if endpoint.api == "gemini":
        return _bounded_gemini(body, limit, effort)
    body = _without_hosted_tools(body)
    if "include" in request.omit:
        body.pop("include", None)
    ours = DIALECTS[endpoint.api].encode(request, endpoint)
    body |= {name: ours[name] for name in LIMITS if ours.get(name)}
    if effort:
        body |= {name: ours[name] for name in ("reasoning_effort", "thinking") if ours.get(name)}
        for name in ("reasoning", "output_config"):
            body |= {name: first(body.get(name)) | ours[name]} if ours.get(name) else {}
    if endpoint.api == "chat" and body.get("stream") and "stream_options" not in request.omit:
        body["stream_options"] = first(body.get("stream_options")) | {"include_usage": True}
    return _with_room_to_think(body) if endpoint.api == "messages" else body


def _without_hosted_tools(body: Json) -> Json:
    """Responses takes tools in items of its input as well."""
    if items := objects(body.get("input")):
        body["input"] = [i | {"tools": _own_tools(i)} if "tools" in i else i for i in items]
    if body.get("tools"):
        body["tools"] = _own_tools(body)
        if not body["tools"]:  # A choice among no tools is refused.
            for name in ("tools", "tool_choice", "parallel_tool_calls"):
                body.pop(name, None)
    return body


def _own_tools(holder: Json) -> list[Json]:
    return [
        tool
        for tool in objects(holder.get("tools"))
        if OWN_TOOLS.fullmatch(kind := text(tool.get("type")) or "custom")
        or (kind == "tool_search" and tool.get("execution") == "client")
        or (kind == "shell" and first(tool.get("environment")).get("type") == "local")
    ]


def _with_room_to_think(body: Json) -> Json:
    """Anthropic refuses a budget that is not below the limit, and edits to thinking that is off."""
    thinking, limit = first(body.get("thinking")), body["max_tokens"]
    if type(budget := thinking.get("budget_tokens")) is int and budget >= limit:
        thinking = thinking | {"budget_tokens": limit - 1}
        body["thinking"] = thinking if limit > LEAST_THINKING else {"type": "disabled"}
    if first(body.get("thinking")).get("type") == "disabled":
        body.pop("context_management", None)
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
