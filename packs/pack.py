"""A pack as an immutable value, loaded from a folder, an upload or stored bytes."""

import ast
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

from assay.errors import InputError
from packs import git, manifest, private
from packs.archive import from_upload, from_zip, to_zip
from packs.changes import Changes
from packs.manifest import Budget, CheckSettings, PackError, Table
from packs.projects import is_build_output, is_test
from packs.tree import (
    File,
    Tree,
    TreeError,
    check_tree,
    is_litter,
    matches,
    nested,
    overlaid,
    parents_of,
    read_tree,
    subtree,
    tree_hash,
    write_tree,
)

__all__ = ["Budget", "Origin", "Pack", "PackError", "builtin_folder", "builtin_names", "load_pack"]

BUILTIN = Path(__file__).parent / "builtin"
SCRIPTS = ("check.py", "outcome.py")
MOST_NAMED = 20
DATA = (".csv", ".tsv", ".json", ".jsonl", ".txt")
LONGEST_CASE_TEXT = 2 * 2**20


@dataclass(frozen=True, slots=True)
class Origin:
    """The repository (a path or a URL) and commit that a fixture was exported from."""

    repo: str
    commit: str


@dataclass(frozen=True, eq=False)
class Pack:
    name: str
    version: str
    kind: str
    summary: str
    entrypoint: str
    shape: str
    budget: Budget
    tools: frozenset[str]
    setup: str
    check: CheckSettings
    brief: str = field(repr=False)
    files: Tree = field(repr=False)
    settings: Mapping[str, Any] = field(repr=False)
    origin: Origin | None = None
    folder: Path | None = None
    #: What was in its folder, zip or repository and is not in `files`.
    left_out: tuple[str, ...] = ()
    #: The hash of a stored version that has had keys taken out of it since. Its results keep it.
    stored_hash: str = ""

    @staticmethod
    def from_files(files: Tree, origin: Origin | None = None) -> "Pack":
        """The pack that these files make, or a PackError that says why they make none."""
        return _checked(_without_keys(_described(files, "", origin)), "")

    @staticmethod
    def from_upload(data: bytes) -> "Pack":
        """The pack in anyone's zip. No repository is opened, so the zip must hold the fixture."""
        try:
            pack = _described(from_upload(data), "")
            return _checked(_without_keys(_without_ignored(pack)), "")
        except TreeError as error:
            raise PackError(str(error)) from None

    @staticmethod
    def from_bytes(data: bytes | memoryview) -> "Pack":
        files, header = from_zip(data)
        pack = _described(files, "", Origin(**header["origin"]) if header["origin"] else None)
        left_out, known = tuple(header.get("left_out", ())), header.get("hash", "")
        pack = replace(pack, left_out=left_out, stored_hash=known)
        if header.get("sifted"):
            return pack
        # The first release stored git-ignored files. No model or viewer gets those in the fixture.
        sifted = _without_ignored(pack, only="fixture/")
        return pack if sifted.files == pack.files else replace(sifted, stored_hash=pack.hash)

    def to_bytes(self) -> bytes:
        """A zip of the whole pack, an exported git fixture included."""
        origin = asdict(self.origin) if self.origin else None
        # A zip's comment, which holds the header, has room for 64 kB.
        named = [path[:100] for path in self.left_out[:MOST_NAMED]]
        return to_zip(self.files, origin=origin, sifted=True, left_out=named, hash=self.stored_hash)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pack) and other.hash == self.hash

    def __hash__(self) -> int:
        return hash(self.hash)

    @cached_property
    def hash(self) -> str:
        return self.stored_hash or tree_hash(self.files)

    @property
    def omissions(self) -> str:
        """A sentence that names what was left out, if anything was."""
        if not self.left_out:
            return ""
        more = " and more" if len(self.left_out) > 10 else ""
        return (
            f"Left out of {self.name}: {', '.join(self.left_out[:10])}{more}. Files of keys and "
            "files that git ignores are not stored. If the task needs one, and it holds no secret, "
            "list it under `keep` in pack.toml."
        )

    @cached_property
    def fixture(self) -> Tree:
        return MappingProxyType(subtree(self.files, "fixture"))

    @cached_property
    def hidden(self) -> Tree:
        """Files laid over the attempt's tree before a command check."""
        return MappingProxyType(subtree(self.files, "hidden"))

    @cached_property
    def reference(self) -> Tree | None:
        """The whole tree as the reference solution leaves it, if the pack has one."""
        changed = subtree(self.files, "reference")
        deleted = self.settings.get("reference", {}).get("deleted", ())
        if not changed and not deleted:
            return None
        kept = {path: file for path, file in self.fixture.items() if path not in deleted}
        return MappingProxyType(overlaid(kept, changed))

    @property
    def shares_process(self) -> bool:
        """Whether the check runs in the same process as the attempt's code."""
        return bool(self.check.command)

    @cached_property
    def case_text(self) -> str:
        """The brief, the check and the fixture's data: wherever the cases' own words may be."""
        texts = (
            file.text or ""
            for path, file in sorted(self.files.items(), key=lambda item: "fixture/" in item[0])
            if not path.startswith(("fixture/", "reference/")) or path.endswith(DATA)
        )
        return "\n".join(dict.fromkeys(texts))[:LONGEST_CASE_TEXT]

    def lay_fixture(self, workspace: Path) -> None:
        write_tree(self.fixture, workspace)

    def changes_in(self, workspace: Path) -> Changes:
        """How `workspace` differs from the fixture. Raises TreeError past the size limits."""

        def skip(path: str) -> bool:
            return is_litter(path) or is_build_output(path, self.fixture)

        try:
            return Changes.between(self.fixture, read_tree(workspace, skip))
        except PermissionError as error:
            name = Path(error.filename).name
            raise TreeError(f"{name} was left without permission to read it.") from None


def builtin_names() -> list[str]:
    return sorted(path.parent.name for path in BUILTIN.glob("*/pack.toml"))


def builtin_folder(name: str) -> Path:
    if name not in builtin_names():
        raise PackError(f"{name} is not a built-in pack. Those are: {', '.join(builtin_names())}.")
    return BUILTIN / name


def load_pack(folder: Path | str) -> Pack:
    """Read the pack in `folder`, exporting its fixture if that is a git repository."""
    folder = Path(folder).expanduser()
    where = f"{folder}/"
    if not folder.is_dir():
        raise PackError(f"{folder} is not a folder. `assay init NAME` writes a new pack.")
    if not (folder / "pack.toml").exists():
        raise PackError(f"{where}pack.toml is missing. `assay init NAME` writes a new pack.")
    try:
        first = read_tree(folder, skip=lambda path: path not in ("pack.toml", "brief.md"))
        pack = _described(first, where)
        files, ignored = private.read_unignored(folder, _named_parts(pack), _never_ignored(pack))
        pack = replace(_described(files, where), left_out=tuple(ignored))
        if pack.origin:
            pack = _with_repository(pack, pack.origin, folder)
        return _checked(replace(_without_keys(pack), folder=folder.resolve()), where)
    except TreeError as error:
        raise PackError(f"{folder}: {error}") from None
    except OSError as error:
        raise PackError(f"{error.filename} cannot be read: {error.strerror}.") from None


def _named_parts(pack: Pack) -> list[str]:
    """The paths that pack.toml itself asks for."""
    sources = pack.settings.get("corpus")
    tables = [s for s in sources if isinstance(s, dict)] if isinstance(sources, list) else []
    folders = [posixpath.normpath(str(table["folder"])) for table in tables if "folder" in table]
    return [*folders, *([f"fixture/{pack.entrypoint}"] if pack.entrypoint else [])]


def _never_ignored(pack: Pack) -> list[str]:
    """Patterns of paths. What came from a commit is tracked, whatever .gitignore says."""
    return [*pack.settings.get("keep", ()), *(["fixture"] if pack.origin else [])]


def _without_ignored(pack: Pack, only: str = "") -> Pack:
    def is_kept(path: str) -> bool:
        return not path.startswith(only) or matches(path, patterns)

    patterns = _never_ignored(pack)
    return _sifted(pack, *private.without_ignored(pack.files, _named_parts(pack), is_kept))


def _without_keys(pack: Pack) -> Pack:
    def is_kept(path: str) -> bool:
        # A committed file among a project's tests is their data, as in a library that reads .env.
        top, _, inside = path.partition("/")
        is_data = pack.origin and top in ("fixture", "hidden") and is_test(inside)
        return bool(is_data) or matches(path, pack.settings.get("keep", ()))

    return _sifted(pack, *private.without_keys(pack.files, is_kept))


def _sifted(pack: Pack, files: Tree, left_out: list[str]) -> Pack:
    return replace(pack, files=MappingProxyType(files), left_out=(*left_out, *pack.left_out))


def _text(files: Tree, name: str, where: str, purpose: str) -> str:
    if name not in files:
        raise PackError(f"{where}{name} is missing. It holds {purpose}.")
    if files[name].mode == "link":
        raise PackError(f"{where}{name} is a link. Put the file itself in the pack.")
    if (text := files[name].text) is None:
        raise PackError(f"{where}{name} is not UTF-8 text. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def _described(files: Tree, where: str, origin: Origin | None = None) -> Pack:
    toml = f"{where}pack.toml"
    settings = manifest.parse(_text(files, "pack.toml", where, "the name and ceilings"), toml)
    top, task, budget, fixture, check = (
        Table(settings, name, toml) for name in ("", "task", "budget", "fixture", "check")
    )
    Table(settings, "reference", toml).texts("deleted")
    top.texts("keep")
    is_code = (kind := manifest.read_kind(top)) == "code"
    entrypoint = task.text("entrypoint", None if is_code and not check.text("command") else "")
    has_brief = is_code or "brief.md" in files
    return Pack(
        name=manifest.read_name(top),
        version=manifest.read_version(top),
        kind=kind,
        summary=task.text("summary"),
        entrypoint=entrypoint and posixpath.normpath(entrypoint.replace("\\", "/")),
        shape=task.text("shape") or top.text("shape"),
        budget=manifest.read_budget(budget, None if is_code else Budget()),
        tools=manifest.read_tools(task),
        setup=fixture.text("setup"),
        check=manifest.read_check(check),
        brief=_text(files, "brief.md", where, "all that a model is told") if has_brief else "",
        files=MappingProxyType(dict(files)),
        settings=settings,
        origin=origin or _origin(fixture),
    )


def _origin(fixture: Table) -> Origin | None:
    fixture.texts("exclude")
    if not (repo := fixture.text("repo")):
        return None
    if not re.fullmatch(r"[0-9a-f]{7,64}", commit := fixture.text("commit", None).lower()):
        fixture.refuse("commit", "a commit's SHA, since a branch or tag can move")
    if re.match(r"https?://[^/]*@", repo):
        raise PackError(
            f"{fixture.where}: repo holds a user name or password, which would be stored with "
            "the pack. Remove it, and let git's credential helper supply it."
        )
    return Origin(repo, commit)


def _with_repository(pack: Pack, origin: Origin, folder: Path) -> Pack:
    repo = origin.repo
    if not git.is_url(repo):
        repo = str((folder / Path(repo).expanduser()).resolve())
    if pack.fixture:  # A downloaded pack carries its export, and needs no repository.
        return replace(pack, origin=Origin(repo, origin.commit))
    # A pack kept in its fixture's repository works in any clone, wherever that lies.
    holder = git.holder_of(folder, origin.commit)
    if holder and not git.is_url(repo) and not Path(repo, ".git").exists():
        repo = str(holder)
    exclude = pack.settings["fixture"].get("exclude", ())
    try:
        with git.opened(str(holder or repo)) as local:
            commit = git.full_sha(local, origin.commit)
            exported = git.export_with_submodules(local, commit, exclude)
    except git.GitError as error:
        raise PackError(f"{folder}/pack.toml: the fixture cannot be exported: {error}") from None
    own = folder.resolve().relative_to(holder.resolve()).as_posix() if holder else None
    if exported.missing:
        raise PackError(
            f"{folder}/pack.toml: the submodule {exported.missing[0]} cannot be exported. Run `git "
            f"submodule update --init --recursive` in {repo}, or list it in `exclude` under "
            "[fixture]."
        )
    fixture = without_answers(exported.files, pack.hidden, exclude, own_folder=own)
    scripts = {pack.files[name].content for name in SCRIPTS if name in pack.files}
    fixture = {path: file for path, file in fixture.items() if file.content not in scripts}
    files = MappingProxyType({**pack.files, **nested(fixture, "fixture")})
    return replace(pack, files=files, origin=Origin(repo, commit))


def without_answers(
    tree: Tree, hidden: Tree, exclude: Sequence[str] = (), own_folder: str | None = None
) -> dict[str, File]:
    """A repository's files, less every pack kept in it, the hidden files and what is excluded.

    `own_folder` is the pack's now. The commit may hold its check there before its pack.toml.
    """
    packs = {posixpath.dirname(path) for path in tree if posixpath.basename(path) == "pack.toml"}
    packs = {folder for folder in packs if posixpath.join(folder, "brief.md") in tree}
    if own_folder:
        packs.add("" if own_folder == "." else own_folder)
    patterns = list(exclude)
    if "" in packs:
        patterns += ["pack.toml", *SCRIPTS, "hidden", "reference"]

    def is_answer(path: str) -> bool:
        in_pack = not packs.isdisjoint([*parents_of(path), path])
        return matches(path, patterns) or in_pack or hidden.get(path) == tree[path]

    return {path: file for path, file in tree.items() if not is_answer(path)}


def _checked(pack: Pack, where: str) -> Pack:
    """Refuse a pack whose files do not fit its settings."""
    check_tree(pack.files)
    _check_links(pack.files, where, trust_fixture=pack.origin is not None)
    _check_shape(pack.shape, where)
    if pack.kind == "documentation":
        from packs.documentation.format import read_corpus

        read_corpus(pack.settings, f"{where}pack.toml")
        return pack
    if not pack.brief.strip():
        raise PackError(f"{where}brief.md is empty. Write the task there: a model is told no more.")
    if not pack.fixture:
        advice = "Put the starting files there."
        if pack.origin:
            advice = "Store this pack with `assay validate FOLDER`, which exports its repository."
        raise PackError(f"{where}fixture/ is missing or empty. {advice}")
    if pack.entrypoint and pack.entrypoint not in pack.fixture:
        raise PackError(
            f"{where}pack.toml: entrypoint is {pack.entrypoint!r}, but fixture/ has no such file. "
            "Add it, or correct the name under [task]."
        )
    if not pack.check.command:
        _check_scripts(pack, where)
    elif "check.py" in pack.files:
        raise PackError(f"{where}pack.toml sets a check command, but check.py exists. Keep one.")
    return pack


def _check_shape(shape: str, where: str) -> None:
    if shape:
        from assay import taxonomy

        try:
            taxonomy.get(shape)
        except InputError as error:
            raise PackError(f"{where}pack.toml: {error}") from None


def _check_links(files: Tree, where: str, trust_fixture: bool) -> None:
    for path, file in files.items():
        top = path.split("/")[0]
        if file.mode != "link" or (trust_fixture and top == "fixture"):
            continue
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.text or ""))
        first = target.split("/")[0]
        if first in ("", "..") or (top == "fixture" and first != top):
            raise PackError(
                f"{where}{path} is a link that leads outside its folder. Put the file itself there."
            )


def _check_scripts(pack: Pack, where: str) -> None:
    _text(pack.files, "check.py", where, "the hidden check, unless [check] names a command")
    for name in (name for name in SCRIPTS if name in pack.files):
        try:
            ast.parse(_text(pack.files, name, where, "a script"))
        except SyntaxError as error:
            raise PackError(f"{where}{name}, line {error.lineno}: {error.msg}.") from None
        except (RecursionError, MemoryError):
            raise PackError(f"{where}{name} is nested too deeply for Python to read.") from None
