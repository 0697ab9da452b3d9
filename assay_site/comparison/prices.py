"""An owner's own prices. They are shown apart from reported cost, and never take its place."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django import forms

from assay.comparison import Results
from assay.stats.columns import numbers
from assay.stats.leaderboard.sources import named

DEAREST = 1_000_000
PARTS = {1: ("tokens",), 2: ("input", "output")}


def priceable(results: Results) -> dict[str, int]:
    """How many prices each system takes: 2 with input and output tokens, or 1 with a total."""
    systems, codes = named(results.system, "system")

    def having(*columns: Any) -> set[int]:
        if any(column is None for column in columns):
            return set()
        known = ~np.isnan(sum(numbers(column, "tokens") for column in columns))
        return set(np.unique(codes[known]).tolist())

    both = having(results.input_tokens, results.output_tokens)
    either = both | having(results.tokens)
    return {systems[code]: 1 + (code in both) for code in sorted(either, key=systems.__getitem__)}


class PricesForm(forms.Form):
    """For "site/comparison/prices.html". `systems` is what `priceable` returns."""

    def __init__(
        self, systems: Mapping[str, int], prices: Mapping[str, Sequence[float]], data: Any = None
    ) -> None:
        super().__init__(data)
        # Fields are named after their systems, so that a form left open cannot price another.
        self.names = {s: [f"{part}:{s}" for part in PARTS[n]] for s, n in systems.items()}
        for system, names in self.names.items():
            given = prices.get(system, ())
            for place, name in enumerate(names):
                self.fields[name] = forms.FloatField(
                    label=f"{name.partition(':')[0].capitalize()}",
                    required=False,
                    min_value=0,
                    max_value=DEAREST,
                    initial=given[place] if len(given) == len(names) else None,
                )

    def rows(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(system, [self[name] for name in names]) for system, names in self.names.items()]

    def clean(self) -> None:
        for names in self.names.values():
            blank = [name for name in names if self.cleaned_data.get(name, 0) is None]
            if 0 < len(blank) < len(names):
                self.add_error(blank[0], "Give both prices, or neither.")

    @property
    def prices(self) -> dict[str, list[float]]:
        """Of a valid form, ready for `compare`."""
        given = {s: [self.cleaned_data[name] for name in names] for s, names in self.names.items()}
        return {system: each for system, each in given.items() if None not in each}
