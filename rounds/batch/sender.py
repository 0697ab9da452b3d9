"""Many separate questions to a model, as many at once as it takes, within one job's budget cap."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Generic, TypeVar

from django.db import connection
from django.db.models import Max, Q
from django.db.models.functions import Now

from assay.errors import InputError
from assay_site.jobs import Lease, Stopping
from rounds import calls
from rounds.batch.call_log import SharedCallLog
from rounds.models import Batch, Call
from rounds.models.calls import job_name
from rounds.prices import Price
from rounds.providers import (
    ContextFull,
    Filtered,
    Model,
    OutOfCredit,
    ProviderError,
    Reply,
    Request,
    width,
)
from rounds.providers.catalogue import Endpoint
from rounds.providers.lanes import WIDEST
from rounds.providers.replies import BYTES_PER_TOKEN

T = TypeVar("T")

CHUNK = 200
ERRORS_IN_A_ROW = 3
#: Answers are handed on together, at most this often. Their calls are safe already.
HOLD_SECONDS = 0.25


@dataclass(frozen=True)
class BatchRequest(Generic[T]):
    """`key` names it within the job, for `calls.ask`. `about` is the asker's own."""

    key: str
    request: Request
    about: T

    @cached_property
    def prompt_size(self) -> int:
        """A guess in tokens, to hold against the cap until the provider reports the number."""
        return (
            len(json.dumps(self.request.messages, ensure_ascii=False).encode()) // BYTES_PER_TOKEN
        )

    @cached_property
    def text_size(self) -> int:
        """The same for its words alone, which receipts can correct by a ratio."""
        said = "".join(str(message.get("content")) for message in self.request.messages)
        return math.ceil(len(said.encode()) / BYTES_PER_TOKEN)


#: What stands in the way of one question for good, and of no other.
Unanswerable = ContextFull | Filtered
#: Each question's `about`, with its answered call or the reason that it can have none.
Answers = list[tuple[T, Call | Unanswerable]]


def wait_for_turn(job: Batch, lease: Lease) -> None:
    """Of jobs that may ask the same questions, one asks at a time: the first to get here."""
    lease.update(started=Now())
    mine = lease.model._base_manager.get(pk=lease.pk).started
    ahead = job.overlapping().filter(
        Q(started__lt=mine) | Q(started=mine, pk__lt=lease.pk),
        state=Batch.State.RUNNING,
        lease_expires__gte=Now(),
    )
    while ahead.exists():
        lease.end_if_stopping()
        sleep(0.2)


def ask_all(
    job: Batch,
    lease: Lease,
    questions: Iterable[BatchRequest[T]],
    store: Callable[[Answers[T]], None],
) -> bool:
    """Give `store` the answers as they arrive. Returns whether the cap left questions unasked.

    What this job or an overlapping one has been told is not paid for again. A model that keeps
    failing is asked no more, and the others go on. Once the replies in flight are kept, it raises
    `Stopping`, or `InputError` if a question was left unanswered.
    """
    sender, waiting = _Sender(job, lease, store), iter(questions)
    others = job.overlapping().values_list("pk", flat=True)
    names = [job_name(type(job), pk) for pk in (job.pk, *others)]
    try:
        while not sender.must_stop and (chunk := {q.key: q for q in islice(waiting, CHUNK)}):
            if sender.is_told_to_stop():
                break
            answered = Call.objects.filter(job__in=names, key__in=chunk).answered()
            if known := {call.key: call for call in answered}:
                store([(chunk.pop(key).about, call) for key, call in known.items()])
            for question in chunk.values():
                sender.send(question)
        while sender.in_flight:
            sender.collect()
        sender.hand_on()
    finally:
        sender.end()
    if sender.is_stopping:
        raise Stopping
    if sender.errors:
        lease.update(capped=sender.is_capped)
        said = sorted((str(model), str(why).rstrip(". ")) for model, why in sender.errors.items())
        raise InputError(
            " ".join(f"The provider did not answer for {m}: {why}." for m, why in said)
        )
    return sender.is_capped


class _NotSetUp(Exception):
    """A model has lost its key or its address since the job began."""


class _Sender(Generic[T]):
    """Sends a batch's calls, while there is room for them under its cap and at their provider."""

    def __init__(self, job: Batch, lease: Lease, store: Callable[[Answers[T]], None]) -> None:
        self.job, self.lease, self.store = job, lease, store
        self.tokens, self.cost = Call.objects.of(job).spent()
        self.dearest: float = Call.objects.of(job).aggregate(most=Max("cost", default=0.0))["most"]
        #: The tokens and dollars that are set aside for each call.
        self.in_flight: dict[str, tuple[int, float]] = {}
        self.price = cache(Price.of)
        #: Of the prompts that each model has answered: their tokens as reported, and as guessed.
        self.reported: Counter[Model] = Counter()
        self.guessed: Counter[Model] = Counter()
        self.models_in_flight: Counter[Model] = Counter()
        self.arrivals: SimpleQueue[tuple[BatchRequest[T], Reply | Exception]] = SimpleQueue()
        self.call_log = SharedCallLog(lease, self.in_flight.__len__)
        self.endpoints: dict[Model, Endpoint] = {}
        self.held: Answers[T] = []
        self.due = self.cap_read = 0.0
        self.errors: dict[Model, Exception] = {}
        self.errors_in_a_row: Counter[Model] = Counter()
        self.is_capped = self.is_stopping = False

    @property
    def must_stop(self) -> bool:
        return self.is_capped or self.is_stopping

    def is_told_to_stop(self) -> bool:
        try:
            self.lease.end_if_stopping()
        except Stopping:
            self.is_stopping = True
        return self.is_stopping

    def has_room_beside(self, question: BatchRequest[T]) -> bool:
        """A model's first call shows that its key works, and under a cap in dollars, its price."""
        model = question.request.model
        wide = width(model, self._endpoint(model))
        if self.models_in_flight[model] >= (wide if model in self.guessed else 1):
            return False
        unheard = {model, *+self.models_in_flight} - self.guessed.keys()
        if unheard and self.job.max_cost is not None:
            return False
        if len(self.in_flight) >= max(wide, WIDEST):
            return False
        return self._allowance(question) >= (question.request.max_tokens or math.inf)

    def _endpoint(self, model: Model) -> Endpoint:
        if model not in self.endpoints:
            try:
                self.endpoints[model] = model.endpoint()
            except InputError as error:
                self.errors[model] = error
                raise _NotSetUp from None
        return self.endpoints[model]

    def _allowance(self, question: BatchRequest[T]) -> int:
        """The output tokens that this question may use, were every call in flight to use all."""
        held = sum(tokens for tokens, _ in self.in_flight.values()) + question.prompt_size
        left = self.job.max_tokens - self.tokens - held
        allowed = min(left, question.request.max_tokens or left)
        if self.job.max_cost is None:
            return allowed
        dollars = self.job.max_cost - self.cost - sum(cost for _, cost in self.in_flight.values())
        price, prompt = self._priced(question)
        return price.allowance(dollars, prompt, allowed) if dollars + 1e-9 >= self.dearest else 0

    def _priced(self, question: BatchRequest[T]) -> tuple[Price, float]:
        """Its model's price, if a cap needs that, and its prompt in the model's own tokens."""
        model = question.request.model
        ratio = max(self.reported[model] / max(self.guessed[model], 1), 1)
        price = Price() if self.job.max_cost is None else self.price(str(model))
        return price, ratio * question.text_size

    def send(self, question: BatchRequest[T]) -> None:
        model = question.request.model
        try:
            while self._is_asked(model) and self.in_flight and not self.has_room_beside(question):
                self.collect()
            if self._is_asked(model):
                self._start(question)
        except _NotSetUp:
            self.errors_in_a_row[model] = ERRORS_IN_A_ROW

    def _is_asked(self, model: Model) -> bool:
        return not self.must_stop and self.errors_in_a_row[model] < ERRORS_IN_A_ROW

    def _start(self, question: BatchRequest[T]) -> None:
        if self._allowance(question) < 1 or monotonic() > self.cap_read + HOLD_SECONDS:
            self.job.refresh_from_db(fields=["max_tokens", "max_cost"])  # Resume may set others.
            self.cap_read = monotonic()
            self.endpoints.clear()  # And a key may have been replaced.
        if (allowance := self._allowance(question)) < 1:
            self.is_capped = True
            return
        endpoint = self._endpoint(question.request.model)
        request = replace(question.request, max_tokens=allowance, endpoint=endpoint)
        Thread(target=self._ask, args=[question, request], daemon=True).start()
        price, prompt = self._priced(question)
        dollars = max(price.most(prompt, allowance), self.dearest)
        self.in_flight[question.key] = question.prompt_size + allowance, dollars
        self.models_in_flight[question.request.model] += 1

    def _ask(self, question: BatchRequest[T], request: Request) -> None:
        result: Reply | Exception
        try:
            result = calls.ask(request, self.lease, question.key, call_log=self.call_log)
            if request != question.request and result.is_cut_short:
                with self.lease.write():  # Our cap cut it off: paid for, but not the answer.
                    Call.objects.filter(pk=self.call_log.answered.pop(question.key).pk).update(
                        key=""
                    )
        except Exception as error:  # noqa: BLE001 - `collect` deals with it, in the job's thread.
            result = error
        finally:
            connection.close()
        self.arrivals.put((question, result))

    def collect(self) -> None:
        """Wait for a reply, or until the answers that are held are due to go on."""
        patience = max(self.due - monotonic(), 0) if self.held else None
        with suppress(Empty):
            self._take(*self.arrivals.get(timeout=patience))
        if monotonic() >= self.due or len(self.held) >= CHUNK:
            self.hand_on()

    def _take(self, question: BatchRequest[T], result: Reply | Exception) -> None:
        del self.in_flight[question.key]
        self.models_in_flight[model := question.request.model] -= 1
        if isinstance(result, Unanswerable):
            if result.receipt:
                self._count(question, Reply({}, receipt=result.receipt))
            self.held.append((question.about, result))
        elif isinstance(result, Stopping):
            self.is_stopping = True
        elif isinstance(result, ProviderError):
            self.errors[model] = result
            self.errors_in_a_row[model] += ERRORS_IN_A_ROW if isinstance(result, OutOfCredit) else 1
        elif isinstance(result, Exception):
            raise result
        else:
            self._count(question, result)
            if call := self.call_log.answered.pop(question.key, None):
                self.held.append((question.about, call))
            else:
                self.is_capped = True

    def hand_on(self) -> None:
        held, self.held = self.held, []
        if held:
            self.store(held)
            self.due = monotonic() + HOLD_SECONDS

    def end(self) -> None:
        for _ in self.in_flight:  # Were the job to end first, these replies would be lost.
            self.arrivals.get()
        self.call_log.end()

    def _count(self, question: BatchRequest[T], reply: Reply) -> None:
        self.errors_in_a_row[model := question.request.model] = 0
        self.reported[model] += reply.receipt.prompt_tokens or 0
        self.guessed[model] += question.text_size
        self.price.cache_clear()
        self.tokens += (reply.receipt.prompt_tokens or question.prompt_size) + reply.spent
        self.cost += reply.receipt.cost or 0
        self.dearest = max(self.dearest, reply.receipt.cost or 0)
