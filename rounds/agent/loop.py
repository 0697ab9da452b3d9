"""The tool loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic

from rounds.agent.tools import Toolbox
from rounds.agent.transcript import Transcript, Turn
from rounds.outcomes import Stop
from rounds.providers import (
    ContextFull,
    DeadlinePassed,
    Filtered,
    Model,
    ProviderError,
    Reply,
    Request,
    SetupFault,
)

Ask = Callable[[Request, float], Reply]


@dataclass(frozen=True)
class Ending:
    stop: Stop
    error: str = ""


def work(model: Model, toolbox: Toolbox, log: Transcript, ask: Ask) -> Ending:
    """`ask` records each reply before it returns: a crash must not lose a billed receipt."""
    if log.turns:
        _use_tools(log.turns[-1], toolbox, log)
    while (stop := log.stop()) is None:
        request = Request(
            model,
            log.messages,
            toolbox.specifications,
            max_tokens=log.tokens_left,
            read_before=log.read_before,
        )
        try:
            log.add(ask(request, log.seconds_left))
        except DeadlinePassed:
            log.seconds = log.policy.wall_seconds
            return Ending(Stop.WALL_CLOCK)
        except ProviderError as error:
            return Ending(_stop_for(error, log), str(error))
        _use_tools(log.turns[-1], toolbox, log)
    return Ending(stop)


def _stop_for(error: ProviderError, log: Transcript) -> Stop:
    if isinstance(error, Filtered):
        return Stop.FILTER
    if isinstance(error, SetupFault):
        return Stop.SETUP
    return Stop.CONTEXT if isinstance(error, ContextFull) and log.said_anything else Stop.PROVIDER


def replay(turns: Iterable[Turn], toolbox: Toolbox, seconds: float) -> None:
    """Bring a fresh workspace to where an interrupted attempt left off, with no model call."""
    for turn in turns:
        for call in turn.reply.tool_calls[: len(turn.results)]:
            toolbox.use(call, seconds)


def _use_tools(turn: Turn, toolbox: Toolbox, log: Transcript) -> None:
    waiting = turn.reply.tool_calls[len(turn.results) :]
    for call in waiting:
        if log.seconds_left <= 0:
            break
        began = monotonic()
        turn.results.append(toolbox.use(call, log.seconds_left))
        log.seconds += monotonic() - began
    if waiting:
        log.on_results(turn)
