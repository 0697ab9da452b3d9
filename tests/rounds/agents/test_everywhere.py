"""An agent goes wherever a model does: defaults, boards, repeats, monitors and GitHub."""

import json

import pytest

from assay.errors import InputError
from calibration.models import Monitor, MonitorRun
from calibration.monitors import frozen
from calibration.monitors.sources.code import reading_of
from packs.loader import load_pack
from packs.store import store
from rounds import decision, doctor
from rounds.blind_view import check_errors
from rounds.errors import WITHHELD
from rounds.harnesses.agents.files import own_folder
from rounds.providers import default_models
from rounds.reruns import run_again
from rounds.start import start_round
from rounds.systems import entrants, parse_systems
from tests.rounds.github.conftest import bare_clone, clone, github, labels, workflow  # noqa: F401
from tests.rounds.packs import write_pack

SOLVES = "post().read()\nsolve()"
BOTH = ["pocket+openai:chatterbox", "openai:chatterbox"]


def test_the_default_models_may_have_one_which_a_plain_call_leaves_out(
    define, version, endpoint, monkeypatch
):
    define("")
    monkeypatch.setenv("ASSAY_MODELS", "pocket+openai:a, openai:b")
    assert [s.harness.partition("@")[0] for s in entrants(version)] == ["pocket", "loop", "pocket"]
    assert str(default_models()[0]) == "openai:a"
    (own_folder() / "pocket.toml").write_text('command = ["no-such-program"]')
    (finding,) = (f for f in doctor.examine_keys() if "pocket+openai:a" in f.found)
    assert finding.health == "broken"


def test_it_is_named_as_people_type_it():
    systems = parse_systems("Codex + openai:a, cohere:command-r+ openai:b")
    assert list(map(str, systems)) == ["codex+openai:a", "cohere:command-r+", "openai:b"]
    with pytest.raises(InputError, match=r"Write codex\+provider:name"):
        parse_systems("codex")


def test_why_it_could_not_start_is_told_only_when_that_tells_nothing(
    define, version, models, run_jobs
):
    define("import openai_agents")
    alone, mixed = start_round(version, BOTH[0]), start_round(version, BOTH)
    run_jobs()
    assert "No module named 'openai_agents'" in check_errors(alone)[0]
    assert check_errors(mixed) == [WITHHELD]
    define(SOLVES)
    again = run_again(mixed)  # In place, the attempt that came back would be the agent's.
    run_jobs()
    assert again != mixed
    assert again.attempts.get(outcome="pass").harness.startswith("pocket@")
    decision.abandon(mixed)
    mixed.refresh_from_db()
    (reason,) = check_errors(mixed)
    assert reason.startswith("pocket@")
    assert "openai_agents" in reason


def test_a_repeat_keeps_it_apart_from_the_loop(define, assay, folder, models):
    define(SOLVES)
    ran = assay("repeat", folder, "--models", ",".join(BOTH), "--n", 2, "--json")
    rates = {m["model"].partition("@")[0]: (m["passed"], m["n"]) for m in ran.json["models"]}
    assert rates == {"pocket": (2, 2), "openai:chatterbox": (0, 2)}


@pytest.mark.slow
def test_a_frozen_monitor_charts_it_apart_and_notes_each_version(define, assay, tmp_path, models):
    version = store(load_pack(write_pack(tmp_path / "doubling")))
    Monitor.objects.create(name="m", kind="code", pack=version.pack, subjects=BOTH, sample=1)
    frozen.write(tmp_path / "assay-frozen")
    for code in (SOLVES, "post().read()"):
        define(code)
        Monitor.objects.all().delete()
        ran = assay("drift-check", "--frozen", tmp_path / "assay-frozen", "--save")
        assert ran.status != 2, ran.err
    file = json.loads((tmp_path / "assay-frozen/monitors/m.json").read_text())
    means = {series["metric"]: [] for series in file["series"]}
    for point in file["points"]:
        means[file["series"][point["series"]]["metric"]].append(point["mean"])
    assert means == {BOTH[0]: [1, 0], BOTH[1]: [0, 0]}
    assert len({run["stamps"][f"agent behind {BOTH[0]}"] for run in file["runs"]}) == 2


def test_a_monitor_says_that_it_could_not_run(define, attempt):
    define("sys.exit('my own last words')")
    attempts = attempt().round.attempts.all()
    failure = reading_of(MonitorRun(label="today"), attempts, BOTH[:1], {}).failure
    assert "The agent could not run" in failure
    assert "last words" not in failure


@pytest.mark.slow
def test_it_is_blind_in_an_issue_and_named_in_the_pull_request(define, clone, github, workflow):  # noqa: F811
    define(SOLVES)
    log = workflow(github.label(f"models: {', '.join(BOTH)}"))
    (board,) = github.said()
    assert "pocket" not in board + log.out + log.err + github.scoreboard().decode()
    (own_folder() / "pocket.toml").unlink()  # The run that records a choice needs no agent.
    workflow(github.reply(f"/assay choose {labels(board)[0]}"))
    assert "written by `pocket@" in github.said("## Reveal")[0]
    assert "written by `pocket@" in github.pulls[0]["body"]
    assert '"pocket@' in github.scoreboard().decode()


def test_those_that_a_text_names_are_installed_once(assay, tmp_path):
    for name in ("named", "unnamed"):
        install = f"cp /bin/true {name}"
        (own_folder() / f"{name}.toml").write_text(f'command = ["./{name}"]\ninstall = "{install}"')
    (issue := tmp_path / "issue").write_text("unnamed is slow.\nmodels: `Named+openai:a`")
    assert assay("get-agents", issue, "--json").json == {"installed": ["named"]}
    assert assay("get-agents", issue, "--json").json == {"installed": []}
    (own_folder() / "named.toml").write_text('command = ["./other"]\ninstall = "false"')
    assert "Not installed: named" in assay("get-agents", issue).err
