"""Anthropic's Messages, with prompt caching on and signed thinking sent back unchanged."""

import json
from itertools import groupby

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.fields import append, first, joined, objects, parse, text
from rounds.providers.receipts import Receipt
from rounds.providers.replies import CUT_SHORT, FILTERED, NATIVE, Reply, regular_message
from rounds.providers.requests import Message, Request

#: Version 2026-10-21 refuses `temperature` and `top_p` for every model, and judges set them.
VERSION = "2023-06-01"
#: The API has no default limit.
USUAL_LIMIT = 16_000
CACHE = {"type": "ephemeral"}
#: Where a streamed tool call's arguments gather, as text that may never become JSON.
ARGUMENTS = "partial_json"
FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": CUT_SHORT,
    "model_context_window_exceeded": CUT_SHORT,
    "refusal": FILTERED,  # A classifier's stop. A model that declines ends its turn as usual.
}


class MessagesStream:
    def __init__(self) -> None:
        self.has_ended = self.is_thinking = False
        self._message: Json = {}
        self._usage: Json = {}
        self._blocks: dict[str, Json] = {}

    def add(self, event: Json) -> bool:
        kind, index = text(event.get("type")), str(event.get("index"))
        delta = first(event.get("delta"))
        if kind == "message_start":
            self._message = first(event.get("message"))
            # Its count of output is only the first token's.
            self._usage = first(self._message.get("usage")) | {"output_tokens": None}
        elif kind == "content_block_start":
            block = self._blocks[index] = first(event.get("content_block"))
            self.is_thinking = block.get("type") in ("thinking", "redacted_thinking")
        elif kind == "content_block_delta":
            for name in delta.keys() & {"text", "thinking", "signature", ARGUMENTS}:
                append(self._blocks.setdefault(index, {"type": "text"}), name, delta[name])
        elif kind == "content_block_stop":
            self.is_thinking = False
        elif kind == "message_delta":
            self._message |= delta
            self._usage |= {n: v for n, v in first(event.get("usage")).items() if v is not None}
        elif event.get("error"):
            self._message["error"] = event["error"]
        self.has_ended = bool(self._message.get("stop_reason") or self._message.get("error"))
        return kind.startswith("content_block_")

    def body(self) -> Json:
        return self._message | {"content": list(self._blocks.values()), "usage": self._usage}


class Messages:
    stream = MessagesStream
    path = "/messages"

    def headers(self, key: str) -> dict[str, str]:
        # Anthropic's own clients use one or the other, and a gateway may read only one.
        carriers = {"x-api-key": key, "Authorization": f"Bearer {key}"}
        return {"anthropic-version": VERSION} | (carriers if key else {})

    def encode(self, request: Request, endpoint: Endpoint) -> Json:
        system = "\n\n".join(m["content"] for m in request.messages if m["role"] == "system")
        turns = groupby(
            (message for message in request.messages if message["role"] != "system"),
            key=lambda message: "assistant" if message["role"] == "assistant" else "user",
        )
        output: Json = {}
        thinking = None
        if request.effort == "none":
            thinking = {"type": "disabled"}
        elif request.effort:
            thinking, output["effort"] = {"type": "adaptive"}, request.effort
        if request.schema is not None:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        return {
            "model": request.model.name,
            "max_tokens": request.max_tokens or USUAL_LIMIT,
            "system": [{"type": "text", "text": system, "cache_control": CACHE}]
            if system
            else None,
            "messages": [
                {"role": role, "content": [block for m in messages for block in _blocks(m)]}
                for role, messages in turns
            ],
            "tools": [_tool(tool["function"]) for tool in request.tools] or None,
            # Writing to the cache costs extra, and only a tool loop reads its whole prompt again.
            "cache_control": CACHE if request.tools else None,
            "temperature": request.temperature,
            "top_p": request.top_p,
            "thinking": thinking,
            "output_config": output or None,
            "stream": True,
        }

    def decode(self, body: Json) -> tuple[Reply, object]:
        blocks, calls = objects(body.get("content")), []
        for block in blocks:
            if block.get("type") == "tool_use":
                arguments = text(block.pop(ARGUMENTS, "")) or json.dumps(block.get("input", {}))
                calls.append({"id": block.get("id"), "function": block | {"arguments": arguments}})
        message = {
            "role": "assistant",
            "content": joined(blocks, "text"),
            "reasoning": joined(blocks, "thinking"),
            "tool_calls": calls,
            NATIVE: {"messages": blocks},
        }
        reason = text(body.get("stop_reason"))
        reply = Reply(
            regular_message(message),
            FINISH_REASONS.get(reason, reason),
            _receipt(first(body.get("usage"))),
            text(body.get("model")),
        )
        return reply, body.get("error")


def _tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description", ""),
        "input_schema": function["parameters"],
        # Otherwise a long argument is held back until it is whole, which looks like a stall.
        "eager_input_streaming": True,
    }


def _blocks(message: Message) -> list[Json]:
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
        return [{"type": "tool_result", **result}]
    calls = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": parse(call["function"]["arguments"]),
        }
        for call in message.get("tool_calls", ())
    ]
    said = {"type": "text", "text": message["content"] or ""}
    regular = iter(calls)
    return [
        next(regular) if block.get("type") == "tool_use" else block
        for block in message.get(NATIVE, {}).get("messages") or [said, *calls]
        if block.get("type") != "text" or text(block.get("text")).strip()  # Blank text is refused.
    ]


def _receipt(usage: Json) -> Receipt:
    """Here alone, cached tokens are reported apart from the rest of the prompt."""
    read = usage.get("cache_read_input_tokens")
    parts = [usage.get("input_tokens"), read or 0, usage.get("cache_creation_input_tokens") or 0]
    counts = [part for part in parts if type(part) is int]
    thinking = first(usage.get("output_tokens_details")).get("thinking_tokens")
    return Receipt.from_usage(
        {
            "prompt_tokens": sum(counts) if counts == parts else None,
            "prompt_tokens_details": {"cached_tokens": read},
            "completion_tokens": usage.get("output_tokens"),
            "completion_tokens_details": {"reasoning_tokens": thinking},
            "cost": usage.get("cost"),
        }
    )
