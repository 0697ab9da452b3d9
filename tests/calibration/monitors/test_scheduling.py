from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from shutil import copytree

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.utils import timezone

from assay_site import jobs
from calibration.models import Alert, Monitor, MonitorRun
from calibration.monitors.scheduler import run_now, start_due
from packs.loader import load_pack
from packs.pack import builtin_folder
from packs.store import named, store
from rounds.models import Attempt
from rounds.providers.scripted import Raw, Say, writes


@pytest.fixture
def monitor(db, endpoint):
    """Its model only talks, so that every attempt fails without a sandbox being started."""
    endpoint.models["m"] = lambda asked: Say("No.", cost=0.01)
    return Monitor.objects.create(
        name="bills",
        kind="code",
        pack=named("split-the-bill").pack,
        subjects=["openai:m"],
        sample=3,
        baseline_runs=2,
        every_hours=24,
        due=timezone.now(),
    )


def run(monitor):
    started = run_now(monitor)
    jobs.wait(MonitorRun.objects.filter(pk=started.pk))
    started.refresh_from_db()
    return started


def test_a_slot_runs_once_with_many_schedulers(monitor, transactional_db):
    def schedule(_):
        start_due()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(schedule, range(4)))
    assert (monitor.runs.count(), Alert.objects.count()) == (1, 0)


def test_after_downtime_one_run_starts_and_an_alert_counts_the_lost_slots(monitor):
    first = timezone.now() - timedelta(days=3, hours=2)
    Monitor.objects.update(due=first)
    start_due()
    start_due()
    assert monitor.runs.get().slot == first + timedelta(days=3)
    assert Monitor.objects.get().due == first + timedelta(days=4)
    assert (Alert.objects.get().kind, "3 scheduled runs" in Alert.objects.get().summary) == (
        "missed",
        True,
    )


def test_a_run_that_no_worker_took_is_missed_at_the_next_slot(monitor):
    start_due()
    monitor.runs.update(created=timezone.now() - timedelta(days=1))
    Monitor.objects.update(due=timezone.now())
    start_due()
    assert (monitor.runs.count(), Alert.objects.get().kind) == (1, "missed")


def test_a_paused_monitor_does_not_run(monitor):
    Monitor.objects.update(paused=True)
    start_due()
    assert not monitor.runs.exists()


def test_scores_that_never_come_raise_one_alert_which_ends_when_they_do(sender):
    Monitor.objects.update(every_hours=1)
    assert sender.send().due > timezone.now() + timedelta(hours=1)
    Monitor.objects.update(due=timezone.now())
    start_due()
    start_due()
    assert Alert.objects.open().get().kind == "missed"
    sender.send()
    assert not Alert.objects.open().exists()


@pytest.mark.slow
def test_a_new_pack_version_starts_a_run_and_is_marked(monitor, background_jobs, tmp_path):
    Monitor.objects.update(due=None, every_hours=0)
    run(monitor)
    start_due()
    assert monitor.runs.count() == 1
    folder = copytree(builtin_folder("split-the-bill"), tmp_path / "pack")
    (folder / "brief.md").write_text("Another task.")
    store(load_pack(folder))
    start_due()
    start_due()
    jobs.wait(monitor.runs.all())
    second = monitor.runs.get(number__gt=1)
    assert (second.trigger, second.changes[0][0]) == ("change", "pack version")


@pytest.mark.slow
def test_a_model_that_stops_passing_alerts_with_links_to_its_attempts(
    monitor, endpoint, assay, viewer
):
    solution = monitor.version.load().reference["solution.py"].text
    failing, endpoint.models["m"] = endpoint.models["m"], writes({"solution.py": solution})
    Monitor.objects.update(sample=5)
    assert [assay("drift-check", "bills").status for _ in range(2)] == [0, 0]
    endpoint.models["m"] = failing
    ran = assay("drift-check", "bills", "--json")
    (alert,) = ran.json["alerts"]
    assert (ran.status, alert["metric"], alert["run"], alert["cause"]) == (
        1,
        "openai:m",
        "3",
        "subject",
    )
    assert alert["evidence"]["series"][0]["items"][0]["url"].startswith("/rounds/")
    page = BeautifulSoup(viewer.get(f"/alerts/{alert['id']}/").text, "html.parser")
    page = BeautifulSoup(viewer.get(page.select_one("tbody a")["href"]).text, "html.parser")
    before, now = page.select(".outputs .card")
    assert (before.h2.text, now.h2.text) == ("In the baseline, run 2", "Now, in run 3")
    assert before.select("del")
    calls = len(endpoint.requests)
    assert assay("drift-check").status == 1
    assert len(endpoint.requests) == calls  # It is not due again until tomorrow.


def test_a_provider_outage_is_a_failed_run_and_no_score(monitor, endpoint, background_jobs):
    endpoint.models["m"] = lambda asked: Raw({"error": {"message": "bad key"}}, 401)
    assert "No attempt by openai:m could be checked" in run(monitor).failure
    assert (Alert.objects.get().kind, monitor.runs.get().points.count()) == ("failed", 0)


def test_a_missing_key_is_a_failed_run(monitor, background_jobs):
    Monitor.objects.update(subjects=["nobody:m"])
    assert run(monitor).state == "failed"
    assert "nobody" in Alert.objects.get(kind="failed").summary


def test_a_run_never_starts_attempts_that_could_pass_its_token_cap(
    monitor, endpoint, background_jobs
):
    ceiling = monitor.version.load().budget.max_tokens
    usage = {"prompt_tokens": 1, "completion_tokens": ceiling, "total_tokens": ceiling + 1}
    endpoint.models["m"] = lambda asked: Say("No.", usage=usage)
    Monitor.objects.update(max_tokens=ceiling * 2.5, sample=5)
    ran = run(monitor)
    assert (ran.output_tokens, ran.note) == (
        2 * ceiling,
        "The budget cap stopped it after 2 of 5 attempts.",
    )


def test_a_run_stops_at_its_dollar_cap(monitor, background_jobs):
    run(monitor)
    price = Attempt.objects.first().cost
    Monitor.objects.update(max_cost=price * 2.5, sample=5)
    assert run(monitor).cost == pytest.approx(2 * price)


def test_a_run_taken_up_after_a_crash_pays_for_nothing_twice(monitor, endpoint, background_jobs):
    ran, calls = run(monitor), len(endpoint.requests)
    monitor.series.all().delete()
    jobs.resume(ran)
    jobs.wait(monitor.runs.all())
    assert (len(endpoint.requests), ran.points.get().n) == (calls, 3)
