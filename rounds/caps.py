"""Ask a user for a budget cap, on a page or on the command line."""

from argparse import ArgumentParser, Namespace

from django import forms

from rounds.batches import DEFAULT_CAP_TOKENS, Cap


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
        return Cap(self.cleaned_data["max_tokens"], self.cleaned_data["max_cost"])


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-tokens", type=int, default=DEFAULT_CAP_TOKENS, metavar="N", help="budget cap")
    add("--max-cost", type=float, metavar="DOLLARS", help="holds where cost is reported")


def from_flags(options: Namespace) -> Cap:
    return Cap(options.max_tokens, options.max_cost)
