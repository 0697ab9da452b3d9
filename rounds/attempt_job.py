"""The job behind an attempt: a workspace, its harness, then the check."""

from typing import Any

from assay.errors import InputError
from assay_site.jobs import Lease
from packs.hidden_checks import CheckError, CheckResult, check, prepare
from packs.kinds import kind_named
from packs.pack import Pack
from packs.sandbox import Sandbox, SandboxError, sandbox_named
from packs.store import require_valid
from packs.tree import TreeError, scratch_folder
from rounds.finish import record_ending
from rounds.harnesses import harness_named
from rounds.harnesses.meter import CeilingReached, Meter
from rounds.harnesses.protocol import Ending, Task
from rounds.models import Attempt, Round
from rounds.outcomes import Outcome, Stop
from rounds.providers import ProviderError, parse_model


def perform(attempt: Attempt, lease: Lease) -> None:
    """After a crash it goes on from the stored turns, so that no answered call is paid twice."""
    attempt.round = Round.objects.select_related("version").get(pk=attempt.round_id)
    pack = attempt.round.version.load()
    try:
        sandbox = sandbox_named(attempt.round.sandbox)
        prepare(pack, sandbox)
        if not attempt.round.simulated:
            require_valid(attempt.round.version, since=attempt.round.created)
        fields = _attempt(attempt, Meter(attempt, lease), pack, sandbox)
    except (InputError, SandboxError) as error:
        fields = _our_fault(Ending(Stop.FAULT, str(error)))
    record_ending(attempt, lease, fields)


def _attempt(attempt: Attempt, meter: Meter, pack: Pack, sandbox: Sandbox) -> dict[str, Any]:
    cases = kind_named(pack.kind).cases(attempt.round.version)
    (case,) = cases.read(cases.numbers())
    with scratch_folder() as root:
        pack.lay_fixture(root)
        task = Task(parse_model(attempt.model), case.prompts[""], pack, root, sandbox)
        try:
            ending = harness_named(attempt.harness).work(task, meter)
        except CeilingReached as ceiling:
            ending = Ending(ceiling.stop)
        except ProviderError as error:
            ending = Ending(meter.stop_for(error), str(error))
        if ending.stop in (Stop.FAULT, Stop.INTERRUPTED):
            return _our_fault(ending)
        fields = {"stop": ending.stop, "seconds": meter.seconds, "provider_error": ending.error}
        try:
            changes = pack.changes_in(root)
        except TreeError as error:
            return fields | _verdict(
                CheckResult.crashed(f"Its files cannot be checked: {error}"), ending
            )
    if not changes:
        return fields | {"outcome": _without_artefact(ending, meter)}
    verdict = _verdict(check(pack, changes, sandbox), ending)
    return fields | verdict | {"artefact": changes.to_bytes()}


def _our_fault(ending: Ending) -> dict[str, Any]:
    return {"outcome": Outcome.CHECK_ERROR, "stop": ending.stop, "check_error": ending.error}


def _without_artefact(ending: Ending, meter: Meter) -> Outcome:
    if ending.stop.is_cut_off:
        return Outcome.TRANSPORT_ERROR
    return Outcome.NO_ARTEFACT if meter.said_anything else Outcome.EMPTY_OUTPUT


def _verdict(result: CheckResult | CheckError, ending: Ending) -> dict[str, Any]:
    if isinstance(result, CheckError):
        return {"outcome": Outcome.CHECK_ERROR, "check_error": result.reason}
    # Work that its provider cut off enters no rate. If it passes, it can still be chosen.
    failed = Outcome.TRANSPORT_ERROR if ending.stop.is_cut_off else Outcome.FAIL
    return {"outcome": Outcome.PASS if result.passed else failed, "check_result": result.to_json()}
