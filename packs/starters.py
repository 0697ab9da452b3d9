"""The files of a new pack: a small example, a past bug fix, or an open bug with a failing test."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from packs import briefs, git, history, private, project_commands, projects
from packs.changes import Changes
from packs.expectations import with_setting
from packs.loader import pack_of_files, without_answers
from packs.manifest import FORMAT, TOOLS, PackError
from packs.pack import Origin, Pack
from packs.tree import File, Tree, mode_of, nested, read_tree, write_tree

EXAMPLE = Path(__file__).parent / "starter"
BUDGET = {"max_turns": 40, "max_tokens": 60_000, "wall_seconds": 900}


@dataclass(frozen=True)
class Wishes:
    """What the user said. Whatever is None is worked out from the repository."""

    name: str
    repo: Path
    tests: Sequence[Path] = ()
    command: str | None = None
    setup: str | None = None
    brief: str | None = None


def example(name: str) -> Tree:
    """The files of the example pack, under this name."""
    files = read_tree(EXAMPLE)
    manifest = tomlkit.parse(files["pack.toml"].content)
    manifest["name"] = name
    return files | {"pack.toml": File(tomlkit.dumps(manifest).encode())}


def from_commit(wishes: Wishes, revision: str) -> Pack:
    """The commit's parent is the fixture, its tests the check, and the rest the reference."""
    repo = git.top_folder(wishes.repo)
    commit = git.full_sha(repo, revision)
    try:
        parent = git.full_sha(repo, f"{commit}^")
    except git.GitError:
        raise PackError(f"{revision} has no parent here, so nothing came before the fix.") from None
    exports = [git.export(repo, sha) for sha in (parent, commit)]
    missing = sorted({path for export in exports for path in export.missing})
    before, after = (without_answers(export.files, {}, missing) for export in exports)
    named = list(_places(repo, wishes.tests))
    changes = Changes.between(before, after)
    is_test = {c.path: projects.is_test(c.path) or _is_under(c.path, named) for c in changes}
    data = projects.data_of_tests((c.path for c in changes if c.after), after)
    if any(is_test.values()) and not all(is_test[c.path] or c.path in data for c in changes):
        is_test |= dict.fromkeys(data, True)
    hidden = {c.path: c.after for c in changes if c.after and is_test[c.path]}
    fix = [change for change in changes if not is_test[change.path]]
    if not hidden:
        raise PackError(
            f"{revision} adds or changes no test, so nothing would check an attempt. "
            "Choose a fix that came with one (--test names a test file that it lacks)."
        )
    if not fix:
        raise PackError(f"{revision} changes only tests, so it holds no fix to ask for.")
    brief = wishes.brief or briefs.drafted(history.message(repo, commit), before, after, hidden)
    # Go builds a package's tests together, so one that the commit moved would stand twice.
    moved = [c.path for c in changes if c.after is None and c.path.endswith("_test.go")]
    settings = _settings(wishes, Origin(str(repo), parent), before, hidden, brief, missing + moved)
    settings["history"] = {"commit": commit, "date": history.day(repo, commit)}
    if deleted := [change.path for change in fix if change.after is None]:
        settings["reference"] = {"deleted": deleted}
    reference = nested({change.path: change.after for change in fix if change.after}, "reference")
    return _assembled(settings, brief, before, hidden, reference)


def from_failing_test(wishes: Wishes, brief: str) -> Pack:
    """The last commit is the fixture, and the tests, as they are on disk, the check."""
    repo = git.top_folder(wishes.repo)
    commit = git.full_sha(repo, "HEAD")
    hidden: dict[str, File] = {}
    for path, source in _places(repo, wishes.tests).items():
        if source.is_dir():
            hidden |= nested(read_tree(source), path)
        elif source.is_file():
            hidden[path] = File(source.read_bytes(), mode_of(source.stat().st_mode))
        else:
            raise PackError(f"{source} does not exist. Name the failing test with --test.")
    export = git.export(repo, commit)
    origin = Origin(str(repo), commit)
    settings = _settings(wishes, origin, export.files, hidden, brief, export.missing)
    return _assembled(settings, brief, export.files, hidden, {})


def uncommitted(repo: Path, pack: Pack) -> list[str]:
    """Tracked files whose changes are in neither the fixture nor the hidden tests."""
    listed = git.git(repo, "diff", "--name-only", "--no-relative", "-z", "HEAD").split(b"\0")[:-1]
    return [path for path in map(os.fsdecode, listed) if path not in pack.hidden]


def without_fixture(pack: Pack) -> Tree:
    """What goes in the pack's folder. The fixture stays in its repository."""
    return {path: file for path, file in pack.files.items() if not path.startswith("fixture/")}


def write(pack: Pack, folder: Path) -> None:
    """Write the folder of a pack that was made from a repository."""
    write_tree(without_fixture(pack), folder)
    # These files come from the repository, even where its .gitignore would rule them out.
    if ignored := private.read_unignored(folder, (), ())[1]:
        write_tree(without_fixture(with_setting(pack, "", "keep", ignored)), folder)


def _settings(
    wishes: Wishes, origin: Origin, tree: Tree, hidden: Tree, brief: str, exclude: list[str]
) -> dict[str, Any]:
    try:
        command = wishes.command or project_commands.test_command(tree, hidden)
        setup = (
            project_commands.setup_command(tree, command) if wishes.setup is None else wishes.setup
        )
    except (AttributeError, TypeError):
        raise PackError(
            "The project's pyproject.toml or package.json holds a value of the wrong kind. Give "
            "the test and set-up commands (--command, --setup)."
        ) from None
    fixture = {"repo": origin.repo, "commit": origin.commit, "exclude": exclude, "setup": setup}
    return {
        "format": FORMAT,
        "name": wishes.name,
        "version": "1",
        "task": {"summary": briefs.summary(brief), "tools": list(TOOLS)},
        "budget": BUDGET,
        "fixture": {key: value for key, value in fixture.items() if value},
        "check": {"command": command},
    }


def _assembled(settings: dict[str, Any], brief: str, tree: Tree, hidden: Tree, more: Tree) -> Pack:
    files = {"pack.toml": File(tomlkit.dumps(settings).encode()), "brief.md": File(brief.encode())}
    fixture = nested(
        without_answers(tree, hidden, settings["fixture"].get("exclude", ())), "fixture"
    )
    return pack_of_files({**files, **fixture, **nested(hidden, "hidden"), **more})


def _places(repo: Path, paths: Sequence[Path]) -> dict[str, Path]:
    """Where in the tree each test goes, and where it is now."""
    places = {}
    for path in paths:
        source = (repo / path if (repo / path).exists() or not path.exists() else path).resolve()
        if repo.is_relative_to(source):
            raise PackError(f"{path} is not a test. Name a test file, or a folder of them.")
        if source.is_relative_to(repo):
            places[source.relative_to(repo).as_posix()] = source
        else:  # One written outside the repository goes where the project keeps its own.
            folder = next((f"{name}/" for name in ("tests", "test") if (repo / name).is_dir()), "")
            places[folder + source.name] = source
    return places


def _is_under(path: str, places: Sequence[str]) -> bool:
    return any(path == place or path.startswith(f"{place}/") for place in places)
