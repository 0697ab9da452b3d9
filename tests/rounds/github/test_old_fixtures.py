"""A branch from a commit whose workflows are not today's."""

from types import SimpleNamespace

import pytest

from assay.errors import InputError
from rounds.github import pulls
from rounds.github.api import GitHubError


@pytest.mark.parametrize(("today", "is_blamed"), [("new", True), ("old", False)])
def test_a_refused_branch_blames_the_workflows_only_if_they_differ(monkeypatch, today, is_blamed):
    def post(path, body):
        if path == "git/refs":
            raise refusal
        return {"sha": "made"}

    def find(path, ref=None):
        listed = [{"name": "ci.yml", "sha": today if ref == "main" else "old"}]
        return listed if ref else {"tree": {"sha": "tree"}}

    refusal = GitHubError(status=403, message="Resource not accessible by integration")
    monkeypatch.setattr(pulls.reveal, "commit_message", lambda *_: "A fix")
    github = SimpleNamespace(tip=lambda _: None, find=find, post=post)
    link = SimpleNamespace(branch="assay/1", base_commit="abc", base_branch="main")
    with pytest.raises(InputError) as raised:
        pulls._make_branch(github, link, SimpleNamespace(changes=None))
    assert ("`workflows: write`" in str(raised.value)) == is_blamed
