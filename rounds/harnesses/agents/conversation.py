"""What the conversation in an agent's request holds, in whichever API it is written."""

import json
from collections.abc import Iterator
from typing import Any

from assay.results import Json
from rounds.providers.fields import first, joined, objects, storable, text

LONGEST_RESULT = 40_000
#: The lists in which the APIs keep messages, and a message its parts.
LISTS = ("system", "messages", "input", "contents", "content", "parts", "output")
TEXTS = ("system", "instructions", "input", "content", "text", "output")
#: The fields of a part that may hold an address, each with the keys under it. "" is its own text.
ADDRESSES = {
    "file_url": ("",),
    "image_url": ("", "url"),
    "video_url": ("url",),
    "source": ("url",),
    "file": ("file_data",),
    "fileData": ("fileUri",),
    "file_data": ("file_uri",),
}


def parts_of(body: Json) -> Iterator[Json]:
    """The body, each message in it, and each part of those."""
    waiting = [body]
    while waiting:
        yield (part := waiting.pop())
        waiting += [inner for name in part if name in LISTS for inner in objects(part[name])]


def names_an_address(body: Json) -> bool:
    """Whether it has the provider fetch an image or a file, which would be a way to the network."""
    return any(
        "://" in text(first(value).get(inner) if inner else value)[:20]
        for part in parts_of(body)
        for name, value in part.items()
        for inner in ADDRESSES.get(name, ())
    )


def functions(body: Json) -> list[Json]:
    """The plain tools that the model is shown, each with its `name` and any `description`."""
    tools = (first(tool.get("function")) or tool for tool in objects(body.get("tools")))
    return [
        tool
        for tool in tools
        if text(tool.get("name"))
        and tool.get("type") in (None, "function")
        and not tool.get("defer_loading")
    ]


def words(body: Json) -> str:
    """Text that any server must show its model, in no order. The whole prompt is longer."""
    said = [text(part[name]) for part in parts_of(body) for name in part if name in TEXTS]
    return "\n".join(filter(None, said + [text(f.get("description")) for f in functions(body)]))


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
        if text(item.get("type")).endswith("_output"):
            found[text(item.get("call_id"))] = item.get("output", item.get("tools"))
    for content in objects(body.get("contents"))[-1:]:
        answers = [first(part.get("functionResponse")) for part in objects(content.get("parts"))]
        found.update(enumerate(answer.get("response") for answer in answers if answer))
    return found


def as_text(result: Any) -> str:
    """A tool's result, fit to store."""
    said = result if isinstance(result, str) else joined(result, "text") or json.dumps(result)
    return storable(said[:LONGEST_RESULT], str)
