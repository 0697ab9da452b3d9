from dataclasses import replace

import pytest

from assay_site.models import ApiToken, LogEntry
from portal.api import limits
from rating.models import Study
from tests.portal.api.conftest import ITEMS, RATINGS, STUDY, items


def test_a_session_is_no_token_and_a_revoked_token_is_none_either(api, admin):
    assert admin.get("/api/v1/studies").status_code == 401
    assert api("GET /studies").status_code == 200
    ApiToken.objects.all().delete()
    assert api("GET /studies")["WWW-Authenticate"] == "Bearer"


def test_a_viewers_token_reads_but_stores_nothing(api, reader):
    assert reader(ITEMS, {"items": items()}, study="x").status_code == 403
    assert not Study.objects.exists()
    api(ITEMS, {"items": items()}, study="x")
    assert reader(STUDY, study="x").json()["verdict"] == "CANNOT_CHECK"
    assert LogEntry.objects.get().actor == "token pipeline"


def test_each_token_has_its_own_rate_and_bad_tokens_lock_out_no_good_one(api, reader, monkeypatch):
    for name in ("REQUESTS", "BAD_TOKENS"):
        monkeypatch.setattr(limits, name, replace(getattr(limits, name), times=2, seconds=10**9))

    def statuses(client):
        return [client("GET /studies").status_code for _ in range(3)]

    assert statuses(api.holding("wrong")) == [401, 401, 429]
    assert statuses(api) == statuses(reader) == [200, 200, 429]


def test_a_wrong_path_or_method_is_answered_in_json(api):
    def ask(method, path):
        headers = {"Authorization": f"bearer {api.secret}"}
        return api.client.generic(method, f"/api/v1/{path}", headers=headers)

    assert ask("POST", "studies/x/rating").json()["code"] == "not_found"
    assert ask("GET", "studies/%00/verdict").json()["code"] == "not_found"
    assert ask("GET", "studies/x/items")["Allow"] == "POST"
    assert ask("GET", "docs").json()["code"] == "not_found"
    assert ask("HEAD", "studies").status_code == 200


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (b"", "not valid JSON"),
        (b'{"ratings": [{"item": 1,}]}', "line 1 column"),
        (b'{"ratings": "\xff"}', "not valid JSON"),
        (b'{"ratings": [{"item": 1, "rater": "a", "value": Infinity}]}', "Infinity"),
        (b"[" * 100_000, "nested more than 32"),
        (b'{"ratings": ' + b"[" * 32 + b"]" * 32 + b"}", "nested more than 32"),
        ([{"item": 1}], "must be a JSON object"),
        ({"rating": []}, "takes ratings, items, scales"),
        ({"ratings": []}, "one or more"),
        ({"ratings": {"item": 1}}, "must be a list"),
        ({"ratings": [{"item": 1, "rater": "a", "value": 1}, 7]}, "record 2"),
        ({"ratings": [{"item": 1, "value": 1}]}, '"rater"'),
        ({"ratings": [{"item": 1, "rater": "a", "value": 1}], "scales": "1-5"}, '"scales"'),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_told_why_and_stores_nothing(api, body, says):
    response = api(RATINGS, body, study="x")
    assert (response.status_code, Study.objects.count()) == (400, 0)
    assert says in response.json()["error"]


def test_too_many_records_are_refused(api):
    response = api(ITEMS, {"items": [{"item": 1}] * (limits.RECORDS + 1)}, study="x")
    assert response.status_code == 413
    assert "at most 100,000" in response.json()["error"]


def test_a_list_comes_a_page_at_a_time(api):
    Study.objects.bulk_create(Study(name=f"s{n}") for n in range(limits.PAGE + 1))
    assert api("GET /studies").json()["next_page"] == 2
    last = {"studies": [{"study": "s100", "simulated": False}], "next_page": None}
    assert api("GET /studies", page=2).json() == last
    assert api("GET /studies", page="two").status_code == 400
