import io
import random
import re
from html import unescape

import pytest
from rich.console import Console
from rich.table import Table

from assay_site import charts, markup
from assay_site.commands import show


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[click](javascript:alert(1))",
        "![spy](http://127.0.0.1/pixel.png)",
        '```"><script>alert(1)</script>\n<script>alert(1)</script>\n```',
        "```html\n<img src=x onerror=alert(1)>\n```",
    ],
)
def test_markdown_holds_none_of_its_authors_markup(text):
    html = markup.markdown(text)
    assert not any(live in html for live in ("<script", "<img", 'href="javascript'))


@pytest.mark.parametrize("language", ["python", "solution.py"])
def test_code_is_highlighted_by_language_or_file_name(language):
    assert '<span class="k">def</span>' in markup.highlight("def f(): '<b>'", language)


def test_code_too_long_to_highlight_is_shown_whole():
    code = "x < 1\n" * markup.MAX_HIGHLIGHTED
    assert markup.highlight(code, "python").count("x &lt; 1") == markup.MAX_HIGHLIGHTED


def test_a_chart_label_is_neither_markup_nor_a_template():
    assert charts.label("<b>%{x}</b>") == "&lt;b&gt;%&#123;x}&lt;/b&gt;"


def test_text_cannot_steer_the_terminal():
    table = Table("[bold]name")
    table.add_row("\x1b[2Jgone")
    console = Console(file=io.StringIO(), markup=False)
    show(console, table)
    show(console, "\x1b]0;title\x07")
    assert "\x1b" not in console.file.getvalue()
    assert "[bold]name" in console.file.getvalue()


def test_markdown_headings_rank_below_the_pages_own():
    assert markup.markdown("# One\n##### Five") == "<h3>One</h3>\n<h6>Five</h6>\n"


def text_of(html):
    assert "\r" not in html, "A browser would read it as LF."
    return unescape(re.sub("<.*?>", "", html))


@pytest.mark.parametrize("language", ["", "python", "diff", "pycon", "console", "json", "markdown"])
def test_code_keeps_every_character(language):
    chance = random.Random(0)
    pieces = [*"\n\n\t <>&'\"#*+-1a", "\r\n", "\r", ">>> ", "$ ", "&lt;", "\ufeff", "\x1b", "```"]
    for _ in range(200):
        code = "".join(chance.choices(pieces, k=chance.randint(0, 8)))
        assert text_of(markup.highlight(code, language)) == code
        assert text_of(markup.written(code)) == code


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("a\x1b[0m\x00", ["001B", "0000"]),
        ("one\rtwo\r\nthree", ["000D"]),
        ("\u202e42\u202c", ["202E", "202C"]),
        ("pass\u200b\u200dword soft\xadly", ["200B", "200D", "00AD"]),
        ("half \ud83d, tag \U000e0041", ["D83D", "E0041"]),
        ("می\u200cخواهم 👩\u200d🔬 1\ufe0f\u20e3 שלום\u200f.", []),
        ("\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", []),
    ],
)
def test_an_invisible_character_is_labelled_unless_it_is_spelling(text, codes):
    html = markup.written(text).encode().decode()
    assert re.findall(r'data-code="U\+(\w+)"', html) == codes


def test_an_excerpt_is_cut_but_not_changed():
    assert text_of(markup.excerpt("2**3 | `x` <b> and on", 14)) == "2**3 | `x` <b>…"
    assert text_of(markup.excerpt("2**3", 4)) == "2**3"
