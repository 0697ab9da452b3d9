import json
import re

import pytest

from rating.models import Criterion, Rating, Turn
from tests.rating.raters import Person
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db


def test_no_response_holds_a_system_a_verdict_or_another_opinion():
    study = make_study("zebra-against-yak", items=1, systems=["acme/zebra-7b"])
    study.items.update(
        key="item-0", group="gnu", extra={"note": "emu"}, text="Answer 0. I am Zebra-7B."
    )
    rate(study, "ocelot-judge", [4.321], kind="judge", comment="koala reasoning")
    rate(study, "hidden check", [1], kind="check")
    rate(study, "colleague", [2], comment="wombat remark")
    person = Person(study)
    paths = [person.invite.path, person.path, person.path + "me/"]
    pages = "".join(person.client.get(path).text for path in paths) + person.look().send(c1=3).text
    pages = pages.replace(person.rater.name, "").lower()
    assert "i am [hidden]" in pages
    for word in ("zebra", "acme", "item-0", "gnu", "emu", "ocelot", "4.321", "koala", "wombat"):
        assert word not in pages
    assert "hidden check" not in pages and "colleague" not in pages


def test_a_system_named_by_an_ordinary_word_is_not_cut_out_of_the_text():
    study = make_study(items=1, systems=["human"])
    study.items.update(text="To err is human.")
    assert "To err is human." in Person(study).look().page


@pytest.mark.parametrize("markdown", [False, True])
def test_markup_in_any_text_stays_text(markdown):
    study = make_study(items=1, markdown=markdown)
    evil = "<script>alert(1)</script>"
    text = f"**Bold** {evil} [x](javascript:alert(1)) ![](http://example.test/a.png)"
    study.items.update(text=text, input=evil, context=evil, code=evil, language="python")
    levels = [{"value": n, "label": evil, "description": evil} for n in (1, 2)]
    study.rubric.criteria.update(name=evil, question=evil, levels=levels)
    study.rubrics.update(guidelines=evil)
    person = Person(study).look()
    person.send(c1=9, comment=f"</textarea>{evil}")
    assert ("<strong>Bold</strong>" in person.page) == markdown
    assert not any(bad in person.page for bad in ("<script", "<img", 'href="javascript'))


def test_a_chat_and_its_passages_are_laid_out():
    study = make_study(items=1)
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    study.items.update(input=json.dumps(chat), context=json.dumps(["One", "Two \ud83d"]))
    page = Person(study).look().page
    assert re.search('<p class="speaker">assistant</p><div class="written".*?>Hi</div>', page)
    assert page.count("prose said") == 4


def test_the_sides_of_a_pair_are_randomised_and_recorded():
    person = Person(make_study(items=30, criteria={"better": "pair"})).look()
    shown = {}
    while person.turn:
        first_is_left = person.page.index("Answer ") < person.page.index("Other reply")
        shown[f"item-{person.item}"] = ("ab", 1) if first_is_left else ("ba", 2)
        person.send(c1=Criterion.FIRST)
    assert {r.item.key: (r.order, r.value) for r in Rating.objects.all()} == shown
    assert {order for order, _ in shown.values()} == {"ab", "ba"}
    assert all('aria-keyshortcuts="1" checked' in person.look(turn=n).page for n in range(1, 31))


@pytest.mark.parametrize(
    "form", [{}, {"c1": 6}, {"c1": "nan"}, {"skip": "why"}, {"c1": 3, "comment": "x" * 5001}]
)
def test_a_bad_answer_is_refused_and_the_form_is_kept(form):
    person = Person(make_study()).look()
    assert person.send(**{"comment": "so far"} | form).status_code == 400
    assert person.turn == 1 and form.get("comment", "so far") in person.page
    assert not Rating.objects.exists()


@pytest.mark.parametrize("turn", ["", "0", "2", "-1", "x", "9" * 30])
def test_a_rater_can_answer_only_a_turn_of_their_own(turn):
    assert Person(make_study()).look().send(turn=turn, c1=3).status_code == 400
    assert not Rating.objects.exists()


def test_all_criteria_are_saved_together_or_not_at_all():
    study = make_study(criteria={"quality": "scale", "safe": "binary", "score": "scale"})
    study.rubric.criteria.filter(name="score").update(levels=[])
    person = Person(study).look()
    assert person.send(c1=4, c2=0, c3="inf").status_code == 400
    assert not Rating.objects.exists()
    person.send(c1=4, c2=0, c3="0,75", comment="a\0b")
    assert sorted(Rating.objects.values_list("value", "comment")) == [
        (0, "ab"),
        (0.75, "ab"),
        (4, "ab"),
    ]


def test_it_works_without_javascript(client):
    person = Person(make_study())
    assert "<html" in client.get(person.path).text
    assert (
        'name="turn" value="2"' in client.post(person.path, {"turn": 1, "c1": 3}, follow=True).text
    )
    assert Rating.objects.get().seconds >= 0


def test_a_docstrings_example_is_shown_as_code_in_markdown():
    study = make_study(items=1, markdown=True)
    study.items.update(text="Adds.\n>>> add(1, 2)\n3\n\nThat is all.")
    page = Person(study).look().page
    assert "<blockquote" not in page and "&gt;&gt;&gt;" in page and "<p>That is all.</p>" in page


def ticked(page):
    return dict(re.findall(r'name="(c\d)" value="(\d)"[^>]* checked', page))


@pytest.fixture
def person():
    """At the second item of three, having rated the first."""
    person = Person(make_study(criteria={"quality": "scale", "safe": "binary"})).look()
    person.send(c1=2, c2=1)
    return person


def test_back_keeps_what_was_ticked_and_typed_until_it_is_saved(person):
    person.send(go=1, c1=4, c2=0, comment="half a thought")
    assert (person.turn, ticked(person.page)) == (1, {"c1": "2", "c2": "1"})
    assert Rating.objects.count() == 2
    for _ in ("carrying on", "opening the link again"):
        person.send(go="", c1=2, c2=1) if person.turn == 1 else person.look()
        assert ticked(person.page) == {"c1": "4", "c2": "0"} and "half a thought" in person.page
    person.send(c1=4, c2=0)
    assert not Turn.objects.filter(draft__isnull=False).exists()


def test_a_change_to_an_earlier_item_is_stored_on_leaving_it(person):
    person.look(turn=1).send(go="", c1=5, c2=1, comment="on reflection")
    assert sorted(Rating.objects.values_list("value", "comment")) == [
        (1, "on reflection"),
        (5, "on reflection"),
    ]


def test_leaving_a_stale_blank_form_changes_no_rating(person):
    assert person.send(turn=1, go="").status_code == 200
    assert sorted(Rating.objects.values_list("value", flat=True)) == [1, 2]


def test_a_skips_comment_comes_back_and_can_be_changed(person):
    person.send(skip="unsure", comment="It is in Welsh")
    assert "It is in Welsh" in person.look(turn=2).page
    person.send(go="", c1=3, comment="It is in Breton")
    skipped = Turn.objects.get(number=2)
    assert (skipped.state, skipped.reason, skipped.comment) == (
        "skipped",
        "unsure",
        "It is in Breton",
    )
    person.look(turn=2).send(go="", c1=3, c2=0)
    assert Rating.objects.filter(item=skipped.item).count() == 2


def test_a_skip_that_comes_after_the_rating_is_refused_aloud(person):
    assert person.send(turn=1, skip="other").status_code == 409
    assert "cannot be skipped" in person.page and ticked(person.page) == {"c1": "2", "c2": "1"}


def test_a_hidden_repeat_is_not_counted_as_another_item():
    person = Person(make_study(items=20, repeat_percent=20))
    assert len(person.rate_all()) > 20
    assert "You rated 20 items" in person.page
    assert "You have rated 20 items" in person.client.get(person.path + "me/").text
