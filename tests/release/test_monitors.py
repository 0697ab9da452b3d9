"""What the first release stored about monitors means the same, or is computed again."""

import json
import sqlite3
from contextlib import closing

from calibration.monitors.chart_store import METHOD
from tests.release.conftest import SECRET_KEY, released_database


def sql(site, statement):
    with closing(sqlite3.connect(site.folder / "home/assay.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def test_a_monitors_rounds_are_still_known_as_its_own(new_site):
    site = new_site(ASSAY_SECRET_KEY=SECRET_KEY)
    released_database(site.folder / "home/assay.sqlite3")
    ((own,),) = sql(site, "SELECT min(id) FROM rounds_round")
    sql(site, f"UPDATE rounds_round SET started_by = 'the monitor docs' WHERE id = '{own}'")
    site.json("scoreboard")
    assert sql(site, "SELECT id FROM rounds_round WHERE for_monitor") == [(own,)]


def test_a_released_monitor_is_charted_again_and_sends_nothing(new_site):
    site = new_site(ASSAY_SECRET_KEY=SECRET_KEY)
    released_database(site.folder / "home/assay.sqlite3")
    told = "SELECT (SELECT count(*) FROM calibration_alert), count(*) FROM calibration_delivery"
    before = sql(site, told)
    ran = site.run("drift-check", "nightly", "--no-run", "--json")
    (alert,) = json.loads(ran.stdout)["alerts"]
    assert (ran.returncode, alert["run"], sql(site, told)) == (1, "2026-03-09", before)
    assert sql(site, "SELECT method FROM calibration_monitor WHERE name = 'nightly'") == [(METHOD,)]
