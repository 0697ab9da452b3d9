"""The repository's files: which pack runs, and where in the repository an attempt's work goes."""

import base64
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from assay.errors import InputError
from assay_site.addresses import works_only_locally
from packs import git, store
from packs.kinds import kind_names
from packs.loader import load_pack
from packs.manifest import PackError
from packs.models import PackVersion
from packs.pack import Pack, builtin_names
from packs.search import packs_in, settings_in
from packs.tree import scratch_folder
from rounds.github.api import GitHub, GitHubError
from rounds.github.events import Event


@dataclass(frozen=True)
class DefaultBranch:
    """The default branch on disk or, with no `root`, the reason that it is not.

    On a site (`is_guest`), the repository's packs may not reach into the site's own disk.
    """

    root: Path | None
    problem: str = ""
    is_guest: bool = False


@dataclass(frozen=True)
class Placed:
    """A pack, with the commit that its pull request starts from and the folder that it changes."""

    version: PackVersion
    commit: str
    folder: str = ""
    holds_fixture: bool = True


@contextmanager
def cloned(github: GitHub, event: Event) -> Iterator[DefaultBranch]:
    """A temporary clone. The token goes only to the host of the API that it is for."""
    host, api_host = (urlsplit(url).hostname or "" for url in (event.clone_url, github.url))
    is_local = event.clone_url and not host and works_only_locally(github.url)
    if host not in (api_host, api_host.removeprefix("api.")) and not is_local:
        yield DefaultBranch(None, "its address is not on the host that GITHUB_API_URL names")
        return
    basic = base64.b64encode(f"x-access-token:{github.token}".encode()).decode()
    header = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {basic}",
    }
    with scratch_folder() as root:
        try:
            git.git(root, "clone", "--quiet", "--", event.clone_url, ".", variables=header)
            checkout = DefaultBranch(root, is_guest=True)
        except git.GitError as error:
            checkout = DefaultBranch(None, str(error))
        yield checkout


def place(github: GitHub, event: Event, checkout: DefaultBranch, wanted: str) -> Placed:
    """The pack that `wanted` names, or else the repository's only one."""
    folder = _folder(checkout, wanted)
    if folder and checkout.root:
        pack = _load(checkout, checkout.root / folder)
        store.refuse_retired(pack.name)
        version = store.store(pack, by=event.sender)
    else:
        version = store.named(wanted)
        pack = version.load()
    if pack.origin and _has_commit(github, pack.origin.commit):
        return Placed(version, pack.origin.commit)
    return Placed(version, _head(github, event, checkout), *_home(pack, checkout.root, folder))


def _folder(checkout: DefaultBranch, wanted: str) -> str | None:
    """The pack's folder in the repository, or None for one that is stored or built in."""
    packs = _packs_in(checkout.root) if checkout.root else {}
    path = wanted.replace("\\", "/").removesuffix("pack.toml").removeprefix("./").strip("/") or "."
    found = list(packs)
    if wanted:
        by_name = [f for f, name in packs.items() if path.lower() in (name, Path(f).name.lower())]
        found = [path] if path in packs else by_name
    if len(found) == 1:
        return found[0]
    if found:
        raise PackError(
            f"This repository has more than one such pack: {', '.join(found[:20])}. Name one "
            "with a `pack:` line in the issue."
        )
    if wanted and store.is_known(wanted):
        return None
    here = f"This repository has {', '.join(list(packs)[:20]) or 'no pack'}."
    if checkout.problem:
        here = f"The repository could not be cloned: {checkout.problem.rstrip('.')}."
    cause = (
        f"The `pack:` line names {wanted[:100]!r}, but there is no such pack. " if wanted else ""
    )
    raise PackError(
        f"{cause}{here} Commit one from `assay init NAME`, or name one with a `pack:` line. "
        f"Built in: {', '.join(builtin_names())}."
    )


def _packs_in(root: Path) -> dict[str, str]:
    """The folder of each pack that has a board, and its name in lower case."""
    kinds = kind_names(in_workspace=True)
    return {
        folder.relative_to(root).as_posix(): str(settings.get("name", "")).lower()
        for folder, settings in packs_in(root).items()
        if settings.get("kind", "code") in kinds
    }


def _load(checkout: DefaultBranch, folder: Path) -> Pack:
    fixture = settings_in(folder).get("fixture")
    if checkout.is_guest and isinstance(fixture, dict) and fixture.get("repo"):
        is_here = git.holder_of(folder, str(fixture.get("commit", ""))) is not None
        if not is_here and not str(fixture["repo"]).startswith("https://"):
            raise PackError(
                "The pack's fixture must be a commit of this repository, or at an https address."
            )
    try:
        return load_pack(folder)
    except PackError as error:
        raise PackError(str(error).replace(f"{checkout.root}/", "")) from None


def _has_commit(github: GitHub, commit: str) -> bool:
    try:
        return github.find(f"git/commits/{commit}") is not None
    except GitHubError as error:
        if error.status != 422:  # Its answer to a SHA that names no commit.
            raise
        return False


def _head(github: GitHub, event: Event, checkout: DefaultBranch) -> str:
    """The commit that was checked out. The branch may be further on already."""
    if not (tip := github.tip(event.default_branch)):
        raise InputError(f"GitHub has no branch {event.default_branch} to open a pull request on.")
    with suppress(git.GitError):
        head = git.full_sha(checkout.root, "HEAD") if checkout.root else tip
        if head == tip or _has_commit(github, head):
            return head
    return tip


def _home(pack: Pack, root: Path | None, folder: str | None) -> tuple[str, bool]:
    """For a fixture that is no commit of the repository: its folder, and whether it is there."""
    if root is None:
        return "", False
    there = [path for path in pack.fixture if os.path.lexists(root / path)]
    same = [path for path in there if _holds(root / path, pack.fixture[path].content)]
    if len(same) == len(pack.fixture):
        return "", True
    if folder and (root / folder / "fixture").is_dir():
        return Path(folder, "fixture").as_posix(), True
    return "" if same == there else pack.name, False


def _holds(path: Path, content: bytes) -> bool:
    return not path.is_symlink() and path.is_file() and path.read_bytes() == content
