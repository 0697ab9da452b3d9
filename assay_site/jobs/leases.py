"""A lease is one process's right, for a while, to write the results of one job."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Expression, QuerySet
from django.db.models.functions import Now

from assay_site import statements
from assay_site.jobs import shutdown
from assay_site.models import Job

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The job has ended or passed to another worker. Stop, and write nothing more."""


class Stopping(Exception):
    """Someone stopped the job, or the process is shutting down. Keep what is paid for, and end."""


def expiry() -> Expression:
    """By the database's clock, which all machines share."""
    return _from_now(settings.ASSAY_LEASE_SECONDS)


@cache
def _from_now(seconds: float) -> Expression:
    return Now() + timedelta(seconds=seconds)


@dataclass(frozen=True)
class Lease:
    model: type[Job]
    pk: Any
    token: UUID

    @property
    def row(self) -> QuerySet[Any]:
        """The job's row, or nothing once the lease is lost."""
        return self.model._base_manager.filter(**self._held)

    @property
    def _held(self) -> dict[str, Any]:
        return {"pk": self.pk, "lease": self.token}

    def update(self, **fields: Any) -> None:
        """Set fields of the job's own row, and renew the lease."""
        if not statements.update(self.model, self._held, **{"lease_expires": expiry()} | fields):
            raise LeaseLost(f"{self.model._meta.label} {self.pk}")

    def progress(self, done: int, total: int) -> None:
        self.update(progress_done=done, progress_total=total)

    @contextmanager
    def write(self, **fields: Any) -> Iterator[None]:
        """A transaction that happens only while the lease is held. Call no model inside it."""
        with transaction.atomic():
            self.update(**fields)
            yield

    def end_if_stopping(self) -> None:
        if shutdown.begun.is_set() or statements.value(self.model, self._held, "error"):
            raise Stopping

    def finish(self, **fields: Any) -> None:
        """End the job as done. Inside `write`, the result and the ending are stored as one."""
        self.update(**Job.ending(Job.State.DONE) | {"error": ""} | fields)


class Keeper:
    """Renews every lease that this process holds, from one thread."""

    def __init__(self) -> None:
        self._held: set[Lease] = set()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def hold(self, lease: Lease) -> None:
        with self._lock:
            self._held.add(lease)
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep, name="leases", daemon=True)
                self._thread.start()

    def release(self, lease: Lease) -> None:
        with self._lock:
            self._held.discard(lease)

    def _keep(self) -> None:
        while True:
            time.sleep(settings.ASSAY_LEASE_SECONDS / 4)
            try:
                self.renew()
            except Exception as error:  # noqa: BLE001 - Nothing would start this thread again.
                logger.warning("Leases could not be renewed: %s", error)
            finally:
                connection.close()

    def renew(self) -> None:
        by_model = defaultdict(list)
        with self._lock:
            for lease in self._held:
                by_model[lease.model].append(lease.token)
        for model, tokens in by_model.items():
            rows = model._base_manager.filter(state__in=Job.UNFINISHED, lease__in=tokens)
            rows.update(lease_expires=expiry())


keeper = Keeper()
