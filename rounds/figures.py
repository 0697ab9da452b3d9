"""How a receipt's figures are written, on pages and in the terminal alike."""

from rounds.providers import Receipt

UNKNOWN = "unknown"


def dollars(cost: float | None) -> str:
    """Enough digits that a small cost never reads as zero."""
    if cost is None:
        return UNKNOWN
    digits = f"{cost:,.{2 if cost >= 1 else 6 if cost >= 1e-4 else 10}f}".rstrip("0")
    whole, _, cents = digits.partition(".")
    return f"${whole}.{cents:0<2}"


def tokens(count: float | None) -> str:
    return UNKNOWN if count is None else f"{count:,.1f}".removesuffix(".0")


def duration(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else f"{seconds:,.{2 if seconds < 1 else 1}f} s"


def spending(receipt: Receipt) -> str:
    """A receipt's tokens and cost, in a line."""
    return (
        f"Tokens: {tokens(receipt.prompt_tokens)} in, {tokens(receipt.output_tokens)} out. "
        f"Cost: {dollars(receipt.cost)}."
    )
