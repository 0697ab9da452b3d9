"""Whether a past fix makes a pack: a test fails before it and passes after, three times running.

One run on each side rejects most commits. The third pair of runs is the pack's validation.
"""

import time
from collections.abc import Callable

from assay.errors import InputError
from packs import projects
from packs.changes import Changes
from packs.expectations import (
    differing,
    lasting_names,
    learn_cases,
    not_passed,
    run_on,
    some,
    with_data_as_fix,
    with_setting,
)
from packs.hidden_checks import CheckResult, check, prepare
from packs.hidden_checks.runs import CheckRun
from packs.manifest import PackError
from packs.near_tests import near_tests
from packs.pack import Pack
from packs.sandbox import Sandbox
from packs.validation import Checked, Findings, Remark, findings_of, validate

RUNS = 3
#: Tests that take this many times longer without the fix, and at least this long, are hanging.
PATIENCE, LEAST_SECONDS = 10, 60


#: The pack with the cases that a pass needs, the flaky cases left out, and its validation.
Proof = tuple[Pack, list[str], Findings]


def proven(pack: Pack, sandbox: Sandbox, narrow: bool) -> Proof:
    """Run the pack's tests before and after its fix.

    With `narrow`, its command becomes one that runs the tests near the fix. The first line of a
    `PackError` says why the pack is no good, in the same words for any commit. Details follow.
    """
    pack, after, before = _first_runs(pack, sandbox, narrow)
    if not after.cases:  # The command names no case, so only its verdicts can be compared.
        return pack, [], [_valid(pack, *_checked(pack, sandbox)) for _ in range(RUNS - 1)][-1]
    return _repeated(pack, sandbox, after, before)


def tried(
    pack: Pack, sandbox: Sandbox, tell: Callable[[str], None]
) -> tuple[Pack, list[str], Findings]:
    """For a pack that someone asked for by name, and keeps whatever comes of it.

    Returns the pack with its cases, notes on them, and its validation.
    """
    notes: list[str] = []
    tell("Running the tests twice, to learn their cases…")
    try:
        pack, notes = learn_cases(pack, sandbox)
        tell("Validating…")
        return pack, notes, validate(pack, sandbox)
    except InputError as error:
        fault = Remark("bad", f"The tests could not be run yet. {error}")
        return pack, notes, Findings(None, None, (fault,))


def _first_runs(pack: Pack, sandbox: Sandbox, narrow: bool) -> tuple[Pack, CheckRun, CheckRun]:
    """The pack, with a run after the fix and one before it, if those give reason to go on."""
    prepare(pack, sandbox)
    began = time.monotonic()
    if narrow:
        pack, after = near_tests(pack).first_run(sandbox)
    else:
        after = run_on(pack, pack.reference or pack.fixture, sandbox)
    patience = max(round(PATIENCE * (time.monotonic() - began), -1), LEAST_SECONDS)
    if after.missing_program:
        raise PackError(f"Its tests cannot be run.\n{after.missing_program}")
    if after.done.breach:
        raise PackError(f"Its tests go past the limit on {after.done.breach}.")
    failing = {n: case for n, case in after.cases.items() if case.status in ("failed", "error")}
    own = [name for name in failing if projects.comes_from(name, pack.hidden)]
    causes = some([f"{name} ({failing[name].message})" for name in own or failing])
    unmet = f"Its tests fail here even with the change.\n{causes if failing else after.log[-500:]}"
    if not after.passed and (failing or after.done.status):
        raise PackError(unmet.strip())
    hurried = with_setting(pack, "check", "seconds", int(min(patience, pack.check.seconds)))
    before = run_on(hurried, pack.fixture, sandbox)
    pack = hurried if before.done.timed_out else pack

    def shows_fix(run: CheckRun) -> bool:
        return bool(not_passed(run, after.passed)) if after.cases else run.done.status != 0

    if not shows_fix(before) and (moved := with_data_as_fix(pack)) is not pack:
        pack, before = moved, run_on(moved, moved.fixture, sandbox)
    if not shows_fix(before):
        skipped = [name for name, case in after.cases.items() if case.status == "skipped"]
        unseen = [name for name in skipped if projects.comes_from(name, pack.hidden)]
        more = f"\nThese are skipped here: {some(unseen)}" if unseen else ""
        raise PackError(unmet if own else f"Its tests pass before the change too.{more}")
    return pack, after, before


def _repeated(pack: Pack, sandbox: Sandbox, after: CheckRun, before: CheckRun) -> Proof:
    again = run_on(pack, pack.reference or pack.fixture, sandbox)
    flaky = differing(after, again)
    expected = lasting_names([name for name in after.passed if name not in flaky], again)
    fixed = not_passed(before, expected)
    flaky |= fixed ^ not_passed(run_on(pack, pack.fixture, sandbox), expected)
    for _ in range(RUNS):  # A case that proves flaky only now is left out, and the rest validated.
        if not fixed - flaky:
            break
        expected = sorted(set(expected) - flaky)
        pack = with_setting(pack, "check", "expected", expected)
        fixture, reference = _checked(pack, sandbox)
        wavering: set[str] = set()
        if isinstance(fixture, CheckResult) and isinstance(reference, CheckResult):
            wavering = (_failed(fixture) ^ fixed | _failed(reference)) & set(expected)
        if not wavering:
            return pack, sorted(flaky), _valid(pack, fixture, reference)
        flaky |= wavering
    raise PackError(f"Its tests are flaky.\n{some(sorted(flaky))}")


def _failed(result: CheckResult) -> set[str]:
    return {failure.case for failure in result.failures}


def _checked(pack: Pack, sandbox: Sandbox) -> tuple[Checked, Checked]:
    fix = Changes.between(pack.fixture, pack.reference or pack.fixture)
    return check(pack, Changes(), sandbox), check(pack, fix, sandbox)


def _valid(pack: Pack, fixture: Checked, reference: Checked) -> Findings:
    found = findings_of(pack, fixture, reference)
    if bad := [f for f in found.findings if f.tone == "bad"]:
        said = (line for finding in bad for line in (finding.sentence, *finding.details))
        raise PackError("\n".join(["It fails validation.", *said]))
    return found
