"""What a provider says a call used. Nothing in a receipt is estimated."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

from assay.figures import dollars, tokens

LARGEST_COUNT = 2**31 - 1


@dataclass(frozen=True)
class Receipt:
    """`None` is "not reported". Cached tokens are part of the prompt's, never added to them.

    `output_tokens` is what counts against a ceiling: the completion with its reasoning, once.
    """

    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @classmethod
    def from_usage(cls, usage: Any) -> "Receipt":
        prompt = _count(usage, "prompt_tokens")
        completion = _count(usage, "completion_tokens")
        reasoning = _count(usage, "completion_tokens_details", "reasoning_tokens")
        return cls(
            prompt_tokens=prompt,
            cached_tokens=_count(usage, "prompt_tokens_details", "cached_tokens"),
            completion_tokens=completion,
            reasoning_tokens=reasoning,
            output_tokens=_output(prompt, completion, reasoning, _count(usage, "total_tokens")),
            cost=_number(usage, "cost"),
        )

    @classmethod
    def total(cls, receipts: Iterable["Receipt"]) -> "Receipt":
        """Token counts add up as far as they were reported. One unknown cost makes the sum so."""
        receipts = list(receipts)
        sums: dict[str, Any] = {}
        for name in (field.name for field in fields(cls)):
            known = [value for r in receipts if (value := getattr(r, name)) is not None]
            if name == "cost":
                whole = known and len(known) == len(receipts)
                sums[name] = round(math.fsum(known), 12) if whole else None
            else:
                sums[name] = sum(known) if known else None
        return cls(**sums)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def text(self) -> str:
        """Its tokens and cost in a line, for pages and the terminal alike."""
        read, written = tokens(self.prompt_tokens), tokens(self.output_tokens)
        return f"Tokens: {read} in, {written} out. Cost: {dollars(self.cost)}."


def _output(
    prompt: int | None, completion: int | None, reasoning: int | None, total: int | None
) -> int | None:
    # Gemini leaves thinking out of the completion and shows it only in the total.
    if total is not None and prompt is not None:
        return max(completion or 0, total - prompt, reasoning or 0)
    # More reasoning than completion can only mean that the one is not inside the other.
    if reasoning is not None and reasoning > (completion or 0):
        return reasoning + (completion or 0)
    return completion


def _number(usage: Any, *path: str) -> float | None:
    value = usage
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if type(value) in (int, float) and 0 <= value <= LARGEST_COUNT else None


def _count(usage: Any, *path: str) -> int | None:
    value = _number(usage, *path)
    return None if value is None else int(value)
