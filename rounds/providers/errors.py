"""The ways a call can fail. None of them is the model's mistake."""

from rounds.providers.receipts import Receipt


class ProviderError(Exception):
    """`receipt` is None when nothing was billed, and an empty `Receipt` when nobody can tell."""

    def __init__(self, message: str, *, receipt: Receipt | None = None) -> None:
        super().__init__(message)
        self.receipt = receipt


class Unavailable(ProviderError):
    """An outage or a rate limit: worth trying again, after `retry_after` seconds if given."""

    def __init__(
        self, message: str, *, receipt: Receipt | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message, receipt=receipt)
        self.retry_after = retry_after


class OutOfCredit(ProviderError):
    """The credit or the day's quota is spent. Trying again would not help."""


class Rejected(ProviderError):
    """The provider will not take this request: a bad key, an unknown model, moderation."""


class ContextFull(Rejected):
    """The conversation is longer than the model can read."""


class DeadlinePassed(ProviderError):
    """The caller's time ran out before the answer came."""
