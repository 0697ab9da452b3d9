"""A pack as an immutable value. `packs.loader` reads one from a folder or an upload."""

import ast
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

from assay.errors import Faults
from packs import manifest, private
from packs.archive import from_zip, to_zip
from packs.changes import Changes
from packs.manifest import Budget, CheckSettings, PackError, TomlTable
from packs.projects import is_build_output
from packs.tree import (
    Tree,
    TreeError,
    is_litter,
    matches,
    overlaid,
    read_tree,
    subtree,
    tree_hash,
    write_tree,
)

__all__ = ["Budget", "Origin", "Pack", "PackError", "builtin_folder", "builtin_names"]

BUILTIN = Path(__file__).parent / "builtin"
SCRIPTS = ("check.py", "outcome.py")
BRIEF = "all that a model is told"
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
    def from_bytes(data: bytes | memoryview, more: Tree | None = None) -> "Pack":
        """The pack that `to_bytes` wrote, with `more` files that were kept apart from it."""
        files, header = from_zip(data)
        files = dict(sorted({**files, **(more or {})}.items()))
        pack = described(files, "", Origin(**header["origin"]) if header["origin"] else None)
        left_out, known = tuple(header.get("left_out", ())), header.get("hash", "")
        pack = replace(pack, left_out=left_out, stored_hash=known)
        if header.get("sifted"):
            return pack
        # The first release stored git-ignored files. No model or viewer gets those in the fixture.
        sifted = without_ignored(pack, pack.entrypoint_paths, only="fixture/")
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
    def entrypoint_paths(self) -> list[str]:
        return [f"fixture/{self.entrypoint}"] if self.entrypoint else []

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
    """Where the built-in pack `name` lies. Raises `PackError` if there is none."""
    if name not in builtin_names():
        raise PackError(f"{name} is not a built-in pack. Those are: {', '.join(builtin_names())}.")
    return BUILTIN / name


def never_ignored(pack: Pack) -> list[str]:
    """Patterns of paths. What came from a commit is tracked, whatever .gitignore says."""
    return [*pack.settings.get("keep", ()), *(["fixture"] if pack.origin else [])]


def without_ignored(pack: Pack, named: Sequence[str], only: str = "") -> Pack:
    """The pack without what git ignores under `only`, except for the `named` paths."""

    def is_kept(path: str) -> bool:
        return not path.startswith(only) or matches(path, patterns)

    patterns = never_ignored(pack)
    return sifted_to(pack, *private.without_ignored(pack.files, named, is_kept))


def sifted_to(pack: Pack, files: Tree, left_out: list[str]) -> Pack:
    """The pack with only these `files`, and a record of the paths `left_out`."""
    return replace(pack, files=MappingProxyType(files), left_out=(*left_out, *pack.left_out))


def text_of(files: Tree, name: str, where: str, purpose: str) -> str:
    """The text of the file `name`, or a `PackError` that says it should hold `purpose`."""
    if name not in files:
        raise PackError(f"{where}{name} is missing. It holds {purpose}.")
    if files[name].mode == "link":
        raise PackError(f"{where}{name} is a link. Put the file itself in the pack.")
    if (text := files[name].text) is None:
        raise PackError(f"{where}{name} is not UTF-8 text. Save it as UTF-8.")
    return text.removeprefix("\ufeff")


def require_python(files: Tree, name: str, where: str, purpose: str) -> None:
    """As `text_of`, and the file must parse as Python. It is not run."""
    try:
        ast.parse(text_of(files, name, where, purpose))
    except SyntaxError as error:
        raise PackError(f"{where}{name}, line {error.lineno}: {error.msg}.") from None
    except (RecursionError, MemoryError):
        raise PackError(f"{where}{name} is nested too deeply for Python to read.") from None


def described(files: Tree, where: str, origin: Origin | None = None) -> Pack:
    """The pack that pack.toml describes, not yet held against its kind. Errors name `where`."""
    with Faults(PackError) as faults:
        return as_far_as_described(files, settings_of(files, where), where, origin, faults)


def settings_of(files: Tree, where: str) -> dict[str, Any]:
    """What pack.toml among `files` says. Raises a `PackError` that names `where`."""
    text = text_of(files, "pack.toml", where, "the name and ceilings")
    return manifest.parse(text, f"{where}pack.toml")


def as_far_as_described(
    files: Tree, settings: Mapping[str, Any], where: str, origin: Origin | None, faults: Faults
) -> Pack:
    """As `described`, with a stand-in for each wrong setting, which is noted in `faults`."""
    toml, read = f"{where}pack.toml", faults.read
    tables = [
        read(TomlTable({}, name, toml), TomlTable, settings, name, toml) for name in manifest.KEYS
    ]
    for table in tables:
        read(None, table.check_spelling)
    top, task, budget, fixture, check, reference = tables
    read((), reference.texts, "deleted")
    read((), top.texts, "keep")
    read((), fixture.texts, "exclude")
    entrypoint = read("", task.text, "entrypoint")
    return Pack(
        name=read("", manifest.read_name, top),
        version=read("", manifest.read_version, top),
        kind=read("", top.text, "kind", "code").lower(),
        summary=read("", task.text, "summary"),
        entrypoint=entrypoint and posixpath.normpath(entrypoint.replace("\\", "/")),
        shape=read("", task.text, "shape") or read("", top.text, "shape"),
        budget=read(Budget(), manifest.read_budget, budget, Budget()),
        tools=read(frozenset(), manifest.read_tools, task),
        setup=read("", fixture.text, "setup"),
        check=manifest.read_check(check, faults),
        brief=read("", text_of, files, "brief.md", where, BRIEF) if "brief.md" in files else "",
        files=MappingProxyType(dict(files)),
        settings=settings,
        origin=origin or read(None, _origin, fixture),
    )


def _origin(fixture: TomlTable) -> Origin | None:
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
