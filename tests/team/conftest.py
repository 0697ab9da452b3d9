"""A team's site: PostgreSQL, Redis and real processes that share no folder."""

import threading

import pytest

from packs.loader import load_pack
from packs.pack import builtin_folder
from rounds.providers.scripted import writes
from tests.environment import eventually

PACK = "split-the-bill"
FAST_LEASES = {"ASSAY_LEASE_SECONDS": "6"}


class Held:
    """A model whose replies wait, from some request on, until the test lets them go."""

    def __init__(self, script, when=lambda asked: True):
        self.script, self.when = script, when
        self.released, self.waiting = threading.Event(), []

    def __call__(self, asked):
        if self.when(asked) and not self.released.is_set():
            self.waiting.append(asked)
            self.released.wait(300)
        return self.script(asked)


def solver():
    solution = load_pack(builtin_folder(PACK)).reference["solution.py"].text
    return writes({"solution.py": solution}, cost=0.25)


@pytest.fixture
def team(new_site, postgres, redis, endpoint):
    """The web process and the scheduler are up. `team.worker()` starts a worker."""
    site = new_site(
        DATABASE_URL=postgres.new_database(),
        CELERY_BROKER_URL=redis.url,
        ASSAY_SECRET_KEY="shared by every process of the team's site, and long enough",
        **FAST_LEASES,
    )

    def elsewhere(*command, **environment):
        home = site.folder / f"machine{len(site.processes)}"
        return site.start(*command, ASSAY_HOME=str(home), **environment)

    site.elsewhere = elsewhere
    site.worker = lambda **environment: elsewhere("worker", **environment)
    elsewhere("scheduler")  # It and the web process both find the database unmigrated.
    site.server = site.serve()
    return site


def start_round(admin, models):
    admin.get("/rounds/new/")
    page = admin.submit("/rounds/new/", {"pack": PACK, "models": models})
    assert page.url.path not in ("/rounds/new/", "/sign-in/"), page.text
    return page.url.path


def finished_attempts(site):
    eventually(lambda: site.count("rounds_round WHERE status = 'running'") == 0, seconds=240)
    return site.query("SELECT outcome, cost FROM rounds_attempt")
