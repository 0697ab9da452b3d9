"""The ways a call can fail. Only `DeadlinePassed` and `ContextFull` can be the model's doing."""

from rounds.providers.receipts import Receipt


class ProviderError(Exception):
    """Reads as its `cause`, then its `advice`: the one thing to do next.

    `receipt` is None when nothing was billed, and an empty `Receipt` when nobody can tell.
    """

    advice = ""

    def __init__(self, cause: str, *, advice: str = "", receipt: Receipt | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice or self.advice
        self.receipt = receipt

    def __str__(self) -> str:
        stop = "" if self.cause.endswith((".", "!", "?")) else "."
        return f"{self.cause}{stop} {self.advice}" if self.advice else self.cause


class Unavailable(ProviderError):
    """An outage: worth trying again, after `retry_after` seconds if the provider named them."""

    advice = "Run it again when the provider is back."
    retry_after: float | None = None


class RateLimited(Unavailable):
    """Too many requests or tokens for now."""

    advice = "Run it again later, or ask the provider for a higher rate limit."


class Silent(ProviderError):
    """The provider took the request and stopped answering. It may have billed it."""

    advice = "Check that the provider is up, and run it again."


class OutOfCredit(ProviderError):
    """The credit or the day's quota is spent. Trying again would not help."""

    advice = "Add credit with the provider, or wait until the quota is renewed."


class Rejected(ProviderError):
    """The provider will not take this request: a bad key, an unknown model, a setting."""

    advice = "Check the model and its settings with `assay doctor --live`."


class Filtered(Rejected):
    """A content filter stopped this request or its reply. Other requests may get through."""

    advice = "Reword the text, or use another provider."


class SetupFault(Rejected):
    """The server answers, but is set up so that the model cannot do its work."""


class ContextFull(Rejected):
    """The conversation is longer than the model can read."""

    advice = "Use a model, or a server setting, with a larger context window."


class Truncated(ContextFull, SetupFault):
    """The server left out part of the prompt and answered as if it had read it all."""

    advice = "Give the server a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH=32768."


class DeadlinePassed(ProviderError):
    """The model was still writing when its time ran out."""

    advice = "Allow it more time, or lower its reasoning effort."
