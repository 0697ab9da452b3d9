"""The tool loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rounds.agent.tools import Toolbox
from rounds.agent.transcript import Transcript, Turn
from rounds.outcomes import Stop
from rounds.providers import ContextFull, DeadlinePassed, Model, ProviderError, Reply, Request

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
        request = Request(model, log.messages, toolbox.specifications, max_tokens=log.tokens_left)
        try:
            log.turns.append(Turn(ask(request, log.seconds_left)))
        except DeadlinePassed as error:
            return Ending(Stop.WALL_CLOCK, str(error))
        except ProviderError as error:
            is_own_doing = isinstance(error, ContextFull) and log.said_anything
            return Ending(Stop.CONTEXT if is_own_doing else Stop.PROVIDER, str(error))
        _use_tools(log.turns[-1], toolbox, log)
    return Ending(stop)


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
        turn.results.append(toolbox.use(call, log.seconds_left))
    if waiting:
        log.on_results(turn)
