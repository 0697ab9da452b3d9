"""An item as a rater reads it."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from assay_site import markup
from rounds.board.masks import MASK, Mask

#: Raters work through the same few dozen items at a time, so each is rendered about once.
KEPT = 256
SHORTEST_NAME = 4
# In the order of `ItemRow`'s fields. The ORM would cost several times as much.
READ_ITEM = """
SELECT input, context, code, text, text_b, language, system, system_b, is_pair, laid_out, markdown
FROM rating_item item JOIN rating_study study ON study.id = item.study_id WHERE item.id = %s"""


class ItemRow(NamedTuple):
    input: str
    context: str
    code: str
    text: str
    text_b: str
    language: str
    #: Read only so that they can be hidden.
    system: str
    system_b: str
    is_pair: bool
    laid_out: bool
    markdown: bool


@dataclass(frozen=True)
class ShownText:
    """A question, a context or an output."""

    heading: str
    written: str
    #: (who speaks, HTML) for a chat, passages or Markdown. Empty if it is shown only as written.
    formatted: list[tuple[str, SafeString]]


@dataclass(frozen=True)
class Material:
    given: list[ShownText]
    code: str
    language: str
    #: In the order shown.
    outputs: list[ShownText]
    hides_a_name: bool

    @property
    def is_formatted(self) -> bool:
        return any(text.formatted for text in [*self.given, *self.outputs])


@lru_cache(maxsize=KEPT)
def shown(item_id: int, order: str, stamp: object) -> SafeString:
    """`stamp` is the queue's, which changes whenever an item may have."""
    return render(item_id, order)


def render(item_id: int, order: str, *, blind: bool = True) -> SafeString:
    """The HTML of what a rater reads. `order` and `blind` are as for `read`."""
    material = read(item_id, order, blind=blind)
    return render_to_string("rating/screen/material.html", {"material": material})


def read(item_id: int, order: str, *, blind: bool = True) -> Material:
    """`order` is "ba" to show a pair's second output first. `blind` hides its systems' names."""
    with connection.cursor() as sql:
        sql.execute(READ_ITEM, [item_id])
        stored = ItemRow(*sql.fetchone())
    item = _blinded(stored) if blind else stored
    texts = {"Output": item.text}
    if item.is_pair or item.text_b or order:
        texts = dict(
            zip("AB", [item.text, item.text_b][:: -1 if order == "ba" else 1], strict=True)
        )
    as_markdown = item.markdown or item.laid_out
    outputs = [_text(heading, text, [], as_markdown) for heading, text in texts.items()]
    chat = _chat(item.input)
    given = [
        _text("The chat so far" if len(chat) > 1 else "Asked", item.input, chat, item.markdown),
        _text("Context", item.context, _passages(item.context), item.markdown),
    ]
    return Material(
        [text for text in given if text.written], item.code, item.language, outputs, item != stored
    )


def _text(heading: str, written: str, parts: list[tuple[str, str]], as_markdown: bool) -> ShownText:
    if as_markdown and written.strip():
        parts = parts or [("", written)]
    show = _markdown if as_markdown else markup.written
    return ShownText(heading, written, [(who, show(part)) for who, part in parts])


def _markdown(text: str) -> SafeString:
    """A docstring's examples are code. Markdown would take `>>>` for three quotations."""
    if ">>> " in text and "```" not in text:
        text = re.sub(r"^ {0,3}>>> .*(?:\n[ \t]*\S.*)*", r"```pycon\n\g<0>\n```", text, flags=re.M)
    return markup.markdown(text)


def _blinded(item: ItemRow) -> ItemRow:
    given = "\n".join([item.input, item.context, item.code])
    texts: dict[str, Any] = {
        name: masked(getattr(item, name), item.system, item.system_b, given=given)
        for name in ("input", "context", "code", "text", "text_b")
    }
    return item._replace(**texts)


def masked(text: str, *systems: str, given: str = "") -> str:
    """`text` without the names of the systems that wrote it.

    A name made only of words, such as "haiku", stays if it is in what the system was `given`: it
    is then the subject, and a gap in its place would point at the system.
    """
    for name, pattern in _names(*systems):
        if not (re.fullmatch("[A-Za-z-]+", name) and pattern.search(given)):
            text = pattern.sub(MASK, text)
    return text


@lru_cache(maxsize=KEPT)
def _names(*systems: str) -> list[tuple[str, re.Pattern[str]]]:
    """The longest first. A name such as "baseline" is just a word, and is not among them."""
    names = {name for system in systems for name in (system, re.split("[:/]", system)[-1])}
    return [
        # In JSON, a line break is spelled with a letter.
        (name, re.compile(rf"(?:(?<!\w)|(?<=\\[nrt])){re.escape(name)}(?!\w)", re.I))
        for name in sorted(names, key=len, reverse=True)
        if len(name) >= SHORTEST_NAME
        and re.search("[a-z]", name, re.I)
        and (re.search(r"[\d_:/-]", name) or Mask()(name) != name)
    ]


def _chat(text: str) -> list[tuple[str, str]]:
    """A JSON list of messages, if laying it out would leave nothing out."""
    messages = [dict(m) if isinstance(m, tuple) and len(m) == 2 else {} for m in _listed(text)]
    if all(isinstance(m.get(key), str) for m in messages for key in ("role", "content")):
        return [(message["role"], message["content"]) for message in messages]
    return []


def _passages(text: str) -> list[tuple[str, str]]:
    passages = _listed(text)
    return [("", p) for p in passages] if all(p and isinstance(p, str) for p in passages) else []


def _listed(text: str) -> list[Any]:
    """Objects come as tuples of pairs, so that a repeated key is not lost."""
    try:
        return json.loads(text, object_pairs_hook=tuple) if text.startswith("[") else []
    except (ValueError, RecursionError):
        return []
