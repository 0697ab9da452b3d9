"""The mechanism behind every form. tests/team/test_every_form.py holds each form to it."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test import Client

from assay_site import crypto
from assay_site.forms import submissions
from assay_site.models import ApiToken, LogEntry, Role, SignInLink, Submission, User
from tests.forms import form_with

TOKENS = "/team/tokens/"


def secret_in(response):
    return re.search(r'value="(assay_[^"]+)"', response.text)[1]


def age(**how_much):
    Submission.objects.update(sent=F("sent") - timedelta(**how_much))


@pytest.fixture
def new_token(admin):
    return form_with(admin.get(TOKENS), "Make a token")


def test_a_token_asked_for_twice_is_made_once_shown_twice_and_not_stored(new_token):
    first, second = new_token.press(name="ci"), new_token.press(name="ci")
    assert ApiToken.authenticate(secret_in(second)) == ApiToken.objects.get()
    assert (first.text, first["Cache-Control"]) == (second.text, second["Cache-Control"])
    stored = Submission.objects.get()
    assert secret_in(first) not in stored.answer
    assert crypto.decrypt(stored.answer) is crypto.decrypt(stored.answer, stored.key) is None


def test_two_that_arrive_together_get_one_answer(transactional_db, new_token):
    together = threading.Barrier(4)

    def press(_):
        form = form_with(page, "Make a token")
        form.client = Client()
        form.client.cookies = deepcopy(new_token.client.cookies)
        together.wait(30)
        try:
            return secret_in(form.press(name="ci"))
        finally:
            connection.close()

    page = new_token.client.get(TOKENS)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(press, range(4)))) == 1
    assert ApiToken.objects.count() == LogEntry.objects.count() == 1


def test_of_two_edits_that_arrive_together_one_is_saved(transactional_db, admin):
    address = f"/team/people/{User.objects.create(username='ada').pk}/"
    together, forms = threading.Barrier(2), [form_with(admin.get(address), "Save") for _ in "ab"]

    def press(form, role):
        form.client = Client()
        form.client.cookies = deepcopy(admin.cookies)
        together.wait(30)
        try:
            return form.press(role=role).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(press, forms, [Role.MAINTAINER, Role.ADMIN])) == [200, 302]


def test_other_values_or_a_page_opened_again_make_another_submission(admin, new_token):
    assert secret_in(new_token.press(name="a")) != secret_in(new_token.press(name="b"))
    assert "already exists" in form_with(admin.get(TOKENS), "Make a token").press(name="a").text


def test_files_are_told_apart_by_what_they_hold(new_token):
    def press(content):
        return new_token.press(name="ci", file=SimpleUploadedFile("same.csv", content))

    assert secret_in(press(b"1")) == secret_in(press(b"1"))
    assert "already exists" in press(b"2").text


def test_a_refused_form_is_tried_afresh(new_token):
    ApiToken.issue("ci")
    assert "already exists" in new_token.press(name="ci").text
    ApiToken.objects.all().delete()
    assert secret_in(new_token.press(name="ci"))


@pytest.mark.parametrize("since", ["signing out", "an hour"])
def test_a_secret_is_not_shown_again_after(admin, new_token, since):
    secret = secret_in(new_token.press(name="ci"))
    admin.logout() if since == "signing out" else age(hours=1)
    again = new_token.press(name="ci")
    assert "nothing was done again" in again.text
    assert secret not in again.text


def test_a_form_whose_first_request_died_is_not_acted_on_again(new_token, monkeypatch):
    new_token.press(name="ci")
    Submission.objects.update(answer="")
    monkeypatch.setattr(submissions, "WAIT_SECONDS", 0)
    assert "has not been answered yet" in new_token.press(name="ci").text


def test_the_second_click_brings_the_cookies_that_the_browser_dropped(db):
    user, client = User.objects.create(username="ada"), Client(enforce_csrf_checks=True)
    form = form_with(client.get(SignInLink.issue(user)), "Sign in")
    before = deepcopy(client.cookies)
    first = form.press()
    assert form.press().url == first.url
    client.cookies = before
    assert form.press().url == first.url
    assert "<b>ada</b>" in client.get("/account/").text
    assert client.cookies["assay_session"]["httponly"]


def test_a_form_sent_again_later_says_that_nothing_was_done(admin):
    user = User.objects.create(username="ada")
    form = form_with(admin.get(f"/team/people/{user.pk}/"), "Save")
    admin.get(form.press(role=Role.ADMIN).url)
    age(minutes=1)
    page = admin.get(form.press(role=Role.ADMIN).url).text
    assert "so nothing was done again" in page
    assert "Saved" not in page
    submissions.forget_old()
    assert Submission.objects.count() == LogEntry.objects.count() == 1
    age(days=15)
    submissions.forget_old()
    assert not Submission.objects.exists()


def test_a_final_action_asks_first(admin):
    ApiToken.issue("ci")
    question = form_with(admin.get(TOKENS), "Revoke").press()
    assert "Revoke the token ci?" in question.text
    assert ApiToken.objects.exists()
    yes = form_with(question, "Revoke")
    assert yes.press().url == yes.press().url == TOKENS
    assert not ApiToken.objects.exists()


def test_a_form_opened_earlier_keeps_what_was_typed_and_takes_in_the_colleagues_change(admin):
    user = User.objects.create(username="ada")
    mine, theirs = (form_with(admin.get(f"/team/people/{user.pk}/"), "Save") for _ in range(2))
    theirs.press(is_active=False)
    refused = mine.press(role=Role.MAINTAINER)
    assert "May sign in is now not ticked" in refused.text
    user.refresh_from_db()
    assert (user.role, user.is_active) == (Role.VIEWER, False)
    assert form_with(refused, "Save").press().status_code == 302
    user.refresh_from_db()
    assert (user.role, user.is_active) == (Role.MAINTAINER, False)


def test_a_field_that_both_changed_is_replaced_only_knowingly(admin):
    user = User.objects.create(username="ada")
    forms = [form_with(admin.get(f"/team/people/{user.pk}/"), "Save") for _ in range(3)]
    forms[0].press(role=Role.ADMIN)
    assert forms[1].press(role=Role.ADMIN).status_code == 302
    refused = forms[2].press(role=Role.MAINTAINER)
    assert "Role is now “Admin”" in refused.text
    form_with(refused, "Save").press()
    assert User.objects.get(username="ada").role == Role.MAINTAINER
