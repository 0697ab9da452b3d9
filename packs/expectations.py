"""Learning which cases a new pack's check must pass, by running it."""

from collections.abc import Collection, Sequence
from typing import Any

import tomlkit

from packs import projects
from packs.hidden_checks.case_names import steady, under_expected_names
from packs.hidden_checks.results import unique
from packs.hidden_checks.runner_config import as_checked
from packs.hidden_checks.runs import CheckRun, run_check
from packs.loader import pack_of_files
from packs.manifest import PackError
from packs.pack import Pack
from packs.sandbox import Sandbox
from packs.tree import File, Tree

MOST_NAMED = 5


def learn_cases(pack: Pack, sandbox: Sandbox) -> tuple[Pack, list[str]]:
    """Run the check twice, and write down the cases that a pass will need.

    With a reference, they are the cases that it passes. Without one, they are the hidden tests'
    cases and those that pass already. So a test that is broken for another reason fails nobody.
    Only a case that has the same result in both runs is kept.

    Returns the pack with its `expected`, and notes on the cases that are not among those.
    """
    first = run_on(pack, pack.reference or pack.fixture, sandbox)
    if first.missing_program:
        raise PackError(first.missing_program)
    failing = {n: case for n, case in first.cases.items() if case.status in ("failed", "error")}
    own = [name for name in failing if projects.comes_from(name, pack.hidden)]
    if not pack.reference and any(case.is_whole_file for case in failing.values()):
        return pack, []  # The cases in a file that cannot be loaded yet have no names to list.
    wanted = [*first.passed, *([] if pack.reference else own or failing)]
    second = run_on(pack, pack.reference or pack.fixture, sandbox) if wanted else first
    unsteady = differing(first, second) & set(wanted)
    expected = lasting_names([name for name in wanted if name not in unsteady], second)
    if pack.reference and expected and (moved := with_data_as_fix(pack)) is not pack:
        # If the data that was taken for the tests' is all it takes to pass, it belongs to the fix.
        pack = pack if not_passed(run_on(pack, pack.fixture, sandbox), expected) else moved
    left = failing.keys() - wanted
    unmet = [f"{name} ({failing[name].message})" for name in own if name in left]
    causes = {
        "the fix itself does not pass them": unmet,
        "they fail for another reason": sorted(left - set(own)),
        "their name or result changes between runs": sorted(unsteady),
    }
    notes = [f"Not required, since {why}: {some(names)}" for why, names in causes.items() if names]
    return with_setting(pack, "check", "expected", sorted(expected)) if expected else pack, notes


def run_on(pack: Pack, tree: Tree, sandbox: Sandbox, extra: Tree | None = None) -> CheckRun:
    """One run of the pack's test command on `tree`, as an attempt that left it would be checked."""
    return run_check(pack, as_checked(pack, tree)[0], sandbox, extra)


def differing(first: CheckRun, second: CheckRun) -> set[str]:
    """The cases of `first` that `second` lacks, or gives another result."""
    again = under_expected_names(second.cases, list(first.cases))
    return {
        n for n, case in first.cases.items() if n not in again or again[n].status != case.status
    }


def lasting_names(names: Sequence[str], second: CheckRun) -> list[str]:
    """The names for `expected`: one that the `second` run spelt otherwise has `*` in that part."""
    return unique(name if name in second.cases else steady(name) for name in names)


def not_passed(run: CheckRun, names: Sequence[str]) -> set[str]:
    """Those of `names` that the run does not report as passed."""
    cases = under_expected_names(run.cases, names)
    return {name for name in names if name not in cases or cases[name].status != "passed"}


def with_setting(pack: Pack, table: str, key: str, value: object) -> Pack:
    """The pack with `key` set to `value` in pack.toml. An empty `table` is the top."""
    manifest: Any = tomlkit.parse(pack.files["pack.toml"].content.decode("utf-8-sig"))
    item = (
        tomlkit.item([str(v) for v in value]).multiline(True) if isinstance(value, list) else value
    )
    (manifest.setdefault(table, {}) if table else manifest)[key] = item
    files = {**pack.files, "pack.toml": File(tomlkit.dumps(manifest).encode())}
    return pack_of_files(files, pack.origin)


def with_data_as_fix(pack: Pack) -> Pack:
    """The pack with its hidden data files moved to the reference, or itself if it has none."""
    data = {f"hidden/{p}" for p in pack.hidden if not (projects.is_test(p) or projects.is_code(p))}
    files = {
        path.replace("hidden", "reference", 1) if path in data else path: file
        for path, file in pack.files.items()
    }
    return pack_of_files(files, pack.origin) if data else pack


def some(names: Collection[str]) -> str:
    """The first few of `names`, as the end of a sentence."""
    more = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return f"{', '.join(list(names)[:MOST_NAMED])}{more}."
