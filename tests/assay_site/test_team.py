import re
from urllib.parse import urlsplit

import pytest
from django.core.exceptions import PermissionDenied
from django.db import models
from django.test import Client

from assay_site import web_server
from assay_site.models import ApiToken, LogEntry, Role, SignInLink, User
from assay_site.pagination import PAGE_SIZE
from assay_site.views import people
from tests.forms import form_with

PASSWORDS = ("new_password1", "new_password2")


def test_an_added_person_gets_a_link_and_their_role(admin):
    page = admin.post("/team/people/", {"username": "wren", "role": Role.MAINTAINER})
    assert "works only on this machine" not in page.text
    welcome = Client().post(page.context["link"], follow=True)
    user, typed = welcome.context["user"], dict.fromkeys(PASSWORDS, "a long phrase")
    assert form_with(welcome, "Save password").press(**typed).url == "/"
    signed_in = Client().post("/sign-in/", {"username": "WREN", "password": "a long phrase"})
    assert signed_in.url == "/"
    assert (user.username, user.can_maintain, user.is_admin) == ("wren", True, False)
    assert "added" in admin.get("/team/log/?q=wren").text


def test_the_first_admin_is_asked_for_a_password_beside_the_ways_in_until_there_is_one(client, db):
    home = client.post(urlsplit(web_server.admin_link()).path, follow=True)
    assert "I have a repository" in home.text
    welcome = client.get(re.search(r'href="([^"]+)">Set a password', home.text)[1])
    saved = form_with(welcome, "Save password").press(**dict.fromkeys(PASSWORDS, "a long phrase"))
    assert "Set a password" not in client.get(saved.url).text


def test_a_link_to_loopback_comes_with_a_warning(admin):
    page = admin.post(f"/team/people/{admin.user.pk}/link/", headers={"Host": "127.0.0.1:8000"})
    assert "works only on this machine" in page.text


def test_barring_someone_ends_their_sessions_and_links_for_good(admin, viewer):
    person, link = f"/team/people/{viewer.user.pk}/", SignInLink.issue(viewer.user)
    admin.post(person, {"role": Role.VIEWER})
    assert "may not sign in" in admin.post(f"{person}link/", follow=True).text
    admin.post(person, {"role": Role.VIEWER, "is_active": "on"})
    assert viewer.get("/").url.startswith("/sign-in/")
    assert Client().post(link).status_code == 410

    viewer.post(admin.post(f"{person}link/").context["link"])
    admin.post(person, {"role": Role.MAINTAINER, "is_active": "on"})
    assert viewer.get("/").status_code == 200


def test_someone_barred_by_an_earlier_release_gets_no_session_back(admin, viewer):
    link = SignInLink.issue(viewer.user)
    User.objects.filter(pk=viewer.user.pk).update(is_active=False)
    admin.post(f"/team/people/{viewer.user.pk}/", {"role": Role.VIEWER, "is_active": "on"})
    assert viewer.get("/").url.startswith("/sign-in/")
    assert Client().post(link).status_code == 410


def test_an_admin_cannot_lock_themselves_out(admin):
    page = admin.post(f"/team/people/{admin.user.pk}/", {"role": Role.VIEWER, "is_active": "on"})
    assert "your own access" in page.text
    assert User.objects.get().is_admin


def page_of(admin, user):
    return admin.get(f"/team/people/{user.pk}/")


def test_a_name_is_taken_in_every_case(admin):
    User.objects.create(username="Émile")
    taken = "already someone named Émile"
    assert taken in admin.post("/team/people/", {"username": "éMILE", "role": Role.VIEWER}).text
    assert taken in form_with(page_of(admin, admin.user), "Save").press(username="émile").text


def test_stored_names_that_differ_in_case_alone_each_open(admin):
    both = [User.objects.create(username=name) for name in ("ann", "Ann")]
    assert [User.objects.named(name) for name in ("ann", "Ann", "ANN")] == [*both, None]
    assert form_with(page_of(admin, both[0]), "Save").press(role=Role.ADMIN).status_code == 302


@pytest.mark.parametrize("renamed", [False, True])
def test_renaming_ends_their_sessions_and_removing_their_tokens_too(admin, renamed):
    user, theirs = User.objects.create(username="ada", role=Role.ADMIN), Client()
    theirs.force_login(user)
    link = SignInLink.issue(user)
    for client, name in ((theirs, "hers"), (admin, "mine")):
        client.post("/team/tokens/", {"name": name, "role": Role.VIEWER})
    if renamed:
        form_with(page_of(admin, user), "Save").press(username="grace")
        assert User.objects.named("grace") == user
        assert ApiToken.objects.count() == 2
    question = form_with(page_of(admin, user), "Remove").press()
    assert "are revoked: hers." in question.text
    assert theirs.get("/").status_code == (302 if renamed else 200)
    form_with(question, "Remove").press()
    assert theirs.get("/").url.startswith("/sign-in/")
    assert Client().post(link).status_code == 410
    assert ApiToken.objects.get().name == "mine"
    assert not User.objects.filter(pk=user.pk).exists()
    assert LogEntry.objects.filter(actor="ada").exists()


def test_no_record_goes_with_a_person():
    cascades = [r for r in User._meta.related_objects if r.on_delete is not models.SET_NULL]
    assert [relation.related_model for relation in cascades] == [SignInLink]


def test_the_last_admin_can_take_a_new_name_and_cannot_be_removed(admin):
    form_with(page_of(admin, admin.user), "Save").press(username="Admin")
    admin.post(f"/team/people/{admin.user.pk}/", {"remove": ""})
    assert "<b>Admin</b>" in admin.get("/account/").text


def test_an_admin_who_has_just_been_removed_removes_nobody(admin, rf):
    request = rf.post("/", {"remove": ""})
    request.user = User.objects.create(username="ada", role=Role.ADMIN)
    admin.post(f"/team/people/{request.user.pk}/", {"remove": ""})
    with pytest.raises(PermissionDenied):
        people.person(request, admin.user.pk)


def test_a_token_is_shown_once_and_can_be_revoked(admin):
    made = admin.post("/team/tokens/", {"name": "ci", "role": Role.VIEWER})
    secret = re.search(r'value="(assay_[^"]+)"', made.text)[1]
    assert secret not in admin.get("/team/tokens/").text + str(list(ApiToken.objects.values()))
    admin.post(f"/team/tokens/{ApiToken.authenticate(secret).pk}/revoke/")
    assert ApiToken.authenticate(secret) is None


def test_lists_are_paged_and_searchable(admin):
    for number in range(PAGE_SIZE + 1):
        LogEntry.record(None, "counted", f"thing {number}")
    assert admin.get("/team/log/").context["page"].has_next
    assert [e.subject for e in admin.get("/team/log/?page=2").context["page"]] == ["thing 0"]
    assert len(admin.get("/team/log/?q=THING+25").context["page"]) == 1
    for odd in ("page=0", "page=x", "page=" + "9" * 30, "q=%00"):
        assert len(admin.get(f"/team/log/?{odd}").context["page"]) == PAGE_SIZE
