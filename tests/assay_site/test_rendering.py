import io

import pytest
from rich.console import Console
from rich.table import Table

from assay_site import charts, rendering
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
    html = rendering.markdown(text)
    assert not any(live in html for live in ("<script", "<img", 'href="javascript'))


@pytest.mark.parametrize("language", ["python", "solution.py"])
def test_code_is_highlighted_by_language_or_file_name(language):
    assert '<span class="k">def</span>' in rendering.highlight("def f(): '<b>'", language)


def test_code_too_long_to_highlight_is_shown_whole():
    code = "x < 1\n" * rendering.MAX_HIGHLIGHTED
    assert rendering.highlight(code, "python").count("x &lt; 1") == rendering.MAX_HIGHLIGHTED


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
    assert rendering.markdown("# One\n##### Five") == "<h3>One</h3>\n<h6>Five</h6>\n"
