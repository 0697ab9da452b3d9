"""A batch's budget cap, and how a user gives one on a page or on the command line."""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from django import forms

from assay.errors import InputError

DEFAULT_CAP_TOKENS = 2_000_000


@dataclass(frozen=True)
class Cap:
    """The most that a job may spend. Tokens include prompts. Cost counts only where reported."""

    tokens: int = DEFAULT_CAP_TOKENS
    cost: float | None = None

    def __post_init__(self) -> None:
        if self.tokens < 1 or (self.cost is not None and not 0 < self.cost < math.inf):
            raise InputError("A budget cap must be more than zero.")

    def share(self, part: float) -> "Cap":
        """That part of it, for one of several jobs."""
        return Cap(max(1, int(self.tokens * part)), self.cost and self.cost * part)


class CapForm(forms.Form):
    max_tokens = forms.IntegerField(
        label="Budget in tokens",
        initial=DEFAULT_CAP_TOKENS,
        min_value=1,
        max_value=10**12,
        help_text="Prompts and replies together.",
    )
    max_cost = forms.FloatField(
        label="Budget in dollars",
        required=False,
        min_value=0.0001,
        help_text="Optional. It holds only where the provider reports cost.",
    )

    @property
    def cap(self) -> Cap:
        """The cap that was sent. Raises `InputError` if it is not a usable one."""
        if {"max_tokens", "max_cost"} & self.errors.keys():
            raise InputError("A budget must be a number above zero.")
        return Cap(self.cleaned_data["max_tokens"], self.cleaned_data["max_cost"])


def add_flags(parser: ArgumentParser) -> None:
    """Add --max-tokens and --max-cost, which `from_flags` reads."""
    add = parser.add_argument
    whole = (
        "the WHOLE BUDGET of this command: prompts and replies of all its calls together "
        f"(default: {DEFAULT_CAP_TOKENS:,}). It does not limit one reply or attempt"
    )
    add("--max-tokens", type=int, default=DEFAULT_CAP_TOKENS, metavar="TOTAL", help=whole)
    dollars = "the whole budget in dollars; it holds only where the provider reports cost"
    add("--max-cost", type=float, metavar="DOLLARS", help=dollars)


def from_flags(options: Namespace) -> Cap:
    """The cap that the flags of `add_flags` give."""
    return Cap(options.max_tokens, options.max_cost)
