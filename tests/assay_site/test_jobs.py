"""The rules of leases, shown on judge runs with a performer of the test's own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from assay.errors import InputError
from assay_site import jobs
from assay_site.jobs import claims, dispatch
from assay_site.jobs.leases import keeper
from rating.models import JudgeRun, Rater, Study
from tests.environment import eventually

work = []


def perform(job, lease):
    work[0](job, lease)


@pytest.fixture
def submit(transactional_db, monkeypatch):
    """`submit(function)` makes a job that the function performs."""
    monkeypatch.setattr(JudgeRun, "performer", f"{__name__}.perform")
    study = Study.objects.create(name="any")
    rater = Rater.objects.create(study=study, kind="judge", name="any")
    fields = {"judge": {}, "repeats": 1, "probes": False, "only_rated": False, "max_tokens": 1}

    def make(function=None):
        if function:
            work[:] = [function]
        return jobs.submit(JudgeRun(study=study, rater=rater, **fields))

    return make


def expire(job):
    JudgeRun.objects.filter(pk=job.pk).update(lease_expires=timezone.now() - timedelta(minutes=1))


def stored(job):
    return JudgeRun.objects.get(pk=job.pk)


def deliver(job):
    try:
        claims.take(JudgeRun, job.pk)
    finally:
        connection.close()


def test_a_job_delivered_eight_times_at_once_runs_once(submit):
    runs = []
    job = submit(lambda job, lease: runs.append(job.pk))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(deliver, [job] * 8))
    assert runs == [job.pk]
    assert stored(job).state == "done"


def test_a_worker_that_lost_its_lease_writes_nothing(submit):
    def stall_then_write(job, lease):
        if job.tries == 1:
            expire(job)
            deliver(job)
        with lease.write():
            Study.objects.create(name=f"try {job.tries}")

    job = submit(stall_then_write)
    deliver(job)
    assert list(Study.objects.exclude(name="any").values_list("name", flat=True)) == ["try 2"]
    assert stored(job).state == "done"


def test_a_held_lease_is_renewed(submit):
    def outlast(job, lease):
        expire(job)
        keeper.renew()
        deliver(job)

    job = submit(outlast)
    deliver(job)
    assert (stored(job).state, stored(job).tries) == ("done", 1)


@pytest.mark.parametrize(
    ("error", "told"),
    [(InputError("No key."), "No key."), (KeyError("secret"), claims.OUR_FAULT)],
)
def test_a_failure_says_whose_fault_it_was(submit, error, told):
    def fail(job, lease):
        raise error

    job = submit(fail)
    deliver(job)
    assert (stored(job).state, stored(job).error) == ("failed", told)


def test_a_job_cut_off_from_the_database_is_tried_again_but_not_for_ever(submit):
    def cut_off(job, lease):
        raise OperationalError("the server closed the connection")

    job = submit(cut_off)
    for _ in range(claims.MAX_TRIES + 2):
        deliver(job)
        assert stored(job).state == "running"
        expire(job)
    jobs.sweep()
    assert (stored(job).state, stored(job).tries) == ("interrupted", claims.MAX_TRIES)


def test_a_commands_job_is_never_taken_over(submit):
    job = submit(lambda job, lease: pytest.fail("a worker ran it"))
    JudgeRun.objects.update(local=True, lease_expires=timezone.now() + timedelta(minutes=1))
    deliver(job)
    expire(job)
    deliver(job)
    jobs.sweep()
    assert (stored(job).state, stored(job).error) == ("interrupted", dispatch.INTERRUPTED)


def test_a_job_starts_only_after_its_transaction_commits(submit):
    runs = []
    with jobs.run_here():
        with transaction.atomic():
            submit(lambda job, lease: runs.append(job.pk))
            transaction.set_rollback(True)
        kept = submit()
        jobs.wait(JudgeRun.objects.all())
    assert runs == [kept.pk]


def test_long_jobs_leave_half_of_the_threads_free(submit, settings):
    release = threading.Event()
    made = [submit(lambda job, lease: release.wait(90)) for _ in range(settings.ASSAY_WORKERS)]
    half = settings.ASSAY_WORKERS // 2
    with ThreadPoolExecutor(len(made)) as pool:
        deliveries = [pool.submit(deliver, job) for job in made]
        eventually(lambda: sum(delivery.done() for delivery in deliveries) == half)
        eventually(lambda: JudgeRun.objects.filter(state="running").count() == half)
        assert JudgeRun.objects.filter(state="queued").count() == half
        release.set()


def test_parents_that_fill_the_pool_still_get_their_children_run(submit, settings):
    settings.ASSAY_WORKERS = 1

    def parent_or_child(job, lease):
        if JudgeRun.objects.count() == 1:
            jobs.wait(JudgeRun.objects.filter(pk=submit().pk))

    with jobs.run_here():
        submit(parent_or_child)
        eventually(lambda: JudgeRun.objects.filter(state="done").count() == 2)


def test_only_an_ended_job_can_be_resumed(submit):
    job = submit(lambda job, lease: None)
    assert not jobs.resume(job)
    deliver(job)
    assert jobs.resume(job)
    assert job.state == "queued"
