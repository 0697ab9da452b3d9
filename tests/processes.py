"""A site made of real `assay` processes, as a user would start them."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from contextlib import suppress

import pytest

from tests.environment import eventually, free_port


class Site:
    def __init__(self, folder, **environment):
        folder.mkdir(exist_ok=True)
        self.folder, self.processes = folder, []
        self.environment = os.environ | {"ASSAY_HOME": str(folder / "home")} | environment
        self.environment["DJANGO_SETTINGS_MODULE"] = "assay_site.settings"
        self.command = [sys.executable, "-m", "assay"]
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def run(self, *arguments):
        return self._finish([*self.command, *map(str, arguments)])

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def python(self, code):
        """Run code against the site's database. What it prints last is read as JSON."""
        prelude = (
            "import django, json; django.setup()\n"
            "from assay_site.database import open_database; open_database()\n"
        )
        done = self._finish([sys.executable, "-c", prelude + code])
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1]) if done.stdout else None

    def _finish(self, command):
        options = {"env": self.environment, "cwd": self.folder, "timeout": 600}
        return subprocess.run(command, capture_output=True, text=True, **options)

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
