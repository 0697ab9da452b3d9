"""Keeps the scoreboard file on a branch of its own.

The default branch may be protected, and a pull request holds the attempt's changes and no others.
There, too, the file would become part of later fixtures, with the failing cases that it lists.
"""

import base64

from rounds.github.api import GitHub, GitHubError
from rounds.github.scoreboard_file import ScoreboardFile
from rounds.models import IssueRound

BRANCH = "assay-scoreboard"
PATH = "scoreboard.json"
NAME = f"{PATH} on the branch {BRANCH}"
MOST_TRIES = 8


def read(github: GitHub) -> tuple[str | None, ScoreboardFile]:
    """The branch's commit, if there is a branch yet, and the file as it is there."""
    tip = github.tip(BRANCH)
    found = tip and github.find(f"contents/{PATH}", ref=tip)
    if not found:
        return tip, ScoreboardFile()
    if found["encoding"] != "base64":  # Past 1 MB, the content is left out.
        found = github.get(f"git/blobs/{found['sha']}")
    return tip, ScoreboardFile.from_bytes(base64.b64decode(found["content"]), NAME)


def enter(github: GitHub, link: IssueRound) -> None:
    """If another issue's run moves the branch meanwhile, start again from what it wrote."""
    for tries_left in reversed(range(MOST_TRIES)):
        tip, file = read(github)
        if not file.add(link):
            return
        news = "Count" if link.round.is_revealed else "Mark as spent the pack of"
        commit = _commit(github, tip, file, f"{news} {link.round}")
        try:
            if tip:
                github.patch(f"git/refs/heads/{BRANCH}", {"sha": commit, "force": False})
            else:
                github.post("git/refs", {"ref": f"refs/heads/{BRANCH}", "sha": commit})
            return
        except GitHubError as error:
            if error.status not in (409, 422) or not tries_left or github.tip(BRANCH) == tip:
                raise


def _commit(github: GitHub, parent: str | None, file: ScoreboardFile, message: str) -> str:
    entry = {"path": PATH, "mode": "100644", "type": "blob", "content": file.text()}
    base = {"base_tree": github.get(f"git/commits/{parent}")["tree"]["sha"]} if parent else {}
    tree = github.post("git/trees", base | {"tree": [entry]})["sha"]
    parents = [parent] if parent else []
    return github.post("git/commits", {"message": message, "tree": tree, "parents": parents})["sha"]
