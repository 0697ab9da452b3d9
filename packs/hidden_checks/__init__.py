"""Running a pack's hidden check on an attempt's changes."""

from packs.changes import Changes
from packs.hidden_checks.commands import check_with_command
from packs.hidden_checks.results import CheckError, CheckResult, Failure, OutcomeTable, Row, clip
from packs.hidden_checks.runs import run_command
from packs.hidden_checks.scripts import check_with_scripts
from packs.hidden_checks.setup import SetupError, prepare
from packs.pack import Pack
from packs.sandbox import Sandbox, SandboxError


def check(pack: Pack, changes: Changes, sandbox: Sandbox) -> CheckResult | CheckError:
    """Check a fresh copy of the fixture with `changes` made to it."""
    run = check_with_command if pack.check.command else check_with_scripts
    try:
        return run(pack, changes.applied_to(pack.fixture), sandbox)
    except (SetupError, SandboxError, OSError) as error:
        return CheckError(clip(str(error)))
