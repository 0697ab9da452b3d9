"""OpenAI's Chat Completions, which nearly every other provider and local server speaks too."""

import json
import re
from typing import Any

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.fields import append, first, joined, objects, text
from rounds.providers.receipts import Receipt
from rounds.providers.replies import CUT_SHORT, FILTERED, NATIVE, Reply, regular_message
from rounds.providers.requests import Request

WRITTEN = ("content", "refusal", "reasoning", "reasoning_content")
#: Other providers' words for OpenAI's endings.
FINISH_REASONS = {
    "model_length": CUT_SHORT,
    "max_tokens": CUT_SHORT,
    "model_context_window_exceeded": CUT_SHORT,
    "sensitive": FILTERED,
}
#: The server ended the reply, not the model: vLLM's `abort`, DeepSeek's
#: `insufficient_system_resource`, Z.ai's `network_error`, OpenRouter's `error`.
BROKEN_OFF = re.compile(r"error|abort|cancel|insufficient|overload|time_?out|interrupt", re.I)


class ChatStream:
    is_thinking = False

    def __init__(self) -> None:
        self.has_ended = False
        self._top: Json = {}
        self._choice: Json = {}
        self._message: Json = {"role": "assistant", "content": None}
        self._calls: list[Json] = []
        self._call_at: dict[str, Json] = {}

    def add(self, event: Json) -> bool:
        choice = first(event.get("choices"))
        self._top |= _present(event, "model", "usage", "error")
        self._choice |= _present(choice, "finish_reason", "error")
        self.has_ended = bool(self._choice or "error" in self._top)
        delta = first(choice.get("delta"))
        if isinstance(delta.get("content"), list):
            delta["content"] = joined(delta["content"], "text")
        for name, piece in (written := _present(delta, *WRITTEN)).items():
            append(self._message, name, piece)
        self._message |= _present(delta, "extra_content")
        for detail in (details := objects(delta.get("reasoning_details"))):
            self._add_detail(detail)
        calls = objects(delta.get("tool_calls"))
        if legacy := first(delta.get("function_call")):
            calls.append({"function": legacy})
        for call in calls:
            self._add_call(call)
        return bool(written or details or calls)

    def _add_call(self, piece: Json) -> None:
        function, index = first(piece.get("function")), str(piece.get("index"))
        call = self._call_at.get(index)
        # Gemini and older Ollama give every call of a reply the same index, or none.
        if call is None or (function.get("name") and _is_another(call, piece)):
            call = self._call_at[index] = {"function": {}}
            self._calls.append(call)
        call |= _present(piece, *(piece.keys() - {"index", "function"}))
        call["function"] |= _present(function, "name")
        arguments = function.get("arguments") or ""
        spelled = arguments if isinstance(arguments, str) else json.dumps(arguments)
        append(call["function"], "arguments", spelled)

    def _add_detail(self, piece: Json) -> None:
        """OpenRouter splits a block's text over events, and signs it in the last of them."""
        blocks = self._message.setdefault("reasoning_details", [])
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(
            text(piece.get("type"))
        )
        last = blocks[-1] if blocks else {}
        if field and all(last.get(name) == piece.get(name) for name in ("type", "index")):
            append(last, field, piece.get(field))
            last |= _present(piece, *(piece.keys() - {field}))
        else:
            blocks.append(piece)

    def body(self) -> Json:
        message = self._message | {"tool_calls": self._calls}
        return self._top | {"choices": [self._choice | {"message": message}]}


class ChatCompletions:
    stream = ChatStream
    path = "/chat/completions"

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def encode(self, request: Request, endpoint: Endpoint) -> Json:
        # Azure's reasoning models refuse the older field.
        limit = "max_completion_tokens" if "max_tokens" in request.omit else endpoint.limit_field
        # `tool_choice` is never sent: Ollama ignores it and some Claude models refuse it.
        body: Json = {
            "model": request.model.name,
            "messages": [
                {name: value for name, value in message.items() if name != NATIVE}
                for message in request.messages
            ],
            "tools": list(request.tools) or None,
            limit: request.max_tokens,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
            "reasoning_effort": request.effort,
            "stream": True,
            "stream_options": None if "stream" in request.omit else {"include_usage": True},
        }
        if request.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": request.schema},
            }
            if request.model.provider == "openrouter":
                body["provider"] = {"require_parameters": True}
        return body

    def decode(self, body: Json) -> tuple[Reply, object]:
        choice = first(body.get("choices"))
        said = str(choice.get("finish_reason") or "")
        finish_reason = FINISH_REASONS.get(said.lower(), said)
        reply = Reply(
            regular_message(first(choice.get("message"))),
            finish_reason,
            Receipt.from_usage(body.get("usage")),
            str(body.get("model") or ""),
        )
        broke_off = bool(BROKEN_OFF.search(said)) and f"The reply broke off ({said})."
        return reply, body.get("error") or choice.get("error") or broke_off


def _is_another(call: Json, piece: Json) -> bool:
    if piece.get("id") and call.get("id"):
        return bool(piece["id"] != call["id"])
    return piece.get("index") is None or call["function"]["arguments"].endswith("}")


def _present(source: Json, *names: str) -> dict[str, Any]:
    return {name: source[name] for name in names if source.get(name)}
