"""A repository's commits, newest first, with what is known of each before any test is run."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from packs import git, projects

TRAILER = re.compile(r"(?im)^[\w-]+-(by|id|to):.*\n?")
MERGE_TITLE = re.compile(r"\AMerge (pull request|branch|remote-tracking branch|tag)\b.*\s*")
PULL_REQUEST = re.compile(r"^Merge pull request |\(#\d+\)$")
ASIDE = re.compile(r"\A(\* |-+\s*\Z)|\(#\d+\)\Z")
MOST_FILES = 50
MOST_MERGED = 20


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    #: It merges the main line into a branch, and so brings nothing new.
    catches_up: bool


def commits(repo: Path, since: date | None = None) -> Iterator[Commit]:
    """The commits that HEAD holds, from the day `since` in UTC. A merge precedes what it merged."""
    head = git.full_sha(repo, "HEAD")
    main = set(_lines(repo, "rev-list", "--first-parent", head))
    limit = [f"--since={since}T00:00:00Z"] if since else []
    for line in _lines(repo, "rev-list", "--date-order", "--parents", *limit, head):
        sha, *parents = line.split()
        yield Commit(sha, tuple(parents), sha not in main and not main.isdisjoint(parents[1:]))


def merged_by(repo: Path, sha: str) -> list[str]:
    """The commits that a merge brought in, oldest first. None for any other commit."""
    return _lines(repo, "rev-list", "--reverse", f"{sha}^..{sha}")[:-1]


def objection(repo: Path, commit: Commit) -> str:
    """Why the commit makes no task, judged by the files that it changes. Empty if it may."""
    if not commit.parents:
        return "It has no parent here, so nothing came before it."
    if commit.catches_up:
        return "It merges the main line into a branch."
    paths = _changed(repo, commit.sha)
    if not any(map(projects.is_test, paths)):
        return "It changes no test."
    if not _has_code(paths):
        return "It changes no code but tests."
    if len(paths) > MOST_FILES:
        return f"It changes more than {MOST_FILES} files, which is too much for one task."
    if len(commit.parents) > 1 and _merges_several(repo, commit.sha):
        return "It merges several changes, which are tried one by one."
    return ""


def _changed(repo: Path, sha: str) -> list[str]:
    """The paths that differ from the commit's first parent."""
    listed = git.git(repo, "diff-tree", "-r", "-z", "--name-only", f"{sha}^", sha)
    return [os.fsdecode(path) for path in listed.split(b"\0")[:-1]]


def _has_code(paths: list[str]) -> bool:
    return any(projects.is_code(path) and not projects.is_test(path) for path in paths)


def _merges_several(repo: Path, sha: str) -> bool:
    """As when a release branch is merged back, with all the pull requests that it took."""
    titles = _lines(repo, "log", "--no-show-signature", "--format=%s", f"{sha}^..{sha}")[1:]
    return len(titles) > MOST_MERGED or sum(bool(PULL_REQUEST.search(t)) for t in titles) > 1


def message(repo: Path, sha: str) -> str:
    """What the authors said of a change, and of each commit that it merged which changes code."""
    own = _message(repo, sha)
    merged = _lines(repo, "rev-list", "--reverse", "--min-parents=1", f"{sha}^..{sha}")[:-1]
    fixes = (each for each in merged[:MOST_MERGED] if _has_code(_changed(repo, each)))
    said = [MERGE_TITLE.sub("", own), *(_message(repo, each) for each in fixes)]
    paragraphs = (p for s in said if not MERGE_TITLE.match(s) for p in s.split("\n\n"))
    return "\n\n".join(_distinct(paragraphs)) or own


def _distinct(paragraphs: Iterable[str]) -> list[str]:
    """Each once, since repeats would make a bare title seem a full brief.

    GitHub cuts a long title short with "…", and a squash lists the title again after "* ".
    """
    kept: dict[str, str] = {}
    for paragraph in paragraphs:
        if gist := ASIDE.sub("", paragraph).strip().casefold():
            kept.setdefault(gist, paragraph)
    title = next(iter(kept), "")
    stem = title.removesuffix("…").strip()
    whole = [gist for gist in kept if gist != title and gist.startswith(stem)]
    if stem != title and whole:
        kept[title] = kept.pop(whole[0]).removeprefix("* ")
    return list(kept.values())


def day(repo: Path, sha: str) -> str:
    """When it was committed, as YYYY-MM-DD."""
    return _lines(repo, "log", "-1", "--no-show-signature", "--format=%cs", sha)[0]


def _message(repo: Path, sha: str) -> str:
    said = git.git(repo, "log", "-1", "--no-show-signature", "--format=%B", sha)
    return TRAILER.sub("", said.decode(errors="replace")).strip()


def _lines(repo: Path, *arguments: str) -> list[str]:
    return git.git(repo, *arguments).decode(errors="replace").splitlines()
