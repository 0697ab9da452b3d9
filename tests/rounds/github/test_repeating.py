"""Reruns, duplicates, crashes and limits: one board, one reveal and one pull request."""

import json
import time

import pytest

from tests.rounds.github.conftest import MODELS, labels
from tests.rounds.github.stand_in import ACTIONS, Fault

pytestmark = pytest.mark.slow


def totals(github):
    """Boards, reveals, pull requests and counted rounds."""
    comments = (len(github.said(start)) for start in ("## Blind", "## Reveal"))
    return (*comments, len(github.pulls), len(json.loads(github.scoreboard())["rounds"]))


def test_every_event_can_come_again_on_any_page(github, clone, workflow, endpoint):
    github.page_size = 2
    for _ in range(5):
        github.add_comment(7, "tom", "+1")
    label = github.label(MODELS)
    workflow(label)
    paid = len(endpoint.requests)
    workflow(label)
    workflow(github.label(MODELS))
    choice = github.reply(f"/assay choose {labels(github.said()[0])[0]}")
    workflow(choice)
    writes = list(github.writes)
    workflow(choice)
    workflow(label)
    assert (totals(github), github.writes, len(endpoint.requests)) == ((1, 1, 1, 1), writes, paid)


@pytest.mark.parametrize(
    "step",
    ["POST issues", "POST git/trees", "POST git/refs", "POST pulls", "PATCH git/refs"],
)
def test_a_run_that_dies_at_any_step_is_finished_by_the_next(github, workflow, board, step):
    choice = github.reply(board.choice)
    github.faults = [Fault(step, 503, times=99)]
    assert "503" in workflow(choice, status=2).err
    github.faults = []
    workflow(choice)
    assert totals(github) == (1, 1, 1, 1)
    assert len(github.said()) == 2


def test_a_write_whose_answer_is_lost_is_not_made_twice(github, clone, workflow):
    steps = ("POST issues", "POST git/refs", "POST pulls", "PATCH git/refs")
    github.faults = [Fault(step, 502, after=True) for step in steps]
    workflow(github.label(MODELS))
    github.faults += [Fault(step, 502, after=True) for step in steps[:2]]
    workflow(github.reply(f"/assay choose {labels(github.said()[0])[0]}"))
    assert totals(github) == (1, 1, 1, 1)
    assert not any(fault.times for fault in github.faults)


def test_of_two_runs_at_one_step_the_second_takes_its_comment_back(github, workflow, board):
    choice = github.reply(board.choice)
    workflow(choice)
    reveal = github.comments.pop()["body"]
    github.meanwhile = lambda request: (
        request.startswith("POST issues") and github.add_comment(7, ACTIONS, reveal)
    )
    workflow(choice)
    assert totals(github) == (1, 1, 1, 1)


def test_a_closed_pull_request_stays_closed(github, workflow, board):
    choice = github.reply(board.choice)
    workflow(choice)
    github.pulls[0]["state"] = "closed"
    github.git("branch", "-D", github.pulls[0]["head"]["ref"])
    workflow(choice)
    assert totals(github) == (1, 1, 1, 1)
    assert github.git("branch", "--format=%(refname:short)").split() == ["assay-scoreboard", "main"]


def test_the_setting_that_forbids_pull_requests_is_named(github, workflow, board):
    refusal = "GitHub Actions is not permitted to create or approve pull requests."
    github.faults = [Fault("POST pulls", 403, refusal, times=2)]
    choice = github.reply(board.choice)
    for _ in range(2):
        assert "Settings → Actions → General" in workflow(choice, status=2).err
    (notice,) = github.said("**The pull request was not opened")
    assert "Allow GitHub Actions to create and approve pull requests" in notice
    assert totals(github) == (1, 1, 0, 1)
    workflow(github.reply(board.choice))
    assert totals(github) == (1, 1, 1, 1)


def test_a_label_after_the_reveal_starts_a_round_that_old_events_leave_alone(
    github, workflow, board
):
    first = github.reply("/assay choose none")
    workflow(first)
    assert workflow(github.label(MODELS)).json["status"] == "ready"
    workflow(first)
    github.comments = [c for c in github.comments if c["id"] != first[1]["comment"]["id"]]
    workflow(first)
    assert totals(github) == (2, 1, 0, 1)
    workflow(github.reply(f"/assay choose {labels(github.said('## Blind')[1])[0]}"))
    assert totals(github) == (2, 2, 1, 2)


def test_rate_limits_are_waited_out_as_github_asks(github, workflow, board, monkeypatch):
    waits = []
    monkeypatch.setattr("rounds.github.api.sleep", waits.append)
    exhausted = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 300}
    github.faults = [
        Fault("GET collaborators", 429, headers={"retry-after": 7}),
        Fault("POST issues", 403, "API rate limit exceeded", exhausted),
        Fault("POST pulls", 403, "You have exceeded a secondary rate limit.", times=2),
    ]
    workflow(github.reply(board.choice))
    assert waits == [7, pytest.approx(280, abs=22), 60, 120]
    assert totals(github) == (1, 1, 1, 1)


def test_a_rate_limit_that_lasts_too_long_is_reported(github, workflow):
    github.faults = [Fault("GET", 403, headers={"retry-after": 3000})]
    assert "rate limit is used up for about 50 more" in workflow(github.label(), status=2).err


def test_two_issues_that_write_the_scoreboard_at_once_both_count(github, workflow, board):
    github.largest_content = 10
    before = github.git("rev-parse", "assay-scoreboard")
    workflow(github.label(MODELS, issue=8))
    workflow(github.reply("/assay choose none", issue=8))
    rival = github.git("rev-parse", "assay-scoreboard")
    github.git("update-ref", "refs/heads/assay-scoreboard", before)

    def overtake(request):
        if request.startswith("PATCH"):
            github.git("update-ref", "refs/heads/assay-scoreboard", rival)

    github.meanwhile = overtake
    workflow(github.reply("/assay choose none"))
    assert [entry["issue"] for entry in json.loads(github.scoreboard())["rounds"]] == [8, 7]
