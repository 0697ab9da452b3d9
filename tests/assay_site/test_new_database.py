"""A first start makes its tables from the models, and must end where the migrations do."""

import subprocess
import sys

import pytest

from tests.environment import ROOT

SCHEMA = """
from django.db import connection
look, cursor = connection.introspection, connection.cursor()
for table in look.table_names():
    if table.startswith(("auth_", "django_content")):
        continue  # Django's permissions, which Assay does not use.
    for column in look.get_table_description(cursor, table):
        print(table, column.name, column.type_code, column.null_ok, column.default)
    for rule in look.get_constraints(cursor, table).values():
        print(table, rule)
    cursor.execute(f"SELECT COUNT(*) FROM {table}")
    print(table, cursor.fetchone())
"""


def manage(site, *arguments):
    command = [sys.executable, ROOT / "manage.py", *arguments]
    return subprocess.check_output(command, env=site.environment, text=True)


@pytest.mark.parametrize("server", [None, "postgres"])
def test_it_has_the_columns_rules_and_rows_that_migrating_gives(new_site, request, server):
    def place():
        return {"DATABASE_URL": request.getfixturevalue(server).new_database()} if server else {}

    new, migrated = new_site(migrated=False, **place()), new_site(**place())
    new.json("token", "--list")
    manage(migrated, "migrate", "--skip-checks")
    found = [sorted(manage(s, "shell", "-v0", "-c", SCHEMA).splitlines()) for s in (new, migrated)]
    assert found[0] == found[1]
    assert len(found[0]) > 500
