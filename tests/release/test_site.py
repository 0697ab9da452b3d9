"""A released database and backup open whole, through the real migrations."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import pytest

from assay_site import crypto
from tests.documentation import judging, writer
from tests.processes import Visitor
from tests.release.conftest import FORMAT_1, SECRET_KEY, released_database, unpack_files

#: What a migration changes on purpose, as "table" or "table.column". Each names the test that
#: shows that its meaning was kept. Every other stored value must come through as it was.
MIGRATED = {
    **dict.fromkeys(
        ["rating_gateversion.test", "rating_gateversion.standing", "rating_scoring.standing"],
        "test_validate.py::test_what_the_first_release_called_met_on_few_groups_is_undecided",
    ),
    "rounds_score.tally": "test_recount.py::test_the_migration_gives_what_counting_afresh_would",
    "calibration_destination.url": "test_an_alert_address_is_encrypted_and_kept",
    **dict.fromkeys(
        ["rating_storedresult", "calibration_sitereport"],
        "test_cached_answers_are_worked_out_again",
    ),
}


def rows_of(path):
    """Each table's rows, by their key."""
    keys = (
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' AND c.pk"
    )
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {
            table: {row[key]: dict(row) for row in database.execute(f'SELECT * FROM "{table}"')}
            for table, key in database.execute(keys).fetchall()
            if not table.startswith(("django_", "auth_"))
        }


def plain(value):
    """SQLite's own clock writes fewer digits than Django does."""
    is_time = isinstance(value, str) and re.fullmatch(r"[\d-]{10} [\d:.]{8,15}", value)
    return datetime.fromisoformat(value) if is_time else value


def assert_whole(site, tmp_path):
    then = rows_of(released_database(tmp_path / "released.sqlite3"))
    now = rows_of(site.folder / "home/assay.sqlite3")
    assert sum(map(len, then.values())) > 5_000
    for table in then.keys() - MIGRATED.keys():
        for key, row in then[table].items():
            assert key in now[table], f"{table} lost a row"
            for column, value in row.items():
                if (name := f"{table}.{column}") not in MIGRATED:
                    assert plain(now[table][key][column]) == plain(value), f"{name} changed"


@pytest.fixture
def upgraded(new_site, endpoint):
    site = new_site(**endpoint.environment("openai"), ASSAY_SECRET_KEY=SECRET_KEY)
    released_database(site.folder / "home/assay.sqlite3")
    unpack_files(site.folder)
    return site


def test_the_database_opens_whole(upgraded, tmp_path):
    boards = upgraded.json("scoreboard", "doubling")["scoreboards"]
    assert_whole(upgraded, tmp_path)
    counts = {(row["model"], row["passed"], row["n"]) for row in boards[0]["models"]}
    assert counts == {("openai:aardvark", 2, 2), ("openai:bumblebee", 0, 2)}


def test_judges_are_numbered_and_keep_their_settings_and_gates_their_looks(upgraded):
    upgraded.json("scoreboard", "doubling")
    now = rows_of(upgraded.folder / "home/assay.sqlite3")
    for run in now["rating_judgerun"].values():
        judge = now["rating_rater"][run["rater_id"]]
        assert judge["version"] > 0
        assert json.loads(judge["settings"])["model"] == json.loads(run["judge"])["model"]
    tested = {gate["digest"] for gate in now["rating_gateversion"].values() if gate["looked_at"]}
    assert {look["key"] for look in now["rating_look"].values()} == tested != set()


def test_cached_answers_are_worked_out_again(upgraded, tmp_path):
    then = rows_of(released_database(tmp_path / "released.sqlite3"))["rating_storedresult"]
    summaries = [row for row in then.values() if row["function"].endswith("summary.compute")]
    hashes = {json.loads(row["value"])["stamps"]["data_hash"] for row in summaries}
    assert upgraded.json("calibrate", "answers")["stamps"]["data_hash"] in hashes
    assert upgraded.count("assay_site_cachedanswer") > 0


def test_the_backup_restores_whole(new_site, tmp_path):
    site = new_site()
    site.json("restore", FORMAT_1 / "backup.zip")
    assert_whole(site, tmp_path)


def test_the_backup_restores_on_postgresql(new_site, postgres):
    site = new_site(DATABASE_URL=postgres.new_database())
    site.json("restore", FORMAT_1 / "backup.zip")
    with zipfile.ZipFile(FORMAT_1 / "backup.zip") as backup:
        tables = json.loads(backup.read("manifest.json"))["tables"]
    for label, table in tables.items():
        if (name := label.replace(".", "_").lower()) not in MIGRATED:
            assert site.count(name) >= table["rows"], name


@pytest.mark.parametrize("source", ["database", "backup"])
def test_an_alert_address_is_encrypted_and_kept(upgraded, new_site, settings, source):
    site = upgraded if source == "database" else new_site()
    site.json(*(["sign-in"] if source == "database" else ["restore", FORMAT_1 / "backup.zip"]))
    settings.SECRET_KEY, settings.ASSAY_HOME = SECRET_KEY, site.folder / "home"
    [(stored,)] = site.query("SELECT encrypted_url FROM calibration_destination")
    assert crypto.decrypt(stored) == "json://ops:hunter2@127.0.0.1:9/alerts"
    for file in settings.ASSAY_HOME.glob("assay.sqlite3*"):
        assert b"hunter2" not in file.read_bytes()


def test_nothing_that_was_finished_is_paid_for_again(upgraded, endpoint):
    endpoint.models |= {"kind": judging(lambda shown: 5), "writer": writer}
    own = ("--template", "files/judge.txt", "--verdict-field", "score", "--temperature", 0)
    judges = upgraded.count("rating_rater")
    for command in [
        ("run-judge", "answers", "--model", "openai:kind", "--repeats", 2),
        ("run-judge", "answers", "--model", "openai:own", *own, "--no-probes"),
        ("generate", "files/sums", "--models", "openai:writer", "--symbol", "add"),
    ]:
        upgraded.json(*command)
        assert not endpoint.requests, command
    assert upgraded.count("rating_rater") == judges

    [(done,)] = upgraded.query("SELECT ratings FROM rating_judgerun WHERE capped")
    cut = ("--reply-tokens", 100, "--repeats", 1, "--no-probes")
    assert upgraded.json("run-judge", "answers", "--model", "openai:kind", *cut)["complete"]
    assert 0 < len(endpoint.requests) == 20 - done < 20


def test_its_documents_know_their_cases_and_its_rounds_their_plans(upgraded, endpoint):
    endpoint.models["writer"] = lambda asked: "Scales it."
    generate = ("generate", "files/sums", "--models", "openai:writer")
    trial = upgraded.json(*generate, "--symbol", "add")
    assert upgraded.count("rounds_generation") == 2, "the demo's and this one, as released"
    more = upgraded.json(*generate, "--symbol", "add", "--symbol", "scale0")
    assert (trial["calls"], more["calls"], more["models"][0]["reused"]) == (0, 1, 1)
    cases = upgraded.query(
        'SELECT number, "case", name, "group" FROM rounds_document WHERE generation_id > 1'
    )
    assert (len(cases), len(set(cases))) == (3, 2)


def test_its_pages_password_token_and_links_work(upgraded, secrets):
    upgraded.serve()
    owner = Visitor(upgraded.url)
    owner.get("/sign-in/")
    owner.submit("/sign-in/", {"username": "owner", "password": "a simulated password"})
    waiting, kinds = ["/"], set()
    while waiting:
        page = owner.get(waiting.pop())
        assert page.status_code == 200 and page.url.path != "/sign-in/", page.url
        for path in re.findall(r'<a [^>]*?href="(/[^"?#]*)"', page.text):
            if (kind := re.sub(r"/(\d+|[\w-]{20,})(?=/)", "/N", path)) not in kinds:
                kinds.add(kind)
                waiting.append(path)
    assert len(kinds) > 40

    stranger = Visitor(upgraded.url)
    bearer = {"Authorization": f"Bearer {secrets['token']}"}
    verdict = stranger.get("/api/v1/monitors/nightly/verdict", headers=bearer).json()
    assert (verdict["verdict"], len(verdict["alerts"])) == ("FAIL", 1)
    assert "Ticket " in stranger.get(f"/rate/{secrets['raters'][0]}/").text
    assert "You rated 6 items" in stranger.get(f"/rate/{secrets['raters'][1]}/").text
    assert stranger.get(f"/invite/{secrets['invite']}/").status_code == 200
