import re

import pytest

from rounds.providers.scripted import Say

HEAD = 'name = "{}"\nversion = "1"\nkind = "dataset"\n'
NUMBER = '[[grader]]\ntype = "number"\nexpected = "answer"\n'
SUMS = "id,question,answer\n" + "".join(f"s{n},{n}+{n},{2 * n}\n" for n in range(1, 13))


def total(asked):
    return sum(map(int, re.search(r"(\d+)\+(\d+)", asked.messages[-1]["content"]).groups()))


@pytest.fixture
def sums(tmp_path, endpoint):
    """`sums(toml, {path: text})` writes a pack of twelve sums. `small` is right up to ten."""
    endpoint.models["right"] = lambda asked: Say(f"It is {total(asked)}.", cost=0.01)
    endpoint.models["small"] = lambda asked: f"It is {min(total(asked), 10)}."

    def write(toml=NUMBER, files=None, name="sums"):
        own = {"pack.toml": HEAD.format(name) + toml, "cases.csv": SUMS, "brief.md": "{{question}}"}
        for path, text in (own | (files or {})).items():
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return tmp_path / name

    return write


def scores(ran):
    return {row["system"]: row["score"].get("value") for row in ran.json["systems"]}
