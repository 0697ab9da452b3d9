"""One question to a model, and how it is spelled for each provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rounds.providers.catalogue import Model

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

    def settings_missing_from(self, sent: "Request") -> tuple[str, ...]:
        return tuple(name for name in SAMPLING if getattr(self, name) != getattr(sent, name))

    def body(self, limit_field: str) -> dict[str, Any]:
        # `tool_choice` is never sent: Ollama ignores it and some Claude models refuse it.
        body = {
            "model": self.model.name,
            "messages": list(self.messages),
            "tools": list(self.tools) or None,
            limit_field: self.max_tokens,
            **{name: getattr(self, name) for name in SAMPLING},
        }
        if self.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": self.schema},
            }
            if self.model.provider == "openrouter":
                body["provider"] = {"require_parameters": True}
        return {name: value for name, value in body.items() if value is not None}
