"""A small documentation pack, with scripted writers and judges."""

import json
import random

import pytest

from rating.import_export.parser import from_dicts
from rating.import_export.store import store

SOURCE = '''
def add(first, second):
    """Add `first` to `second` and return the sum. MARKER"""
    return first + second


def halve(number):
    """Return half of `number`, rounded as `rounding_mode` says."""
    return number / 2


def negate(number):
    return -number
'''.lstrip()
SOUND = {
    "add": "Adds `first` to `second`.\n\nReturns the sum of the two numbers.",
    "halve": "Divides `number` by two.\n\nReturns half of the number.",
    "negate": "Flips the sign of `number`.\n\nReturns the negated number.",
}


def write_pack(folder, licence="SPDX-License-Identifier: MIT", extra=""):
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "sums.py").write_text(SOURCE)
    (folder / "src" / "LICENSE").write_text(licence)
    (folder / "brief.md").write_text("Document this code.")
    (folder / "pack.toml").write_text(
        'name = "sums"\nversion = "1"\nkind = "documentation"\n[budget]\nmax_tokens = 200\n'
        f'[[corpus]]\nfolder = "src"\nkinds = ["function"]\n{extra}'
    )
    return folder


def writer(asked):
    return SOUND[asked.messages[-1]["content"].split("`")[1]]


def judging(level):
    """A judge that gives every criterion `level(the item as shown)`."""

    def script(asked):
        names = asked.body["response_format"]["json_schema"]["schema"]["properties"]
        verdict = str(level(asked.messages[-1]["content"]))
        return json.dumps({n: {"reasoning": "As I see it.", "verdict": verdict} for n in names})

    return script


@pytest.fixture
def docs_pack(tmp_path, monkeypatch, endpoint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()  # The search for frozen files ends here.
    endpoint.models |= {"writer": writer, "kind": judging(lambda shown: 5)}
    return write_pack(tmp_path / "sums")


CODE = {
    "python": "def scale{n}(amount, factor):\n    return amount * factor + {n}",
    "java": "public int scale{n}(int amount, int factor) {{\n    return amount * factor + {n};\n}}",
}
TEXTS = (
    "Does things.",
    "Scales a number.",
    "Multiplies the amount by the factor.",
    "Multiplies `amount` by `factor`, adds a fixed offset, and returns the result.",
)


def rated_study(name="summaries", language="python", groups=12, flip=()):
    """People follow the text's thoroughness. One judge nearly does, and the other guesses."""
    chance, items, ratings = random.Random(5), [], []
    for n in range(groups):
        for merit, text in enumerate(TEXTS, 2):
            item = f"f{n}-{merit}"
            code = CODE[language].format(n=n)
            items.append({"item": item, "group": f"f{n}", "text": text, "code": code})
            for criterion in ("brevity", "content_adequacy"):
                said = {who: merit - (chance.random() < 0.3) for who in ("ann", "bo", "sharp")}
                for who, value in (said | {"dice": chance.randint(1, 5)}).items():
                    is_person = who in ("ann", "bo")
                    ratings.append(
                        {"item": item, "criterion": criterion, "rater": who}
                        | {"rater_kind": "human" if is_person else "judge"}
                        | {"value": 6 - value if is_person and f"f{n}" in flip else value}
                    )
    store(name, from_dicts(ratings=ratings, items=items))
    return name
