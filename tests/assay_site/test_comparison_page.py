import json

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from assay.comparison import Results, Votes, compare
from assay.errors import InputError
from assay_site.comparison import PricesForm, Question, digest, page_context, priceable
from assay_site.comparison.outputs import marked


def results(items=60, **more):
    """`old` passes the first two thirds. `new` loses items 0 to 29 and gains the last five."""
    old = [i < items * 2 // 3 for i in range(items)]
    new = [(was and i >= 30) or i >= items - 5 for i, was in enumerate(old)]
    names = [f"q{i}" for i in range(items)]
    cost = [0.02] * items + [0.01] * items
    return Results(["old"] * items + ["<new>"] * items, names * 2, old + new, cost=cost, **more)


def stored(request, source):
    question = Question.of(request)
    refs = range(len(source.system))
    return json.loads(json.dumps(digest(compare(source, **question.options), question, refs)))


def page(rf, source, **query):
    request = rf.get("/", query)
    context = page_context(request, stored(request, source), "/outputs/")
    html = render_to_string("site/comparison/body.html", context, request)
    return BeautifulSoup(html, "html.parser")


def test_the_leaderboard_gives_intervals_ranks_and_the_frontier(rf):
    shown = page(rf, results())
    first, second = (row.get_text(" ", strip=True) for row in shown.table.tbody.select("tr"))
    assert first == "1 old Best 66.7% [54.1, 77.3] n\xa0=\xa060 ◆ $0.02"
    assert second.startswith("2 <new> 25.0%")
    frontier = json.loads(shown.select_one(".chart")["data-figure"])["data"][1]
    assert frontier["x"] == pytest.approx([0.01, 0.02])


def test_each_broken_and_fixed_item_opens_both_outputs(rf):
    shown = page(rf, results(), baseline="old")
    assert [h.text for h in shown.select("#changes h3")] == ["Broke: 30", "Fixed: 5"]
    assert shown.select_one(".fixed a")["href"] == "/outputs/?item=q55&left=55&right=115"
    rest = page(rf, results(), baseline="old", changes=2).select(".broke a")
    assert [link.text for link in rest] == [f"q{i}" for i in range(25, 30)]


def test_the_pages_of_the_grid_hold_each_item_once_and_it_can_be_searched(rf):
    def items(**query):
        return [cell.text for cell in page(rf, results(230), **query).select("#grid tbody th")]

    seen = [item for number in range(1, 12) for item in items(page=number)]
    assert sorted(seen) == sorted(f"q{i}" for i in range(230))
    assert items(q="Q229") == ["q229"]


def test_a_digest_does_not_grow_with_the_items(rf):
    request = rf.get("/", {"baseline": "old"})
    small, large = (len(json.dumps(stored(request, results(n)))) for n in (500, 20_000))
    assert large < 1.2 * small


def test_slices_margins_and_votes_are_shown(rf):
    topics = {"topic": (["early"] * 30 + ["late"] * 30) * 2}
    shown = page(rf, results(slices=topics), baseline="old", slice="topic", margin="2%")
    early, late = (part.summary.text for part in shown.select(".slice"))
    assert "1 shown worse" in early
    assert "shown worse" not in late
    assert "Beyond" in shown.select_one("#differences").text
    votes = Votes(["x"] * 30, ["y"] * 30, ["x"] * 25 + ["y"] * 5)
    assert "25 · 0 · 5" in page(rf, votes).text


@pytest.mark.parametrize("query", [{"margin": "lots"}, {"slice": "none"}, {"baseline": "z"}])
def test_a_question_that_does_not_fit_is_refused(rf, query):
    with pytest.raises(InputError):
        stored(rf.get("/", query), results())


def test_prices_come_in_as_many_parts_as_the_tokens_do():
    half = [5] * 60 + [np.nan] * 60
    systems = priceable(results(tokens=[9] * 120, input_tokens=half, output_tokens=half))
    assert systems == {"<new>": 1, "old": 2}
    assert not PricesForm(systems, {}, {"input:old": "1"}).is_valid()
    form = PricesForm(systems, {}, {"input:old": "0", "output:old": "2"})
    assert form.is_valid()
    assert form.prices == {"old": [0, 2]}


def test_only_the_words_that_differ_are_marked():
    left, right = marked("Same line\nShe has 13 eggs", "Same line\nShe has <9> eggs")
    assert "She has <del>13</del> eggs" in left
    assert "She has <ins>&lt;9&gt;</ins> eggs" in right


@given(*[st.text("ab <&\né\u0301漢、", max_size=40)] * 2)
def test_marking_changes_neither_text(left, right):
    for text, html in zip((left, right), marked(left, right), strict=True):
        assert BeautifulSoup(f"<pre>{html}</pre>", "html.parser").div.get_text() == text
