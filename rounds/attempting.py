"""The job behind an attempt: a workspace, the loop, then the check."""

from functools import partial
from typing import Any

from assay.errors import InputError
from assay_site.jobs import Lease
from packs.hidden_checks import CheckError, CheckResult, check, prepare, run_command
from packs.pack import Pack
from packs.sandbox import Sandbox, SandboxError, sandbox_named
from packs.store import require_valid
from packs.tree import TreeError, scratch_folder
from rounds import calls
from rounds.agent.loop import Ending, replay, work
from rounds.agent.tools import Toolbox
from rounds.agent.transcript import Transcript, Turn
from rounds.agent.workspace import Workspace
from rounds.finish import record_ending
from rounds.models import Attempt, Call, Round
from rounds.outcomes import Outcome, Stop
from rounds.providers import Rejected, Reply, Request, parse_model


def perform(attempt: Attempt, lease: Lease) -> None:
    """After a crash it goes on from the stored turns, so that no answered call is paid twice."""
    attempt.round = Round.objects.select_related("version").get(pk=attempt.round_id)
    pack = attempt.round.version.load()
    try:
        sandbox = sandbox_named(attempt.round.sandbox)
        prepare(pack, sandbox)
        if not attempt.round.simulated:
            require_valid(attempt.round.version, since=attempt.round.created)
        fields = _attempt(attempt, lease, pack, sandbox)
    except (InputError, SandboxError) as error:
        fields = {"outcome": Outcome.CHECK_ERROR, "stop": Stop.FAULT, "check_error": str(error)}
    record_ending(attempt, lease, fields)


def _attempt(attempt: Attempt, lease: Lease, pack: Pack, sandbox: Sandbox) -> dict[str, Any]:
    with scratch_folder() as root:
        pack.lay_fixture(root)
        toolbox = Toolbox(
            Workspace(root),
            pack.tools,
            lambda command, seconds: run_command(pack, root, command, sandbox, seconds=seconds),
        )
        log = _transcript(attempt, lease, pack, toolbox)
        ending = work(parse_model(attempt.model), toolbox, log, partial(_ask, lease, log))
        fields = {"stop": ending.stop, "seconds": log.seconds, "provider_error": ending.error}
        try:
            changes = pack.changes_in(root)
        except TreeError as error:
            return fields | _verdict(
                CheckResult.crashed(f"Its files cannot be checked: {error}"), ending
            )
    if not changes:
        return fields | {"outcome": _without_artefact(ending, log)}
    verdict = _verdict(check(pack, changes, sandbox), ending)
    return fields | verdict | {"artefact": changes.to_bytes()}


def _transcript(attempt: Attempt, lease: Lease, pack: Pack, toolbox: Toolbox) -> Transcript:
    def store_results(turn: Turn) -> None:
        with lease.write(seconds=log.seconds, turns=len(log.turns)):
            calls.answer_to(lease, _key(len(log.turns))).update(results=turn.results)

    policy = attempt.round.policy
    earlier = [Turn(call.reply, call.results) for call in Call.objects.of(attempt).answered()]
    replay(earlier, toolbox, policy.wall_seconds)
    seconds = (attempt.seconds or 0.0) + sum(t.reply.seconds for t in earlier[attempt.turns :])
    log = Transcript(pack.brief, policy, earlier, seconds, store_results)
    return log


def _ask(lease: Lease, log: Transcript, request: Request, seconds: float) -> Reply:
    # However little time is left, only a silence as long as the whole ceiling is the provider's.
    key, silence = _key(len(log.turns) + 1), log.policy.wall_seconds
    try:
        return calls.ask_afresh(request, lease, key, seconds=seconds, silence=silence)
    except InputError as error:  # This worker lacks a key that the site had.
        raise Rejected(str(error), advice="Give the workers the same keys as the site.") from None


def _key(turn: int) -> str:
    return f"turn {turn}"


def _without_artefact(ending: Ending, log: Transcript) -> Outcome:
    if ending.stop.is_cut_off:
        return Outcome.TRANSPORT_ERROR
    return Outcome.NO_ARTEFACT if log.said_anything else Outcome.EMPTY_OUTPUT


def _verdict(result: CheckResult | CheckError, ending: Ending) -> dict[str, Any]:
    if isinstance(result, CheckError):
        return {"outcome": Outcome.CHECK_ERROR, "check_error": result.reason}
    # Work that its provider cut off enters no rate. If it passes, it can still be chosen.
    failed = Outcome.TRANSPORT_ERROR if ending.stop.is_cut_off else Outcome.FAIL
    return {"outcome": Outcome.PASS if result.passed else failed, "check_result": result.to_json()}
