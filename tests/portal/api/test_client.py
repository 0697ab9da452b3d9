import subprocess
import sys
from datetime import date

import numpy as np
import pytest

from assay import Client
from assay import client as module
from assay.client import SiteError
from assay.errors import InputError
from rating import results
from tests.portal.api.conftest import items, ratings, run

ROWS = [
    {"item": np.int64(n), "system": system, "value": np.bool_(n % 10 < tenths), "cost": cost}
    | {"day": date(2026, 1, 1 + n % 2)}
    for n in range(60)
    for system, tenths, cost in (("main", 8, 0.02), ("<same>", 8, 0.01), ("worse", 4, 0.01))
]


@pytest.fixture
def site(live_server, assay, background_jobs, monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE", 0.01)
    with Client(live_server.url, assay("token").out) as client:
        yield client


def test_a_test_can_end_in_assert_result_ok(site):
    assert site.send_results("team/qa?", [row for row in ROWS if row["system"] != "worse"]).created
    result = site.compare("team/qa?", baseline="main")
    assert result.ok
    assert (result.cheapest, result["main"].score.value) == ("<same>", pytest.approx(0.8))
    site.send_results("team/qa?", ROWS)
    result = site.compare("team/qa?", baseline="main", margin="10%", slice="day")
    assert (result.ok, len(result.broke), len(result.as_json()["slices"]["day"])) == (False, 24, 2)
    assert repr(result).startswith("FAIL. Shown worse than main by more than 10 points: worse.")
    assert "Ranked by the check" in result._repr_html_()
    assert "&lt;same&gt;" in result._repr_html_()
    assert site.studies() == ["team/qa?"]


def test_a_long_list_goes_in_parts_and_a_large_study_is_waited_for(site, monkeypatch):
    monkeypatch.setattr(module, "MOST_ROWS", 200)
    monkeypatch.setattr(results, "SMALL", 0)
    assert site.send_results("s", ROWS + ROWS).new_ratings == 360
    assert site.compare("s")["main"].spend.total_cost == pytest.approx(2.4)


def test_ratings_give_a_verdict(site):
    assert site.send_items("s", items()).new_items == 60
    site.send_ratings("s", ratings("ann", "human", 99) + ratings("j", "judge", 2))
    verdict = site.verdict("s", judge="j")
    assert (verdict.ok, bool(verdict), verdict["verdict"]) == (False, False, "FAIL")
    assert repr(verdict).startswith("FAIL. ")
    assert "<table>" in verdict._repr_html_()


def test_runs_give_a_monitors_verdict(site):
    assert site.send_runs("nightly", map(run, range(6)), baseline_runs=4).ok
    assert not site.send_runs("nightly", [run(n, 50) for n in range(6, 9)]).ok
    assert "drift" in repr(site.monitor_verdict("nightly"))
    assert site.monitors() == ["nightly"]


def test_each_refusal_says_what_to_mend_and_never_shows_the_token(site, assay):
    with pytest.raises(InputError, match="No study is named 'none'"):
        site.compare("none")
    with pytest.raises(InputError, match='record 1: "system" must be'):
        site.send_results("s", [{"item": 1, "value": 1}])
    secret = assay("token", "board", "--read-only", "--json").json["token"]
    with Client(site.url, secret) as reader, Client(f"{site.url}/elsewhere", secret) as lost:
        assert secret not in repr(reader) + assay("token", "--list").out
        with pytest.raises(SiteError, match="may only read"):
            reader.send_results("s", ROWS)
        with pytest.raises(SiteError, match="Check the address"):
            lost.studies()
        assert assay("token", "board").status == 2
        assert assay("token", "board", "--revoke").status == 0
        with pytest.raises(SiteError, match="missing or unknown"):
            reader.studies()


def test_the_client_loads_no_django():
    code = "import sys, assay; assay.Client; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
