"""Read a pack from a folder, an upload or its files, and refuse one that is broken."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from assay.errors import Faults, InputError
from packs import git, private
from packs.archive import from_upload
from packs.kinds import PackKind, kind_named, kind_names
from packs.manifest import PackError, TomlTable
from packs.pack import (
    SCRIPTS,
    Origin,
    Pack,
    as_far_as_described,
    never_ignored,
    settings_of,
    sifted_to,
    without_ignored,
)
from packs.projects import is_test
from packs.tree import (
    File,
    Tree,
    TreeError,
    check_tree,
    matches,
    nested,
    parents_of,
    read_tree,
    scratch_folder,
    subtree,
)


def load_pack(folder: Path | str) -> Pack:
    """Read the pack in `folder`, exporting its fixture if that is a git repository."""
    folder = Path(folder).expanduser()
    where = f"{folder}/"
    if folder.is_file():
        raise PackError(
            f"{folder} is not a folder. If it is a table of cases, `assay init NAME --dataset "
            f"{folder}` makes a pack of it."
        )
    if not folder.is_dir():
        raise PackError(f"{folder} is not a folder. `assay init NAME` writes a new pack.")
    if not (folder / "pack.toml").exists():
        raise PackError(f"{where}pack.toml is missing. `assay init NAME` writes a new pack.")
    try:
        first = read_tree(folder, skip=lambda path: path not in ("pack.toml", "brief.md"))
        named, always = _never_left_out(first)
        files, ignored = private.read_unignored(folder, named, always)

        def completed(pack: Pack) -> Pack:
            pack = replace(pack, left_out=tuple(ignored), folder=folder.resolve())
            return _with_repository(pack, pack.origin, folder) if pack.origin else pack

        return _loaded(files, where, completed)
    except TreeError as error:
        raise PackError(f"{folder}: {error}") from None
    except OSError as error:
        raise PackError(f"{error.filename} cannot be read: {error.strerror}.") from None


def pack_of_files(files: Tree, origin: Origin | None = None) -> Pack:
    """The pack that these files make, or a PackError that says why they make none."""
    return _loaded(files, "", lambda pack: pack, origin)


def pack_of_upload(data: bytes) -> Pack:
    """The pack in anyone's zip. No repository is opened, so the zip must hold the fixture."""
    try:
        return _loaded(from_upload(data), "", _without_ignored)
    except TreeError as error:
        raise PackError(*error.faults) from None


def _loaded(
    files: Tree, where: str, complete: Callable[[Pack], Pack], origin: Origin | None = None
) -> Pack:
    """Wrong settings are refused together with what is wrong in the files.

    `complete` adds what the pack takes from elsewhere, once its settings are known to be right.
    """
    with Faults(PackError) as faults:
        if (settings := faults.read(None, settings_of, files, where)) is None:
            if any(path == "check.py" or path.startswith("fixture/") for path in files):
                _refuse_files(_roughly(files, {}, where), where, "pack.toml")  # As a code pack's.
            raise faults.errors.pop()
        pack = as_far_as_described(files, settings, where, origin, faults)
        if not faults.errors and (whole := faults.read(None, complete, pack)):
            return _checked(_without_keys(whole), where)
        if pack.kind:
            # A fixture that comes from a repository has not been fetched.
            is_exported = isinstance(own := settings.get("fixture"), dict) and "repo" in own
            _refuse_files(pack, where, *["fixture/"] * is_exported)
        raise faults.errors.pop()


def _refuse_files(pack: Pack, where: str, *unknown: str) -> None:
    """As `_checked`, but silent on the paths that are `unknown`."""
    try:
        _checked(pack, where)
    except InputError as error:
        silent = tuple(where + path for path in unknown)
        raise PackError(*(f for f in error.faults if not f.startswith(silent))) from None


def _roughly(files: Tree, settings: Mapping[str, Any], where: str) -> Pack:
    """The pack with a stand-in for each wrong setting."""
    with suppress(InputError), Faults() as faults:
        pack = as_far_as_described(files, settings, where, None, faults)
    return pack


def _never_left_out(first: Tree) -> tuple[Sequence[str], Sequence[str]]:
    """The paths that pack.toml names, and the patterns that it keeps, as far as it can be read."""
    named: Sequence[str] = ()
    with suppress(InputError):
        pack = _roughly(first, settings_of(first, ""), "")
        named = _kind(pack, "").named_paths(pack)
        TomlTable(pack.settings, "", "").texts("keep")
        return named, never_ignored(pack)
    return named, ()


def _without_ignored(pack: Pack, where: str = "") -> Pack:
    return without_ignored(pack, _kind(pack, where).named_paths(pack))


def _kind(pack: Pack, where: str) -> PackKind:
    if pack.kind not in (names := kind_names()):
        top = TomlTable(pack.settings, "", f"{where}pack.toml")
        top.refuse("kind", " or ".join(f'"{name}"' for name in names))
    return kind_named(pack.kind)


def _without_keys(pack: Pack) -> Pack:
    def is_kept(path: str) -> bool:
        # A committed file among a project's tests is their data, as in a library that reads .env.
        top, _, inside = path.partition("/")
        is_data = pack.origin and top in ("fixture", "hidden") and is_test(inside)
        if is_data and not private.holds_credential(pack.files[path].content):
            return True
        return matches(path, pack.settings.get("keep", ()))

    return sifted_to(pack, *private.without_keys(pack.files, is_kept))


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
            exported = git.export(local, commit, exclude)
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
    with Faults(PackError) as faults:
        faults.read(None, _check_links, pack.files, where, pack.origin is not None)
        faults.read(None, _check_shape, pack.shape, where)
        _kind(pack, where).verify(pack, where)
    return pack


def _check_shape(shape: str, where: str) -> None:
    if shape:
        from assay import taxonomy

        try:
            taxonomy.get(shape)
        except InputError as error:
            raise PackError(f"{where}pack.toml: {error}") from None


def _check_links(files: Tree, where: str, trust_fixture: bool) -> None:
    faults = []
    for path, file in files.items():
        top = path.split("/")[0]
        if file.mode != "link" or (trust_fixture and top == "fixture"):
            continue
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.text or ""))
        first = target.split("/")[0]
        if first in ("", "..") or (top == "fixture" and first != top):
            faults.append(
                f"{where}{path} is a link that leads outside its folder. Put the file itself there."
            )
    if faults:
        raise PackError(*faults)


def packs_of_upload(data: bytes, repository: str = "") -> list[Pack]:
    """Every pack in anyone's zip of a folder of packs.

    The zip is not trusted to say which repository to open. A pack that does not hold its fixture,
    as a mined one does not, takes it from `repository`.
    """
    try:
        tree = from_upload(data)
    except TreeError as error:
        raise PackError(*error.faults) from None
    found = {posixpath.dirname(path) for path in tree if posixpath.basename(path) == "pack.toml"}
    folders = {""} if "" in found else {f for f in found if found.isdisjoint(parents_of(f))}
    if not folders:
        raise PackError("The zip holds no pack.toml. Zip the folder that holds the packs.")
    packs: dict[str, Pack] = {}
    opened = git.opened(repository) if repository else nullcontext()
    with opened as local, Faults(PackError) as faults:
        for folder in sorted(folders):
            files = subtree(tree, folder) if folder else tree
            pack = faults.read(None, _uploaded, files, folder, repository, local)
            if pack and packs.setdefault(pack.name, pack) is not pack:
                twice = f"Two packs are named {pack.name}. Rename one in its pack.toml."
                faults.errors.append(PackError(twice))
    return list(packs.values())


def _uploaded(files: Tree, folder: str, repository: str, local: Path | None) -> Pack:
    where = f"{folder}/" * bool(folder)

    def completed(pack: Pack) -> Pack:
        pack = _without_ignored(pack, where)
        if not pack.origin or pack.fixture:
            return pack
        if local is None:
            raise PackError(
                f"{pack.name} takes its code from the repository {pack.origin.repo}. Say where "
                "the server finds that, and choose the zip again."
            )
        commit, place = pack.origin.commit, str(local.expanduser().resolve())
        try:
            commit = git.full_sha(Path(place), commit)
        except (git.GitError, OSError):
            raise PackError(
                f"{pack.name} needs the commit {commit[:12]}, and {repository} is no "
                "repository that has it."
            ) from None
        with scratch_folder() as nowhere:
            pack = _with_repository(pack, Origin(place, commit), nowhere)
        return replace(pack, origin=Origin(repository, commit)) if git.is_url(repository) else pack

    try:
        return _loaded(files, where, completed)
    except TreeError as error:
        raise PackError(f"{where}{error}") from None
