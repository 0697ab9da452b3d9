"""Who can start a round, who can decide it, and what a run believes of the thread."""

import base64
import re

import pytest

from assay.errors import InputError
from rounds.github.crypto import MARKER, Seal
from tests.rounds.github.conftest import MODELS, SECRET
from tests.rounds.github.stand_in import ACTIONS


@pytest.mark.parametrize("who", ["tom", "stranger"])
def test_a_label_without_write_access_costs_one_request(github, workflow, monkeypatch, who):
    monkeypatch.delenv("ASSAY_SECRET")
    assert workflow(github.label("pack: ???", by=who)).json["status"] == "ignored"
    assert github.requests == [f"GET collaborators/{who}/permission"]


@pytest.mark.slow
def test_only_a_writers_own_new_comment_decides(github, workflow, board):
    def altered(body, **changes):
        name, payload = github.reply(body, issue=changes.pop("number", 7))
        payload["issue"] |= changes.pop("issue", {})
        return name, payload | changes

    edited = altered(board.choice, action="edited")
    github.comments[-1]["updated_at"] = github.now()
    claiming = github.reply(board.choice, by="tom")
    claiming[1]["comment"]["author_association"] = "OWNER"
    github.permissions["helper[bot]"] = "write"
    writes = list(github.writes)
    for event in (
        edited,
        claiming,
        github.reply(board.choice, by="stranger"),
        github.reply(board.choice, by="helper[bot]"),
        altered(board.choice, number=8, issue={"pull_request": {}}),
        github.reply(f"> {board.choice}\n\nShould we?"),
        github.reply(f"```\n{board.choice}\n```"),
        github.label(name="bug"),
        ("push", {"ref": "refs/heads/main"}),
    ):
        assert workflow(event).json["status"] == "ignored"
    assert github.writes == writes
    assert workflow(github.reply("/assay choose none", by="ada")).json["chosen"] is None


@pytest.mark.slow
def test_the_first_choice_stands(github, workflow, board):
    workflow(github.reply("/assay choose none"))
    github.comments.pop(-2)  # Its author deletes it.
    late = github.reply(board.choice, by="ada")
    assert workflow(late).json["chosen"] is None
    workflow(late)
    _, _, notice = github.said()
    assert notice.startswith("The first choice stands. No attempt was chosen.")
    assert github.pulls == []


@pytest.mark.slow
def test_a_choice_whose_run_was_dropped_still_comes_first(github, workflow, board):
    github.reply(f"/assay choose {board.failing}")
    github.reply(board.choice, by="ada")
    assert workflow(github.reply("/assay choose none")).json["chosen"] == board.passing
    assert "Revealed by ada" in github.said("## Reveal")[0]


@pytest.mark.slow
def test_a_reply_before_the_board_decides_nothing(github, clone, workflow):
    early = github.reply("/assay choose none")
    assert "no board yet" in workflow(early, status=2).err
    workflow(github.label(MODELS))
    assert "before the board" in workflow(early, status=2).err
    assert github.said("## Reveal") == []


@pytest.mark.slow
def test_a_copied_or_forged_marker_is_not_believed(github, workflow, board):
    workflow(github.reply("/assay choose none"))
    genuine, github.comments = github.comments[-1]["body"], github.comments[:1]
    github.add_comment(7, "tom", genuine)
    github.add_comment(7, ACTIONS, re.sub("[0-9a-f]{64} -->", "0" * 64 + " -->", genuine))
    assert workflow(github.reply(board.choice)).json["chosen"] == board.passing


@pytest.mark.slow
def test_a_board_copied_to_another_issue_does_not_open(github, workflow, board):
    github.add_comment(8, ACTIONS, board.text)
    assert "cannot be opened" in workflow(github.reply(board.choice, issue=8), status=2).err
    assert github.pulls == []


@pytest.mark.slow
def test_another_secret_reveals_nothing_and_allows_a_new_round(
    github, workflow, board, monkeypatch
):
    monkeypatch.setenv("ASSAY_SECRET", SECRET[::-1])
    assert "ASSAY_SECRET has changed" in workflow(github.reply(board.choice), status=2).err
    assert github.said("## Reveal") == []
    assert workflow(github.label(MODELS)).json["status"] == "ready"


def test_a_missing_secret_is_named_before_any_model_is_paid(
    github, clone, workflow, endpoint, monkeypatch
):
    monkeypatch.setenv("ASSAY_SECRET", "")
    workflow(github.label(MODELS), status=2)
    workflow(github.label(MODELS), status=2)
    (comment,) = github.comments
    assert "ASSAY_SECRET is not set" in comment["body"]
    assert not endpoint.requests


@pytest.mark.slow
def test_a_marker_shows_no_identity_when_decoded(board):
    facts, parcel = map(base64.b64decode, MARKER.search(board.text)[4].split("."))
    assert b"aardvark" not in facts + parcel


def test_a_parcel_opens_only_whole_and_in_its_own_place():
    seal = Seal(SECRET, "acme/shop", 7)
    parcel = seal.close({"A": "openai:x"}, "round 1")
    assert Seal(SECRET, "Acme/Shop", 7).open(parcel, "round 1") == {"A": "openai:x"}
    assert len(parcel) == len(seal.close({"A": "openrouter:a-much-longer/name-1.5"}, "round 1"))
    flipped = parcel[:40] + ("A" if parcel[40] != "A" else "B") + parcel[41:]
    for other, text, round_id in (
        (Seal(SECRET, "acme/other", 7), parcel, "round 1"),
        (Seal(SECRET, "acme/shop", 8), parcel, "round 1"),
        (seal, parcel, "round 2"),
        (seal, flipped, "round 1"),
        (seal, parcel[:8], "round 1"),
    ):
        with pytest.raises(InputError, match="cannot be opened"):
            other.open(text, round_id)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("GITHUB_TOKEN", "", "GITHUB_TOKEN is not set"),
        ("GITHUB_TOKEN", "expired-token", "401.*Check GITHUB_TOKEN"),
        ("GITHUB_API_URL", "api.example", "GITHUB_API_URL must be an address"),
        ("GITHUB_EVENT_PATH", "", "GITHUB_EVENT_PATH is not set"),
        ("GITHUB_EVENT_PATH", "no-such-event.json", "cannot be read"),
    ],
)
def test_a_wrong_variable_is_named(github, workflow, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    assert re.search(cause, workflow(github.label(), status=2).err)


@pytest.mark.parametrize("payload", [[], {"action": "labeled"}, {"action": "labeled", "issue": 7}])
def test_a_malformed_event_is_bad_input(workflow, payload):
    assert "not an issues event" in workflow(("issues", payload), status=2).err
