from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from assay_site.models import Role, SignInLink, ThrottleWindow, User
from assay_site.views.sign_in import FAILED_SIGN_INS
from tests.browser import accessibility_faults


@pytest.fixture
def user(db):
    user = User(username="kestrel", role=Role.VIEWER)
    user.set_password("a long phrase")
    user.save()
    return user


def test_pages_need_sign_in_but_the_health_check_does_not(client, db):
    assert client.get("/").url == "/sign-in/?next=/"
    assert client.get("/healthz").status_code == 200


def test_a_link_signs_in_once(client, user):
    link = SignInLink.issue(user)
    assert client.post(link, follow=True).context["user"] == user
    assert Client().get(link).status_code == Client().post(link).status_code == 410


def test_a_preview_of_a_link_gets_no_session_and_locks_nobody_out(client, user):
    link, preview = SignInLink.issue(user), Client(enforce_csrf_checks=True)
    for _ in range(FAILED_SIGN_INS.times + 1):
        assert preview.get(link).status_code == preview.head(link).status_code == 200
    assert preview.post(link).status_code == 403
    assert preview.get("/").url.startswith("/sign-in/")
    assert client.post(link, follow=True).context["user"] == user


def test_a_newer_link_ends_that_persons_older_ones(client, user):
    theirs = SignInLink.issue(User.objects.create(username="wren"))
    older, newer = SignInLink.issue(user), SignInLink.issue(user)
    assert [Client().post(link).status_code for link in (older, newer, theirs)] == [410, 302, 302]


def test_a_new_password_ends_links_but_signing_in_does_not(client, user):
    link = SignInLink.issue(user)
    client.post("/sign-in/", {"username": "kestrel", "password": "a long phrase"})
    assert Client().get(link).status_code == 200
    client.post("/account/", dict.fromkeys(["new_password1", "new_password2"], "another phrase"))
    assert Client().post(link).status_code == 410
    assert client.get("/").status_code == 200


def test_an_expired_link_signs_nobody_in(client, user):
    link = SignInLink.issue(user)
    SignInLink.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 410


def test_a_barred_person_cannot_use_a_link(client, user):
    link = SignInLink.issue(user)
    User.objects.update(is_active=False)
    assert client.get(link).status_code == 410


def test_guessing_is_cut_off_and_no_address_is_stored(client, user, monkeypatch):
    monkeypatch.setattr("assay_site.throttle.time.time", lambda: 2_000_000_000.0)
    for _ in range(FAILED_SIGN_INS.times):
        assert client.post("/sign-in/", {"username": "kestrel", "password": "x"}).status_code == 200
    refused = client.post("/sign-in/", {"username": "kestrel", "password": "a long phrase"})
    assert refused.status_code == 429
    assert int(refused["Retry-After"]) > 0
    assert client.get("/sign-in/guess/").status_code == 429
    assert "127.0.0.1" not in str(list(ThrottleWindow.objects.values()))


def test_honest_sign_ins_from_one_address_are_not_limited(user):
    for _ in range(FAILED_SIGN_INS.times + 1):
        right = {"username": "kestrel", "password": "a long phrase"}
        assert Client().post("/sign-in/", right).status_code == 302


def test_a_password_set_in_the_browser_signs_in(page):
    page.get_by_role("link", name="Account").click()
    page.get_by_label("New password", exact=True).fill("a long phrase")
    page.get_by_label("New password confirmation").fill("a long phrase")
    page.get_by_role("button", name="Save password").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Username").fill("admin")
    assert accessibility_faults(page) == []
    page.get_by_label("Password").fill("a long phrase")
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Team").wait_for()
