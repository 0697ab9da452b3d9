"""Reading a git repository's files at one commit, without its history and without running it."""

import io
import os
import posixpath
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from assay.errors import InputError
from packs.tree import File, check_path, check_size, is_litter, matches, mode_of, scratch_folder

SECONDS = 600


class GitError(InputError):
    """git could not do what was asked of it."""


def is_url(repo: str) -> bool:
    """Whether `repo` is an address to clone, and not a local path."""
    return re.match(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", repo) is not None


def git(
    repo: Path, *arguments: str, feed: bytes = b"", variables: Mapping[str, str] | None = None
) -> bytes:
    """What git prints when run in `repo` with `feed` as input. Raises `GitError` if it fails."""
    # Inside a git hook, these would point every command at the hook's repository.
    outer = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    if ".git/modules/" in repo.as_posix():  # The working copy that it names may be gone.
        env |= {"GIT_DIR": ".", "GIT_WORK_TREE": "."}
    try:
        done = subprocess.run(
            ["git", "-C", repo, *arguments],
            input=feed,
            capture_output=True,
            timeout=SECONDS,
            env=env | {"GIT_TERMINAL_PROMPT": "0", **(variables or {})},
        )
    except FileNotFoundError:
        raise GitError("git is not installed. Install it to use a repository.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {arguments[0]} did not finish in {SECONDS} seconds.") from None
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
    return done.stdout


@contextmanager
def opened(repo: str) -> Iterator[Path]:
    """A local repository as it is, or a temporary clone of a remote one."""
    if not is_url(repo):
        yield Path(repo)
        return
    with scratch_folder() as folder:
        git(folder, "clone", "--bare", "--quiet", "--", repo, ".")
        yield folder


def top_folder(path: Path) -> Path:
    """The root of the working copy that holds `path`. Raises `GitError` if none does."""
    try:
        return Path(os.fsdecode(git(path, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    except GitError as error:
        raise GitError(f"{path} is not a git working copy ({error}).") from None


def holder_of(folder: Path, commit: str) -> Path | None:
    """The working copy that `folder` lies in, if that has this commit."""
    try:
        full_sha(top := top_folder(folder), commit)
    except GitError:
        return None
    return top


def full_sha(repo: Path, revision: str) -> str:
    """The SHA of the commit that `revision` names. Raises `GitError` if there is none."""
    git(repo, "rev-parse", "--git-dir")
    try:
        found = git(repo, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except GitError:
        raise GitError(f"{repo} has no commit {revision}. Fetch it, or name another.") from None
    return found.decode().strip()


@dataclass(frozen=True)
class CommitFiles:
    """A commit's files, and the paths of the submodules whose files could not be had."""

    files: dict[str, File]
    missing: list[str]


def export(repo: Path, commit: str, exclude: Sequence[str] = (), prefix: str = "") -> CommitFiles:
    """The committed files, byte for byte, with those of each submodule that no pattern excludes.

    `git archive` would not do: it drops and rewrites files as .gitattributes says, and projects
    often have it drop their tests.
    """
    blobs, submodules = [], {}
    for line in git(repo, "ls-tree", "-rlz", "--full-tree", commit).split(b"\0")[:-1]:
        facts, _, path = os.fsdecode(line).partition("\t")
        mode, kind, sha, size = facts.split()
        if kind == "blob" and not is_litter(path):
            blobs.append((path, mode_of(int(mode, 8)), sha, int(size)))
        elif kind == "commit" and not matches(prefix + path, exclude):
            check_path(prefix + path)
            submodules[path] = sha
    check_size(len(blobs), sum(size for *_, size in blobs))
    wanted = "".join(f"{sha}\n" for _, _, sha, _ in blobs)
    stream = io.BytesIO(git(repo, "cat-file", "--batch", feed=wanted.encode()))
    tree, missing = {}, []
    for path, kept_mode, _, length in blobs:
        stream.readline()
        tree[prefix + path] = File(stream.read(length + 1)[:-1], kept_mode)
    for path, pinned in submodules.items():
        try:
            with _submodule(repo, commit, path, pinned) as inner:
                found = export(inner, pinned, exclude, f"{prefix}{path}/")
        except GitError:
            found = CommitFiles({}, [prefix + path])
        tree |= found.files
        missing += found.missing
        check_size(len(tree), sum(len(file.content) for file in tree.values()))
    return CommitFiles(tree, missing)


@contextmanager
def _submodule(repo: Path, commit: str, path: str, pinned: str) -> Iterator[Path]:
    """A repository that has the submodule's commit: the one here, or else a temporary clone."""
    name, url = _registered(repo, commit, path)
    own = repo / os.fsdecode(git(repo, "rev-parse", "--git-common-dir").rstrip(b"\n"))
    places = [(own, own / "modules" / name)]
    places += [(repo, repo / path)] if (repo / path / ".git").exists() else []
    for holder, place in reversed(places):
        if place.resolve().is_relative_to(holder.resolve()) and _has(place, pinned):
            yield place
            return
    origin = git(repo, "config", "--default=", "remote.origin.url").decode().strip()
    if url.startswith(("./", "../")):
        host, place_there = re.findall(r"^(\w+://[^/]*|[^/]*:|)(.*)", origin)[0]
        url = host + posixpath.normpath(f"{place_there}/{url}")
    # A repository's author chooses this address, so it reaches no further than the user's own did.
    allowed = f"https:{_protocol(origin)}" if is_url(origin) else "https"
    with scratch_folder() as folder:
        limited = {"GIT_ALLOW_PROTOCOL": allowed}
        git(folder, "clone", "--bare", "--quiet", "--", url, ".", variables=limited)
        yield folder


def _registered(repo: Path, commit: str, path: str) -> tuple[str, str]:
    """A submodule's name and address, as .gitmodules has them at this commit."""
    settings: dict[str, str] = {}
    with suppress(GitError):
        listed = git(repo, "config", "-z", "--blob", f"{commit}:.gitmodules", "--list")
        entries = (os.fsdecode(entry).partition("\n") for entry in listed.split(b"\0"))
        settings = {key: value for key, _, value in entries}
    for key, value in settings.items():
        if value == path and (found := re.fullmatch(r"submodule\.(.+)\.path", key)):
            return found[1], settings.get(f"submodule.{found[1]}.url", "")
    return path, ""


def _has(repo: Path, commit: str) -> bool:
    try:
        return bool(full_sha(repo, commit))
    except GitError:
        return False


def _protocol(url: str) -> str:
    return url.partition("://")[0] if "://" in url else "ssh"
