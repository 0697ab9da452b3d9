"""The single process on SQLite, killed in the middle of its work."""

import pytest

from tests.environment import eventually
from tests.team.conftest import FAST_LEASES, PACK, Held, finished_attempts, solver, start_round

pytestmark = pytest.mark.slow


def kill(process):
    process.kill()
    process.wait()


def test_a_restarted_server_finishes_its_round(new_site, endpoint):
    model = endpoint.models["solver"] = Held(solver(), when=lambda asked: asked.turn == 1)
    site = new_site(**FAST_LEASES)
    server = site.serve()
    start_round(site.admin(), "openai:solver")
    eventually(lambda: model.waiting)
    kill(server)
    model.released.set()
    site.serve()
    assert finished_attempts(site) == [("pass", None)]


def test_a_killed_commands_round_is_interrupted_and_not_run_by_the_server(new_site, endpoint):
    model = endpoint.models["solver"] = Held(solver())
    site = new_site(**FAST_LEASES)
    site.serve()
    command = site.start("run", PACK, "--models", "openai:solver")
    eventually(lambda: model.waiting)
    kill(command)
    model.released.set()
    assert finished_attempts(site) == [("check_error", None)]
    assert site.query("SELECT stop FROM rounds_attempt") == [("interrupted",)]
    assert len(endpoint.requests) == 1
