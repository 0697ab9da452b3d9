"""What a dialect must supply. It turns values into JSON and back, and does no I/O."""

from typing import Protocol

from assay.results import Json
from rounds.providers.catalogue import Endpoint
from rounds.providers.replies import Reply
from rounds.providers.requests import Request


class Stream(Protocol):
    """Puts a streamed reply together, one event at a time."""

    #: The provider has said that the reply is over.
    has_ended: bool
    #: The model has begun to think, which may give no event for a long time.
    is_thinking: bool

    def add(self, event: Json) -> bool:
        """Take in an event's data. True if it shows the model at work, as a ping does not."""

    def body(self) -> Json:
        """The reply so far, shaped as the provider sends it unstreamed."""


class Decoder(Protocol):
    """Enough of an API to pass another program's request on, and read the reply."""

    def headers(self, key: str) -> dict[str, str]:
        """The headers that carry the key, which may be empty."""

    def stream(self) -> Stream: ...

    def decode(self, body: Json) -> tuple[Reply, object]:
        """The reply with its receipt, and the error that the body holds, if any. Never raises."""


class Dialect(Decoder, Protocol):
    #: Follows the provider's base address.
    path: str

    def encode(self, request: Request, endpoint: Endpoint) -> Json:
        """The body of a request for a streamed reply. Fields that are None are not sent."""
