"""The single process on SQLite, killed in the middle of its work."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import httpx2
import pytest
from bs4 import BeautifulSoup

from tests.environment import eventually
from tests.processes import Visitor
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


def test_a_server_killed_during_rating_loses_and_doubles_no_rating(new_site):
    site = new_site()
    rows = "".join(f"i{n},answer {n},machine,judge,{n % 5 + 1}\n" for n in range(60))
    (site.folder / "items.csv").write_text(f"item,text,rater,rater_kind,value\n{rows}")
    site.json("import", "answers", "items.csv")
    server, admin = site.serve(), site.admin()
    admin.get("/studies/1/raters/")
    invite = re.search(r"/invite/[\w-]+/", admin.submit("/studies/1/invites/", {"days": 7}).text)[0]
    acknowledged = []
    with ThreadPoolExecutor() as pool:
        raters = [pool.submit(rate_all, Visitor(site.url), invite, acknowledged) for _ in range(2)]
        eventually(lambda: len(acknowledged) > 10)
        kill(server)
        assert len(acknowledged) <= site.count("rating_rating") - 60 < 120
        site.serve()
    assert [rater.result() for rater in raters] == [60, 60]
    assert site.count("rating_rating") == 60 + 120


def rate_all(person, invite, acknowledged):
    """A rater who sends an answer again until it is acknowledged."""
    person.get(invite)
    screen = person.submit(invite).url.path.removesuffix("me/")
    page, given = person.get(screen).text, 0

    def answer(turn):
        with suppress(httpx2.TransportError):
            return person.post(screen, data={"turn": turn, "c1": 3}).raise_for_status().text

    while turn := re.search(r'name="turn" value="(\d+)"', page):
        page = eventually(partial(answer, turn[1]))
        acknowledged.append(given := given + 1)
        time.sleep(0.05)
    return given


def test_a_server_killed_during_an_import_stores_it_once(new_site):
    site = new_site(**FAST_LEASES)
    server, admin = site.serve(), site.admin()
    rows = "".join(f"i{n // 3},p{n % 3},{n % 5 + 1}\n" for n in range(150_000))
    admin.get("/studies/import/")
    file = {"ratings": ("ratings.csv", f"item,rater,value\n{rows}".encode())}
    upload = admin.submit("/studies/import/", {"name": "answers"}, files=file).url.path
    eventually(lambda: site.count("rating_upload WHERE state = 'done'"))
    form = BeautifulSoup(admin.get(upload).text, "html.parser")
    shown = {s["name"]: s.select_one("[selected]")["value"] for s in form.select("select")}
    shown |= {field["name"]: field.get("value", "") for field in form.select("[type=text]")}
    admin.submit(upload, shown | {"import": ""})
    eventually(lambda: site.count("rating_upload WHERE confirmed AND state = 'running'"))
    kill(server)
    assert site.count("rating_study") == site.count("rating_rating") == 0
    site.serve()
    eventually(lambda: site.count("rating_upload WHERE state = 'done'"), seconds=240)
    assert (site.count("rating_study"), site.count("rating_rating")) == (1, 150_000)
