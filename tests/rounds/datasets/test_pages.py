"""From a table to a comparison, people, an audit and a monitor, with no script."""

import json

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assay_site import jobs
from assay_site.models import CachedAnswer
from calibration.models import Monitor
from calibration.monitors import frozen
from packs.store import named, resolve
from rating.models import Rating, Study
from rounds import run_answers
from rounds.demo import tickets
from rounds.models import Generation, Run
from rounds.runs import start_run
from tests.rounds.datasets.conftest import NUMBER, SUMS, scores

BENCH = "/packs/sums/run/"
BOTH = "openai:right\nopenai:small"
JUDGE = '[[grader]]\ntype = "judge"\nmodel = "openai:judge"\nrubric = "The sum is right."\n'

pytestmark = pytest.mark.usefixtures("background_jobs")


def soup(response):
    return BeautifulSoup(response.text, "html.parser")


def typed(client, path=BENCH):
    """What a browser would post from the page as it is."""
    form, data = soup(client.get(path)).select_one("main form"), {}
    for field in form.select("input[name]:not([type=file])"):
        if field.get("type") != "checkbox" or field.has_attr("checked"):
            data[field["name"]] = field.get("value", "on" * field.has_attr("checked"))
    for field in form.select("textarea"):
        data[field["name"]] = field.text.lstrip("\n").replace("\n", "\r\n")
    for field in form.select("select"):
        data[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
    return data


def ended(client, response):
    assert response.status_code == 302, soup(response).select(".notice, .errorlist")
    jobs.wait(Generation.objects.all())
    return soup(client.get(response.url))


def finished(pack, models=BOTH):
    run = start_run(resolve(pack), models)
    jobs.wait(run.generations)
    return run


def judge_says(passes):
    verdict = {"reasoning": "Added up.", "verdict": "pass" if passes else "fail"}
    return lambda asked: json.dumps({"correct": verdict})


@pytest.mark.slow
def test_a_table_is_tried_then_run_and_a_double_click_pays_once(admin, sums, endpoint):
    for _ in range(2):
        table = SimpleUploadedFile("sums.csv", SUMS.replace(",", ";").encode())
        assert admin.post("/packs/+table/", {"table": table}).url == BENCH
    data = typed(admin) | {"prompt1-text": "[system]\nAdd.\n[user]\n{{question}}", "models": BOTH}
    previewed = soup(admin.post(BENCH, data | {"action": "preview", "case": 3}))
    assert "3+3" in previewed.select_one("#preview").text and not endpoint.requests
    first, second = (admin.post(BENCH, data | {"action": "try"}) for _ in range(2))
    assert first.url == second.url and "Run all 12 cases" in ended(admin, first).text
    assert (len(endpoint.requests), named("sums").pack.versions.count()) == (10, 2)
    page = ended(admin, [admin.post(f"{first.url}all/") for _ in range(2)][1])
    assert len(endpoint.requests) == 24 and "openai:right" in page.select_one(".answer").text
    cells = [soup(admin.get(a["href"])).text for a in page.select("a[href*='outputs/']")[:2]]
    assert any("fails the number grader" in cell and "Expected" in cell for cell in cells)
    assert "Latest runs" in admin.get("/packs/sums/").text


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"prompt1-text": "{{questoin}}"}, "has no column"),
        ({"prompt1-text": "{{question}} {{answer}}"}, "expected answer"),
        ({"prompt1-text": ""}, "Write a prompt"),
        ({"prompt2-text": "{{question}}?", "prompt2-name": "brief"}, "Two prompts"),
        ({"grader1-extract": "(?=x)"}, "RE2"),
        ({"grader1-tolerance": "wide"}, "Enter a number"),
        ({"models": ""}, "Name a model"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(admin, sums, endpoint, change, words):
    resolve(sums())
    data = typed(admin) | {"models": BOTH, "prompt2-name": "kept", "action": "run"} | change
    page = soup(admin.post(BENCH, data))
    assert words in page.text and not endpoint.requests
    assert change == {"models": ""} or page.select_one("[name=prompt2-name]")["value"]


def test_an_edit_keeps_what_the_form_does_not_show_and_only_an_admin_edits(admin, maintainer, sums):
    before = resolve(sums(NUMBER + "relative_tolerance = 0.01\n"))
    admin.post(BENCH, typed(admin) | {"action": "save"})
    change = {"action": "save", "prompt2-text": "Add {{question}}", "grader2-type": "python"}
    maintainer.post(BENCH, typed(admin) | change)
    assert named("sums") == before
    admin.post(BENCH, typed(admin) | change | {"grader1-tolerance": "1", "temperature": "0"})
    pack = named("sums").load()
    assert pack.settings["grader"][0] == before.load().settings["grader"][0] | {"tolerance": 1}
    assert {"grader.py", "prompts/prompt-2.md", "brief.md"} <= set(pack.files)
    tabs = SUMS.replace(",", "\t").encode()
    admin.post("/packs/sums/table/", {"table": SimpleUploadedFile("b.tsv", tabs)})
    assert {"cases.tsv", "grader.py"} <= set(named("sums").load().files)


@pytest.mark.slow
def test_an_answer_that_cannot_be_read_fails_visibly_in_the_demo(viewer):
    run = tickets.populate(by="the demo")
    assert "Simulated" in soup(viewer.get(run.get_absolute_url())).h1.text
    output = run.generations[0].documents.filter(grade__has_key="no_answer").first()
    for path in (output.get_absolute_url(), f"{run.get_absolute_url()}outputs/?right=d{output.pk}"):
        assert "Fail: no answer found" in viewer.get(path).text
    assert viewer.get(f"{run.get_absolute_url()}outputs/?right=dx,a1,d{10**30}").status_code == 404


def test_a_large_runs_page_reads_no_output(viewer, sums, monkeypatch):
    monkeypatch.setattr(run_answers, "SMALL", 0)
    monkeypatch.setattr("rounds.views.runs.FEW_OUTPUTS", 0)
    path = finished(sums()).get_absolute_url()
    viewer.get(path)
    jobs.wait(CachedAnswer.objects.all())
    with CaptureQueriesContext(connection) as queries:
        assert "openai:right" in soup(viewer.get(path)).select_one(".answer").text
    assert not [query for query in queries if "rounds_document" in query["sql"]]


def test_a_blind_board_shows_the_cases_that_differ_and_no_name(assay, admin, sums):
    ran = assay("run", sums(), "--models", "openai:right,openai:small", "--json")
    assert [case["name"] for case in ran.json["cases"]] == [f"s{n}" for n in range(6, 13)]
    run = Run.objects.get()
    output = run.generations[0].documents.first()
    seen = [ran.out, assay("run", sums(), "--models", "openai:right,openai:small").out]
    for path in (run, run.rounds.get(), output):
        seen.append(admin.get(path.get_absolute_url(), follow=True).text)
    assert not [text for text in seen if "openai:" in text] and "7 of 12 cases" in seen[-1]
    admin.post(f"{run.get_absolute_url()}people/")
    assert not Study.objects.exists()
    best = next(row["label"] for row in ran.json["systems"] if row["passed"] == 12)
    assert assay("choose", run.short_id, best, "--json").json["labels"][best] == "openai:right"
    assert "final" in assay("choose", run.short_id, "none").err
    assert f"{best} was openai:right" in admin.get(run.get_absolute_url()).text


@pytest.mark.slow
def test_people_get_the_outputs_and_the_judges_verdicts_are_not_bought_again(admin, sums, endpoint):
    endpoint.models["judge"] = judge_says(True)
    path = finished(sums(NUMBER + JUDGE)).get_absolute_url()
    calls = len(endpoint.requests)
    for step in ("people", "people", "audit"):
        assert admin.post(f"{path}{step}/").url.endswith("/raters/")
    study = Study.objects.get()
    assert (study.items.count(), study.invites.count(), len(endpoint.requests)) == (24, 1, calls)
    assert study.rubric.criteria.first().question == "The sum is right."
    assert Rating.objects.filter(rater__kind="judge", value=1).count() == 24
    assert Rating.objects.filter(rater__kind="check", value=1).count() == 17
    assert not study.items.exclude(context="").exists()
    admin.post(BENCH, typed(admin) | {"action": "save", "raters_see_expected": "on"})
    admin.post(f"{path}people/")
    assert study.items.filter(context="The expected answer:\n24").count() == 2
    admin.post(f"{path}people/", {"pairs": 1})
    assert Study.objects.latest("pk").items.filter(is_pair=True).count() == 7
    finished(sums(NUMBER + JUDGE, {"brief.md": "Add {{question}}"}), "openai:right")
    admin.post(f"{path}people/")
    assert len(set(study.items.values_list("system", flat=True))) == 3


@pytest.mark.slow
def test_a_mended_grader_takes_the_place_of_the_old_one_in_the_study(assay, admin, sums):
    for toml in (NUMBER, NUMBER + "tolerance = 2\n", NUMBER):
        run = finished(sums(toml))
        admin.post(f"{run.get_absolute_url()}audit/")
        of_run, of_study = (scores(assay("compare", s, "--json")) for s in (run.short_id, "sums"))
        assert of_study == pytest.approx(of_run)


@pytest.mark.parametrize("cause", ["subject", "judge"])
@pytest.mark.slow
def test_a_monitor_is_one_press_away_and_names_the_cause(admin, sums, endpoint, cause):
    endpoint.models["judge"] = judge_says(True)
    path = finished(sums(NUMBER + JUDGE), "openai:right").get_absolute_url()
    assert len({admin.post(f"{path}monitor/").url for _ in range(2)}) == 1
    monitor = Monitor.objects.get()
    jobs.wait(monitor.runs.all())
    Monitor.objects.update(baseline_runs=3)
    for number in range(5):
        if number == 3 and cause == "judge":
            endpoint.models["judge"] = judge_says(False)
        elif number == 3:
            endpoint.models["right"] = lambda asked: "It is 1."
        admin.post(f"{monitor.get_absolute_url()}run-now/")
        jobs.wait(monitor.runs.all())
    assert [(run.error, run.failure) for run in monitor.runs.all()] == [("", "")] * 6
    assert [alert.cause for alert in monitor.alerts.all()] == [cause]
    assert "openai:right" in admin.get(monitor.get_absolute_url()).text


@pytest.mark.slow
def test_a_frozen_monitor_brings_its_golden_set(admin, sums, endpoint, tmp_path):
    def run_now():
        admin.post(f"{Monitor.objects.get().get_absolute_url()}run-now/")
        jobs.wait(Monitor.objects.get().runs.all())

    endpoint.models["judge"] = judge_says(True)
    admin.post(f"{finished(sums(NUMBER + JUDGE), 'openai:right').get_absolute_url()}monitor/")
    jobs.wait(Monitor.objects.get().runs.all())
    Monitor.objects.update(baseline_runs=2)
    run_now()
    (path,) = frozen.write(tmp_path / "assay-frozen")
    Monitor.objects.all().delete()
    Study.objects.all().delete()
    (monitor,) = frozen.read(path.parent.parent)
    assert frozen.dump(monitor) == json.loads(path.read_text())
    endpoint.models["judge"] = judge_says(False)
    endpoint.models["right"] = lambda asked, was=endpoint.models["right"]: f"So: {was(asked)}"
    for _ in range(2):
        run_now()
    assert [alert.cause for alert in monitor.alerts.all()] == ["judge"]


def test_a_page_opened_before_a_colleague_added_a_prompt_neither_drops_nor_runs_it_unsaid(
    sums, admin, maintainer
):
    resolve(sums())
    mine, a_maintainers = typed(admin), typed(maintainer)
    added = {"prompt2-name": "terse", "prompt2-text": mine["prompt1-text"] + "!", "action": "save"}
    assert admin.post(BENCH, typed(admin) | added).status_code == 302
    assert "would also remove prompts/terse.md" in admin.post(BENCH, mine | {"action": "save"}).text
    refused = maintainer.post(BENCH, a_maintainers | {"action": "try", "models": BOTH})
    assert "Nothing was started" in refused.text and not Run.objects.exists()
    assert soup(refused).select_one("[name=base]")["value"] == named("sums").hash
