"""One cap on the calls of many attempts, whichever processes make them.

Before a call, its attempt sets aside the most that the call can use. So the calls in flight
together cannot pass the cap.
"""

from collections.abc import Callable
from dataclasses import replace
from time import sleep

from django.db import transaction
from django.db.models.functions import Now

from assay_site.jobs import Lease
from rounds import calls
from rounds.models import Attempt, Call, SuiteJob
from rounds.prices import Price
from rounds.providers import Reply, Request

#: Tokenizers give three or four, so a prompt is seldom larger than this makes it.
FEWEST_BYTES_PER_TOKEN = 2
LOOK_SECONDS = 0.1


class CapReached(Exception):
    """The run's cap leaves no room for the call. That says nothing about the model."""


class CapHold:
    """An attempt's hold on the cap of the job that pays for it."""

    def __init__(self, attempt: Attempt, lease: Lease) -> None:
        self.attempt, self.lease = attempt, lease
        self.payer = SuiteJob.objects.filter(pk=attempt.paid_by_id or 0)
        if attempt.set_aside:  # A crash left it.
            lease.update(set_aside=0)

    def spend(self, request: Request, size: int, ask: Callable[[Request], Reply]) -> Reply:
        """`ask(request)`, once the cap has room for it. `size` is its prompt's, in bytes.

        Raises `CapReached`. The last call may get fewer tokens than it asks for, and its reply
        is then kept only if it is whole.
        """
        prompt, wanted = size // FEWEST_BYTES_PER_TOKEN, request.max_tokens or 0
        while (allowed := self._set_aside(prompt, wanted)) is None:
            calls.go_on_waiting(self.lease)
            sleep(LOOK_SECONDS)
        if allowed < 1:
            raise CapReached
        before, reply = Call.objects.of(self.attempt).spent(), None
        try:
            reply = ask(replace(request, max_tokens=allowed))
        finally:
            self._charge(before, prompt, reply)
        if allowed < wanted and reply.is_cut_short:
            last = Call.objects.of(self.attempt).answered().values_list("pk", flat=True).last()
            cut = {"state": Call.State.FAILED, "error": "The run's budget cap cut it off."}
            with transaction.atomic():
                self.payer.update(capped=True)
                Call.objects.filter(pk=last or 0).update(**cut)
            raise CapReached
        return reply

    @transaction.atomic
    def _set_aside(self, prompt: int, wanted: int) -> int | None:
        """The output tokens that the call may use, or None until calls in flight have ended."""
        job = self.payer.select_for_update(no_key=True).get()
        others = job.attempts.filter(
            state=Attempt.State.RUNNING, lease_expires__gte=Now(), set_aside__gt=0
        )
        flying = list(others.exclude(pk=self.attempt.pk).values_list("model", "set_aside"))
        models = [self.attempt.model, *(model for model, _ in flying)]
        held, price = prompt + sum(n for _, n in flying), sum(job.dearest.get(m, 0) for m in models)
        # Under a cap in dollars, a model's first call goes alone, to learn its price.
        is_priced = job.max_cost is None or job.dearest.keys() >= set(models)
        allowed = min(wanted, job.max_tokens - job.tokens - held)
        if job.max_cost is not None:
            prices = {model: Price.of(model) for model in set(models)}
            left = job.max_cost - job.cost - sum(prices[m].most(n, n) for m, n in flying)
            allowed = prices[self.attempt.model].allowance(left, prompt, allowed)
        if flying and not (is_priced and allowed == wanted and job.has_room(held, price)):
            return None
        if allowed < 1 or not job.has_room(held, price) or job.cost == job.max_cost:
            self.payer.update(capped=True)
            return 0
        self.lease.update(set_aside=prompt + allowed)
        return allowed

    @transaction.atomic
    def _charge(self, before: tuple[int, float], prompt: int, reply: Reply | None) -> None:
        """Tries that failed may be billed too. What a provider does not report is estimated."""
        job = self.payer.select_for_update(no_key=True).get()
        tokens, cost = Call.objects.of(self.attempt).spent()
        guess = (reply.receipt.prompt_tokens or prompt) + reply.spent if reply else 0
        job.tokens += max(tokens - before[0], guess)
        job.cost += cost - before[1]
        if reply:
            model = self.attempt.model
            job.dearest[model] = max(job.dearest.get(model, 0), reply.receipt.cost or 0)
        job.save(update_fields=["tokens", "cost", "dearest"])
        self.lease.row.update(set_aside=0)
