"""A user's own application: the case goes to its address as JSON, and its reply is the output."""

import json

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.dialects.chat import ChatCompletions
from rounds.providers.receipts import Receipt
from rounds.providers.replies import Reply
from rounds.providers.requests import Request

OUTPUT_FIELDS = ("output", "answer", "response", "reply", "text", "content")


class Application(ChatCompletions):
    """It may also answer as Chat Completions does, streamed or not."""

    path = ""

    def encode(self, request: Request, endpoint: Endpoint) -> Json:
        return {
            "model": request.model.name,
            "input": request.messages[-1]["content"],
            "messages": list(request.messages),
            "case": dict(request.inputs),
        }

    def decode(self, body: Json) -> tuple[Reply, object]:
        name = next((name for name in OUTPUT_FIELDS if body.get(name) is not None), None)
        if name is None and body.get("choices"):
            return super().decode(body)
        receipt = Receipt.from_usage(body.get("usage"))
        if name is None:
            lacking = 'The reply is not JSON with the answer under "output".'
            return Reply({}, receipt=receipt), body.get("error") or body.get("detail") or lacking
        output = body[name]
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return Reply({"role": "assistant", "content": text}, "stop", receipt), body.get("error")
