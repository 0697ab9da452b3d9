"""One question to a model. Messages and tools are spelled as Chat Completions spells them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rounds.providers.catalogue import Endpoint, Model

Message = dict[str, Any]
SAMPLING = ("temperature", "top_p", "seed", "reasoning_effort")


@dataclass(frozen=True)
class Request:
    """A setting left as None is not sent.

    `schema` asks for JSON in strict mode, so each of its objects must require all its properties
    and set `additionalProperties` to false. Not every provider enforces it: check the reply.
    """

    model: Model
    messages: Sequence[Message]
    tools: Sequence[Mapping[str, Any]] = ()
    max_tokens: int | None = None
    schema: Mapping[str, Any] | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    #: The cells that the messages were made from. Only a user's own application is sent them.
    inputs: Mapping[str, str] = field(default_factory=dict)
    #: The prompt tokens reported for this conversation's previous request.
    read_before: int | None = None
    #: Settings and fields of the body that the provider has refused.
    omit: frozenset[str] = frozenset()
    #: Where it goes, if the caller has just looked that up.
    endpoint: Endpoint | None = field(default=None, repr=False, compare=False)

    @property
    def effort(self) -> str | None:
        """The effort in the model's name, which is never left out, or else the setting."""
        setting = None if "reasoning_effort" in self.omit else self.reasoning_effort
        return self.model.effort or setting
