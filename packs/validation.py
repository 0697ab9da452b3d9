"""Whether a pack's check can be believed: it fails the fixture and passes the reference."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from packs import briefs
from packs.changes import Changes
from packs.hidden_checks import CheckError, CheckResult, check
from packs.hidden_checks.commands import STATUS_ONLY, UNCONFIRMED, WHOLE_COMMAND
from packs.hidden_checks.results import clip
from packs.pack import Pack
from packs.sandbox import Sandbox

#: Findings of an earlier format came from checks with other rules, and vouch for nothing now.
FORMAT = 2
MISSING = re.compile(
    r"""No module named \\?['"]?(?P<python>[\w.]+)"""
    r"""|Cannot find (?:module|package) ['"](?P<node>[^./'"][^'"]*)"""
    r"|(?P<program>[\w.-]{1,100}): (?:command )?not found"
)

Tone = Literal["good", "warn", "bad", "unknown"]
Checked = CheckResult | CheckError


@dataclass(frozen=True, slots=True)
class Remark:
    """A sentence that anyone may read, and details that may quote the check."""

    tone: Tone
    sentence: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Findings:
    fixture_fails: bool | None
    reference_passes: bool | None
    findings: tuple[Remark, ...]

    @property
    def valid(self) -> bool:
        return not self.faults

    @property
    def faults(self) -> list[str]:
        return [finding.sentence for finding in self.findings if finding.tone == "bad"]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Findings":
        remarks = (Remark(f["tone"], f["sentence"], tuple(f["details"])) for f in data["findings"])
        return cls(data["fixture_fails"], data["reference_passes"], tuple(remarks))

    def with_brief_of(self, pack: Pack) -> "Findings":
        """For a pack that differs in its brief alone, which no check reads."""
        own = [f for f in self.findings if not f.sentence.startswith("Its brief")]
        if flags := briefs.open_flags(pack):
            sentence = f"Its brief is flagged, so `assay eval` leaves it out. {briefs.ACCEPT}"
            own.append(Remark("warn", sentence, flags))
        if writer := briefs.writer_of(pack):
            own.append(Remark("unknown", f"Its brief is model-written, by {writer}."))
        return replace(self, findings=tuple(own))

    def as_json(self) -> dict[str, Any]:
        return json.loads(json.dumps({"format": FORMAT, "valid": self.valid, **asdict(self)}))


def validate(pack: Pack, sandbox: Sandbox) -> Findings:
    """Run the check on the fixture and on the reference in `sandbox`, and say what that shows."""
    fixture = check(pack, Changes(), sandbox)
    reference = None
    if pack.reference and not (pack.setup and isinstance(fixture, CheckError)):
        reference = check(pack, Changes.between(pack.fixture, pack.reference), sandbox)
    return findings_of(pack, fixture, reference)


def findings_of(pack: Pack, fixture: Checked, reference: Checked | None) -> Findings:
    """What the check's results on the fixture and, if it was tried, the reference show."""
    passes = reference.passed if isinstance(reference, CheckResult) else None
    fails, about_fixture = _about_fixture(pack, fixture, reference_passes=bool(passes))
    findings = [
        about_fixture,
        _about_reference(pack, reference),
        *_cautions(pack, fixture, reference),
    ]
    return Findings(fails, passes, tuple(findings)).with_brief_of(pack)


def _about_fixture(
    pack: Pack, result: Checked, reference_passes: bool
) -> tuple[bool | None, Remark]:
    if isinstance(result, CheckError):
        return None, Remark("bad", "The check gives no verdict on the fixture.", (result.reason,))
    if result.passed:
        sentence = (
            "The untouched fixture passes, so a pass would show nothing. Add a case it fails."
        )
        return False, Remark("bad", sentence)
    # A reference that passes shows that everything needed is installed.
    if not reference_passes and (missing := _missing_dependency(pack, result)):
        sentence = (
            f"The untouched fixture fails for the wrong reason: {missing} is not installed. "
            "Install it with `setup` under [fixture]."
        )
        return None, Remark("bad", sentence, _details(result))
    if not reference_passes and re.search(r"no tests ran|no tests found|: file or dir", result.log):
        sentence = "The untouched fixture fails for the wrong reason: the command finds no tests."
        return None, Remark("bad", sentence, _details(result))
    return True, Remark("good", f"The untouched fixture fails{_score(result)}.", _details(result))


def _missing_dependency(pack: Pack, result: CheckResult) -> str:
    """A module or program that the failures miss, and that is not the attempt's to write."""
    own = {
        part.partition(".")[0]
        for path in pack.reference or pack.fixture
        for part in path.split("/")[:2]
    }
    said = [*(failure.problem for failure in result.failures), result.log]
    for found in MISSING.finditer("\n".join(said)):
        name = found["node"] or found["program"] or found["python"].partition(".")[0]
        is_asked_for = f"{name}.py" in pack.brief
        if not found["python"] or not (name in own or is_asked_for):
            return clip(name)
    return ""


def _about_reference(pack: Pack, result: Checked | None) -> Remark:
    if not pack.reference:
        sentence = "There is no reference solution, so nothing shows that the check can be passed."
        return Remark("unknown", sentence)
    if result is None:
        return Remark("unknown", "The reference solution was not tried.")
    if isinstance(result, CheckError):
        return Remark("bad", "The check gives no verdict on the reference.", (result.reason,))
    if not result.passed:
        return Remark("bad", f"The reference solution fails{_score(result)}.", _details(result))
    return Remark("good", f"The reference solution passes {_cases(result.total)}.")


def _cautions(pack: Pack, fixture: Checked, reference: Checked | None) -> Iterator[Remark]:
    if isinstance(fixture, CheckError):
        return
    best = reference if isinstance(reference, CheckResult) and reference.passed else None
    rows = (best or fixture).outcome
    if best and best.outcome_error:
        yield Remark("bad", "outcome.py gives no rows for the reference.", (best.outcome_error,))
    elif fixture.outcome_error.startswith("outcome.py"):
        yield Remark("warn", "outcome.py gives no rows for the fixture.", (fixture.outcome_error,))
    if best and rows and (wrong := tuple(row.label for row in rows.rows if row.wrong)):
        yield Remark("bad", "outcome.py marks rows wrong that the check passes.", wrong[:10])
    if best and UNCONFIRMED in best.flags:
        yield Remark("warn", UNCONFIRMED)
    if best and (flags := tuple(f for f in best.flags if f not in (STATUS_ONLY, UNCONFIRMED))):
        yield Remark("warn", "The reference changes test-runner configuration.", flags)
    if pack.check.command and rows and [row.label for row in rows.rows] == [WHOLE_COMMAND]:
        yield Remark(
            "warn",
            "The command reports no cases, so only its exit status counts, and the board has no "
            "rows. Have it write JUnit XML to {junit}.",
        )


def _cases(count: int) -> str:
    return "the one case" if count == 1 else f"all {count:,} cases"


def _score(result: CheckResult) -> str:
    failed = result.total - result.passed_count
    if failed == result.total:
        return f" {_cases(failed)}" if failed else ""
    return f" {failed:,} of {result.total:,} cases"


def _details(result: CheckResult) -> tuple[str, ...]:
    lines = [f"{failure.case}: {failure.problem}" for failure in result.failures[:5]]
    if len(result.failures) > len(lines):
        lines.append(f"and {len(result.failures) - len(lines):,} more")
    if result.log and (result.crash or result.failures[0].case == WHOLE_COMMAND):
        lines.append(clip(result.log[-1500:].strip()))
    return tuple(lines)
