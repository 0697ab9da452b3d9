"""The files of a new pack: a small example, a past bug fix, or an open bug with a failing test."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from packs import git, projects
from packs.changes import Changes
from packs.checking import prepare
from packs.checking.commands import missing_program, run_check
from packs.checking.runner_config import restored
from packs.manifest import FORMAT, TOOLS, PackError
from packs.pack import Origin, Pack, without_secrets
from packs.sandbox import Sandbox
from packs.tree import File, Tree, mode_of, nested, read_tree

EXAMPLE = Path(__file__).parent / "starter"
BUDGET = {"max_turns": 40, "max_tokens": 60_000, "wall_seconds": 900}
CLOSING = "Tests that you cannot see will check your change. The existing tests must still pass."
TRAILER = re.compile(r"(?im)^[\w-]+-(by|id|to):.*\n?")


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
    before, after = (without_secrets(git.export(repo, sha), {}) for sha in (parent, commit))
    named = list(_places(repo, wishes.tests))
    changes = Changes.between(before, after)
    is_test = {c.path: projects.is_test(c.path) or _is_under(c.path, named) for c in changes}
    hidden = {c.path: c.after for c in changes if c.after and is_test[c.path]}
    fix = [change for change in changes if not is_test[change.path]]
    if not hidden:
        raise PackError(
            f"{revision} adds or changes no test, so nothing would check an attempt. "
            "Choose a fix that came with one, or name its test file with --test."
        )
    if not fix:
        raise PackError(f"{revision} changes only tests, so it holds no fix to ask for.")
    message = TRAILER.sub(
        "", git.git(repo, "log", "-1", "--format=%B", commit).decode(errors="replace")
    )
    brief = wishes.brief or f"# {message.strip()}\n\n{CLOSING}\n"
    settings = _settings(wishes, Origin(str(repo), parent), before, hidden, brief)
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
    tree = git.export(repo, commit)
    settings = _settings(wishes, Origin(str(repo), commit), tree, hidden, brief)
    return _assembled(settings, brief, tree, hidden, {})


def uncommitted(repo: Path, pack: Pack) -> list[str]:
    """Tracked files whose changes are in neither the fixture nor the hidden tests."""
    listed = git.git(repo, "diff", "--name-only", "--no-relative", "-z", "HEAD").split(b"\0")[:-1]
    return [path for path in map(os.fsdecode, listed) if path not in pack.hidden]


def with_expected_cases(pack: Pack, sandbox: Sandbox) -> Pack:
    """Run the check and write down the cases that a pass will need.

    With a reference, they are the cases that it passes. Without one, they are the hidden tests'
    cases and those that pass already. So a test that is broken for another reason fails nobody.
    """
    tree = restored(pack, pack.reference or pack.fixture)[0]
    installed = prepare(pack, sandbox)
    run = run_check(pack, tree, sandbox, installed)
    if missing := missing_program(run):
        raise PackError(missing)
    expected = [name for name, case in run.cases.items() if case.status == "passed"]
    if not pack.reference:
        if any(case.is_whole_file for case in run.cases.values()):
            return pack  # The cases in a file that cannot be loaded yet have no names to list.
        failing = [name for name, case in run.cases.items() if case.status in ("failed", "error")]
        expected += [name for name in failing if projects.comes_from(name, pack.hidden)] or failing
    if not expected:
        return pack
    manifest: Any = tomlkit.parse(pack.files["pack.toml"].content)
    manifest["check"]["expected"] = tomlkit.item(sorted(expected)).multiline(True)
    files = {**pack.files, "pack.toml": File(tomlkit.dumps(manifest).encode())}
    return Pack.from_files(files, pack.origin)


def without_fixture(pack: Pack) -> Tree:
    """What goes in the pack's folder. The fixture stays in its repository."""
    return {path: file for path, file in pack.files.items() if not path.startswith("fixture/")}


def _settings(
    wishes: Wishes, origin: Origin, tree: Tree, hidden: Tree, brief: str
) -> dict[str, Any]:
    command = wishes.command or projects.test_command(tree, hidden)
    setup = projects.setup_command(tree, command) if wishes.setup is None else wishes.setup
    summary = next((line.lstrip("# ") for line in brief.splitlines() if line.strip()), "")
    fixture = {"repo": origin.repo, "commit": origin.commit} | ({"setup": setup} if setup else {})
    return {
        "format": FORMAT,
        "name": wishes.name,
        "version": "1",
        "task": {"summary": summary[:200], "tools": list(TOOLS)},
        "budget": BUDGET,
        "fixture": fixture,
        "check": {"command": command},
    }


def _assembled(settings: dict[str, Any], brief: str, tree: Tree, hidden: Tree, more: Tree) -> Pack:
    files = {"pack.toml": File(tomlkit.dumps(settings).encode()), "brief.md": File(brief.encode())}
    fixture = nested(without_secrets(tree, hidden), "fixture")
    return Pack.from_files({**files, **fixture, **nested(hidden, "hidden"), **more})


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
