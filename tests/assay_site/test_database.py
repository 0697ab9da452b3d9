"""A new site takes its schema from the models, and an upgraded one from the migrations."""

import sys

import pytest

from tests.environment import ROOT

SQLITE = [
    'SELECT t.name, c.name, c.type, c."notnull" FROM sqlite_master t, pragma_table_info(t.name) c',
    "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL",
]
POSTGRESQL = [
    # Django's migration and its model disagree on the width of this unused table's key.
    "SELECT table_name, column_name, data_type, is_nullable FROM information_schema.columns "
    "WHERE table_name != 'auth_group_permissions'",
    "SELECT indexdef FROM pg_indexes",
]


def assert_same_schema(new, migrated, queries):
    new.json("sign-in")
    migrated.command = [sys.executable, ROOT / "manage.py"]
    assert (done := migrated.run("migrate")).returncode == 0, done.stderr
    for query in (*queries, "SELECT app, name FROM django_migrations"):
        assert set(new.query(query)) == set(migrated.query(query)) != set()


def test_both_ways_give_one_schema_on_sqlite(new_site):
    assert_same_schema(new_site(), new_site(), SQLITE)


@pytest.mark.slow
def test_both_ways_give_one_schema_on_postgresql(new_site, postgres):
    sites = [new_site(DATABASE_URL=postgres.new_database()) for _ in range(2)]
    assert_same_schema(*sites, POSTGRESQL)
