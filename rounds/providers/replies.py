"""A model's answer, read from whichever dialect it came in."""

import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Any

from rounds.providers import fields
from rounds.providers.receipts import Receipt

#: Where a message keeps the parts of a reply as they came, under the name of their dialect.
NATIVE = "native"
# Those, Gemini's thought signatures and OpenRouter's reasoning blocks must go back unchanged.
ECHOED = (NATIVE, "reasoning_details", "extra_content", "reasoning_content")
CUT_SHORT = "length"
FILTERED = "content_filter"
#: Gemini adds its own reason, or gives that alone.
FILTER_REASONS = re.compile(r"content_filter|safety|recitation|prohibited|blocklist|spii", re.I)
BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    raw_arguments: str

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None when the model sent something other than a JSON object."""
        try:
            parsed = json.loads(self.raw_arguments or "{}")
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None


@dataclass(frozen=True)
class Reply:
    """`message` and `finish_reason` are as in Chat Completions, with an id on each tool call.

    `dropped` names the sampling settings that the provider refused or has no field for.
    `seconds` is the model's own time, without queues and pauses.
    """

    message: dict[str, Any]
    finish_reason: str = ""
    receipt: Receipt = Receipt()  # noqa: RUF009 (it is frozen)
    served_by: str = ""
    dropped: tuple[str, ...] = ()
    seconds: float = field(default=0.0, compare=False)

    @property
    def text(self) -> str:
        content = self.message.get("content")
        return fields.text(content) or fields.joined(content, "text")

    @property
    def refusal(self) -> str:
        return fields.text(self.message.get("refusal"))

    @property
    def reasoning(self) -> str:
        return fields.text(self.message.get("reasoning")) or fields.text(
            self.message.get("reasoning_content")
        )

    @property
    def tool_calls(self) -> list[ToolCall]:
        """Branch on these, not on `finish_reason`: Gemini has sent calls beside "stop"."""
        return [
            ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"])
            for call in self.message.get("tool_calls", ())
        ]

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.refusal.strip() or self.tool_calls)

    @property
    def is_cut_short(self) -> bool:
        return self.finish_reason == CUT_SHORT

    @property
    def is_filtered(self) -> bool:
        return bool(FILTER_REASONS.search(self.finish_reason)) and not self.is_malformed_call

    @property
    def thought_unseen(self) -> bool:
        """The receipt shows thinking of which the reply itself gave no sign."""
        receipt = self.receipt
        hidden = (receipt.output_tokens or 0) - (receipt.completion_tokens or 0)
        is_shown = self.reasoning or self.message.get(NATIVE)
        return bool(receipt.reasoning_tokens or hidden > 0) and not is_shown

    @property
    def is_malformed_call(self) -> bool:
        return "MALFORMED_FUNCTION_CALL" in self.finish_reason.upper()

    @property
    def spent(self) -> int:
        """Tokens to hold against a ceiling. If none were reported, the reply's size stands in."""
        if self.receipt.output_tokens is not None:
            return self.receipt.output_tokens
        written = self.text + self.reasoning + "".join(c.raw_arguments for c in self.tool_calls)
        return -(-len(written.encode()) // BYTES_PER_TOKEN)

    def echo(self) -> dict[str, Any]:
        """The assistant's turn, as it goes back in the next request."""
        turn: dict[str, Any] = {"role": "assistant", "content": self.text or self.refusal}
        turn |= {name: self.message[name] for name in ECHOED if self.message.get(name)}
        if calls := self.message.get("tool_calls"):
            turn["content"] = turn["content"] or None
            turn["tool_calls"] = [
                call if parsed.arguments else _without_arguments(call)
                for call, parsed in zip(calls, self.tool_calls, strict=True)
            ]
        return turn


def regular_message(message: dict[str, Any]) -> dict[str, Any]:
    """Give every tool call an id of its own, a name, and arguments as text."""
    calls = message.get("tool_calls")
    if not calls and isinstance(message.get("function_call"), dict):
        calls = [{"function": message["function_call"]}]
    regular: dict[str, dict[str, Any]] = {}
    for call in calls if isinstance(calls, list) else ():
        if not isinstance(call, dict) or not isinstance(function := call.get("function"), dict):
            continue
        call_id = fields.text(call.get("id"))
        if not call_id or call_id in regular:
            call_id = f"call_{secrets.token_hex(8)}"
        arguments = function.get("arguments") or ""
        regular[call_id] = call | {
            "id": call_id,
            "type": "function",
            "function": {
                "name": fields.text(function.get("name")),
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
    rest = {name: value for name, value in message.items() if name != "tool_calls"}
    return rest | ({"tool_calls": list(regular.values())} if regular else {})


def _without_arguments(call: dict[str, Any]) -> dict[str, Any]:
    # Ollama refuses a history that holds arguments it cannot parse.
    return call | {"function": call["function"] | {"arguments": "{}"}}
