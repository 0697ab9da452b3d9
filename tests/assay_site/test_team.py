import re

from django.test import Client

from assay_site.models import ApiToken, LogEntry, Role, SignInLink, User
from assay_site.pagination import PAGE_SIZE


def test_an_added_person_gets_a_link_and_their_role(admin):
    page = admin.post("/team/people/", {"username": "wren", "role": Role.MAINTAINER})
    assert "works only on this machine" not in page.text
    user = Client().post(page.context["link"], follow=True).context["user"]
    assert (user.username, user.can_maintain, user.is_admin) == ("wren", True, False)
    assert "added" in admin.get("/team/log/?q=wren").text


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
