"""What is pressed is stored: a whole queue by finger, mouse and key, on every kind of criterion."""

import math
import random
import re

import pytest
from playwright.sync_api import expect

from rating.models import Rating, Turn
from tests.browser import intercept
from tests.rating.raters import Person
from tests.rating.studies import make_study

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
#: (label, key, value). A pair's value is the side, until it is known which output stood there.
ANSWERS = {
    "binary": [("Pass", "1", 1), ("Fail", "2", 0)],
    "scale": [(str(n), str(n), n) for n in range(1, 6)],
    "categories": [("Billing", "1", 0), ("Bug", "2", 1), ("Other", "3", 2)],
    "pair": [("A is better", "1", 1), ("B is better", "2", 2), ("Tie", "3", 0)],
    "number": [("", text, float(text)) for text in ("0.75", "-3", "12")],
}
SEVERAL = ["scale", "number", "binary", "categories"]
RUBRICS = [*([kind] for kind in ANSWERS), SEVERAL, ["pair", "pair"]]


class Mouse:
    options = {}

    def __init__(self, page):
        self.page = page

    def hit(self, control):
        control.click()

    def button(self, name):
        self.hit(self.page.locator("button, a, summary").filter(has_text=name))

    def answer(self, position, label, key):
        criterion = self.page.locator(".criterion").nth(position)
        if label:
            self.hit(criterion.get_by_role("radio", name=label, exact=True))
        else:
            criterion.locator("input").fill(key)

    def comment(self, words):
        self.hit(self.page.get_by_label("Comment"))
        self.page.keyboard.insert_text(words)

    def skip(self):
        self.button("Skip this one")
        self.button("It is broken")


class Finger(Mouse):
    options = PHONE
    place = (-99, -99)

    def hit(self, control):
        control.scroll_into_view_if_needed()
        box, last = control.bounding_box(), self.place
        self.place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if math.dist(self.place, last) < 30:
            self.page.wait_for_timeout(500)  # Any sooner, it would be a double tap.
        control.tap()


class NoScript(Mouse):
    options = {"java_script_enabled": False, "reduced_motion": "reduce"}


class Keys(Mouse):
    def button(self, name):
        keys = {"Back": "Backspace", "Carry on": "n", "Save": "Enter", "Try again": "Enter"}
        if self.page.locator("[type=number]:focus").count() and keys[name] != "Enter":
            self.page.keyboard.press("Escape")
        self.page.keyboard.press(keys[name])

    def answer(self, position, label, key):
        criterion = self.page.locator(".criterion").nth(position)
        if not label:
            self.reach(criterion.locator("input:focus"))
            self.page.keyboard.press("Control+a")
        else:
            self.reach(criterion.and_(self.page.locator(".active")))
        self.page.keyboard.type(key)

    def reach(self, wanted):
        for _ in range(40):
            if wanted.count():
                return
            self.page.keyboard.press("Tab")
        pytest.fail("Tab does not reach it.")

    def comment(self, words):
        for key in ("Escape", "c"):
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(words)
        self.page.keyboard.press("Escape")

    def skip(self):
        self.page.keyboard.press("Escape")
        self.page.keyboard.type("s2")


class Rater:
    """Notes what it presses, by reading the page alone."""

    def __init__(self, hand, kinds):
        self.hand, self.page, self.kinds = hand, hand.page, kinds
        self.saves_itself = len(kinds) == 1 and kinds != ["number"] and type(hand) is not NoScript
        self.chance, self.pressed = random.Random(0), {}

    def at(self, position):
        expect(self.page.locator("h1")).to_contain_text(position)

    @property
    def item(self):
        return "item-" + re.search(r"Question (\d+)", self.page.locator(".given").inner_text())[1]

    def rate(self, save="Save"):
        """Each answer is another than the item had."""
        item, first = self.item, self.page.locator(".output").first.inner_text()
        for position, kind in enumerate(self.kinds):
            turn = {1: 2, 2: 1} if kind == "pair" and "Other reply" in first else {}
            answers = [(label, key, turn.get(v, v)) for label, key, v in ANSWERS[kind]]
            slot = item, f"criterion {position}"
            fresh = [answer for answer in answers if answer[2] != self.pressed.get(slot)]
            label, key, self.pressed[slot] = self.chance.choice(fresh)
            self.hand.answer(position, label, key)
        if not self.saves_itself:
            self.hand.button(save)


def seat(new_page, hand, kinds, items=4):
    named = {f"criterion {n}": kind for n, kind in enumerate(kinds)}
    criteria = {name: kind.replace("number", "scale") for name, kind in named.items()}
    study = make_study(items=items, criteria=criteria)
    continuous = [name for name, kind in named.items() if kind == "number"]
    study.rubric.criteria.filter(name__in=continuous).update(levels=[])
    page = new_page(**hand.options)
    page.goto(Person(study).path)
    return Rater(hand(page), kinds)


def stored():
    return {(r.item.key, r.criterion.name): r.value for r in Rating.objects.select_related()}


@pytest.mark.parametrize(
    ("hand", "kinds"),
    [
        *((hand, kinds) for hand in (Finger, Mouse, Keys) for kinds in RUBRICS),
        (NoScript, ["pair"]),
        (NoScript, SEVERAL),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, list) else value.__name__,
)
def test_a_queue_is_finished_through_back_a_skip_and_a_failed_save(new_page, hand, kinds):
    rater = seat(new_page, hand, kinds)
    page, hand = rater.page, rater.hand
    rater.rate()
    rater.at("2 of 4")
    commented = rater.item
    hand.comment("2*3 <is> 6")
    hand.button("Back")
    rater.at("1 of 4")
    if type(hand) is not NoScript:
        page.context.set_offline(True)
        rater.rate()
        expect(page.get_by_role("alert")).to_contain_text("Not saved yet")
        assert stored() != rater.pressed
        page.context.set_offline(False)
        hand.button("Try again")
    else:
        rater.rate(save="Carry on")
    rater.at("2 of 4")
    assert stored() == rater.pressed
    expect(page.get_by_label("Comment")).to_have_value("2*3 <is> 6")
    rater.rate()
    rater.at("3 of 4")
    skipped = rater.item
    hand.skip()
    rater.at("4 of 4")
    rater.rate()
    rater.at("Finished")
    hand.button("Back")
    rater.at("4 of 4")
    rater.rate(save="Carry on")
    rater.at("Finished")
    assert stored() == rater.pressed and len(stored()) == 3 * len(kinds)
    comments = Rating.objects.exclude(comment="").values_list("item__key", "comment")
    assert set(comments) == {(commented, "2*3 <is> 6")}
    skips = Turn.objects.filter(state="skipped").values_list("item__key", "reason")
    assert list(skips) == [(skipped, "broken")]


def test_an_answer_changed_during_a_slow_save_is_the_one_stored(new_page):
    rater, held = seat(new_page, Mouse, ["categories"]), []
    intercept(rater.page, "**/rate/**", lambda route: held.append(route), times=1)
    rater.hand.button("Skip this one")
    rater.rate()
    rater.hand.comment("typed late")
    rater.rate()
    held[0].continue_()
    rater.at("2 of 4")
    assert stored() == rater.pressed and Rating.objects.get().comment == "typed late"


@pytest.mark.parametrize("then", ["the skip again", "an answer"])
def test_after_a_failed_skip_the_last_thing_pressed_is_stored(new_page, then):
    rater = seat(new_page, Finger, ["binary", "scale"])
    rater.page.context.set_offline(True)
    rater.hand.skip()
    expect(rater.page.get_by_role("alert")).to_contain_text("Not saved yet")
    rater.page.context.set_offline(False)
    rater.rate(save="Try again") if then == "an answer" else rater.hand.button("Try again")
    rater.at("2 of 4")
    assert stored() == rater.pressed
    assert Turn.objects.get(number=1).state == ("rated" if then == "an answer" else "skipped")


def test_enter_on_an_answer_saves_and_does_not_go_back_without_javascript(new_page):
    rater = seat(new_page, NoScript, ["number"])
    for following in ("2 of 4", "3 of 4"):
        rater.page.get_by_role("spinbutton").fill("7")
        rater.page.keyboard.press("Enter")
        rater.at(following)
    assert list(stored().values()) == [7, 7]
