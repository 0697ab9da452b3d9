"""One plain call: the prompt goes out as it is, and the reply is the output."""

from packs.cases import Prompt
from rounds.harnesses.meter import Meter
from rounds.harnesses.protocol import Ending, Task
from rounds.outcomes import Stop
from rounds.providers import Model, Request


class PlainCall:
    in_workspace = False

    def identify(self, model: Model) -> str:
        return "call"

    def work(self, task: Task, meter: Meter) -> Ending:
        reply = meter.turns[0].reply if meter.turns else meter.ask(request(task.model, task.prompt))
        return Ending(Stop.TOKENS if reply.is_cut_short else Stop.FINISHED)


def request(model: Model, prompt: Prompt, max_tokens: int | None = None) -> Request:
    """The one request. A round of many cases sends these as a batch, under one cap."""
    return Request(
        model, prompt.messages, max_tokens=max_tokens, inputs=prompt.inputs, **prompt.settings
    )
