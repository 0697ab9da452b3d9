import re

import pytest
from django.contrib.sessions.models import Session
from django.core import serializers
from django.test import Client

from assay_site.models import ThrottleWindow
from assay_site.throttle import Limit
from rating.models import Desk, EarlierRating, Rater, Rating, Turn
from rating.queue import members
from rating.views import invites
from tests.forms import form_with, forms_in
from tests.rating.raters import Person
from tests.rating.studies import make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study(raters_per_item=1)


@pytest.fixture
def invite(study):
    return members.invite(study, days=7)


def test_a_link_previewer_makes_no_rater(client, invite):
    assert client.get(invite.path).status_code == client.head(invite.path).status_code == 200
    assert not Rater.objects.exists()


def test_accepting_gives_a_pseudonym_and_a_link_that_works_on_another_device(invite):
    client = Client(REMOTE_ADDR="192.0.2.44", HTTP_USER_AGENT="Ann's laptop")
    page = client.post(invite.path, follow=True).text
    assert re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", Rater.objects.get().name)
    assert f"You are {Rater.objects.get().name}" in page
    link = re.search(r'value="http://testserver(/rate/(.+?)/)"', page)
    assert "Answer" in Client().get(link[1]).text
    rows = [row for model in (Rater, Desk, Turn, ThrottleWindow) for row in model.objects.all()]
    stored = serializers.serialize("json", rows)
    assert not any(private in stored for private in ("192.0.2.44", "laptop", link[2]))
    assert not Session.objects.exists()


def test_the_same_browser_stays_one_rater_unless_it_says_otherwise(client, invite):
    client.post(invite.path)
    client.post(invite.path)
    assert f"Welcome back, {Rater.objects.get().name}" in client.get(invite.path).text
    client.post(invite.path, {"another": ""})
    assert Rater.objects.count() == 2


def test_an_expired_link_admits_nobody_new_but_its_raters_carry_on(client, maintainer, invite):
    person = Person(invite.study)
    maintainer.post(f"/studies/{invite.study_id}/invites/{invite.pk}/close/", {"expire": ""})
    assert client.post(invite.path).status_code == 410
    assert len(person.rate_all()) == 3


def test_a_revoked_link_closes_its_queues_and_frees_their_items(client, maintainer, invite):
    person = Person(invite.study).look()
    maintainer.post(f"/studies/{invite.study_id}/invites/{invite.pk}/close/", {"revoke": ""})
    assert client.post(invite.path).status_code == 410
    assert person.send(c1=3).status_code == 403
    assert "Answer" not in person.look(turn=1).page
    assert len(Person(invite.study, members.invite(invite.study)).rate_all()) == 3


def test_joining_and_guessing_are_rate_limited(monkeypatch, invite):
    monkeypatch.setattr(invites, "JOINS", Limit("invite", times=2, seconds=10**9))
    monkeypatch.setattr(invites, "GUESSES", Limit("guess", times=2, seconds=10**9))
    assert [Client().post(invite.path).status_code for _ in range(3)] == [302, 302, 429]
    paths = ["/invite/nope/", "/rate/nope/", "/rate/nope/me/"]
    assert [Client().get(path).status_code for path in paths] == [404, 404, 429]


def test_a_rater_reaches_nothing_but_their_queue(client, invite):
    client.post(invite.path)
    for page in ("", "items/", "raters/", "disagreements/", "setup/"):
        assert client.get(f"/studies/{invite.study_id}/{page}").url.startswith("/sign-in/")


def test_withdrawing_removes_everything_and_frees_the_items(study):
    person = Person(study)
    person.rate_all()
    person.send(turn=1, c1=5)
    assert "You have withdrawn" in person.client.post(person.path + "me/", {"withdraw": "yes"}).text
    assert not any(m.objects.exists() for m in (Rater, Rating, EarlierRating, Turn, Desk))
    assert person.client.get(person.path).status_code == 404
    assert len(Person(study).rate_all()) == 3


def test_the_invite_page_warns_when_a_link_works_only_locally(maintainer, viewer, study, settings):
    raters = f"/studies/{study.pk}/raters/"
    maintainer.post(f"/studies/{study.pk}/invites/", {"days": 7})
    path = study.invites.get().path
    assert "only on this machine" in maintainer.get(raters, HTTP_HOST="127.0.0.1:8000").text
    settings.ASSAY_PUBLIC_URL = "http://192.0.2.7:8000"
    page = maintainer.get(raters).text
    assert f"http://192.0.2.7:8000{path}" in page and "only on this machine" not in page
    assert path not in viewer.get(raters).text


def test_nobody_is_invited_to_items_without_texts(maintainer, study):
    study.items.update(text="")
    page = maintainer.post(f"/studies/{study.pk}/invites/", {"days": 7}, follow=True).text
    assert "nothing to read" in page and not study.invites.exists()


def test_a_form_sent_twice_makes_one_rater_and_shows_the_private_link(client, invite):
    form = form_with(client.get(invite.path), "Accept the invite").values()
    # The second click may come before the first one's cookie, or after it.
    ends = {browser.post(invite.path, form).url for browser in (Client(), client, client)}
    assert len(ends) == Rater.objects.count() == 1
    assert "Your private link" in client.get(ends.pop()).text
    form = forms_in(client.get(invite.path))[0].values() | {"another": ""}
    assert client.post(invite.path, form).url == client.post(invite.path, form).url
    assert Rater.objects.count() == 2


def test_a_new_invite_after_a_revoked_one_brings_back_the_same_rater(client, study, invite):
    link = client.post(invite.path).url.removesuffix("me/?new")
    client.get(link)
    client.post(link, {"turn": 1, "c1": 4})
    phone = Client()
    phone.get(link)
    members.revoke(invite)
    assert client.post(invite.path).status_code == 410
    second = members.invite(study)
    for browser in (client, phone):
        assert f"Welcome back, {Rater.objects.get().name}" in browser.get(second.path).text
    assert "Your queue is closed" in client.get(link).text
    assert 'name="turn" value="2"' in phone.post(second.path, follow=True).text
    assert Rater.objects.count() == Rating.objects.count() == 1


def test_a_new_invite_does_not_bring_back_someone_who_was_left_out(client, study, invite):
    link = client.post(invite.path).url.removesuffix("me/?new")
    members.leave_out(Rater.objects.get(), True)
    members.revoke(invite)
    client.post(members.invite(study).path)
    assert "Your queue is closed" in client.get(link).text and Rater.objects.count() == 1
