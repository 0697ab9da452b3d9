"""Get a job to whoever will run it: a Celery worker, or the command that made it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import Now

from assay_site.jobs import claims, holders, shutdown
from assay_site.jobs.leases import Lease, Stopping, expiry, keeper
from assay_site.models import Job

logger = logging.getLogger(__name__)
J = TypeVar("J", bound=Job)

SWEEP_BATCH = 500
INTERRUPTED = "The process that was doing this stopped before it finished."
STOPPED = "Someone stopped it."


class LocalRunner:
    """Threads that run a command's own jobs, with the command's own keys."""

    current: "LocalRunner | None" = None

    def __init__(self) -> None:
        # Unlike a ThreadPoolExecutor's, these threads do not hold up an exit on Ctrl-C.
        self.pool = ThreadPool(settings.ASSAY_WORKERS)
        self.leases: set[Lease] = set()
        self.unstarted: set[Lease] = set()

    def add(self, lease: Lease) -> None:
        self.leases.add(lease)
        self.unstarted.add(lease)
        keeper.hold(lease)
        self.pool.apply_async(self._run, [lease], error_callback=partial(self._lost, lease))

    def _run(self, lease: Lease) -> None:
        self.unstarted.discard(lease)
        try:
            claims.start(lease, lease.row.filter(state=Job.State.QUEUED))
        finally:
            # SQLite reads the whole schema for each new connection, so one serves a queue of jobs.
            if connection.vendor != "sqlite" or len(self.unstarted) < settings.ASSAY_WORKERS:
                connection.close()

    def _lost(self, lease: Lease, error: BaseException) -> None:
        logger.error("%s %s could not start: %s", lease.model._meta.label, lease.pk, error)
        keeper.release(lease)

    def close(self) -> None:
        self.pool.terminate()
        for model in {lease.model for lease in self.leases}:
            tokens = {lease.token for lease in self.leases if lease.model is model}
            rows = model._base_manager.filter(state__in=Job.UNFINISHED, lease__in=tokens)
            claims.give_up(rows, Job.State.INTERRUPTED, INTERRUPTED)
        for lease in self.leases:
            keeper.release(lease)


@contextmanager
def run_here() -> Iterator[None]:
    """Run every job submitted meanwhile in this process. Unfinished ones end as interrupted."""
    if LocalRunner.current:
        yield
        return
    mark_interrupted()
    LocalRunner.current = runner = LocalRunner()
    with shutdown.on_signals():
        try:
            yield
        except BaseException:
            shutdown.drain()
            # A signal can leave a query half read, and SQLite then refuses that connection a write.
            if not connection.in_atomic_block:
                connection.close()
            raise
        finally:
            LocalRunner.current = None
            runner.close()
            shutdown.begun.clear()


def submit(job: J) -> J:
    """Save a new job, and start it once the transaction commits."""
    for name, value in _ownership().items():
        setattr(job, name, value)
    job.save()
    _start_after_commit(job)
    return job


def resume(job: Job) -> bool:
    """Queue a job that has ended again, or call off its stop. False if there was no need."""
    row = _row(job)
    if row.filter(state__in=Job.UNFINISHED).exclude(error="").update(error=""):
        job.refresh_from_db()
        return True
    return _queue(job, row.exclude(state__in=Job.UNFINISHED), tries=0, error="", finished=None)


def stop(job: Job) -> bool:
    """Have a job end as interrupted, once the replies that it has in flight are stored."""
    asked = _row(job).filter(state__in=Job.UNFINISHED, error="").update(error=STOPPED)
    idle = _row(job).filter(Q(state=Job.State.QUEUED) | claims.expired())
    claims.give_up(idle, Job.State.INTERRUPTED, STOPPED)
    return bool(asked)


def _row(job: Job) -> QuerySet[Any]:
    return type(job)._base_manager.filter(pk=job.pk)


def _queue(job: Job, row: QuerySet[Any], **fields: Any) -> bool:
    queued = bool(row.update(state=Job.State.QUEUED, **fields, **_ownership()))
    job.refresh_from_db()
    if queued:
        _start_after_commit(job)
    return queued


def _ownership() -> dict[str, Any]:
    if LocalRunner.current:
        return {"local": True, "lease": holders.new_token(), "lease_expires": expiry()}
    return {"local": False, "lease": None, "lease_expires": None}


def _start_after_commit(job: Job) -> None:
    if LocalRunner.current and job.lease:
        lease = Lease(type(job), job.pk, job.lease)
        transaction.on_commit(partial(LocalRunner.current.add, lease))
    else:
        transaction.on_commit(partial(ring, type(job), job.pk))


def ring(model: type[Job], pk: Any) -> bool:
    from kombu.exceptions import OperationalError

    from assay_site.jobs.celery_setup import celery_app

    try:
        celery_app().send_task("assay.job", [model._meta.label, str(pk)], ignore_result=True)
    except OperationalError as error:
        logger.warning("The broker is away, so the next sweep will send this job: %s", error)
        return False
    return True


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def mark_interrupted() -> None:
    """Expire the leases of processes known to be dead. End the jobs that nobody may take over."""
    for tokens in holders.tokens_of_the_dead():
        for model in job_models():
            held = model._base_manager.filter(state__in=Job.UNFINISHED, lease__range=tokens)
            held.update(lease_expires=Now() - timedelta(seconds=1))
    for model in job_models():
        _interrupt_expired(model._base_manager.all())


def _interrupt_expired(rows: QuerySet[Any]) -> None:
    hopeless = Q(local=True) | Q(tries__gte=claims.MAX_TRIES)
    claims.give_up(rows.filter(claims.expired(), hopeless), Job.State.INTERRUPTED, INTERRUPTED)


def sweep() -> None:
    """Send again whatever is queued or has lost its worker."""
    mark_interrupted()
    for model in job_models():
        waiting = model._base_manager.filter(claims.claimable()).order_by("created")
        for pk in waiting.values_list("pk", flat=True)[:SWEEP_BATCH]:
            if not ring(model, pk):
                return


def wait(rows: QuerySet[Any], progress: Callable[[int, int], None] | None = None) -> None:
    """Return when these jobs have ended.

    A job that waits runs the waiting ones itself, so parents cannot fill a pool and starve their
    own children. A command takes over those that a stopped server left behind.
    """
    unfinished = Q(state__in=Job.UNFINISHED)
    while True:
        totals = rows.order_by().aggregate(
            jobs=Count("pk"),
            left=Count("pk", filter=unfinished),
            expired=Count("pk", filter=claims.expired()),
            unclaimed=Count("pk", filter=claims.claimable()),
            done=Sum("progress_done"),
            steps=Sum("progress_total"),
        )
        if progress and totals["jobs"] == 1:
            progress(totals["done"], totals["steps"])
        elif progress:
            progress(totals["jobs"] - totals["left"], totals["jobs"])
        if not totals["left"]:
            return
        if shutdown.begun.is_set():
            raise Stopping
        if totals["expired"]:
            _interrupt_expired(rows)
        if totals["unclaimed"] and LocalRunner.current:
            for job in rows.filter(claims.claimable()):
                _queue(job, _row(job).filter(claims.claimable()))
        if totals["left"] > settings.ASSAY_WORKERS and not claims.inside_job():
            time.sleep(0.25)  # The end is not near, and counting at each job's end slows the rest.
        elif not (claims.inside_job() and _help_with(rows)):
            with claims.ended:
                claims.ended.wait(0.1)


def finish(start: Callable[[], J], wait: Callable[[QuerySet[Any]], None] = wait) -> J:
    """The job that `start` begins or joins, once it has ended.

    If it joined the job of a process that then died, `start` is called once more.
    """
    for _ in range(2):
        job = start()
        wait(_row(job))
        job.refresh_from_db()
        if job.error != INTERRUPTED:
            break
    return job


def _help_with(rows: QuerySet[Any]) -> bool:
    if pk := rows.filter(claims.claimable()).values_list("pk", flat=True).first():
        return claims.claim_and_perform(rows.model, pk)
    own = LocalRunner.current.leases if LocalRunner.current else set()
    for pk, token in rows.filter(state=Job.State.QUEUED).values_list("pk", "lease"):
        if (lease := Lease(rows.model, pk, token)) in own:
            return claims.start(lease, lease.row.filter(state=Job.State.QUEUED))
    return False
