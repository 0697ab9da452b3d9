"""A model call that no crash can lose or repeat: the row first, then the request."""

from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic, sleep

from django.db import InterfaceError, OperationalError, connection

from assay_site import statements
from assay_site.jobs import Lease, LeaseLost, shutdown
from rounds import providers
from rounds.models.calls import RECEIPT_FIELDS, Call, job_name
from rounds.providers import Clock, ProviderError, Reply, Request
from rounds.providers.client import DEFAULT_SECONDS, Send

DATABASE_PATIENCE_SECONDS = 60
FROM_REPLY = ("message", "finish_reason", "served_by", "seconds")
ANSWER = (*RECEIPT_FIELDS, *FROM_REPLY, "dropped")


class CallLog:
    """Where a job's calls go on record. Each method makes one transaction."""

    def __init__(self, lease: Lease) -> None:
        self.lease = lease

    def open(self, calls: Sequence[Call]) -> None:
        """Store calls that are about to be sent, or raise `Stopping` or `LeaseLost`."""
        self.lease.end_if_stopping()
        with self.lease.write():
            Call.objects.bulk_create(calls)

    def close(self, calls: Sequence[Call]) -> None:
        """Store their replies. If it raises `LeaseLost`, they are stored as late."""
        _patiently(partial(self._store, calls))

    def _store(self, calls: Sequence[Call]) -> None:
        try:
            with self.lease.write():
                _save(calls, ["state", *ANSWER])
        except LeaseLost:
            # The work is no longer ours, but the bill is. A second run takes the reply.
            for call in calls:
                row = Call.objects.filter(pk=call.pk, state=Call.State.SENT)
                row.update(state=Call.State.LATE, **{name: getattr(call, name) for name in ANSWER})
            raise


def _save(calls: Sequence[Call], names: list[str]) -> None:
    """One statement, however many calls there are."""
    if len(calls) == 1:
        fields = {name: getattr(calls[0], name) for name in names}
        statements.update(Call, {"pk": calls[0].pk}, **fields)
    else:
        Call.objects.bulk_create(
            calls, update_conflicts=True, unique_fields=["pk"], update_fields=names
        )


def ask(
    request: Request,
    lease: Lease,
    key: str,
    *,
    seconds: float = DEFAULT_SECONDS,
    silence: float | None = None,
    send: Send | None = None,
    call_log: CallLog | None = None,
) -> Reply:
    """The model's reply, or a `ProviderError`. Call it outside any transaction.

    `key` names the question within the job, which has read its stored answers and knows that this
    is not among them. A `call_log` of the job's own may write many calls at once.
    """
    return providers.complete(
        request,
        seconds=seconds,
        silence=silence,
        send=partial(_pay, call_log or CallLog(lease), key, send or providers.send),
        while_waiting=partial(go_on_waiting, lease),
    )


def go_on_waiting(lease: Lease) -> None:
    """Raise `Stopping` or `LeaseLost` if the job should wait no longer."""
    lease.end_if_stopping()
    if not lease.row.exists():
        raise LeaseLost(job_name(lease.model, lease.pk))
    _free_connection()


def _free_connection() -> None:
    """Calls in flight can outnumber the connections that PostgreSQL allows."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def store_results(lease: Lease, key: str, results: list[str]) -> None:
    """Keep what the tool calls in the answer to `key` returned."""
    answer = {"job": job_name(lease.model, lease.pk), "key": key, "state": Call.State.ANSWERED}
    statements.update(Call, answer, results=results)


def _pay(call_log: CallLog, key: str, send: Send, request: Request, clock: Clock) -> Reply:
    call = Call(
        job=job_name(call_log.lease.model, call_log.lease.pk), key=key, model=str(request.model)
    )
    with shutdown.calls:  # A shutdown waits for the call and its storing.
        call_log.open([call])
        _free_connection()
        began = monotonic()
        try:
            reply = send(request, clock)
        except ProviderError as error:
            Call.objects.filter(pk=call.pk).update(
                state=Call.State.FAILED if error.receipt else Call.State.REFUSED,
                error=str(error),
                seconds=monotonic() - began,
                **(error.receipt.as_json() if error.receipt else {}),
            )
            raise
        call.state, call.dropped = Call.State.ANSWERED, list(reply.dropped)
        for name in RECEIPT_FIELDS:
            setattr(call, name, getattr(reply.receipt, name))
        for name in FROM_REPLY:
            setattr(call, name, getattr(reply, name))
        call_log.close([call])
    return reply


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
