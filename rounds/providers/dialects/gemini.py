"""Gemini's own API. Assay only reads it, for an agent that speaks nothing else."""

from assay.results import Json
from rounds.providers.fields import first, joined, objects, text
from rounds.providers.receipts import Receipt
from rounds.providers.replies import CUT_SHORT, Reply, regular_message

FINISH_REASONS = {"STOP": "stop", "MAX_TOKENS": CUT_SHORT}


class GeminiStream:
    """Each event has the shape of a whole reply, with the next of its parts."""

    is_thinking = False

    def __init__(self) -> None:
        self.has_ended = False
        self._top: Json = {}
        self._parts: list[Json] = []
        self._reason = ""

    def add(self, event: Json) -> bool:
        self._top |= event
        self._parts += (parts := _parts(event))
        self._reason = _reason(event) or self._reason
        self.has_ended = bool(self._reason or self._top.get("error"))
        return bool(parts)

    def body(self) -> Json:
        candidate = {"content": {"parts": self._parts}, "finishReason": self._reason}
        return self._top | {"candidates": [candidate]}


class Gemini:
    stream = GeminiStream

    def headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def decode(self, body: Json) -> tuple[Reply, object]:
        parts, reason = _parts(body), _reason(body)
        calls = [first(part["functionCall"]) for part in parts if "functionCall" in part]
        message = {
            "role": "assistant",
            "content": joined([part for part in parts if not part.get("thought")], "text"),
            "reasoning": joined([part for part in parts if part.get("thought")], "text"),
            "tool_calls": [
                {"id": call.get("id"), "function": call | {"arguments": call.get("args")}}
                for call in calls
            ],
        }
        usage = first(body.get("usageMetadata"))
        receipt = Receipt.from_usage(
            {
                "prompt_tokens": usage.get("promptTokenCount"),
                "prompt_tokens_details": {"cached_tokens": usage.get("cachedContentTokenCount")},
                "completion_tokens": usage.get("candidatesTokenCount"),
                "completion_tokens_details": {"reasoning_tokens": usage.get("thoughtsTokenCount")},
                "total_tokens": usage.get("totalTokenCount"),
            }
        )
        ending, served_by = FINISH_REASONS.get(reason, reason), text(body.get("modelVersion"))
        return Reply(regular_message(message), ending, receipt, served_by), body.get("error")


def _parts(body: Json) -> list[Json]:
    return objects(first(first(body.get("candidates")).get("content")).get("parts"))


def _reason(body: Json) -> str:
    blocked = first(body.get("promptFeedback")).get("blockReason")
    return text(first(body.get("candidates")).get("finishReason") or blocked)
