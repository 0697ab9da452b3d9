"""The product's settings, with a throw-away home. ASSAY_TEST_DATABASE_URL selects PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from tests.environment import forget_users_settings

forget_users_settings()
os.environ["ASSAY_HOME"] = tempfile.mkdtemp(prefix="assay-test-")
os.environ["DATABASE_URL"] = os.environ.get("ASSAY_TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["ASSAY_HOME"], ignore_errors=True)

from assay_site.settings import *  # noqa: E402, F403
from assay_site.settings import ASSAY_HOME, DATABASES, SQLITE  # noqa: E402

# Processes that a test starts get a database of their own.
del os.environ["DATABASE_URL"]

ASSAY_MIGRATES = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
DATABASES["default"]["CONN_MAX_AGE"] = 0
if DATABASES["default"]["ENGINE"] == SQLITE:
    # On disk, so that threads meet the same locks as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(ASSAY_HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
