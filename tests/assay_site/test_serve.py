import socket
import subprocess
import sys

import httpx2
import pytest

from assay_site import addresses, cli
from tests.environment import ROOT
from tests.processes import Visitor, printed_link


def test_the_first_start_needs_no_set_up_and_prints_a_link_that_works_once(new_site):
    site = new_site(migrated=False)
    server = site.serve()
    link = printed_link(server)
    with Visitor(site.url) as visitor:
        assert visitor.get("/team/people/").url.path == "/sign-in/"
        assert visitor.sign_in(link).url.path == "/"
        page = visitor.get("/team/people/")
        assert page.url.path == "/team/people/"
        assert "script-src 'self';" in page.headers["Content-Security-Policy"]
        assert visitor.get("/static/plotly/plotly.min.js").status_code == 200
        assert "DEBUG" not in visitor.get("/no-such-page/").text
        assert visitor.get("/sign-in/", headers={"Host": "other.test"}).status_code == 400

        server.terminate()
        assert server.wait(60) == 0
        again = site.serve()
        assert "/sign-in/" not in again.log.read_text()
        assert visitor.get("/team/people/").url.path == "/team/people/", "the key is kept"
    assert httpx2.get(link).status_code == 410
    assert (site.folder / "home/secret-key").stat().st_mode & 0o077 == 0


def test_a_public_url_sets_hosts_origins_and_links(new_site):
    site = new_site(migrated=False)
    public = f"http://assay.test:{site.port}"
    assert printed_link(site.serve("--public-url", f"{public}/")).startswith(f"{public}/sign-in/")
    assert site.json("sign-in")["link"].startswith(public)
    with httpx2.Client(base_url=site.url, headers={"Host": f"assay.test:{site.port}"}) as visitor:
        token = visitor.get("/sign-in/").headers["Set-Cookie"].split(";")[0].split("=")[1]
        headers = {"Cookie": f"assay_csrf={token}", "X-CSRFToken": token}
        assert visitor.post("/sign-in/", headers=headers | {"Origin": public}).status_code == 200
        other = headers | {"Origin": "http://other.test"}
        assert visitor.post("/sign-in/", headers=other).status_code == 403


def test_a_port_in_use_is_named(assay):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = assay("serve", "--port", taken.getsockname()[1])
    assert ran.status == 2
    assert "--port" in ran.err


@pytest.mark.parametrize("command", ["worker", "scheduler"])
def test_a_worker_or_scheduler_needs_a_real_broker(assay, command):
    ran = assay(command)
    assert ran.status == 2
    assert "CELERY_BROKER_URL" in ran.err


def test_the_deployment_check_is_clean_behind_a_tls_proxy(new_site):
    site = new_site(ASSAY_PUBLIC_URL="https://assay.test")
    site.command = [sys.executable, ROOT / "manage.py"]
    done = site.run("check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr


def test_hsts_claims_only_the_host(client, db, settings):
    for name, value in addresses.settings_for("https://assay.test").items():
        setattr(settings, name, value)
    response = client.get("/sign-in/", secure=True, headers={"Host": "assay.test"})
    assert response["Strict-Transport-Security"] == "max-age=31536000"


def test_the_database_is_private_in_a_folder_that_is_not(new_site):
    site = new_site(migrated=False)
    (home := site.folder / "home").mkdir(mode=0o755)
    site.serve()
    files = list(home.glob("assay.sqlite3*"))
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3
    for file in files:
        file.chmod(0o644)
    site.json("sign-in")
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 3


def test_help_loads_no_django():
    code = "import sys; from assay.__main__ import main; main(['--help']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "numpy", "rich"} & set(modules)


def test_a_mistyped_command_gets_a_suggestion(capsys):
    assert cli.main(["calibate"]) == 2
    assert "assay calibrate" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value"),
    [("ASSAY_WORKERS", "many"), ("DATABASE_URL", "nonsense"), ("ASSAY_PUBLIC_URL", "assay.test")],
)
def test_a_bad_setting_is_bad_input_and_no_crash(new_site, name, value):
    done = new_site(migrated=False, **{name: value}).run("sign-in")
    assert done.returncode == 2
    assert "Traceback" not in done.stderr


def test_every_command_in_the_help_answers_with_its_own(assay):
    for name in cli.COMMANDS:
        ran = assay(name, "--help")
        assert (ran.status, ran.out.split()[:3]) == (0, ["usage:", "assay", name])
