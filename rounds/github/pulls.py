"""The chosen attempt as a branch and a pull request, made through the API and never merged."""

import base64
from typing import Any
from urllib.parse import quote

from assay.errors import InputError
from packs.changes import Change, Changes
from packs.tree import UNIX_MODES, parents_of
from rounds.github import reveal
from rounds.github.api import GitHub, GitHubError
from rounds.models import Attempt, IssueRound

AGAIN = "Then run the workflow again, or repeat the `/assay choose` reply. The choice stands."
NOT_PERMITTED = (
    "GitHub Actions may not open pull requests in this repository. Under Settings → Actions → "
    "General, switch on “Allow GitHub Actions to create and approve pull requests”."
)


def open_pull_request(github: GitHub, link: IssueRound) -> str:
    """Its address. One that exists, even if closed or merged, is never opened again."""
    if existing := _existing(github, link):
        return existing
    attempt = link.round.attempts.counted().get(label=link.round.choice)
    _make_branch(github, link, attempt)
    has_moved = github.tip(link.base_branch) != link.base_commit
    request = {
        "title": reveal.title(link),
        "head": link.branch,
        "base": link.base_branch,
        "body": reveal.pull_body(link, attempt, base_has_moved=has_moved),
    }
    try:
        return github.post("pulls", request).get("html_url", "")
    except GitHubError as error:
        if error.status == 422 and (existing := _existing(github, link)):
            return existing
        if error.status == 403:
            cause = NOT_PERMITTED if "not permitted" in str(error) else f"{error} {NOT_PERMITTED}"
            raise InputError(
                f"{cause} {AGAIN} The changes are ready on the branch `{link.branch}`."
            ) from None
        raise


def _existing(github: GitHub, link: IssueRound) -> str:
    head = f"{link.repository.partition('/')[0]}:{link.branch}"
    pulls = github.pages("pulls", head=head, state="all")
    return next((pull["html_url"] for pull in pulls if pull["head"]["ref"] == link.branch), "")


def _make_branch(github: GitHub, link: IssueRound, attempt: Attempt) -> None:
    """It starts where the attempt did, so it holds what was checked and undoes no later commit."""
    if github.tip(link.branch):
        return
    base = github.find(f"git/commits/{link.base_commit}")
    if base is None:
        raise InputError(
            f"The commit that the attempts started from, {link.base_commit[:10]}, is no longer in "
            f"the repository. Push it to any branch. {AGAIN}"
        )
    changes = attempt.changes or Changes()
    try:
        tree = base["tree"]["sha"]
        for entries in _steps(github, link, changes):
            tree = github.post("git/trees", {"base_tree": tree, "tree": entries})["sha"]
        message = reveal.commit_message(link, attempt)
        commit = github.post(
            "git/commits", {"message": message, "tree": tree, "parents": [link.base_commit]}
        )
        github.post("git/refs", {"ref": f"refs/heads/{link.branch}", "sha": commit["sha"]})
    except GitHubError as error:
        if error.status == 422 and github.tip(link.branch):
            return
        is_workflow = (link.path_of(c.path).startswith(".github/workflows/") for c in changes)
        if not error.is_outage and any(is_workflow):
            raise InputError(
                f"{error} The attempt changes a workflow file, which a workflow's own token may "
                f"not do. Give Assay a token that may, as GITHUB_TOKEN. {AGAIN}"
            ) from None
        is_refused = error.status in (403, 404, 422) and not error.is_outage
        if is_refused and _workflows(github, link.base_commit) != _workflows(
            github, link.base_branch
        ):
            raise InputError(
                f"{error} The branch starts at {link.base_commit[:10]}, whose workflows differ "
                f"from those of `{link.base_branch}`. GitHub may take that for a change to them, "
                "which a workflow's own token may not make. Give Assay a token with `workflows: "
                f"write`, as GITHUB_TOKEN. {AGAIN}"
            ) from None
        raise


def _workflows(github: GitHub, ref: str) -> object:
    listed: Any = github.find("contents/.github/workflows", ref=ref)
    return {(each["name"], each["sha"]) for each in listed or ()}


def _steps(github: GitHub, link: IssueRound, changes: Changes) -> list[list[dict[str, Any]]]:
    """Tree entries. Where a file and a folder swap places, the old one goes in a step before."""
    gone = {change.path: change for change in changes if change.after is None}
    written = {change.path: change for change in changes if change.after}
    # GitHub refuses to delete what is not there, as a file of a fixture from elsewhere is not.
    deletions = [
        _entry(github, link, change)
        for path, change in gone.items()
        if link.holds_fixture
        or github.find(f"contents/{quote(link.path_of(path))}", ref=link.base_commit)
    ]
    writes = [_entry(github, link, change) for change in written.values()]
    swaps = any(parent in written for path in gone for parent in parents_of(path)) or any(
        parent in gone for path in written for parent in parents_of(path)
    )
    return [step for step in ([deletions, writes] if swaps else [deletions + writes]) if step]


def _entry(github: GitHub, link: IssueRound, change: Change) -> dict[str, Any]:
    file = change.after or change.before
    assert file
    entry = {
        "path": link.path_of(change.path),
        "mode": f"{UNIX_MODES[file.mode]:o}",
        "type": "blob",
    }
    if change.after is None:
        return entry | {"sha": None}
    if file.text:
        return entry | {"content": file.text}
    blob = {"content": base64.b64encode(file.content).decode(), "encoding": "base64"}
    return entry | {"sha": github.post("git/blobs", blob)["sha"]}
