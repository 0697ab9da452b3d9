"""What a model is asked about a symbol, and the document in its reply."""

import hashlib
import json
import re

from packs.documentation.symbols import Symbol
from rounds.providers import Message

LAYOUT = "The {kind} `{name}`, in {path}:\n\n{fence}{language}\n{source}\n{fence}"
THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
WRAPPED = re.compile(r"(`{3,})(?:markdown|md)[ \t]*\n(.*)\n\1", re.DOTALL | re.IGNORECASE)


def messages(brief: str, symbol: Symbol) -> list[Message]:
    """`symbol.source` holds none of the symbol's existing documentation."""
    longest = max(map(len, re.findall(r"`+", symbol.source)), default=0)
    shown = LAYOUT.format(
        kind=symbol.kind,
        name=symbol.name,
        path=symbol.path,
        fence="`" * max(3, longest + 1),
        language=symbol.language,
        source=symbol.source,
    )
    return [{"role": "system", "content": brief}, {"role": "user", "content": shown}]


def prompt_hash(brief: str) -> str:
    return digest([brief, LAYOUT])


def document_in(reply: str) -> str:
    """The reply without a local model's thinking, or a Markdown fence around the whole."""
    text = THINKING.sub("", reply).replace("\r\n", "\n").strip()
    return wrapped[2].strip() if (wrapped := WRAPPED.fullmatch(text)) else text


def digest(value: object) -> str:
    """The same for equal JSON, on any machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
