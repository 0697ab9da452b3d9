"""Pseudonyms outlive a restore, and a full disk is called one."""

import random
import resource
import subprocess
import zipfile

import pytest
from django.db import connection
from django.utils.crypto import salted_hmac

from assay.errors import InputError
from rating.import_export import people
from rating.import_export.export import export
from rating.models import PseudonymKey, Rater, Study
from tests.release.conftest import SECRET_KEY, released_database


def by_email(*names, items=40):
    rows = (
        f"{item},{name}@example.com,{random.Random(f'{item}{name}').randint(1, 5)}\n"
        for name in names
        for item in range(items)
    )
    return "item,rater,value\n" + "".join(rows)


def test_a_file_imported_again_after_a_restore_adds_nothing(new_site, tmp_path):
    secret = "a-secret-key-" * 5
    first, second = new_site(ASSAY_SECRET_KEY=secret), new_site()
    (path := tmp_path / "ratings.csv").write_text(by_email("ann", "bo", items=3))
    names = first.json("import", "s", path)["people"]
    first.json("backup", backup := tmp_path / "site.zip")
    second.json("restore", backup)
    again = second.json("import", "s", path)
    assert (again["people"], again["new_ratings"]) == (names, 0)
    with zipfile.ZipFile(backup) as archive:
        assert not any(secret.encode() in archive.read(name) for name in archive.namelist())


def test_an_upgraded_site_keeps_the_key_that_its_pseudonyms_were_made_with(new_site):
    site = new_site(ASSAY_SECRET_KEY=SECRET_KEY)
    released_database(site.folder / "home/assay.sqlite3")
    site.json("scoreboard", "doubling")
    site.environment["ASSAY_SECRET_KEY"] = "another-key-" * 5
    (site.folder / "r.csv").write_text(by_email("ann", items=2))
    released = salted_hmac("imported rater", "ann@example.com", SECRET_KEY, algorithm="sha256")
    assert site.json("import", "new", "r.csv")["people"][0].endswith(released.hexdigest()[:5])


def test_people_under_another_keys_pseudonyms_are_known_by_their_ratings(bring, settings):
    names = bring(by_email("ann", "bo")).people
    exported = "".join(export(Study.objects.get()))
    Study.objects.all().delete()
    PseudonymKey.objects.all().delete()
    settings.SECRET_KEY = "another-key-" * 5
    bring(exported)
    assert people.pseudonym("ann@example.com") not in names
    for new_ratings in (40, 0):
        again = bring(by_email("ann", "bo", "cy"))
        assert (again.people[:2], again.new_ratings) == (names, new_ratings)
    assert Rater.objects.count() == 3


def test_two_people_who_agree_on_everything_stay_two(bring):
    bring(by_email("ann"))
    assert bring(by_email("ann").replace("ann@", "bo@")).new_ratings == 40


def with_little_room(site, *arguments):
    room = (site.folder / "home/assay.sqlite3").stat().st_size + 50_000
    return subprocess.run(
        [*site.command, *map(str, arguments)],
        env=site.environment,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )


def test_a_disk_that_takes_no_more_is_named_in_import_and_restore(new_site, tmp_path):
    first, second = new_site(), new_site()
    (path := tmp_path / "items.csv").write_text(
        "item,text\n" + "".join(f"{n},{'x' * 100_000}\n" for n in range(60))
    )
    refusals = [with_little_room(first, "import", "s", "--items", path)]
    assert first.json("import", "s", "--items", path)["created"]
    first.json("backup", backup := tmp_path / "site.zip")
    refusals.append(with_little_room(second, "restore", backup))
    for refused, outcome in zip(refusals, ("imported", "restored"), strict=True):
        assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)
        assert "The disk" in refused.stderr
        assert f"Nothing was {outcome}" in refused.stderr
    assert second.json("restore", backup)["tables"]["rating.Item"] == 60


@pytest.mark.sqlite
@pytest.mark.skipif(connection.vendor != "sqlite", reason="sets a limit of SQLite's")
def test_a_full_database_is_named(transactional_db, bring):
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA max_page_count = 1")  # It stops at the present size.
    try:
        with pytest.raises(InputError, match=r"The disk is full\. Nothing was imported"):
            bring(items="item,text\n" + "".join(f"{n},{'x' * 500_000}\n" for n in range(40)))
    finally:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA max_page_count = 1073741823")
    assert not Study.objects.exists()
