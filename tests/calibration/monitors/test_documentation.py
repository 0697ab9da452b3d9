import json
import re
from shutil import copytree

import pytest
from bs4 import BeautifulSoup
from django.core.management import call_command

from calibration.audits.lapses import drifted
from calibration.models import Monitor
from calibration.monitors.scheduler import start_due
from packs.pack import builtin_folder
from packs.store import resolve
from rating.documentation.pack_scores import generations
from rounds.models import Round
from rounds.providers.scripted import Raw

GOOD = "Does its one job.\n\nIt returns the result of that job."


def judge(verdict):
    def answer(asked):
        criteria = asked.body["response_format"]["json_schema"]["schema"]["properties"]
        return json.dumps({name: {"reasoning": "So.", "verdict": verdict} for name in criteria})

    return answer


@pytest.fixture
def monitor(assay, maintainer, endpoint, tmp_path, monkeypatch):
    """Made in the browser, for a pack in the working folder. Its baseline is its first run."""
    monkeypatch.chdir(tmp_path)
    manifest = copytree(builtin_folder("library-docs"), tmp_path / "packs" / "docs") / "pack.toml"
    manifest.write_text(re.sub(r'"library-docs"', '"own-docs"', manifest.read_text(), count=1))
    resolve(manifest.parent)
    endpoint.models |= {"writer": lambda asked: GOOD, "judge": judge("5")}
    form = {"name": "docs", "pack": "own-docs", "subjects": "openai:writer", "sample": 17}
    form |= {"judge_model": "openai:judge", "every_hours": 0, "max_tokens": 10**6}
    form |= {"baseline_runs": 1, "min_effect": 0.1, "false_alarms": 0.4}
    assert maintainer.post("/monitors/new/?kind=documentation", form).status_code == 302
    return Monitor.objects.get()


def check(assay):
    return assay("drift-check", "docs", "--json").json


@pytest.mark.slow
def test_a_harsher_judge_is_named_and_its_audit_lapses(monitor, assay, endpoint):
    (state,) = check(assay)["monitors"]
    charted = {(series["metric"], series["golden"]) for series in state["series"]}
    assert {("composite", True), ("integrity", False), ("rejection rate", False)} <= charted
    assert ("integrity", True) not in charted
    start_due()
    assert monitor.runs.count() == 1
    Round.objects.update(started_by="anyone")
    assert generations(monitor.pack) == []
    endpoint.models["judge"] = judge("3")
    (alert,) = check(assay)["alerts"]
    monitor.refresh_from_db()
    assert alert["cause"] == "judge"
    assert monitor.judge.pk in drifted(monitor.judge.study)


@pytest.mark.slow
def test_an_alert_opens_the_baselines_document_beside_the_new_one(monitor, assay, endpoint, viewer):
    check(assay)
    endpoint.models["writer"] = lambda asked: GOOD + " It calls `made_up_helper()`."
    (alert,) = check(assay)["alerts"]
    page = BeautifulSoup(viewer.get(f"/alerts/{alert['id']}/").text, "html.parser")
    page = BeautifulSoup(viewer.get(page.select_one("tbody a")["href"]).text, "html.parser")
    assert "made_up_helper" in page.ins.text


@pytest.mark.slow
def test_a_worse_model_is_named_on_an_empty_machine(monitor, assay, endpoint):
    check(assay)
    assert assay("freeze").status == 0
    call_command("flush", interactive=False, verbosity=0)
    endpoint.models["writer"] = lambda asked: GOOD + " It calls `made_up_helper()`."
    ran = assay("drift-check", "--json")
    (alert,) = ran.json["alerts"]
    assert (ran.status, alert["cause"], alert["run"]) == (1, "subject", "2")
    moved = {series["name"]: series for series in alert["evidence"]["series"]}
    assert {"composite", "integrity", "rejection rate"} <= set(moved)
    assert "scoring=" in moved["integrity"]["items"][0]["url"]


@pytest.mark.parametrize("model", ["writer", "judge"])
@pytest.mark.slow
def test_an_outage_is_a_failed_run_and_never_a_drop(monitor, assay, endpoint, model):
    endpoint.models[model] = lambda asked: Raw({"error": {"message": "bad key"}}, 401)
    (alert,) = check(assay)["alerts"]
    assert (alert["kind"], "bad key" in alert["text"]) == ("failed", True)


@pytest.mark.slow
def test_samples_roll_through_the_corpus_and_a_new_judge_starts_a_run(monitor, assay, endpoint):
    Monitor.objects.update(sample=3, baseline_runs=20)
    check(assay)
    endpoint.models["other"] = judge("5")
    Monitor.objects.update(judge_model="openai:other", every_hours=24)
    assay("drift-check")
    first, second = monitor.series.get(metric="integrity").points.order_by("number")
    assert not set(first.scores["items"]) & set(second.scores["items"])
    assert second.run.trigger == "change"
    assert ["judge", "openai:judge", "openai:other"] in second.run.changes


@pytest.mark.slow
def test_a_run_keeps_within_its_cap(monitor, assay, endpoint):
    Monitor.objects.update(max_tokens=6000)
    check(assay)
    run = monitor.runs.get()
    assert "budget cap" in run.note + run.failure
    assert len(endpoint.requests) < 17
