"""What only a browser shows of forms: real double clicks, Enter, folds and polling."""

from dataclasses import replace

import pytest
from django.urls import reverse

from assay_site.models import ApiToken, CachedAnswer, SignInLink, User
from calibration.models import Alert, Delivery, Destination
from rating import results
from rating.models import Invite
from tests.browser import sign_in
from tests.calibration.monitors.conftest import Sender
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.slow


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_makes_one_token_and_shows_it(page, new_page, expect, scripts):
    tab = new_page(java_script_enabled=scripts)
    sign_in(tab, SignInLink.issue(User.objects.get()))
    tab.goto("/team/tokens/")
    tab.get_by_label("Name").fill("ci")
    button(tab, "Make a token").dblclick()
    assert ApiToken.authenticate(tab.get_by_label("New token").input_value())
    button(tab, "Revoke").click()
    tab.get_by_role("link", name="Go back").click()
    expect(tab.get_by_role("rowheader", name="ci")).to_be_visible()


def test_a_second_click_that_lands_on_the_next_page_presses_nothing(page, expect):
    page.goto(f"/studies/{make_study().pk}/raters/")
    button(page, "Make an invite link").click()
    button(page, "Make an invite link").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("Invite link").press("Enter")
    button(page, "Revoke").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Revoke this invite link?")
    assert Invite.objects.get().is_open


def test_enter_resolves_no_alert_and_an_invalid_field_in_a_fold_is_shown(page, new_page, expect):
    sender = Sender()
    sender.send(8)
    monitor = sender.send(2, subject=-1)
    tab = new_page(java_script_enabled=False)
    sign_in(tab, SignInLink.issue(User.objects.get()))
    tab.goto(Alert.objects.get().get_absolute_url())
    tab.get_by_label("What was done").fill("Looking into it")
    tab.keyboard.press("Enter")
    button(tab, "Acknowledge").click()
    expect(tab.get_by_text("by admin. Looking into it")).to_be_visible()
    assert Alert.objects.get().state == "acknowledged"

    for each in (tab, page):
        each.goto(f"{monitor.get_absolute_url()}settings/")
        if each is page:  # As a form would be that leaves its checks to the browser.
            page.eval_on_selector("[novalidate]", "form => { form.noValidate = false }")
        each.get_by_text("Baseline and limits").click()
        each.get_by_label("Runs in the baseline").fill("-1")
        each.get_by_text("Baseline and limits").click()
        button(each, "Save").click()
        expect(each.get_by_label("Runs in the baseline")).to_be_visible()


def test_polling_keeps_what_is_being_typed_and_still_shows_progress(page, expect):
    destination = Destination.objects.create(name="team", encrypted_url="under another key")
    Delivery.objects.create(destination=destination)
    page.goto("/alerts/destinations/")
    page.get_by_label("Address of team").click()
    page.keyboard.type("half an")
    Destination.objects.create(name="another")
    expect(page.get_by_role("heading", name="another")).to_be_visible()
    page.keyboard.type(" address")
    expect(page.get_by_label("Address of team")).to_have_value("half an address")


def test_a_ledger_entry_is_typed_and_made_once_while_the_page_polls(page, expect, monkeypatch):
    study, get = make_study(items=30, criteria={"correct": "binary"}), results.get
    rate(study, "judge", [0, 1, 1] * 10, kind="judge")
    rate(study, "ann", [0, 1, 1] * 10)

    def never_fresh(*arguments, **options):
        return replace(get(*arguments, **options | {"wait": True}), stale=True, job=CachedAnswer())

    monkeypatch.setattr(results, "get", never_fresh)
    subject = [study.pk, study.rubric.criteria.get().pk, study.raters.get(name="judge").pk]
    page.goto(reverse("calibration:ledger", args=subject))
    page.get_by_label("Evidence or reason").click()
    page.keyboard.type("Checked on")
    page.eval_on_selector("#main", "main => main.classList.add('old')")
    expect(page.locator("#main.old")).to_have_count(0)
    page.keyboard.type(" Monday")
    button(page, "Enter it").dblclick()
    expect(page.get_by_text("Withdraw it")).to_have_count(1)
    expect(page.get_by_text(": Checked on Monday")).to_be_visible()
