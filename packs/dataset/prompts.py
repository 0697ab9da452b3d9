"""Prompts with {{column}} in them, and chats so far. A cell is never read as a template."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from assay.tables import Table
from assay.tables.cells import quoted
from packs.pack import PackError

PLACEHOLDER = re.compile(r"""(?<!\\)\{\{[ \t]*([^{}\n"\s][^{}\n"]{0,199})\}\}""")
ROLE_LINE = re.compile(r"^\[(system|user|assistant)\][ \t]*$", re.MULTILINE | re.IGNORECASE)
#: The roles as other tools spell them.
ROLES = {
    **{role: role for role in ("system", "user", "assistant")},
    **{"developer": "system", "human": "user", "gpt": "assistant", "ai": "assistant"},
}

Message = dict[str, Any]


@dataclass(frozen=True)
class Template:
    #: Each message's role and its parts: text, a column's name, text, and so on.
    turns: Sequence[tuple[str, Sequence[str]]]
    settings: Mapping[str, Any]
    #: The column that holds each case's chat so far, if any does.
    chat: str = ""

    @property
    def columns(self) -> list[str]:
        """Those that a model is shown."""
        named = [column for _, parts in self.turns for column in parts[1::2]]
        return list(dict.fromkeys(filter(None, [*named, self.chat])))

    def messages(self, row: Mapping[str, str]) -> list[Message]:
        """The chat so far goes before a closing user message, or else at the end."""
        filled = [
            {
                "role": role,
                "content": "".join(row[p] if at % 2 else p for at, p in enumerate(parts)),
            }
            for role, parts in self.turns
        ]
        if self.chat:
            at = len(filled) - bool(filled and filled[-1]["role"] == "user")
            filled[at:at] = chat_in(row[self.chat])
        return filled


def read_template(
    text: str, file: str, table: Table, settings: Mapping[str, Any], chat: str = ""
) -> Template:
    """The prompt in `text`. Raises `PackError`, naming `file`, for a column that `table` lacks."""
    first, *rest = ROLE_LINE.split(text.replace("\r\n", "\n"))
    named = dict.fromkeys(name.strip() for name in PLACEHOLDER.findall(text))
    if missing := [_missing(name, file, table) for name in named if not table.find(name)]:
        raise PackError(*missing)
    turns = []
    for role, content in zip(["user", *rest[::2]], [first, *rest[1::2]], strict=True):
        parts = PLACEHOLDER.split(content.strip())
        parts[::2] = [part.replace("\\{{", "{{") for part in parts[::2]]
        parts[1::2] = [table.column(name.strip()).name for name in parts[1::2]]
        if parts not in ([""], ["", chat, ""]):
            turns.append((role.lower(), parts))
    template = Template(turns, settings, chat)
    if not template.columns:
        raise PackError(
            f"{file} names no column, so every case would be asked the same. Put one in it, as in "
            f"{{{{{table.headers[0]}}}}}. {table.listing()}"
        )
    if not chat and turns[-1][0] != "user":
        raise PackError(f"{file} must end with the user's message. Put a line [user] before it.")
    return template


def _missing(name: str, file: str, table: Table) -> str:
    return (
        f"{file} names {{{{{name}}}}}, but {table.name} has no column {quoted(name)}. "
        f"{table.listing()} For the braces themselves, write \\{{{{."
    )


def chat_in(cell: str) -> list[Message]:
    """The messages in a cell of JSON. Raises `ValueError` if it holds anything else."""
    try:
        turns = json.loads(cell) if cell else []
        messages = [
            {
                "role": ROLES[turn.get("role", turn.get("from")).lower()],
                "content": turn.get("content", turn.get("value")),
            }
            for turn in turns
        ]
        for message in messages:
            if isinstance(message["content"], list):
                message["content"] = "".join(part["text"] for part in message["content"])
            message["content"].encode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError('it is not a chat, such as [{"role": "user", "content": "Hi"}].') from None
    return messages
