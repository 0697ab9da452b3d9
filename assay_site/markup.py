"""Turn anyone's text, code or Markdown into HTML that holds none of their markup."""

import re
from functools import cache, lru_cache
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

#: Longer text is shown whole but plain: some lexers take quadratic time.
MAX_HIGHLIGHTED = 50_000
#: Invisible, yet part of the spelling of many scripts and of emoji.
JOINERS = r"\u034f\u061c\u180e\u200b-\u200f\u2060\ufe00-\ufe0f"
#: What a browser would draw as nothing, or obey by reordering the characters around it.
UNPRINTED = re.compile(
    r"(?P<flag>\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f)"
    r"|\r(?!\n)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u115f\u1160\u2028-\u202e\u2061-\u206f\u3164"
    r"\ud800-\udfff\ufeff\uffa0\ufff9-\ufffc\U000e0000-\U000e007f]"
    rf"|(?<![^\x00-\x7f])[{JOINERS}]++(?![^\x00-\x7f])"
)
#: Indented lines, tables, diffs and fenced code line up only in letters of one width.
ALIGNED = re.compile(r"^(?:  |\t|```|\||@@ )", re.MULTILINE)


def characters(text: str) -> SafeString:
    """HTML whose text is `text`, for an element that keeps white space.

    A character that cannot be seen stays in its place, in an element that shows its code point
    and keeps it from acting on its neighbours.
    """
    # A browser reads a bare CR as LF.
    return mark_safe(UNPRINTED.sub(_labelled, escape(text)).replace("\r", "&#13;"))


def written(text: str) -> SafeString:
    """A block of text exactly as it was written, each line in its own direction."""
    return block(characters(text), bool(ALIGNED.search(text)))


def block(html: SafeString, is_aligned: bool) -> SafeString:
    """The element that holds a written text. Its letters are of one width if it `is_aligned`."""
    tag = '<div class="written{}" dir="auto" translate="no">{}</div>'
    return format_html(tag, " aligned" * is_aligned, html)


def excerpt(text: str, length: int) -> SafeString:
    """The first `length` characters, to stand within a line. An ellipsis says that more follow."""
    start = characters(text[:length] + "…" if len(text) > length else text)
    return format_html('<span class="written" dir="auto" translate="no">{}</span>', start)


def _labelled(found: re.Match[str]) -> str:
    return found["flag"] or "".join(
        # HTML can hold neither NUL nor half of a surrogate pair, so these have only the label.
        f'<bdi class="unprinted" data-code="U+{ord(character):04X}">'
        f"{character.encode(errors='ignore').decode().strip(chr(0))}</bdi>"
        for character in found[0]
    )


def highlight(code: str, language: str = "") -> SafeString:
    """A code block. `language` is a name such as "python" or "diff", or a file name."""
    return format_html(
        '<pre class="code" tabindex="0" translate="no"><code>{}</code></pre>',
        _spans(code, language),
    )


def markdown(text: str) -> SafeString:
    """`text` rendered as Markdown, with no raw HTML and no images."""
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # The page's own are h1 and h2.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    return mark_safe(parser.renderer.render(tokens, parser.options, {}))


def _spans(code: str, language: str) -> SafeString:
    lexer = _lexer(language) if len(code) <= MAX_HIGHLIGHTED else None
    if lexer is None or UNPRINTED.search(code):
        return characters(code)
    # `get_tokens` would change line endings. Some lexers drop text even so.
    tokens = [(kind, text) for _, kind, text in lexer().get_tokens_unprocessed(code)]
    if "".join(text for _, text in tokens) != code:
        return characters(code)
    spans = (f'<span class="{_css_class(kind)}">{escape(text)}</span>' for kind, text in tokens)
    return mark_safe("".join(spans).replace("\r", "&#13;"))


def _css_class(kind: Any) -> str:
    return STANDARD_TYPES[kind] if kind in STANDARD_TYPES else _css_class(kind.parent)


@lru_cache(maxsize=256)
def _lexer(language: str) -> type[Lexer] | None:
    try:
        return find_lexer_class_by_name(language)
    except ClassNotFound:
        return find_lexer_class_for_filename(language) if "." in language else None


@cache
def _parser() -> MarkdownIt:
    options = {"html": False, "highlight": lambda code, language, _: highlight(code, language)}
    # An image would tell its host who is reading.
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")
    parser.add_render_rule("text", lambda _, tokens, at, *rest: characters(tokens[at].content))
    return parser
