import json
import re
import zipfile

import pytest


def contents(path):
    """Every table's rows. PostgreSQL sorts a JSON object's keys, and text, in its own way."""
    with zipfile.ZipFile(path) as archive:
        return {
            name: sorted(
                json.dumps(json.loads(line), sort_keys=True)
                for line in archive.read(name).splitlines()
            )
            for name in archive.namelist()
            if name != "manifest.json"
        }


def test_a_backup_never_overwrites(assay, tmp_path):
    (earlier := tmp_path / "site.zip").write_text("an earlier backup")
    assert assay("backup", earlier).status == 2
    assert earlier.read_text() == "an earlier backup"


def rewritten(backup, name, change):
    copy = backup.with_name(f"changed-{name}.zip")
    with zipfile.ZipFile(backup) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.namelist():
            data = source.read(member)
            target.writestr(member, change(data) if member == name else data)
    return copy


@pytest.mark.slow
def test_a_restore_is_whole_or_nothing(new_site, tmp_path):
    source, target = new_site(), new_site()
    (source.folder / "ratings.csv").write_text("item,rater,value\na,ash,1\nb,ash,2\nc,ash,3\n")
    source.json("import", "answers", "ratings.csv")
    source.json("backup", backup := tmp_path / "site.zip")
    short = rewritten(backup, "rating.Rating.jsonl", lambda rows: rows.splitlines()[0])
    newer = rewritten(backup, "manifest.json", lambda text: re.sub(rb'"\d{4}_', b'"9999_', text))
    for file, cause in [
        (short, "not a whole file"),
        (newer, "Upgrade Assay"),
        (source.folder / "ratings.csv", "not a whole file"),
    ]:
        refused = target.run("restore", file)
        assert (refused.returncode, target.count("rating_study")) == (2, 0)
        assert cause in refused.stderr
    assert target.json("restore", backup)["tables"]["rating.Rating"] == 3
    assert "already holds data" in target.run("restore", backup).stderr


@pytest.mark.slow
def test_the_demo_moves_from_sqlite_to_postgresql_and_back(new_site, postgres, tmp_path):
    sites = [new_site(), new_site(DATABASE_URL=postgres.new_database()), new_site()]
    assert sites[0].run("demo", "--no-serve").returncode == 0
    files = [tmp_path / f"{number}.zip" for number in range(3)]
    for number, site in enumerate(sites):
        if number:
            site.json("restore", files[number - 1])
        site.json("backup", files[number])
    assert len(contents(files[0])["rounds.Attempt.jsonl"]) > 10
    assert contents(files[0]) == contents(files[1]) == contents(files[2])
    again = sites[1].json("run", "split-the-bill", "--models", "simulated:careful")
    assert again["attempts"][0]["outcome"] == "pass", "new rows get ids after the restored ones"
