import re

import pytest
from playwright.sync_api import expect

from rating.models import Rater, Rating, Turn
from rating.queue import members
from tests.browser import accessibility_faults, intercept
from tests.rating.raters import Person
from tests.rating.studies import make_study


@pytest.fixture
def seated(new_page):
    def seat(study, **options):
        page = new_page(**options)
        page.goto(Person(study).path)
        return page

    return seat


def at(page, words):
    expect(page.locator("h1")).to_contain_text(words)


def shown(page):
    return int(re.search(r"Answer (\d+)", page.locator(".output").inner_text())[1])


def test_twenty_items_are_rated_without_a_mouse_or_a_page_load(new_page):
    invite = members.invite(make_study(items=20))
    page, loads, given = new_page(), [], {}
    page.goto(invite.path)
    for control in ("Accept the invite", "Start rating"):
        expect(page.get_by_text(control)).to_be_focused()
        assert not accessibility_faults(page)
        page.keyboard.press("Enter")
    at(page, "1 of 20")
    page.wait_for_load_state()
    assert not accessibility_faults(page)
    page.on("load", loads.append)
    for position in range(1, 21):
        at(page, f"Item {position} of 20")
        given[f"item-{shown(page)}"] = position % 5 + 1
        page.keyboard.press(str(position % 5 + 1))
    at(page, "Finished")
    expect(page.locator("h1")).to_be_focused()
    assert not accessibility_faults(page)
    assert dict(Rating.objects.values_list("item__key", "value")) == given
    assert not loads


def test_typing_a_comment_does_not_change_the_rating(seated):
    page = seated(make_study(criteria={"quality": "scale", "safe": "binary"}))
    page.keyboard.type("41c")
    page.keyboard.type("1 bug, 2 typos\nsss")
    page.keyboard.press("Backspace")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    at(page, "2 of 3")
    comment = "1 bug, 2 typos\nss"
    assert sorted(Rating.objects.values_list("value", "comment")) == [(1, comment), (4, comment)]


@pytest.mark.parametrize("fault", ["connection lost", "server down", "reply lost"])
def test_a_failed_save_keeps_the_form_says_so_and_can_be_retried(seated, fault):
    def fail(route):
        if fault == "reply lost":
            route.fetch()
        return (
            route.fulfill(status=502, body="Bad gateway")
            if fault == "server down"
            else route.abort()
        )

    page = seated(make_study())
    page.get_by_label("Comment").fill("worth keeping")
    page.keyboard.press("Escape")
    intercept(page, "**/rate/**", fail)
    page.keyboard.press("4")
    expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
    expect(page.get_by_role("radio", name="4")).to_be_checked()
    expect(page.get_by_label("Comment")).to_have_value("worth keeping")
    page.unroute("**/rate/**")
    page.keyboard.press("Enter")
    at(page, "2 of 3")
    assert list(Rating.objects.values_list("value", "comment")) == [(4, "worth keeping")]


def test_one_key_goes_back_and_one_skips_with_a_reason(seated):
    page = seated(make_study())
    page.keyboard.press("2")
    at(page, "2 of 3")
    page.keyboard.press("Backspace")
    at(page, "1 of 3")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("5")
    at(page, "2 of 3")
    page.keyboard.type("s2")
    at(page, "3 of 3")
    assert (Rating.objects.get().value, Turn.objects.get(number=2).reason) == (5, "broken")


def test_arrow_keys_move_between_answers_without_sending_one(seated):
    page = seated(make_study())
    page.get_by_role("radio", name="1").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    at(page, "2 of 3")
    assert Rating.objects.get().value == 3


def test_one_tap_rates_on_a_phone(seated):
    study = make_study(criteria={"better": "pair"})
    study.items.update(text="A long answer. " * 300)
    page = seated(study, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not accessibility_faults(page)
    expect(page.get_by_role("radio", name="Tie")).to_be_in_viewport()
    page.get_by_role("radio", name="Tie").tap()
    at(page, "2 of 3")
    assert Rating.objects.get().value == 0


def test_a_double_click_does_not_rate_the_next_item_too(seated):
    page = seated(make_study())
    page.get_by_role("radio", name="4").hover()
    for clicks in (1, 2):
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        at(page, "2 of 3")
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    assert Rating.objects.count() == 1


@pytest.mark.parametrize("width", [360, 1280])
def test_a_double_click_on_the_invite_ends_at_the_private_link(new_page, width):
    page = new_page(viewport={"width": width, "height": 720})
    page.goto(members.invite(make_study()).path)
    accept = page.get_by_text("Accept the invite")
    place = accept.bounding_box()
    accept.dblclick()
    expect(page.get_by_label("Your private link")).to_be_visible()
    assert page.get_by_text("Start rating").bounding_box()["x"] > place["x"] + place["width"] / 2
    assert Rater.objects.count() == 1
