"""A receipt in words, on pages and in the terminal alike."""

from assay.figures import dollars, tokens
from rounds.providers import Receipt


def spending(receipt: Receipt) -> str:
    """A receipt's tokens and cost, in a line."""
    return (
        f"Tokens: {tokens(receipt.prompt_tokens)} in, {tokens(receipt.output_tokens)} out. "
        f"Cost: {dollars(receipt.cost)}."
    )
