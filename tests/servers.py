"""A PostgreSQL and a Redis of our own, on free loopback ports.

`python -m tests.servers COMMAND...` runs a command with ASSAY_TEST_DATABASE_URL set to a new one.
"""

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.environment import eventually, free_port


def find_postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb else None


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.port = programs, folder, free_port()
        self.names = (f"site{n}" for n in itertools.count())
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--auth=trust", "--username=assay", "--encoding=UTF8", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=300"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def url(self, name):
        return f"postgresql://assay@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        name = next(self.names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis:
    """It saves nothing, so it always starts empty."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def crash(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running(server):
    server.start()
    try:
        yield server
    finally:
        server.crash()


@contextmanager
def running_postgres():
    with (
        tempfile.TemporaryDirectory(prefix="assay-postgres-") as folder,
        running(Postgres(find_postgres(), Path(folder))) as server,
    ):
        yield server


@pytest.fixture(scope="module")
def postgres():
    if not find_postgres():
        pytest.skip("needs PostgreSQL's server programs")
    with running_postgres() as server:
        yield server


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server on PATH")
    with running(Redis()) as server:
        yield server


if __name__ == "__main__":
    with running_postgres() as database:
        environment = os.environ | {"ASSAY_TEST_DATABASE_URL": database.new_database()}
        status = subprocess.call(sys.argv[1:], env=environment)
    sys.exit(status)
