import gc
import json
import os
from dataclasses import dataclass

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db.models.signals import post_migrate
from django.test import Client
from hypothesis import settings as hypothesis_settings

from assay_site import cli, jobs
from assay_site.jobs import claims, dispatch
from assay_site.models import Role, User
from tests.databases import django_db_keepdb  # noqa: F401

pytest_plugins = [
    "tests.browser",
    "tests.documentation",
    "tests.endpoint",
    "tests.processes",
    "tests.servers",
]

hypothesis_settings.register_profile("assay", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("assay")

# Assay uses neither table, and Django would fill both again after every test that commits.
post_migrate.disconnect(create_contenttypes)
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # These would run the same on PostgreSQL: a process that a test starts has its own database.
        if "django_db_setup" not in item.fixturenames and not item.get_closest_marker("django_db"):
            item.add_marker("sqlite")
        if "new_site" in item.fixturenames:  # Each of its processes takes a second to start.
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # The oracles' libraries are most of the heap, and are never garbage.


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("ASSAY_TEST_SLOW"):
        pytest.skip("is slow, or starts servers or installs packages: set ASSAY_TEST_SLOW=1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("ASSAY_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _small_answers_come_at_once(monkeypatch):
    """On a busy machine, a page would otherwise leave its answer to a job."""
    monkeypatch.setattr("rating.results.SLOW_SECONDS", 60)


@pytest.fixture
def signed_in(db):
    """`signed_in(Role.VIEWER)` is a client of someone with that role."""

    def client_for(role):
        client = Client()
        client.user, _ = User.objects.get_or_create(username=role.label.lower(), role=role)
        client.force_login(client.user)
        return client

    return client_for


@pytest.fixture
def admin(signed_in):
    return signed_in(Role.ADMIN)


@pytest.fixture
def maintainer(signed_in):
    return signed_in(Role.MAINTAINER)


@pytest.fixture
def viewer(signed_in):
    return signed_in(Role.VIEWER)


@pytest.fixture
def run_jobs(db):
    """Call it to perform every waiting job in the test's own thread, as a worker would."""

    def run():
        while waiting := [
            (model, pk)
            for model in dispatch.job_models()
            for pk in model._base_manager.filter(claims.claimable()).values_list("pk", flat=True)
        ]:
            for model, pk in waiting:
                claims.claim_and_perform(model, pk)

    return run


@pytest.fixture
def background_jobs(transactional_db):
    """Jobs run in threads as soon as they are submitted."""
    with jobs.run_here():
        yield


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def assay(transactional_db, capsys, monkeypatch):
    """`assay("run", pack, "--json")` runs the command in this process."""
    monkeypatch.setenv("COLUMNS", "160")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")

    def run(*arguments):
        capsys.readouterr()
        status = cli.main([str(argument) for argument in arguments])
        ran = Ran(status, *capsys.readouterr())
        assert status != cli.OUR_FAULT, ran.err
        return ran

    return run
