"""The most that a call can cost, from a model's latest receipts. Assay has no table of prices."""

import math
from dataclasses import dataclass

from django.db.models import Max

from rounds.models import Call

RECEIPTS = 20
#: With less room than this many times the usual reply, one would likely be cut off, and wasted.
LEAST_ROOM = 1.25
#: A model's receipts are sought among so many of the site's latest calls.
RECENT_CALLS = 20_000


@dataclass(frozen=True)
class Price:
    """Dollars for a token, had the receipts been for their prompts alone, or their output alone.

    A receipt does not say how its cost was split. But whatever the split, a call costs no more
    than the greater of its prompt at the one price and its output at the other.
    """

    prompt: float = 0
    output: float = 0
    usual_reply: float = 0

    @classmethod
    def of(cls, model: str) -> "Price":
        """Zero if no receipt gives a cost. Cached tokens are taken to have been free."""
        last = Call.objects.aggregate(pk=Max("pk", default=0))["pk"]
        calls = Call.objects.answered().filter(pk__gt=last - RECENT_CALLS, model=model)
        rows = calls.order_by("-pk").values_list(
            "cost", "prompt_tokens", "cached_tokens", "output_tokens"
        )
        priced = [(cost, p - (c or 0), o) for cost, p, c, o in rows[:RECEIPTS] if cost and p and o]
        if not priced:
            return cls()
        cost, prompt, output = map(sum, zip(*priced, strict=True))
        return cls(cost / max(prompt, 1), cost / output, output / len(priced))

    def most(self, prompt: float, output: float) -> float:
        """The most that a call with so many tokens can cost."""
        return max(prompt * self.prompt, output * self.output)

    def allowance(self, dollars: float, prompt: float, wanted: int) -> int:
        """As many of the `wanted` output tokens as `dollars` surely pay for, after the prompt."""
        dollars += 1e-9
        least = max(LEAST_ROOM * self.usual_reply, math.ceil(self.usual_reply) + 1)
        if self.most(prompt, min(wanted, least)) > dollars:
            return 0
        return int(min(wanted, dollars / self.output)) if self.output else wanted
