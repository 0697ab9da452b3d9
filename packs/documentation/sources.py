"""Bring a [[corpus]] table's code to hand: from the pack, a folder or a git repository."""

import glob
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from assay.errors import InputError
from packs import git
from packs.documentation.checkouts import Checkout, read_checkout
from packs.documentation.format import KIND_NAME, Source, read_corpus
from packs.documentation.licences import licence_of
from packs.pack import Pack
from packs.tree import Tree, scratch_folder, subtree, write_tree


@dataclass(frozen=True)
class Opened:
    """A source's code on disk. Its licence may be stated in any folder from `root` up to `top`."""

    source: Source
    root: Path
    top: Path
    commit: str = ""

    def licence(self) -> str:
        above = [folder for folder in self.root.parents if folder.is_relative_to(self.top)]
        # An installed Python package keeps its licence beside it.
        installed = [
            folder
            for info in self.root.parent.glob(f"{glob.escape(self.root.name)}-*.dist-info")
            for folder in (info / "licenses", info)
            if folder.is_dir()
        ]
        return licence_of([self.root, *installed, *above])

    def read(self, progress: Callable[[int, int], object] = lambda done, total: None) -> Checkout:
        checkout = read_checkout(self.root, self.source.include, self.source.exclude, progress)
        return replace(checkout, name=self.source.name, kinds=self.source.kinds)


def sources_of(pack: Pack) -> tuple[Source, ...]:
    """The pack's [[corpus]] tables. Raises `InputError` for another kind of pack."""
    if pack.kind != KIND_NAME:
        raise InputError(
            f"{pack.name} is a {pack.kind} pack, and has no corpus. "
            "`assay init NAME --docs` writes a documentation pack."
        )
    return read_corpus(pack.settings)


@contextmanager
def opened(source: Source, pack: Pack, base: Path | None) -> Iterator[Opened]:
    """The code as a snapshot takes it. Relative paths start at `base`, the pack's folder."""
    if source.repo:
        repo = source.repo if git.is_url(source.repo) else str(_on_disk(source, source.repo, base))
        with git.opened(repo) as local:
            commit = git.full_sha(local, source.commit or "HEAD")
            tree = git.export(local, commit, exclude=["*"]).files  # No submodule is a source.
        with _laid_out(source, tree, source.subfolder, commit) as code:
            yield code
    elif source.folder == "." or subtree(pack.files, source.folder):
        with _laid_out(source, pack.files, source.folder, "") as code:
            yield code
    else:
        yield _folder(source, _on_disk(source, source.folder, base))


def working_checkouts(pack: Pack, near: Path) -> list[Checkout]:
    """The pack's code as it is on disk now, uncommitted changes included, for a gate in CI.

    A remote repository is read from the clone that `near` lies in, if it is one of it.
    """
    checkouts = []
    for source in sources_of(pack):
        if git.is_url(source.repo):
            root = _clone_around(near, source.repo)
        else:
            root = _on_disk(source, source.origin, pack.folder) if pack.folder else None
        if root is not None:
            checkouts.append(Opened(source, root / source.subfolder, root).read())
        else:
            with opened(source, pack, pack.folder) as code:
                checkouts.append(code.read())
    return checkouts


@contextmanager
def _laid_out(source: Source, tree: Tree, inner: str, commit: str) -> Iterator[Opened]:
    with scratch_folder() as scratch:
        top = scratch / source.name
        top.mkdir()
        write_tree({path: file for path, file in tree.items() if file.mode != "link"}, top)
        if not (top / inner).is_dir():
            raise InputError(
                f"{source.origin} has no folder {inner} at {commit[:10]}. Correct subfolder."
            )
        yield Opened(source, top / inner, top, commit)


def _on_disk(source: Source, written: str, base: Path | None) -> Path:
    path = Path(written).expanduser()
    if not path.is_absolute() and base is None:
        raise InputError(
            f"{source.name}: {written} is not among the pack's files, and a stored pack has no "
            "folder to start from. Run `assay build-corpus FOLDER` once, or list "
            "a repository's URL."
        )
    path = ((base or Path()) / path).resolve()
    if not path.is_dir():
        raise InputError(
            f"{source.name}: {path} is not a folder on this machine. Correct it in pack.toml."
        )
    return path


def _folder(source: Source, root: Path) -> Opened:
    with suppress(git.GitError):
        # A folder that the repository does not track shares neither its commit nor its licence.
        if git.git(root, "ls-tree", "HEAD", "."):
            return Opened(source, root, git.top_folder(root), git.full_sha(root, "HEAD"))
    return Opened(source, root, root.parent if root.name in {"src", "lib"} else root)


def _clone_around(near: Path, url: str) -> Path | None:
    def project(address: str) -> list[str]:
        return re.split(r"[/:]", address.lower().rstrip("/").removesuffix(".git"))[-2:]

    with suppress(git.GitError):
        top = git.top_folder(near if near.is_dir() else near.parent)
        if project(url) in map(project, git.git(top, "remote", "-v").decode().split()):
            return top
    return None
