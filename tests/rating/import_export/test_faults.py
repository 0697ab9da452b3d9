import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from rating.import_export.parser import from_dicts
from rating.import_export.store import Importer, store
from rating.models import Rating, Study
from tests.rating.import_export.conftest import long

KILLED_BEFORE_COMMIT = """
import django, os, signal; django.setup()
from assay_site.database import open_database; open_database()
from rating.import_export.choices import Choices
from rating.import_export.sources import read_sources, sources_at
from rating.import_export.store import Importer, store
die = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
store("s", read_sources(sources_at("r.csv"), Choices()), None, Importer(finish=die))
"""


def batch():
    return from_dicts({"item": n, "rater": "ann", "value": n % 5 + 1} for n in range(500))


def elsewhere(work):
    """Start `work` on a database connection of its own."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(run)


def test_a_killed_import_leaves_nothing_and_can_be_run_again(new_site):
    site = new_site()
    (site.folder / "r.csv").write_text(long(*[1, 2, 3] * 1000))
    command = [sys.executable, "-c", KILLED_BEFORE_COMMIT]
    assert subprocess.run(command, env=site.environment, cwd=site.folder).returncode == -9
    again = site.json("import", "s", "r.csv")
    assert (again["created"], again["new_items"], again["new_ratings"]) == (True, 3000, 3000)


def test_others_can_write_while_rows_are_staged_and_see_none_before_the_end(transactional_db):
    seen = []

    def progress(done, total):
        elsewhere(lambda: Study.objects.create(name=f"meanwhile {done}")).result(30)

    def finish(study, summary):
        seen.append(elsewhere(Rating.objects.count).result(30))

    store("s", batch(), None, Importer(progress=progress, finish=finish))
    assert (seen, Rating.objects.count(), Study.objects.count()) == ([0], 500, 3)


def test_an_import_overtaken_by_its_twin_doubles_nothing(transactional_db):
    def progress(done, total):
        elsewhere(lambda: store("s", batch())).result(30)

    assert store("s", batch(), None, Importer(progress=progress)).new_ratings == 0
    assert Rating.objects.count() == 500
