import json

from rating import results
from rating.models import EarlierRating, Rating, Study
from tests.portal.api.conftest import ITEMS, RATINGS, STUDY, items, ratings

EVERYONE = ratings("ann", "human", 99) + ratings("sharp", "judge", 20) + ratings("dull", "judge", 2)


def test_the_api_and_files_make_the_same_study_and_verdict(api, assay, tmp_path):
    for name, rows in (("items", items()), ("ratings", EVERYONE)):
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    assay("import", "filed", tmp_path / "ratings.json", "--items", tmp_path / "items.json")
    assert api(ITEMS, {"items": items()}, study="team/sent é").status_code == 201
    for start in range(0, len(EVERYONE), 45):
        api(RATINGS, {"ratings": EVERYONE[start : start + 45]}, study="team/sent é")

    for judge, verdict in (("sharp", "PASS"), ("dull", "FAIL")):
        sent = api(STUDY, study="team/sent é", judge=judge).json()
        filed = assay("judge", "filed", "--judge", judge, "--json").json
        assert (sent["verdict"], sent["ok"]) == (verdict, filed["ok"])
        assert (sent["stamps"], sent["judges"][0]["kappa"]) == (filed["stamps"], filed["kappa"])
    assert api(STUDY, study="filed").json()["verdict"] == "FAIL"
    assert "dull, sharp" in api(STUDY, study="filed", judge="shrap").json()["error"]


def test_sending_again_changes_nothing(api):
    body = {"ratings": EVERYONE, "items": items()}
    assert api(RATINGS, body, study="x").json()["new_ratings"] == 180
    revision = Study.objects.get().revision
    again = api(RATINGS, body, study="x").json()
    assert api(ITEMS, {"items": items()}, study="x").json()["changed_items"] == 0
    assert (again["new_ratings"], again["changed_ratings"], again["created"]) == (0, 0, False)
    assert (Rating.objects.count(), Study.objects.get().revision) == (180, revision)


def test_a_new_value_keeps_the_old_and_a_late_retry_does_not_undo_it(api):
    def send(value, at):
        rating = {"item": 1, "rater": "ann", "value": value, "rated_at": f"2026-01-0{at}T00:00:00Z"}
        api(RATINGS, {"ratings": [rating], "scales": {"overall": "1-5"}}, study="x")

    send(1, at=1)
    send(4, at=2)
    send(1, at=1)
    assert (Rating.objects.get().value, EarlierRating.objects.get().value) == (4, 1)


def test_one_bad_rating_refuses_the_whole_request(api):
    api(RATINGS, {"ratings": ratings("ann", "human", 99)}, study="x")
    bad = [*ratings("bo", "human", 99, 5), {"item": "q7", "rater": "bo", "value": "perhaps"}]
    assert "record 6" in api(RATINGS, {"ratings": bad}, study="x").json()["error"]
    assert Rating.objects.count() == 60


def test_nan_is_unscored_and_broken_text_is_still_stored(api):
    first = b'{"item": 1, "rater": "j", "rater_kind": "judge", "value": NaN}'
    second = rb'{"item": 2, "rater": "ann", "value": 3, "comment": "a\u0000\ud800"}'
    stored = api(RATINGS, b'{"ratings": [%s, %s]}' % (first, second), study="x").json()
    assert (stored["ratings"], stored["unscored"]) == (2, 1)


def test_a_large_study_never_answers_with_a_pass_that_is_out_of_date(api, run_jobs, monkeypatch):
    monkeypatch.setattr(results, "SMALL", 0)
    monkeypatch.setattr("assay_site.jobs.cache.REST", 0)
    api(RATINGS, {"ratings": EVERYONE[:120]}, study="x")
    assert api(STUDY, study="x").status_code == 202
    run_jobs()
    assert api(STUDY, study="x").json()["ok"]
    api(RATINGS, {"ratings": ratings("sharp", "judge", 2)}, study="x")
    assert not api(STUDY, study="x").json()["ok"]
    run_jobs()
    assert api(STUDY, study="x").json()["verdict"] == "FAIL"
