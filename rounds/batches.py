"""Many separate questions to a model, a few at a time, within one job's budget cap."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

from django.db import connection
from django.db.models import Max, Sum

from assay.errors import InputError
from assay_site.jobs import Lease
from assay_site.models import Job
from rounds import calls
from rounds.models.calls import Call, job_name
from rounds.providers import ContextFull, OutOfCredit, ProviderError, Reply, Request
from rounds.providers.replies import BYTES_PER_TOKEN

T = TypeVar("T")

AT_ONCE = 4
ERRORS_IN_A_ROW = 3
DEFAULT_CAP_TOKENS = 2_000_000


@dataclass(frozen=True)
class Cap:
    """The most that a job may spend. Tokens include prompts. Cost counts only where reported."""

    tokens: int = DEFAULT_CAP_TOKENS
    cost: float | None = None

    def __post_init__(self) -> None:
        if self.tokens < 1 or (self.cost is not None and not 0 < self.cost < math.inf):
            raise InputError("A budget cap must be more than zero.")

    def beyond(self, job: Job) -> "Cap":
        """The cap that leaves a job this much on top of what it has spent."""
        spent = Call.objects.of(job).aggregate(
            tokens=Sum("prompt_tokens", default=0) + Sum("output_tokens", default=0),
            dollars=Sum("cost", default=0.0),
        )
        return Cap(self.tokens + spent["tokens"], self.cost and self.cost + spent["dollars"])


class CapReached(Exception):
    """Questions remain, and the next one might not fit under the cap."""


@dataclass(frozen=True)
class Question(Generic[T]):
    """`key` names it within the job, for `calls.ask`. `about` is the asker's own."""

    key: str
    request: Request
    about: T

    @property
    def prompt_size(self) -> int:
        """A guess in tokens, to hold against the cap until the provider reports the number."""
        return (
            len(json.dumps(self.request.messages, ensure_ascii=False).encode()) // BYTES_PER_TOKEN
        )


def ask_all(
    questions: Iterable[Question[T]], lease: Lease, cap: Cap
) -> Iterator[tuple[T, Reply | ContextFull]]:
    """Each answer as it arrives. What the job was told before a crash is not paid for again.

    Once the answers in flight are in, raises `CapReached`, or `InputError` if the provider left
    any question unanswered. Neither is the model's answer, and the job can be resumed.
    """
    batch: _Batch[T] = _Batch(lease, cap)
    for question in questions:
        if question.key in batch.answered:
            yield question.about, calls.ask(question.request, lease, question.key)
            continue
        while batch.in_flight and not batch.has_room_beside(question):
            yield from batch.collect()
        if batch.must_stop or not batch.send(question):
            break
    while batch.in_flight:
        yield from batch.collect()
    if batch.error:
        raise InputError(f"The provider did not answer: {str(batch.error).rstrip('. ')}.")
    if batch.is_capped:
        raise CapReached


class _Batch(Generic[T]):
    def __init__(self, lease: Lease, cap: Cap) -> None:
        self.lease, self.cap = lease, cap
        earlier = Call.objects.filter(job=job_name(lease.model, lease.pk))
        self.answered = set(earlier.answered().values_list("key", flat=True))
        sums = earlier.aggregate(
            prompts=Sum("prompt_tokens", default=0),
            outputs=Sum("output_tokens", default=0),
            total=Sum("cost", default=0.0),
            dearest=Max("cost", default=0.0),
        )
        self.tokens: int = sums["prompts"] + sums["outputs"]
        self.cost: float = sums["total"]
        self.dearest: float = sums["dearest"]
        self.in_flight: dict[str, int] = {}
        self.arrivals: SimpleQueue[tuple[Question[T], bool, Reply | Exception]] = SimpleQueue()
        self.error: ProviderError | None = None
        self.errors_in_a_row = 0
        self.has_heard_back = self.is_capped = False

    @property
    def must_stop(self) -> bool:
        return self.is_capped or self.errors_in_a_row >= ERRORS_IN_A_ROW

    def has_room_beside(self, question: Question[T]) -> bool:
        """The first call goes alone: it shows that the key works, and what a call costs."""
        if not self.has_heard_back or len(self.in_flight) >= AT_ONCE:
            return False
        return self._allowance(question) >= (question.request.max_tokens or math.inf)

    def _allowance(self, question: Question[T]) -> int:
        """The output tokens that this question may use, were every call in flight to use all."""
        likely_cost = self.cost + self.dearest * (len(self.in_flight) + 1)
        if self.cap.cost is not None and round(likely_cost, 9) > self.cap.cost:
            return 0
        left = self.cap.tokens - self.tokens - sum(self.in_flight.values()) - question.prompt_size
        return min(left, question.request.max_tokens or left)

    def send(self, question: Question[T]) -> bool:
        allowance = self._allowance(question)
        if allowance < 1:
            self.is_capped = True
            return False
        self.in_flight[question.key] = question.prompt_size + allowance
        Thread(target=self._ask, args=[question, allowance], daemon=True).start()
        return True

    def _ask(self, question: Question[T], allowance: int) -> None:
        result: Reply | Exception
        try:
            request = replace(question.request, max_tokens=allowance)
            result = calls.ask(request, self.lease, question.key)
        except Exception as error:  # noqa: BLE001 - `collect` deals with it, in the job's thread.
            result = error
        finally:
            connection.close()
        self.arrivals.put((question, allowance != question.request.max_tokens, result))

    def collect(self) -> Iterator[tuple[T, Reply | ContextFull]]:
        question, was_squeezed, result = self.arrivals.get()
        del self.in_flight[question.key]
        if isinstance(result, ContextFull):
            yield question.about, result
        elif isinstance(result, ProviderError):
            self.error = result
            self.errors_in_a_row += ERRORS_IN_A_ROW if isinstance(result, OutOfCredit) else 1
        elif isinstance(result, Exception):
            raise result
        else:
            self._count(question, result)
            if was_squeezed and result.is_cut_short:
                self._set_aside(question)
            else:
                yield question.about, result

    def _count(self, question: Question[T], reply: Reply) -> None:
        self.has_heard_back, self.errors_in_a_row = True, 0
        self.tokens += (reply.receipt.prompt_tokens or question.prompt_size) + reply.spent
        self.cost += reply.receipt.cost or 0
        self.dearest = max(self.dearest, reply.receipt.cost or 0)

    def _set_aside(self, question: Question[T]) -> None:
        """Our cap cut this reply off. It is paid for, but it is not the model's answer."""
        self.is_capped = True
        with self.lease.write():
            calls.answer_to(self.lease, question.key).update(key="")
