"""A released scoreboard loses the attempts that a provider cut off, and nothing else."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.release.conftest import SECRET_KEY, released_database

ONE_ATTEMPT = """
UPDATE rounds_attempt SET stop = ?, provider_error = 'The provider did not answer in time.'
WHERE id = (
    SELECT a.id FROM rounds_attempt a JOIN rounds_round r ON r.id = a.round_id
    WHERE model = ? AND r.status IN ('decided', 'abandoned', 'finished') ORDER BY a.id
)
"""
#: Counts every revealed round afresh, and prints the scores before and after.
COUNT_AFRESH = """
import django, json
django.setup()
from rounds.models import Round, Score
from rounds.scoreboard.counter import count
def scores():
    return list(Score.objects.order_by("scoreboard", "model").values("tally", "token_counts"))
migrated = scores()
Score.objects.all().delete()
for round_ in Round.objects.revealed().exclude(kind="documentation").order_by("revealed_at"):
    count(round_)
print(json.dumps([migrated, scores()], sort_keys=True))
"""


def test_the_migration_gives_what_counting_afresh_would(new_site):
    site = new_site(ASSAY_SECRET_KEY=SECRET_KEY)
    path = released_database(site.folder / "home/assay.sqlite3")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(ONE_ATTEMPT, ["provider", "openai:aardvark"])
        database.execute(ONE_ATTEMPT, ["wall_clock", "openai:bumblebee"])
    right, wrong = site.json("scoreboard", "doubling")["scoreboards"][0]["models"]
    assert [(row["passed"], row["n"]) for row in (right, wrong)] == [(1, 1), (0, 1)]
    assert right["outcomes"]["transport_error"] == wrong["outcomes"]["transport_error"] == 1
    assert [served["name"] for served in right["served_by"]] == ["aardvark"]
    printed = subprocess.check_output([sys.executable, "-c", COUNT_AFRESH], env=site.environment)
    migrated, afresh = json.loads(printed)
    for score in migrated + afresh:
        score["tally"]["cost"] = round(score["tally"]["cost"], 9)
    assert migrated == afresh
