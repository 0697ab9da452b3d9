"""A suite from the browser, in the report and under a monitor."""

import io
import re
import subprocess
import threading
import zipfile
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from assay_site import jobs
from calibration.models import Alert, Monitor, MonitorRun
from calibration.monitors import frozen, recorder, scheduler
from calibration.report import document, report_data
from packs.models import StoredPack
from packs.suites import suite_of
from rounds.models import Attempt, Run, StoredSuite, SuiteJob
from rounds.start import start_round
from rounds.suite_runs import start_suite
from tests.environment import eventually
from tests.forms import form_with
from tests.rounds.packs import FIXTURE, write_pack
from tests.rounds.suites.conftest import MODELS


def zipped(folder):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder.parent))
    return SimpleUploadedFile(f"{folder.name}.zip", buffer.getvalue())


def finished(client, url):
    jobs.wait(SuiteJob.objects.all())
    jobs.wait(Attempt.objects.all())
    return client.get(url)


@pytest.mark.slow
def test_a_zip_becomes_a_comparison_and_takes_another_model(background_jobs, admin, suite):
    form = form_with(admin.get("/suites/new/"), "Start")
    page = finished(admin, form.press(archive=zipped(suite), models=MODELS).url)
    assert "shop is at version" in page.text
    cell = re.search(r'<td class="shade[^>]*><a href="([^"]+)"', page.text)[1]
    opened = admin.get(cell.replace("&amp;", "&")).text
    assert any(attempt.get_absolute_url() in opened for attempt in Attempt.objects.all())
    assert "<dt>Twice 3</dt>" in opened
    wider = finished(admin, form_with(page, "Add and run").press(models="openai:chatterbox").url)
    assert ("openai:chatterbox" in wider.text, Attempt.objects.count()) == (True, 6)
    again = form_with(admin.get("/suites/new/?name=shop"), "Start").press()
    assert again.url == wider.wsgi_request.path
    assert admin.get(Run.objects.first().job.suite.get_absolute_url()).text.count("Version ") == 2
    assert "2 packs" in admin.get("/suites/").text


def test_a_form_opened_earlier_takes_no_pack_out_of_a_suite_unsaid(admin):
    def form():
        return form_with(admin.get("/suites/new/?name=home"), "Start")

    form().press(packs="split-the-bill")
    mine = form()
    form().press(packs=["split-the-bill", "chore-recurrence"])
    refused = mine.press(n=2)
    assert "would also take chore-recurrence out of it" in refused.text
    assert StoredSuite.objects.get().packs.count() == 2
    assert form_with(refused, "Start").press().status_code == 302


def test_a_mined_zip_opens_only_the_repository_that_an_admin_names(admin, tmp_path, models):
    (repo := tmp_path / "repo").mkdir()
    (repo / "solution.py").write_text(FIXTURE)
    git = ["git", "-C", repo, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Begin"], ["rev-parse", "HEAD"]):
        commit = subprocess.run([*git, *words], check=True, capture_output=True, text=True).stdout
    manifest = write_pack(tmp_path / "shop/a", files={"fixture/solution.py": None}) / "pack.toml"
    manifest.write_text(
        f'{manifest.read_text()}[fixture]\nrepo = "{repo}"\ncommit = "{commit.strip()}"'
    )

    def send(repository):
        form = form_with(admin.get("/suites/new/"), "Start")
        return form.press(archive=zipped(tmp_path / "shop"), models=MODELS, repository=repository)

    assert "Say where the server finds that" in send("").text
    assert "There is no folder" in send(str(tmp_path / "nowhere")).text
    assert not StoredPack.objects.filter(name="a").exists()
    assert send(str(repo)).status_code == 302
    assert StoredPack.objects.get(name="a").current.load().fixture["solution.py"].text == FIXTURE


def test_a_maintainer_picks_packs_and_uploads_none(maintainer, suite):
    form = form_with(maintainer.get("/suites/new/"), "Start")
    assert "Tick the packs" in form.press(archive=zipped(suite), models=MODELS).text
    assert not StoredPack.objects.filter(name="a").exists()


@pytest.mark.slow
def test_a_stopped_run_keeps_its_replies_and_resumes(background_jobs, maintainer, suite, models):
    go, asked, right = threading.Event(), [], models["aardvark"]
    models["aardvark"] = lambda a: (asked.append(a.turn), go.wait(30), right(a))[-1]
    url = start_suite(suite_of([suite]), "openai:aardvark").get_absolute_url()
    eventually(lambda: len(asked) == 2)
    form_with(maintainer.get(url), "Stop").press()
    go.set()
    page = finished(maintainer, url)
    assert ("Someone stopped it" in page.text, Attempt.objects.judged().count()) == (True, 0)
    form_with(page, "Resume").press()
    assert "not complete" not in finished(maintainer, url).text
    assert (Attempt.objects.judged().count(), asked.count(0)) == (2, 2)


@pytest.mark.slow
def test_a_suite_is_reported_and_monitored(background_jobs, maintainer, suite, models, tmp_path):
    models["mute"] = lambda asked: "No."
    run = start_suite(suite_of([suite]), "openai:chatterbox,openai:mute")
    page = finished(maintainer, run.get_absolute_url())
    assert page.text.count("Everyone failed") == 2
    watching = form_with(page, "Monitor daily").press().url
    monitor = Monitor.objects.get()
    jobs.wait(MonitorRun.objects.all())
    scheduler.start_due()
    series = monitor.series.order_by("metric")
    assert [each.metric for each in series] == ["openai:chatterbox", "openai:mute"]
    assert sorted(item[0] for item in series[0].points.get().scores["items"]) == ["a", "b"]
    assert (Attempt.objects.filter(round__for_monitor=True).count(), monitor.runs.count()) == (4, 1)
    assert run.job.suite.get_absolute_url() in maintainer.get(watching).text

    report = report_data.gather(report_data.select(["shop"]))
    (section,) = report["suites"]
    assert (section["stamps"]["run"], len(report["monitors"])) == (str(run.pk), 1)
    assert section["sentence"] in page.text.replace("&#x27;", "'")
    assert "Every system failed a and b." in document.body(report, run.created.date())

    whole = report_data.gather(report_data.select())
    assert (whole["scoreboards"], len(whole["suites"])) == ([], 1)
    monitor_aside = report_data.gather(replace(report_data.select(), monitors=[]))
    assert monitor_aside["next_step"] == "add tasks to shop, to tell the models apart."
    assert [board.version.name for board in report_data.select(["a"]).scoreboards] == ["a"]
    home = maintainer.get("/").text
    assert (home.count('href="/runs/'), run.get_absolute_url() in home) == (1, True)

    frozen.write(tmp_path / "assay-frozen")
    monitor.delete()
    StoredSuite.objects.update(name="another")
    (thawed,) = frozen.read(tmp_path / "assay-frozen")
    assert (thawed.suite.load().version, thawed.runs.count()) == (run.suite["version"], 1)

    alone = start_round(StoredPack.objects.get(name="b").current, ["openai:mute"], 2)
    jobs.wait(alone.attempts.all())
    eventually(lambda: [each.version.name for each in report_data.select().scoreboards] == ["b"])


@pytest.mark.slow
def test_a_suites_monitor_alerts_and_names_the_tasks_that_fell(
    background_jobs, maintainer, suite, models
):
    for name in "cde":
        write_pack(suite / name)
    run = start_suite(suite_of([suite]), "openai:aardvark")
    form_with(finished(maintainer, run.get_absolute_url()), "Monitor daily").press()
    monitor = Monitor.objects.get()

    def run_once():
        scheduler.run_now(monitor)
        jobs.wait(MonitorRun.objects.all())
        monitor.refresh_from_db()

    for _ in range(4):
        run_once()
    recorder.freeze_baseline(monitor)
    assert not Alert.objects.exists()
    models["aardvark"] = lambda asked: "No."
    for _ in range(2):
        run_once()
    alert = Alert.objects.open().get()
    page = maintainer.get(alert.get_absolute_url()).text
    assert all(f"{each.name} ({each.short_hash})" in page for each in run.versions)
