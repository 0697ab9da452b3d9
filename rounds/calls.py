"""A model call that no crash can lose or repeat: the row first, then the request."""

from collections.abc import Callable
from functools import partial
from time import monotonic, sleep
from typing import Any

from django.db import InterfaceError, OperationalError, connection

from assay_site.jobs import Lease, LeaseLost
from rounds import providers
from rounds.models.calls import Call, CallQuerySet, job_name
from rounds.providers import Clock, ProviderError, Reply, Request
from rounds.providers.client import DEFAULT_SECONDS, Send

DATABASE_PATIENCE_SECONDS = 60


def ask(request: Request, lease: Lease, key: str, *, seconds: float = DEFAULT_SECONDS) -> Reply:
    """The model's reply, or a `ProviderError`. Call it outside any transaction.

    `key` names the question within the job. If the job already has an answer under that name,
    as it may after a crash, that answer is returned and nothing is sent.
    """
    if earlier := answer_to(lease, key).first():
        return earlier.reply
    return ask_afresh(request, lease, key, seconds=seconds)


def ask_afresh(
    request: Request,
    lease: Lease,
    key: str,
    *,
    seconds: float,
    silence: float | None = None,
    send: Send | None = None,
) -> Reply:
    """`ask`, for a job that has read its stored answers and knows that this is not among them."""
    return providers.complete(
        request,
        seconds=seconds,
        silence=silence,
        send=partial(_pay, lease, key, send or providers.send),
        while_waiting=partial(_go_on_waiting, lease),
    )


def _go_on_waiting(lease: Lease) -> None:
    lease.end_if_stopping()
    if not lease.row.exists():
        raise LeaseLost(job_name(lease.model, lease.pk))
    _free_connection()


def _free_connection() -> None:
    """Calls in flight can outnumber the connections that PostgreSQL allows."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def answer_to(lease: Lease, key: str) -> CallQuerySet:
    """The answered calls that the lease's job has stored under `key`."""
    return Call.objects.filter(job=job_name(lease.model, lease.pk), key=key).answered()


def _pay(lease: Lease, key: str, send: Send, request: Request, clock: Clock) -> Reply:
    with lease.paying():
        return _send(lease, key, send, request, clock)


def _send(lease: Lease, key: str, send: Send, request: Request, clock: Clock) -> Reply:
    with lease.write():
        call = Call.objects.create(
            job=job_name(lease.model, lease.pk), key=key, model=str(request.model)
        )
    row, began = Call.objects.filter(pk=call.pk), monotonic()
    _free_connection()
    try:
        reply = send(request, clock)
    except ProviderError as error:
        row.update(
            state=Call.State.FAILED if error.receipt else Call.State.REFUSED,
            error=str(error),
            seconds=monotonic() - began,
            **(error.receipt.as_json() if error.receipt else {}),
        )
        raise
    receipt = reply.receipt.as_json() | {"seconds": reply.seconds}
    answer = {
        "message": reply.message,
        "finish_reason": reply.finish_reason,
        "served_by": reply.served_by,
        "dropped": reply.dropped,
    }
    _patiently(partial(_store, lease, row, receipt, answer))
    return reply


def _store(
    lease: Lease, row: CallQuerySet, receipt: dict[str, Any], answer: dict[str, Any]
) -> None:
    try:
        with lease.write():
            row.update(state=Call.State.ANSWERED, **receipt, **answer)
    except LeaseLost:
        # The work is no longer ours, but the bill is. Running the attempt again takes the reply.
        row.filter(state=Call.State.SENT).update(state=Call.State.LATE, **receipt, **answer)
        raise


def _patiently(write: Callable[[], None]) -> None:
    """A reply that is paid for is worth holding while the database restarts."""
    give_up = monotonic() + DATABASE_PATIENCE_SECONDS
    while True:
        try:
            return write()
        except (OperationalError, InterfaceError):
            if monotonic() > give_up:
                raise
            connection.close()
            sleep(0.5)
