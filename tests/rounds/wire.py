"""One reply as each API sends it, whole or as a stream. The official clients can read all six."""

import json
from dataclasses import dataclass

from rounds.providers.scripted import Raw

SIGNATURE = "c2lnbmVk"
#: Prompt tokens, those of them cached, output tokens, and those of them reasoning.
PROMPT, CACHED, OUTPUT, REASONING = 100, 80, 50, 30


@dataclass
class Said:
    """`calls` are (id, name, arguments as text). `ending` is "stop", "length" or "filter"."""

    text: str = ""
    calls: tuple = ()
    thought: str = ""
    ending: str = "stop"


def sse(events):
    """Events as bytes. Anything that is bytes already passes through."""
    for event in events:
        if isinstance(event, dict):
            name = f"event: {event['type']}\n" if "type" in event else ""
            event = f"{name}data: {json.dumps(event)}\n\n".encode()
        yield event


def streamed(events):
    return Raw(sse(events), headers={"Content-Type": "text/event-stream"})


def pieces(text):
    return [text[at : at + 7] for at in range(0, len(text), 7)]


class Chat:
    failure = {"error": {"message": "Overloaded", "type": "server_error"}}

    def whole(self, said):
        message = {"role": "assistant", "content": said.text or None}
        if said.thought:
            block = {"type": "reasoning.text", "text": said.thought, "index": 0}
            message |= {"reasoning": said.thought}
            message |= {"reasoning_details": [block | {"signature": SIGNATURE}]}
        if said.calls:
            message["tool_calls"] = [
                {"id": id_, "type": "function", "function": {"name": name, "arguments": arguments}}
                for id_, name, arguments in said.calls
            ]
        usual = "tool_calls" if said.calls else "stop"
        reason = {"length": "length", "filter": "content_filter"}.get(said.ending, usual)
        return {
            **{"id": "c", "object": "chat.completion", "created": 0, "model": "m-2026"},
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": PROMPT,
                "prompt_tokens_details": {"cached_tokens": CACHED},
                "completion_tokens": OUTPUT,
                "completion_tokens_details": {"reasoning_tokens": REASONING},
                "total_tokens": PROMPT + OUTPUT,
            },
        }

    def events(self, said):
        whole = self.whole(said)
        top = whole | {"object": "chat.completion.chunk", "usage": None}

        def chunk(reason=None, **delta):
            return top | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

        yield chunk(role="assistant", content="")
        block = {"type": "reasoning.text", "index": 0}
        for piece in pieces(said.thought):
            yield chunk(reasoning=piece, reasoning_details=[block | {"text": piece}])
        if said.thought:
            yield chunk(reasoning_details=[block | {"signature": SIGNATURE}])
        yield from (chunk(content=piece) for piece in pieces(said.text))
        for index, (id_, name, arguments) in enumerate(said.calls):
            opening = {"index": index, "id": id_, "type": "function"}
            yield chunk(tool_calls=[opening | {"function": {"name": name, "arguments": ""}}])
            for piece in pieces(arguments):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield chunk(whole["choices"][0]["finish_reason"])
        yield top | {"choices": [], "usage": whole["usage"]}
        yield b"data: [DONE]\n\n"


class Responses:
    failure = {"type": "error", "code": "server_error", "message": "Overloaded"}

    def whole(self, said):
        output, done = [], {"status": "completed"}
        if said.thought:
            summary = [{"type": "summary_text", "text": said.thought}]
            output.append(
                {"type": "reasoning", "id": "r", "summary": summary, "encrypted_content": SIGNATURE}
            )
        if said.text:
            content = [{"type": "output_text", "text": said.text, "annotations": []}]
            output.append({"type": "message", "id": "m", "role": "assistant", "content": content})
            output[-1] |= done
        for id_, name, arguments in said.calls:
            call = {"call_id": id_, "name": name, "arguments": arguments}
            output.append({"type": "function_call", "id": f"fc_{id_}", **call, **done})
        reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(said.ending)
        return {
            **{"id": "r", "object": "response", "created_at": 0, "model": "m-2026", "error": None},
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "usage": {
                "input_tokens": PROMPT,
                "input_tokens_details": {"cached_tokens": CACHED},
                "output_tokens": OUTPUT,
                "output_tokens_details": {"reasoning_tokens": REASONING},
                "total_tokens": PROMPT + OUTPUT,
            },
        }

    def events(self, said):
        whole = self.whole(said)
        opening = whole | {"status": "in_progress", "output": [], "usage": None}
        yield {"type": "response.created", "response": opening}
        for index, item in enumerate(whole["output"]):
            at = {"output_index": index, "item_id": item["id"]}
            bare = {"message": {"content": []}, "function_call": {"arguments": ""}}
            added = item | bare.get(item["type"], {})
            yield {"type": "response.output_item.added", "item": added, **at}
            if item["type"] == "message":
                at["content_index"] = 0
                part = item["content"][0] | {"text": ""}
                yield {"type": "response.content_part.added", "part": part, **at}
                for piece in pieces(said.text):
                    yield {"type": "response.output_text.delta", "delta": piece, **at}
            for piece in pieces(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "delta": piece, **at}
            yield {"type": "response.output_item.done", "item": item, **at}
        yield {"type": f"response.{whole['status']}", "response": whole}


class Messages:
    failure = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}

    def whole(self, said, read=json.loads):
        content = []
        if said.thought:
            content.append({"type": "thinking", "thinking": said.thought, "signature": SIGNATURE})
        if said.text:
            content.append({"type": "text", "text": said.text})
        for id_, name, arguments in said.calls:
            content.append({"type": "tool_use", "id": id_, "name": name, "input": read(arguments)})
        usual = "tool_use" if said.calls else "end_turn"
        return {
            **{"id": "m", "type": "message", "role": "assistant", "model": "m-2026"},
            "content": content,
            "stop_reason": {"length": "max_tokens", "filter": "refusal"}.get(said.ending, usual),
            "usage": {
                "input_tokens": PROMPT - CACHED - 5,
                "cache_creation_input_tokens": 5,
                "cache_read_input_tokens": CACHED,
                "output_tokens": OUTPUT,
                "output_tokens_details": {"thinking_tokens": REASONING},
            },
        }

    def events(self, said):
        whole = self.whole(said, read=str)
        usage = whole["usage"] | {"output_tokens": 1, "output_tokens_details": None}
        opening = whole | {"content": [], "stop_reason": None, "usage": usage}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, block in enumerate(whole["content"]):
            names = [name for name in ("thinking", "signature", "text", "input") if name in block]
            bare = block | {name: {} if name == "input" else "" for name in names}
            yield {"type": "content_block_start", "index": index, "content_block": bare}
            for name in names:
                for piece in [block[name]] if name == "signature" else pieces(block[name]):
                    delta = {"type": f"{name}_delta", name: piece}
                    if name == "input":
                        delta = {"type": "input_json_delta", "partial_json": piece}
                    yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        usage = {name: value for name, value in whole["usage"].items() if "output" in name}
        ending = {"stop_reason": whole["stop_reason"]}
        yield {"type": "message_delta", "delta": ending, "usage": usage}
        yield {"type": "message_stop"}


WIRES = {"chat": Chat(), "responses": Responses(), "messages": Messages()}
