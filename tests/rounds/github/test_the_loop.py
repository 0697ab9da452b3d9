"""From a label to a pull request, with every run on an empty machine."""

import json
import os
import random
import re

import pytest

from packs import git as packs_git
from packs.tree import File
from rounds.providers.scripted import Say, call, turns, writes
from tests.rounds.github import contract
from tests.rounds.github.conftest import MODELS, SECRET, labels
from tests.rounds.github.stand_in import REPOSITORY, TOKEN, git
from tests.rounds.packs import CHECK, FIXTURE, RIGHT, write_pack


def tree_of(github, commit):
    return packs_git.export(github.bare, commit).files


def play(github, workflow, body="models: openai:aardvark"):
    workflow(github.label(body))
    workflow(github.reply(f"/assay choose {labels(github.said('## Blind')[-1])[0]}"))
    return github.pulls[-1]


@pytest.mark.slow
def test_the_whole_loop_in_real_processes(github, clone, models, new_site, tmp_path):
    def run(event):
        (tmp_path / "event.json").write_text(json.dumps(event[1]))
        runner = new_site(
            GITHUB_EVENT_NAME=event[0],
            GITHUB_EVENT_PATH=str(tmp_path / "event.json"),
            GITHUB_REPOSITORY=REPOSITORY,
            GITHUB_WORKSPACE=str(clone.folder),
            ASSAY_SECRET=SECRET,
        )
        ran = runner.run("github")
        assert ran.returncode == 0, ran.stderr
        return ran.stdout + ran.stderr

    main = github.git("rev-parse", "main")
    log = run(github.label(MODELS))
    (board,) = github.said()
    public = board + log + github.scoreboard().decode()
    assert not re.search(f"aardvark|bumblebee|0\\.025|{TOKEN}|{SECRET}", public)
    (passing,) = labels(board)

    log = run(github.reply(f"Looks right.\n\n/assay choose {passing}"))
    assert not re.search("aardvark|bumblebee", log)
    _, reveal = github.said()
    assert re.search(rf"\*\*{passing}\*\* \(chosen\) \| `openai:aardvark` .* \$0\.025 ", reveal)
    assert re.search(r"`openai:bumblebee` \| Failed .* unknown ", reveal)
    (pull,) = github.pulls
    assert pull["html_url"] in log
    assert "Closes #7" in pull["body"]
    assert "| Twice 3 | 6 |" in pull["body"]
    workspace = {"solution.py": File(RIGHT.encode()), "README.md": File(b"A shop.\n")}
    assert tree_of(github, pull["head"]["sha"]) == workspace
    assert github.git("rev-parse", "main") == main

    (tmp_path / "scoreboard.json").write_bytes(github.scoreboard())
    site = new_site()
    assert site.json("import", tmp_path / "scoreboard.json")["rounds"] == 1
    (scores,) = site.json("scoreboard")["scoreboards"]
    figures = [(m["model"], m["passed"], m["n"], m["chosen"]) for m in scores["models"]]
    assert figures == [("openai:aardvark", 1, 1, 1), ("openai:bumblebee", 0, 1, 0)]


def test_requests_are_held_to_githubs_own_description():
    """With the description at hand, the stand-in holds every request of every test to it."""
    if not contract.description():
        pytest.skip(f"needs {contract.VARIABLE}: api.github.com.json of @octokit/openapi, from npm")
    trees = "/repos/a/b/git/trees"
    assert contract.breaches("POST", trees, {}, {"tree": [{"mode": "100644", "sha": None}]}) == []
    assert contract.breaches("POST", trees, {}, {"tree": [{"mode": "644"}]})
    assert contract.breaches("POST", trees, {}, {"tree": [], "base": "main"})
    assert contract.breaches("GET", "/repos/a/b/pulls", {"state": "any"}, None)
    assert contract.breaches("GET", "/repos/a/b/pull-requests", {}, None)


@pytest.mark.slow
def test_an_issue_with_no_lines_gets_three_attempts(github, clone, workflow, monkeypatch):
    monkeypatch.setenv("ASSAY_MODELS", "openai:aardvark")
    assert len(workflow(github.label()).json["attempts"]) == 3
    assert labels(github.said()[0]) == ["A", "B", "C"]


@pytest.mark.slow
def test_the_pull_requests_tree_is_the_workspace(github, bare_clone, workflow, models):
    start = {"solution.py": FIXTURE, "old.txt": "x", "tool": "#!/bin/sh\n", "a": "f", "b/c": "g"}
    bare_clone.pin(bare_clone.push(start), tools=["run"])
    command = (
        r"rm -r old.txt a b; mkdir a; echo in > a/x; echo file > b; chmod +x tool; : > empty;"
        r"printf '\377\000\001' > logo.bin; ln -s tool link; printf 'é\r\n' > 'naïve name.txt';"
        f"env > env.txt; cat {bare_clone.folder}/packs/doubling/check.py > stolen"
    )
    steps = [call("write_file", path="solution.py", content=RIGHT), call("run", command=command)]
    models["aardvark"] = turns(Say(calls=steps), "Done.")
    tree = tree_of(github, play(github, workflow)["head"]["sha"])
    variables = tree.pop("env.txt").text
    assert "PATH=" in variables
    assert not re.search(f"{TOKEN}|{SECRET}|{os.environ['OPENAI_API_KEY']}", variables)
    assert tree == {
        "solution.py": File(RIGHT.encode()),
        "tool": File(b"#!/bin/sh\n", "executable"),
        "a/x": File(b"in\n"),
        "b": File(b"file\n"),
        "empty": File(b""),
        "stolen": File(b""),
        "logo.bin": File(b"\xff\0\1"),
        "link": File(b"tool", "link"),
        "naïve name.txt": File("é\r\n".encode()),
    }


@pytest.mark.slow
def test_a_check_committed_before_its_manifest_stays_hidden(
    github, bare_clone, workflow, models, endpoint
):
    early = {"packs/doubling/check.py": "# A draft.", "packs/doubling/cases.py": "", "c.py": CHECK}
    bare_clone.pin(bare_clone.push({"solution.py": FIXTURE} | early))
    steps = [call("list_files"), call("write_file", path="solution.py", content=RIGHT)]
    models["aardvark"] = turns(Say(calls=steps), "Done.")
    pull = play(github, workflow)
    listing = next(m["content"] for m in endpoint.requests[-1].messages if m["role"] == "tool")
    assert re.findall(r"\S+\.py", listing) == ["solution.py"]
    changed = github.git("diff", "--name-only", f"main...{pull['head']['ref']}")
    assert changed == "solution.py"


@pytest.mark.slow
def test_a_base_that_has_moved_loses_nothing(github, clone, workflow, board):
    git(clone.folder, "rm", "-rq", "packs")
    clone.push({"README.md": "A better shop.\n", "new.txt": "New.\n"})
    workflow(github.reply(board.choice))
    (pull,) = github.pulls
    assert "has moved since" in pull["body"]
    git(clone.folder, "pull", "--quiet", "--no-rebase", "--no-edit", "origin", pull["head"]["ref"])
    merged = {
        path: file.text for path, file in packs_git.export(clone.folder, "HEAD").files.items()
    }
    assert merged == {"README.md": "A better shop.\n", "new.txt": "New.\n", "solution.py": RIGHT}


@pytest.mark.parametrize(
    ("root", "changed"),
    [({}, "tasks/doubling/fixture/solution.py"), ({"solution.py": FIXTURE}, "solution.py")],
)
@pytest.mark.slow
def test_a_fixture_folder_is_changed_where_it_lives(github, bare_clone, workflow, root, changed):
    write_pack(bare_clone.folder / "tasks/doubling")
    bare_clone.push(root)
    pull = play(github, workflow)
    assert github.git("diff", "--name-only", "main", pull["head"]["sha"]) == changed
    assert "has moved" not in pull["body"]


@pytest.mark.slow
def test_a_built_in_pack_overwrites_no_file_of_the_repository(github, clone, workflow):
    pull = play(github, workflow, "pack: split-the-bill\nmodels: simulated:careful")
    changed = github.git("diff", "--name-status", "main", pull["head"]["sha"])
    assert changed == "A\tsplit-the-bill/solution.py"
    assert all("simulated" in comment for comment in github.said())


@pytest.mark.slow
def test_work_too_large_for_one_comment_arrives_whole(github, clone, workflow, models):
    clone.pin(clone.fixture, tokens=500_000)
    noise = random.Random(1).randbytes(90_000).hex("\n", 40)
    models["aardvark"] = writes({"solution.py": RIGHT, "noise.txt": noise})
    pull = play(github, workflow)
    assert len(github.said("Sealed data")) == 3
    assert "**Cut to fit a comment:** some of the code of A" in github.said("## Blind")[0]
    assert tree_of(github, pull["head"]["sha"])["noise.txt"].text == noise


@pytest.mark.slow
def test_work_too_large_for_an_issue_is_said_to_be(github, clone, workflow, models, monkeypatch):
    monkeypatch.setattr("rounds.github.round_state.LARGEST_CHANGES", 10)
    workflow(github.label("models: openai:aardvark"))
    assert "too large to keep in an issue" in github.said()[0]
    assert "too large" in workflow(github.reply("/assay choose A"), status=2).err
    assert github.said("## Reveal") == []


@pytest.mark.slow
def test_choosing_none_reveals_and_counts_with_no_pull_request(github, workflow, board):
    workflow(github.reply("/assay choose none"))
    assert "No attempt was chosen" in github.said("## Reveal")[0]
    assert github.pulls == []
    assert [entry["choice"] for entry in json.loads(github.scoreboard())["rounds"]] == [None]


@pytest.mark.slow
def test_a_failing_attempt_cannot_be_chosen(github, workflow, board):
    event = github.reply(f"/assay choose {board.failing}")
    workflow(event, status=2)
    workflow(event, status=2)
    _, refusal = github.said()
    assert f"Attempt {board.failing} did not pass" in refusal
    assert workflow(github.reply(board.choice)).json["chosen"] == board.passing


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            "pack: nonesuch",
            "names 'nonesuch', but there is no such pack. This repository has packs/",
        ),
        ("pack: ../../etc", "no such pack"),
        ("models: @everyone", "is not a model"),
        ("models: nowhere:x", "no provider called nowhere"),
        ("models: " + "openai:a " * 13, "at most 12 attempts"),
    ],
)
def test_a_bad_line_gets_one_comment_with_its_cause(github, clone, workflow, endpoint, body, cause):
    event = github.label(body)
    workflow(event, status=2)
    workflow(event, status=2)
    (comment,) = github.said()
    assert cause in comment
    assert "@everyone" not in comment
    assert not endpoint.requests


@pytest.mark.slow
def test_of_several_packs_one_must_be_named(github, clone, workflow):
    write_pack(clone.folder / "other")
    clone.push()
    assert "other, packs/doubling" in workflow(github.label(MODELS), status=2).err
    workflow(github.label(f"{MODELS}\npack: ./Other/"))
    assert len(github.said("## Blind board: other")) == 1


@pytest.mark.slow
def test_a_public_board_spends_its_pack_even_if_nobody_chooses(github, clone, workflow, board):
    assert "spent" not in board.text.partition("<!--")[0]
    workflow(github.label(MODELS, issue=8))
    assert "This pack version is spent" in github.said(issue=8)[0]
    clone.pin(clone.fixture, files={"brief.md": "A new task."})
    workflow(github.label(MODELS, issue=9))
    assert "is spent" not in github.said(issue=9)[0]


@pytest.mark.slow
def test_a_private_board_spends_nothing(github, clone, workflow):
    github.private = True
    play(github, workflow)
    assert json.loads(github.scoreboard())["spent"] == []
