"""Chat transcripts. The last assistant turn is the output, and the turns before it the input."""

import json
import re
from typing import Any

from assay.tables import Column
from assay.tables.cells import as_text, fold
from rating.import_export.formats.protocol import File, FileTable
from rating.import_export.formats.records import structure, without

NAME = "chat transcripts"
_COLUMNS = ("messages", "conversation", "conversations", "chat", "transcript", "dialogue", "turns")
_SPEAKERS = dict.fromkeys(["gpt", "ai", "bot", "model", "chatgpt"], "assistant") | {"human": "user"}
_SPOKEN = re.compile(r"(?:\A|\n\n)(Human|Assistant): ?")


def recognises(file: File) -> bool:
    column = _transcripts(file)
    return bool(column and not file.column_for("text") and any(map(_has_reply, column.distinct)))


def read(file: File) -> FileTable:
    chats = _transcripts(file)
    assert chats
    silent = ~chats.where(_has_reply)
    table = without(file.table, silent, "Chats left out because they have no assistant turn")
    chats = table.column(chats.name)
    halves = [split(cell) or ("", "") for cell in chats.distinct]
    roles = {
        table.add("earlier turns", chats.spread([asked for asked, _ in halves])): "input",
        table.add("last assistant turn", chats.spread([reply for _, reply in halves])): "text",
    }
    table.columns.remove(chats)
    repeated = [c for c in table.columns if c.name.lower() in ("prompt", "question", "instruction")]
    return FileTable(table, dict.fromkeys(repeated, "extra") | roles)


def split(cell: str, turn: int = 0) -> tuple[str, str] | None:
    """The input and the output, or None if the cell is not a chat with an assistant turn.

    With a `turn`, the chat is cut short after that many replies.
    """
    turns = _turns(cell)
    replies = [index for index, said in enumerate(turns) if said["role"] == "assistant"]
    replies = replies[: turn or None]
    if not replies:
        return None
    earlier, reply = turns[: replies[-1]], turns[replies[-1]]["content"]
    if [said["role"] for said in earlier] == ["user"]:
        return earlier[0]["content"], reply
    return json.dumps(earlier, ensure_ascii=False) if earlier else "", reply


def split_pair(one: str, other: str, turn: int = 0) -> tuple[str, str, str]:
    """The input and the two outputs. Chats that part ways earlier are each an output, whole."""
    first, second = split(one, turn), split(other, turn)
    if first is None or second is None:
        return "", one, other
    if first[0] == second[0]:
        return first[0], first[1], second[1]
    return "", _transcript(*first), _transcript(*second)


def _transcript(earlier: str, reply: str) -> str:
    turns = _turns(earlier) or [{"role": "user", "content": earlier}]
    said = [*turns, {"role": "assistant", "content": reply}]
    return "\n\n".join(f"{turn['role'].capitalize()}: {turn['content']}" for turn in said)


def _transcripts(file: File) -> Column | None:
    return file.table.find(*_COLUMNS)


def _has_reply(cell: str) -> bool:
    return split(cell) is not None


def _turns(cell: str) -> list[dict[str, str]]:
    messages = structure(cell)
    if isinstance(messages, str):
        before, *parts = _SPOKEN.split(messages)
        spoken = zip(parts[::2], parts[1::2], strict=True) if not before.strip() else ()
        messages = [{"role": role, "content": content} for role, content in spoken]
    if not isinstance(messages, list) or not all(isinstance(m, dict) for m in messages):
        return []
    return [{"role": _speaker(message), "content": _content(message)} for message in messages]


def _speaker(message: dict[str, Any]) -> str:
    said = (message.get(name) for name in ("role", "from", "speaker", "author", "type"))
    speaker = fold(as_text(next(filter(None, said), "")))
    return _SPEAKERS.get(speaker, speaker)


def _content(message: dict[str, Any]) -> str:
    said = (message.get(name) for name in ("content", "value", "text", "parts", "tool_calls"))
    content = next((part for part in said if part not in (None, "", [])), "")
    if not isinstance(content, list):
        return as_text(content)
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    return "\n".join(as_text(text) for text in texts if text) or as_text(content)
