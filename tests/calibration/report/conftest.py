import json
from dataclasses import dataclass

import pytest
from bs4 import BeautifulSoup

from tests.calibration.audits.conftest import study
from tests.calibration.monitors.conftest import sender
from tests.rounds.conftest import folder, models, play, version

__all__ = ["folder", "models", "play", "sender", "study", "version"]


@dataclass
class Written:
    data: dict
    html: str
    json: str

    @property
    def page(self):
        return BeautifulSoup(self.html, "html.parser")

    @property
    def words(self):
        return " ".join(self.page.main.text.split())


@pytest.fixture
def write(assay, tmp_path):
    """`write(*arguments)` runs `assay report` and reads both files."""

    def run(*arguments):
        ran = assay("report", "-o", tmp_path / "out" / "r.html", "--json", *arguments)
        html, text = ((tmp_path / "out" / name).read_text() for name in ("r.html", "r.json"))
        assert (ran.status, ran.json) == (0, json.loads(text))
        return Written(ran.json, html, text)

    return run
