"""One plain call: the prompt goes out as it is, and the reply is the output."""

from packs.cases import Prompt
from rounds.providers import Model, Request


def request(model: Model, prompt: Prompt, max_tokens: int) -> Request:
    """The one request. A round of many cases sends these as a batch, under one cap."""
    return Request(
        model, prompt.messages, max_tokens=max_tokens, inputs=prompt.inputs, **prompt.settings
    )
