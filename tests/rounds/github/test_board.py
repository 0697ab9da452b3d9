"""The board through cmark-gfm, the parser that GitHub renders comments with."""

import re

import cmarkgfm
import pytest
from bs4 import BeautifulSoup
from cmarkgfm.cmark import Options
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rounds.board import Board, BoardCase, BoardColumn, CaseOutput, Cell, FileChange
from rounds.github.board import board_comment
from rounds.github.markdown import JOINER, prose, size
from rounds.outcomes import Outcome

PIECES = (
    "@octocat|@acme/team|&#64;x|fixes #1|GH-2|https://x.example/a|www.x.example|a@b.example|`|```|"
    "~~~|\n|\r|\n\n|\\|*|_|__|</details>|</table>|<img src=x>|<!--|-->|![i](u)|[^1]|# |- |> |$|é|"
    "\u2028|\u202e|\0| |x|/assay choose A|<b>|&amp;"
)
hostile = st.lists(st.sampled_from([*PIECES.split("|"), "|"]), max_size=8).map("".join)


def rendered(markdown):
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
    return BeautifulSoup(html, "html.parser")


def board_of(text, attempts=2, cases=1, files=1, code=None):
    file = FileChange(f"a {text}", "added", code or f"a{text}", False, 1, 0)
    columns = tuple(
        BoardColumn(
            label, Outcome.FAIL, text, 3, 1, (text,), ((f"a{text}", text),), (file,) * files
        )
        for label in "ABCDEFGHIJKL"[:attempts]
    )
    answers = (CaseOutput((Cell(f"a{text}", wrong=True),), f"a{text}"),) * attempts
    case = BoardCase(f"a{text}", f"a{text}", (text,), (text,), answers)
    return Board("p", text, f"a{text}", text, text, "Policy.", columns, (case,) * cases, (text,))


def shape(page):
    return [tag.name for tag in page.find_all()]


@settings(max_examples=150)
@given(hostile)
@example("\n" + "`" * 300 + "\n@octocat")
@pytest.mark.slow
def test_no_text_leaves_its_cell_or_fence_or_mentions_anyone(text):
    page = rendered(board_comment(board_of(text), 60_000))
    assert shape(page) == shape(rendered(board_comment(board_of("x"), 60_000)))
    shown = page.select("table")[0].select("td")[2].contents[0]
    if text.strip() and text.isprintable():
        assert shown.replace(JOINER, "") == " ".join(text.split())
    for inert in page.select("code"):
        inert.decompose()
    assert not re.search(r"@\w|#\d|\bGH-\d|://", page.get_text())


@given(hostile)
def test_a_message_that_quotes_a_user_stays_a_sentence(text):
    page = rendered("Cause: " + prose(f"{text!r} is not a `models:` line."))
    assert set(shape(page)) <= {"p", "code"}
    assert not re.search(r"@\w", page.get_text())


def test_a_board_of_any_size_fits_and_says_what_was_cut():
    for text, code in (("<é|" * 200, "`" * 100_000), ("x", "line\n" * 20_000)):
        comment = board_comment(board_of(text, 12, cases=5_000, files=100, code=code), 40_000)
        page = rendered(comment)
        assert 25_000 < size(comment) <= 40_000
        assert len(page.select("table")[0].select("tbody tr")) == len(page.select("details")) == 12
        assert re.search(r"Cut to fit a comment: [\d,]+ of the 5,000 cases, and some of", page.text)


@pytest.mark.slow
def test_the_board_marks_mistakes_and_folds_the_code(board):
    page = rendered(board.text)
    assert f"Attempt {board.passing} passed these checks." in page.text
    assert "❌ 9" in page.select("table")[1].text
    assert "It does not double the number." in page.select("table")[1].text
    assert [bool(code.find_parent("details")) for code in page.select("pre")] == [True, True]
    assert "Cut" not in page.text
