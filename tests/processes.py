"""A site made of real `assay` processes, as a user would start them."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, suppress
from urllib.parse import urlsplit

import httpx2
import psycopg
import pytest

from tests.databases import copy_migrated
from tests.environment import eventually, free_port


class Visitor(httpx2.Client):
    """A browser without JavaScript."""

    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=120)

    def submit(self, path, data=None, **options):
        token = {"X-CSRFToken": self.cookies.get("assay_csrf") or ""}
        return self.post(path, data=data, headers=token, **options)

    def sign_in(self, link):
        self.get(path := urlsplit(link).path)
        return self.submit(path)


class Site:
    def __init__(self, folder, *, migrated=True, **environment):
        """Unless it is `migrated`, its first command finds no data folder."""
        folder.mkdir(exist_ok=True)
        if migrated and not {"DATABASE_URL", "ASSAY_HOME"} & environment.keys():
            copy_migrated(folder / "home/assay.sqlite3")
        self.folder, self.processes = folder, []
        self.environment = os.environ | {"ASSAY_HOME": str(folder / "home")} | environment
        self.environment["DJANGO_SETTINGS_MODULE"] = "assay_site.settings"
        self.command = [sys.executable, "-m", "assay"]
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def run(self, *arguments):
        options = {"env": self.environment, "cwd": self.folder, "timeout": 600}
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **options)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def query(self, sql):
        """Rows from the site's database, read past the product."""
        if url := self.environment.get("DATABASE_URL"):
            database = psycopg.connect(url)
        else:
            database = sqlite3.connect(self.folder / "home/assay.sqlite3", timeout=60)
        with closing(database):
            return database.execute(sql).fetchall()

    def count(self, rows):
        return self.query(f"SELECT COUNT(*) FROM {rows}")[0][0]

    def admin(self):
        visitor = Visitor(self.url)
        visitor.sign_in(self.json("sign-in")["link"])
        return visitor

    def start(self, *arguments, **environment):
        """A process that stays up. Its output is in the file `process.log`."""
        log = self.folder / f"{len(self.processes)}-{arguments[0]}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.command, *map(str, arguments)],
                env=self.environment | environment,
                cwd=self.folder,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *arguments, command="serve"):
        process = self.start(command, "--port", self.port, *arguments)
        eventually(lambda: self._is_up(process), seconds=300)
        return process

    def _is_up(self, process):
        assert process.poll() is None, process.log.read_text()
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/healthz", timeout=5):
            return True

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


def printed_link(process):
    return re.search(r"http\S+/sign-in/\S+", process.log.read_text())[0]


@pytest.fixture
def new_site(tmp_path):
    sites = []

    def make(**environment):
        sites.append(Site(tmp_path / f"site{len(sites)}", **environment))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()
