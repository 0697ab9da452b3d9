"""An item as a rater reads it."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.db import connection
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from rating.queue import statements
from rounds.board.masking import MASK, Mask

#: Raters work through the same few dozen items at a time, so each is rendered about once.
KEPT = 256
SHORTEST_NAME = 4


@dataclass(frozen=True)
class Material:
    #: (who speaks, Markdown): one question, or the chat so far.
    messages: list[tuple[str, str]]
    passages: list[str]
    code: str
    language: str
    #: (heading, Markdown), in the order shown.
    outputs: list[tuple[str, str]]


@lru_cache(maxsize=KEPT)
def shown(item_id: int, order: str, stamp: object) -> SafeString:
    """`stamp` is the queue's, which changes whenever an item may have."""
    return render(item_id, order)


def render(item_id: int, order: str) -> SafeString:
    return render_to_string("rating/screen/material.html", {"material": read(item_id, order)})


def read(item_id: int, order: str) -> Material:
    with connection.cursor() as sql:
        sql.execute(statements.READ_ITEM, [item_id])
        *parts, language, system, system_b = sql.fetchone()
    question, context, code, text, text_b = (masked(part, system, system_b) for part in parts)
    text, text_b = _fenced(text), _fenced(text_b)
    outputs = [("Output", text)]
    if order or text_b:
        outputs = list(zip("AB", [text_b, text] if order == "ba" else [text, text_b], strict=True))
    return Material(_messages(question), _passages(context), code, language, outputs)


def masked(text: str, *systems: str) -> str:
    pattern = _names(*systems)
    return pattern.sub(MASK, text) if pattern else text


@lru_cache(maxsize=KEPT)
def _names(*systems: str) -> re.Pattern[str] | None:
    """Where a text names its own system. A name such as "baseline" is just a word, and stays."""
    names = {name for system in systems for name in (system, re.split("[:/]", system)[-1])}
    telling = [
        name
        for name in sorted(names, key=len, reverse=True)
        if len(name) >= SHORTEST_NAME
        and re.search("[a-z]", name, re.I)
        and (re.search(r"[\d_:/-]", name) or Mask()(name) != name)
    ]
    either = "|".join(map(re.escape, telling))
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.I) if telling else None


def _fenced(text: str) -> str:
    """A docstring's examples as code. Markdown would take `>>>` for three quotations."""
    if ">>> " not in text or "```" in text:
        return text
    return re.sub(r"^ {0,3}>>> .*(?:\n[ \t]*\S.*)*", r"```pycon\n\g<0>\n```", text, flags=re.M)


def _messages(text: str) -> list[tuple[str, str]]:
    chat = _listed(text)
    if chat and all(isinstance(m, dict) and isinstance(m.get("content"), str) for m in chat):
        return [(str(message.get("role", "")).capitalize(), message["content"]) for message in chat]
    return [("", text)] if text else []


def _passages(text: str) -> list[str]:
    passages = _listed(text)
    if passages and all(isinstance(passage, str) for passage in passages):
        return passages
    return [text] if text else []


def _listed(text: str) -> list[Any]:
    """A file may hold a chat or retrieved passages as a JSON list."""
    try:
        listed = json.loads(text) if text.startswith("[") else []
        # JSON can spell half of a surrogate pair, which no page can be encoded with.
        return json.loads(json.dumps(listed, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return []
