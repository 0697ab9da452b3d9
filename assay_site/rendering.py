"""Turn anyone's Markdown or code into HTML that holds none of their markup."""

from functools import cache, lru_cache

import pygments
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.util import ClassNotFound

#: Longer text is shown whole but plain: some lexers take quadratic time.
MAX_HIGHLIGHTED = 50_000


def highlight(code: str, language: str = "") -> SafeString:
    """A code block. `language` is a name such as "python" or "diff", or a file name."""
    return format_html(
        '<pre class="code" tabindex="0"><code>{}</code></pre>', _spans(code, language)
    )


def markdown(text: str) -> SafeString:
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # The page's own are h1 and h2.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    return mark_safe(parser.renderer.render(tokens, parser.options, {}))


def _spans(code: str, language: str) -> SafeString:
    lexer = _lexer(language) if len(code) <= MAX_HIGHLIGHTED else None
    if lexer is None:
        return escape(code)
    return mark_safe(pygments.highlight(code, lexer(stripnl=False), HtmlFormatter(nowrap=True)))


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
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")
