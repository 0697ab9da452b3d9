"""Learning which cases a new pack's check must pass, by running it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import tomlkit

from packs import projects
from packs.hidden_checks import prepare
from packs.hidden_checks.case_names import steady, under_expected_names
from packs.hidden_checks.results import unique
from packs.hidden_checks.runner_config import as_checked
from packs.hidden_checks.runs import Run, run_check
from packs.loader import pack_of_files
from packs.manifest import PackError
from packs.pack import Pack
from packs.sandbox import Sandbox
from packs.tree import File, Tree

MOST_NAMED = 5


@dataclass(frozen=True)
class Learnt:
    """The pack with its `expected`, and the cases that a user might look for there in vain."""

    pack: Pack
    #: The hidden tests' own cases, with the cause, that the reference does not pass.
    unmet: tuple[str, ...] = ()
    #: Other cases that fail whatever an attempt does.
    broken: tuple[str, ...] = ()
    #: Cases whose name or result differed between runs.
    unsteady: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        causes = {
            "the fix itself does not pass them": self.unmet,
            "they fail for another reason": self.broken,
            "their name or result changes between runs": self.unsteady,
        }
        return [
            f"Not required, since {why}: {_some(names)}" for why, names in causes.items() if names
        ]


def learn_cases(pack: Pack, sandbox: Sandbox, runs: int = 2) -> Learnt:
    """Run the check, and write down the cases that a pass will need.

    With a reference, they are the cases that it passes. Without one, they are the hidden tests'
    cases and those that pass already. So a test that is broken for another reason fails nobody.
    Only a case that has the same result in each of `runs` runs is kept.
    """
    first = _run(pack, pack.reference or pack.fixture, sandbox)
    if first.missing_program:
        raise PackError(first.missing_program)
    failing = {n: case for n, case in first.cases.items() if case.status in ("failed", "error")}
    own = [name for name in failing if projects.comes_from(name, pack.hidden)]
    if not pack.reference and any(case.is_whole_file for case in failing.values()):
        return Learnt(pack)  # The cases in a file that cannot be loaded yet have no names to list.
    wanted = [*first.passed, *([] if pack.reference else own or failing)]
    renamed: set[str] = set()
    unsteady: set[str] = set()
    for _ in range(runs - 1 if wanted else 0):
        again = _run(pack, pack.reference or pack.fixture, sandbox).cases
        renamed |= {name for name in wanted if name not in again}
        again = under_expected_names(again, list(first.cases))
        unsteady |= {
            n for n in wanted if n not in again or again[n].status != first.cases[n].status
        }
    expected = unique(steady(n) if n in renamed else n for n in wanted if n not in unsteady)
    if pack.reference and expected:
        pack = _with_data_that_is_the_fix(pack, expected, sandbox)
    left = failing.keys() - wanted
    return Learnt(
        with_setting(pack, "check", "expected", sorted(expected)) if expected else pack,
        unmet=tuple(f"{name} ({failing[name].message})" for name in own if name in left),
        broken=tuple(sorted(left - set(own))),
        unsteady=tuple(sorted(unsteady)),
    )


def steady_before(
    pack: Pack, sandbox: Sandbox, runs: int, unsteady: Collection[str] = ()
) -> Learnt:
    """Run the check on the fixture, and stop requiring the cases that pass only at times.

    Raises `PackError` unless a required case fails in each of `runs` runs. `unsteady` are the
    cases already known to be so.
    """
    expected = list(pack.check.expected)
    always, ever = set(expected), set[str]()
    for _ in range(runs):
        cases = under_expected_names(_run(pack, pack.fixture, sandbox).cases, expected)
        failing = {n for n in expected if n not in cases or cases[n].status != "passed"}
        always, ever = always & failing, ever | failing
        if not always:
            flaky = sorted({*ever, *unsteady})
            named = f" Flaky: {_some(flaky)}" if flaky else ""
            raise PackError(f"No test fails every time before the change and passes after.{named}")
    steady_cases = [name for name in expected if name in always or name not in ever]
    pack = with_setting(pack, "check", "expected", steady_cases)
    return Learnt(pack, unsteady=tuple(sorted({*unsteady, *(ever - always)})))


def with_setting(pack: Pack, table: str, key: str, values: list[str]) -> Pack:
    """The pack with `key` set to `values` in pack.toml. An empty `table` is the top."""
    manifest: Any = tomlkit.parse(pack.files["pack.toml"].content)
    (manifest[table] if table else manifest)[key] = tomlkit.item(values).multiline(True)
    files = {**pack.files, "pack.toml": File(tomlkit.dumps(manifest).encode())}
    return pack_of_files(files, pack.origin)


def _run(pack: Pack, tree: Tree, sandbox: Sandbox) -> Run:
    return run_check(pack, as_checked(pack, tree)[0], sandbox, prepare(pack, sandbox))


def _with_data_that_is_the_fix(pack: Pack, expected: list[str], sandbox: Sandbox) -> Pack:
    """If the data that was taken for the tests' is all it takes to pass, it belongs to the fix."""
    data = {f"hidden/{p}" for p in pack.hidden if not (projects.is_test(p) or projects.is_code(p))}
    if not data:
        return pack
    cases = under_expected_names(_run(pack, pack.fixture, sandbox).cases, expected)
    if any(name not in cases or cases[name].status != "passed" for name in expected):
        return pack
    files = {
        path.replace("hidden", "reference", 1) if path in data else path: file
        for path, file in pack.files.items()
    }
    return pack_of_files(files, pack.origin)


def _some(names: Collection[str]) -> str:
    more = f", and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return f"{', '.join(list(names)[:MOST_NAMED])}{more}."
