"""The APIs that providers speak. Each is one module with a `Dialect`, listed here."""

from rounds.providers.dialects.app import Application
from rounds.providers.dialects.chat import ChatCompletions
from rounds.providers.dialects.gemini import Gemini
from rounds.providers.dialects.messages import Messages
from rounds.providers.dialects.protocol import Decoder, Dialect, Stream
from rounds.providers.dialects.responses import Responses

#: By the name that PROVIDER_API takes.
DIALECTS: dict[str, Dialect] = {
    "chat": ChatCompletions(),
    "responses": Responses(),
    "messages": Messages(),
    "app": Application(),
}
DECODERS: dict[str, Decoder] = {**DIALECTS, "gemini": Gemini()}
