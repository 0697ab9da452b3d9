"""Claim a job's row, perform it, and record how it ended."""

import logging
import threading
from contextlib import suppress
from functools import cache
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from assay.errors import InputError
from assay_site.jobs import holders, shutdown
from assay_site.jobs.leases import Lease, LeaseLost, Stopping, expiry, keeper
from assay_site.models import Job

logger = logging.getLogger(__name__)

#: A job that has taken down this many workers is not given another.
MAX_TRIES = 5
OUR_FAULT = "Assay failed while doing this. The server's log has the details."

#: Notified whenever this process ends a job.
ended = threading.Condition()
_thread = threading.local()


def inside_job() -> bool:
    """Whether this thread is running a job."""
    return getattr(_thread, "depth", 0) > 0


def expired() -> Q:
    """A filter for unfinished jobs whose lease has run out, by the database's clock."""
    return Q(state__in=Job.UNFINISHED, lease_expires__lt=Now())


def claimable() -> Q:
    """The condition for a job that any worker may take now."""
    return Q(local=False, tries__lt=MAX_TRIES) & (Q(state=Job.State.QUEUED) | expired())


@cache
def long_lane() -> threading.Semaphore:
    return threading.Semaphore(max(1, settings.ASSAY_WORKERS // 2))


def take(model: type[Job], pk: Any) -> None:
    """Answer the doorbell. A long job that finds its lane full waits for a later sweep."""
    if not model.is_long:
        claim_and_perform(model, pk)
    elif long_lane().acquire(blocking=False):
        try:
            claim_and_perform(model, pk)
        finally:
            long_lane().release()


def claim_and_perform(model: type[Job], pk: Any) -> bool:
    """Perform the job, and return False if another worker has it."""
    row = model._base_manager.filter(claimable(), pk=pk)
    return start(Lease(model, pk, holders.new_token()), row)


def start(lease: Lease, row: QuerySet[Any]) -> bool:
    """Perform the job if the conditional UPDATE on `row` wins it."""
    claim = {"lease": lease.token, "lease_expires": expiry(), "tries": F("tries") + 1}
    if shutdown.begun.is_set() or not row.update(state=Job.State.RUNNING, started=Now(), **claim):
        return False
    keeper.hold(lease)
    _thread.depth = getattr(_thread, "depth", 0) + 1
    try:
        with shutdown.jobs:
            _perform(lease)
    except (OperationalError, InterfaceError) as error:
        # The database went away. The lease will run out, and the sweep will send the job again.
        logger.warning("%s %s was cut off: %s", lease.model._meta.label, lease.pk, error)
        connection.close()
    finally:
        _thread.depth -= 1
        keeper.release(lease)
        with ended:
            ended.notify_all()
    return True


def _perform(lease: Lease) -> None:
    try:
        job = lease.model._base_manager.get(pk=lease.pk)
        import_string(job.performer)(job, lease)
    except LeaseLost:
        return
    except Stopping:
        _wind_up(lease)
    except (OperationalError, InterfaceError):
        raise
    except InputError as error:
        give_up(lease.row, Job.State.FAILED, str(error))
    except Exception:
        logger.exception("%s %s failed", lease.model._meta.label, lease.pk)
        give_up(lease.row, Job.State.FAILED, OUR_FAULT)
    else:
        with suppress(LeaseLost):  # The performer may have finished the job itself.
            lease.finish()


def _wind_up(lease: Lease) -> None:
    give_up(lease.row.exclude(error=""), Job.State.INTERRUPTED, F("error"))
    if shutdown.begun.is_set():
        # The next worker takes it at once, and a restart does not count against its tries.
        back = {"lease": None, "lease_expires": None, "tries": F("tries") - 1}
        lease.row.filter(local=False).update(state=Job.State.QUEUED, **back)
    elif lease.row.exists():  # It was resumed while its last replies were coming in.
        _perform(lease)


def give_up(rows: QuerySet[Any], state: Job.State, error: str | F) -> None:
    """End these jobs without a result."""
    for pk in list(rows.values_list("pk", flat=True)):
        with transaction.atomic():
            has_ended = rows.filter(pk=pk).update(error=error, **Job.ending(state))
            if has_ended and rows.model.on_cut_short:
                import_string(rows.model.on_cut_short)(rows.model._base_manager.get(pk=pk))
