"""OpenAI's Responses. Nothing is stored there, so reasoning travels back with each request."""

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.fields import first, joined, objects, text
from rounds.providers.receipts import Receipt
from rounds.providers.replies import CUT_SHORT, FILTERED, NATIVE, Reply, regular_message
from rounds.providers.requests import Message, Request

LEAST_LIMIT = 16
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
#: The items that ask the caller to run a tool. Only an agent offers any but the first.
CALLS = (
    *("function_call", "custom_tool_call", "tool_search_call"),
    *("shell_call", "local_shell_call", "apply_patch_call"),
)
UNFINISHED = {"max_output_tokens": CUT_SHORT, "content_filter": FILTERED}


class ResponsesStream:
    """Each finished item comes whole, so the deltas before it are only a sign of life."""

    def __init__(self) -> None:
        self.has_ended = self.is_thinking = False
        self._response: Json = {}
        self._items: list[Json] = []

    def add(self, event: Json) -> bool:
        kind, item = text(event.get("type")), first(event.get("item"))
        self._response |= first(event.get("response"))
        if kind == "error" or event.get("error"):
            self._response["error"] = event.get("error") or event
            self.has_ended = True
        elif kind in LAST_EVENTS:
            ending = {"status": kind.removeprefix("response.")}
            self._response |= ending | first(event.get("response"))
            self.has_ended = True
        elif kind == "response.output_item.added":
            self.is_thinking = item.get("type") == "reasoning"
        elif kind == "response.output_item.done":
            self.is_thinking = False
            self._items.append(item)
        return kind.endswith(".delta") or kind.startswith("response.output_item.")

    def body(self) -> Json:
        return self._response | {"output": self._response.get("output") or self._items}


class Responses:
    stream = ResponsesStream
    path = "/responses"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def encode(self, request: Request, endpoint: Endpoint) -> Json:
        # Left unsaid, `strict` would make a tool's optional arguments required.
        tools = [{"type": "function", "strict": False} | t["function"] for t in request.tools]
        form = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
        return {
            "model": request.model.name,
            "input": [item for message in request.messages for item in _items(message)],
            "tools": tools or None,
            "max_output_tokens": request.max_tokens and max(request.max_tokens, LEAST_LIMIT),
            "temperature": request.temperature,
            "top_p": request.top_p,
            "reasoning": {"effort": request.effort} if request.effort else None,
            "text": None if request.schema is None else {"format": form},
            "include": ["reasoning.encrypted_content"],
            "store": False,
            "stream": True,
        }

    def decode(self, body: Json) -> tuple[Reply, object]:
        items = objects(body.get("output"))
        calls = [_as_function(item) for item in items if item.get("type") in CALLS]
        said = [p for i in items if i.get("type") == "message" for p in objects(i.get("content"))]
        thoughts = [item for item in items if item.get("type") == "reasoning"]
        message = {
            "role": "assistant",
            "content": joined(said, "text"),
            "refusal": joined(said, "refusal"),
            "reasoning": "".join(
                joined(item.get("summary") or item.get("content"), "text") for item in thoughts
            ),
            "tool_calls": [{"id": call.get("call_id"), "function": call} for call in calls],
            NATIVE: {"responses": items},
        }
        status, error = body.get("status"), body.get("error")
        finish_reason = "tool_calls" if calls else "stop" if status == "completed" else ""
        if status not in ("completed", None):
            reason = text(first(body.get("incomplete_details")).get("reason"))
            finish_reason = UNFINISHED.get(reason, "")
            if not (finish_reason or error):
                error = f"The reply broke off ({reason or status})."
        receipt = _receipt(first(body.get("usage")))
        return Reply(
            regular_message(message), finish_reason, receipt, text(body.get("model"))
        ), error


def _as_function(call: Json) -> Json:
    """A built-in tool is named by its type, and a custom one, such as a patch tool, takes text."""
    if call["type"] == "function_call":
        return call
    given = {name: call[name] for name in ("input", "action", "operation") if name in call}
    return {"name": call["type"].removesuffix("_call"), "arguments": given} | call


def _items(message: Message) -> list[Json]:
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **result}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", ())
    ]
    if native := message.get(NATIVE, {}).get("responses"):
        regular = iter(calls)
        return [i | next(regular) if i.get("type") == "function_call" else i for i in native]
    said = {"type": "message", "role": message["role"], "content": message["content"]}
    return [said, *calls] if message["content"] or not calls else calls


def _receipt(usage: Json) -> Receipt:
    names = {
        "input_tokens": "prompt_tokens",
        "input_tokens_details": "prompt_tokens_details",
        "output_tokens": "completion_tokens",
        "output_tokens_details": "completion_tokens_details",
    }
    return Receipt.from_usage({names.get(name, name): value for name, value in usage.items()})
