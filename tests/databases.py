"""An empty SQLite database, migrated once and copied, since migrating takes seconds."""

import getpass
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import django
import pytest
from django.conf import settings

from assay_site import home
from tests.environment import ROOT


@cache
def _migrated():
    """It is known by the text of the migrations that made it, so it is never stale."""
    files = sorted(ROOT.glob("*/migrations/0*.py"))
    made_by = b"".join(path.name.encode() + path.read_bytes() for path in files)
    name = hashlib.sha256(django.__version__.encode() + made_by).hexdigest()[:16]
    folder = Path(tempfile.gettempdir(), f"assay-tests-{getpass.getuser()}-{name}")
    with home.locked(folder):
        if not (folder / "done").exists():
            shutil.rmtree(folder / "home", ignore_errors=True)
            site = {"ASSAY_HOME": str(folder / "home"), "DATABASE_URL": ""}
            site["DJANGO_SETTINGS_MODULE"] = "assay_site.settings"
            command = [sys.executable, ROOT / "manage.py", "migrate", "--skip-checks"]
            subprocess.run(command, env=os.environ | site, check=True, stdout=subprocess.DEVNULL)
            (folder / "done").touch()
    return folder / "home/assay.sqlite3"


def copy_migrated(path):
    Path(path).parent.mkdir(mode=0o700, exist_ok=True)
    shutil.copy(_migrated(), path)


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    database = settings.DATABASES["default"]
    if is_sqlite := database["ENGINE"] == settings.SQLITE:
        copy_migrated(database["TEST"]["NAME"])
    return is_sqlite
