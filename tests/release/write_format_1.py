"""How `format-1/` was written. It runs on commit f381d5e, whose names it uses, and on no other.

Copy it to `tests/rounds/github/` in a checkout of that commit, and run
`OUT=FOLDER pytest --basetemp /tmp/assay tests/rounds/github/write_format_1.py`.
Every rating, score and reply in the result is simulated.
"""

import json
import lzma
import os
import shutil
import sqlite3
import sys
import tarfile
from pathlib import Path

from rounds.providers.scripted import writes
from tests.documentation import SOUND, TEXTS, judging, write_pack, writer
from tests.environment import ROOT
from tests.rounds import packs
from tests.rounds.github.conftest import MODELS, labels

OUT = Path(os.environ.get("OUT", "."))
SECRET_KEY = "the secret key of a simulated site, long enough to be accepted"

IN_THE_BROWSER = """
import json, re
import numpy as np
from django.test import Client
from assay_site.models import ApiToken, Role, User
from rating import rubrics
from rating.models import Criterion, Study, Turn
from rating.queue import members

user = User.objects.create(username="owner", role=Role.ADMIN)
user.set_password("a simulated password")
user.save()
owner = Client(SERVER_NAME="localhost")
owner.force_login(user)
study = Study.objects.get(name="tickets")
levels = rubrics.read_levels("categories", "Billing: A charge\\nTech: A fault\\nOther: The rest")
for guidelines in ("Pick one.", "Pick the main topic."):
    rubrics.publish(study, guidelines, [Criterion(name="topic", kind="categories", levels=levels)])
gold = study.items.get(key="t0")
owner.post(f"/studies/{study.pk}/items/{gold.pk}/gold/", {"c1": "1"})
Study.objects.filter(pk=study.pk).update(raters_per_item=3)
invite = members.invite(Study.objects.get(pk=study.pk))
secrets = [members.join(invite) for _ in range(3)]
for who, secret in enumerate(secrets):
    person = Client(SERVER_NAME="localhost")
    for number in range(1, 7 if who else 6):
        person.get(f"/rate/{secret}/")
        n = int(Turn.objects.latest("pk").item.key[1:])
        answer = {"turn": number, "c1": 3 if (who, n) == (2, 1) else n % 3 + 1, "comment": "Ça va"}
        assert person.post(f"/rate/{secret}/", answer).status_code == 302
disputed, topic = study.items.get(key="t1"), study.rubric.criteria.get()
owner.post(f"/studies/{study.pk}/disagreements/{topic.pk}/{disputed.pk}/", {"c1": "2"})

token = ApiToken.issue("ci")
api = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"})
api.put("/api/v1/monitors/nightly", {"baseline_runs": 6}, "application/json")
chance, items = np.random.default_rng(4), [f"q{n}" for n in range(40)]
ease = chance.normal(0, 1, 40)
runs = [
    {"run": f"2026-03-{day:02}", "metrics": {"quality": {"items": items,
        "scores": chance.normal(ease - (day > 8), 0.3).round(3).tolist()}}}
    for day in range(1, 11)
]
sent = api.post("/api/v1/monitors/nightly/runs", {"runs": runs}, "application/json")
assert sent.json()["alerts"]
hook = {"name": "hook", "url": "json://ops:hunter2@127.0.0.1:9/alerts"}
assert owner.post("/alerts/destinations/", hook).status_code == 302
print(json.dumps({"token": token, "raters": secrets, "invite": invite.secret}))
"""


def test_write_a_site(new_site, endpoint):
    site = new_site(**endpoint.environment("openai"), ASSAY_SECRET_KEY=SECRET_KEY)
    files = site.folder / "files"
    pack = write_pack(files / "sums")
    body = "def scale{n}(amount, factor):\n    '''{text}'''\n    return amount * factor\n"
    source = "\n".join(body.format(n=n, text=TEXTS[n % 4]) for n in range(24))
    (pack / "src" / "scales.py").write_text(source)
    packs.write_pack(files / "doubling")
    (files / "docs").mkdir()
    (files / "docs" / "add.md").write_text(SOUND["add"])
    (files / "judge.txt").write_text('Is {{text}} helpful, from 1 to 5? Reply {"score": N}.')
    endpoint.models |= {
        "writer": writer,
        "kind": judging(lambda shown: next((m for m, t in enumerate(TEXTS, 2) if t in shown), 5)),
        "own": lambda asked: '{"score": 4}',
        "aardvark": writes({"solution.py": packs.RIGHT}, cost=0.0125),
        "bumblebee": writes({"solution.py": packs.WRONG}),
    }

    def table(name, *rows):
        (files / name).write_text("\n".join(rows) + "\n")
        return f"files/{name}"

    assert site.run("demo", "--no-serve").returncode == 0
    models = ("files/doubling", "--models", "openai:aardvark,openai:bumblebee")
    site.json("repeat", *models, "--n", 2)
    site.json("run", *models)

    items = [f"a{n},g{n % 10},w{n % 2},Question {n},{json.dumps(TEXTS[n % 4])}" for n in range(20)]
    said = [
        f"a{n},p{p},human,helpful,{n % 4 + 2 - (n % 7 == p)}" for n in range(20) for p in (1, 2)
    ]
    site.json(
        *(
            "import",
            "answers",
            table("ratings.csv", "item,rater,rater_kind,criterion,value", *said),
        ),
        *("--items", table("items.csv", "item,group,system,input,text", *items)),
    )
    site.json("run-judge", "answers", "--model", "openai:kind", "--repeats", 2)
    own = ("--template", "files/judge.txt", "--verdict-field", "score", "--temperature", 0)
    site.json("run-judge", "answers", "--model", "openai:own", *own, "--no-probes")
    cut = ("--reply-tokens", 100, "--repeats", 1, "--no-probes", "--max-tokens", 2000)
    assert site.run("run-judge", "answers", "--model", "openai:kind", *cut).returncode == 1
    site.run("calibrate", "answers")

    tickets = [f"t{n},Ticket {n}" for n in range(6)]
    site.json("import", "tickets", "--items", table("tickets.csv", "item,text", *tickets))

    site.run("score", "files/sums", "--judge", "openai:kind", "--reply-tokens", 500)
    documents = site.query(
        "SELECT key, text FROM rating_item JOIN rating_study s ON s.id = study_id "
        "WHERE s.name = 'sums'"
    )
    said = [
        f"{key},{criterion},p1,{TEXTS.index(text) + 2}"
        for key, text in documents
        for criterion in ("accuracy", "clarity", "consistency")
        if text in TEXTS
    ]
    site.json("import", "sums", table("people.csv", "item,criterion,rater,value", *said))
    site.run("calibrate", "sums", "--resamples", 200)
    site.json("generate", "files/sums", "--models", "openai:writer", "--symbol", "add")

    assay, site.command = site.command, [sys.executable, ROOT / "manage.py"]
    done = site.run("shell", "--no-imports", "--command", f"exec({IN_THE_BROWSER!r}, {{}})")
    assert done.returncode == 0, done.stderr
    (files / "secrets.json").write_text(done.stdout)
    site.command = assay

    site.json("freeze", "--out", "files/assay-frozen")
    for study in ("answers", "tickets"):
        for form in ("csv", "jsonl", "json"):
            site.json("export", study, "--out", f"files/{study}-export.{form}")
    site.json("backup", "backup.zip")
    shutil.copy(site.folder / "backup.zip", OUT)
    sqlite3.connect(site.folder / "home/assay.sqlite3").execute("VACUUM INTO ?", [f"{files}.db"])
    (OUT / "assay.sqlite3.xz").write_bytes(lzma.compress(Path(f"{files}.db").read_bytes()))
    with tarfile.open(OUT / "files.tar.xz", "w:xz") as archive:
        archive.add(files, "files")


def test_write_github(github, workflow, board):
    """A decided round on the scoreboard's branch, and a board that still waits in issue 8."""
    workflow(github.reply(board.choice))
    workflow(github.label(MODELS, issue=8))
    (waiting,) = github.said("## Blind board", issue=8)
    state = {"comments": github.comments, "passing": labels(waiting)[0]}
    (OUT / "github-comments.json").write_text(json.dumps(state, indent=1))
    github.git("bundle", "create", OUT / "github.bundle", "--all")
