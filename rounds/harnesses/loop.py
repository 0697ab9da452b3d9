"""Assay's own tool loop."""

from collections.abc import Sequence
from time import monotonic

from packs.hidden_checks import run_command
from rounds.harnesses.meter import Exchange, Meter
from rounds.harnesses.protocol import Ending, Task
from rounds.harnesses.tools import DONE, Toolbox
from rounds.harnesses.workspace import Workspace
from rounds.outcomes import Stop
from rounds.providers import Message, Model, Request

INSTRUCTIONS = (
    "Do the task by changing the files in your workspace with the tools. Only those files count: "
    "code in a reply is not seen. Paths are relative to the workspace. Call done when finished."
)
MALFORMED = "Your tool call was malformed and did not run. Send it again."


class ToolLoop:
    def identify(self, model: Model) -> str:
        return "loop"

    def work(self, task: Task, meter: Meter) -> Ending:
        toolbox, turns = _toolbox(task), meter.turns
        for turn in turns:  # Bring the fresh workspace to where a crash left it.
            for call in turn.reply.tool_calls[: len(turn.results)]:
                toolbox.use(call, meter.round.wall_seconds)
        opening = [{"role": "system", "content": INSTRUCTIONS}, *task.prompt.messages]
        while True:
            if turns:
                _use_tools(turns[-1], toolbox, meter)
                if meter.tokens_left >= 0 and (stop := _own_ending(turns)):
                    return Ending(stop)
            messages = opening + [message for turn in turns for message in _messages(turn)]
            read = turns[-1].reply.receipt.prompt_tokens if turns else None
            meter.ask(Request(task.model, messages, toolbox.specifications, read_before=read))


def _toolbox(task: Task) -> Toolbox:
    pack, root, sandbox = task.pack, task.root, task.sandbox
    return Toolbox(
        Workspace(root),
        pack.tools,
        lambda command, seconds: run_command(pack, root, command, sandbox, seconds=seconds),
    )


def _use_tools(turn: Exchange, toolbox: Toolbox, meter: Meter) -> None:
    waiting = turn.reply.tool_calls[len(turn.results) :]
    for call in waiting:
        if meter.seconds_left <= 0:
            break
        began = monotonic()
        turn.results.append(toolbox.use(call, meter.seconds_left))
        meter.seconds += monotonic() - began
    if waiting:
        meter.save()


def _messages(turn: Exchange) -> list[Message]:
    if turn.reply.is_empty:  # Providers refuse an assistant's turn with nothing in it.
        return [{"role": "user", "content": MALFORMED}] if turn.reply.is_malformed_call else []
    return [turn.reply.echo()] + [
        {"role": "tool", "tool_call_id": call.id, "content": result}
        for call, result in zip(turn.reply.tool_calls, turn.results, strict=False)
    ]


def _own_ending(turns: Sequence[Exchange]) -> Stop | None:
    reply = turns[-1].reply
    if calls := reply.tool_calls:
        ran = calls[: len(turns[-1].results)]
        return Stop.FINISHED if any(call.name == DONE for call in ran) else None
    if reply.is_cut_short:
        return Stop.TOKENS
    if turns[-1].is_blank:  # It is worth one more try, which costs no turn.
        return Stop.FINISHED if len(turns) > 1 and turns[-2].is_blank else None
    return None if reply.is_empty and reply.is_malformed_call else Stop.FINISHED
