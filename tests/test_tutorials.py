"""Each tutorial's commands are run as written, and must print the output that it quotes."""

import csv
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from packs.sandbox import NoSandbox, choose_sandbox
from rounds.providers.scripted import writes
from tests.environment import ROOT

TUTORIALS = ROOT / "docs/tutorials"
BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```", re.M | re.S)
NAMES = ["cases", "results", "judge", "repository"]


@pytest.fixture
def follow(assay, tmp_path, monkeypatch):
    """`follow(name)` works through a tutorial, and gives each `assay` command's output."""
    for folder in ("docs", "static"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(line):
        program, *arguments = shlex.split(line, comments=True)
        if program != "assay":
            subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})
            return []
        ran = assay(*arguments)
        assert ran.status == int(line.endswith("# exits 1")), (line, ran)
        return [" ".join(ran.out.split())]

    def follow(name):
        printed = []
        for kind, block in BLOCK.findall((TUTORIALS / f"{name}.md").read_text()):
            for line in block.splitlines():
                if kind == "sh":
                    printed += run(line)
                else:
                    assert " ".join(line.split()) in printed[-1]
        return printed

    return follow


@pytest.mark.slow
def test_a_prompt_and_cases(follow, endpoint):
    with (ROOT / "static/samples/cases.csv").open() as file:
        answers = {row["question"]: row["answer"] for row in csv.DictReader(file)}
    endpoint.models["gpt-5.4-mini"] = lambda asked: answers[
        asked.text.partition("number. ")[2].strip()
    ]
    endpoint.models["gpt-5.6-luna"] = lambda asked: "It is 1."
    assert "openai:gpt-5.4-mini leads with 100" in follow("cases")[-1]
    assert len(endpoint.requests) == 60


def test_results_or_votes(follow):
    assert "medium is cheapest" in follow("results")[0]


def test_a_judge_and_labels(follow):
    assert "70% of the time; guessing would 51%" in follow("judge")[0]


@pytest.mark.slow
def test_a_repository(follow, endpoint):
    try:
        choose_sandbox()
    except NoSandbox as error:
        pytest.skip(str(error))

    def mends_the_shop(asked):
        return writes({"shop.py": Path("shop-code/shop.py").read_text()})(asked)

    endpoint.models |= {"gpt-5.4-mini": mends_the_shop, "gpt-5.6-luna": writes({})}
    _, compared, _, _, board = follow("repository")
    assert "openai:gpt-5.4-mini leads with 100" in compared
    assert "cannot be told from it" in compared
    assert "gpt" not in board


def test_every_button_that_a_tutorial_names_exists():
    pages = list(TUTORIALS.glob("*.md"))
    sources = [*(ROOT / "templates").rglob("*.html"), *(ROOT / "packs/views").glob("*.py")]
    site = " ".join(p.read_text() for p in [*sources, ROOT / "rating/import_export/goals.py"])
    assert sorted(NAMES) == sorted(page.stem for page in pages)
    for page in pages:
        for words in re.findall(r"\*\*(.+?)\*\*", " ".join(page.read_text().split())):
            assert re.split(r" \d", words)[0] in site, (page.name, words)
