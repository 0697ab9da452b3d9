import re
from datetime import timedelta
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from assay.comparison import compare, read_file
from assay.errors import MORE_FAULTS, MOST_FAULTS
from rating.import_export import uploads
from rating.import_export.goals import GOALS
from rating.models import Criterion, Study, Upload, UploadPart
from tests.browser import accessibility_faults
from tests.environment import ROOT
from tests.forms import form_with
from tests.rating.import_export.conftest import long, values

SAMPLES = ROOT / "static/samples"
LAYOUTS = Path(__file__).parent / "files/layouts"


def send(client, **files):
    data = {slot: SimpleUploadedFile(f"{slot}.csv", text.encode()) for slot, text in files.items()}
    return client.post("/studies/import/", {"name": "s", **data}, follow=True)


def submit(client, page, **changes):
    """Send the preview's form as a browser would, with some fields changed."""
    data = {field.name: field.value() or "" for field in page.context["form"]} | changes
    return client.post(page.request["PATH_INFO"], {k: v for k, v in data.items() if v}, follow=True)


def test_nothing_is_stored_until_the_preview_is_confirmed(maintainer, run_jobs):
    page = send(maintainer, ratings=long(1, 5, "n/a"), items="item,text\n0,<b>Zero</b>\n")
    assert "makes a new study with 3 ratings of 3 items, by 1 person" in page.text
    assert "<b>Zero" not in page.text
    run_jobs()
    assert not Study.objects.exists()

    assert "<progress" in submit(maintainer, page, **{"import": "1"}).text
    run_jobs()
    assert values() == {("0", "ann"): 1, ("1", "ann"): 5, ("2", "ann"): None}
    assert not UploadPart.objects.exists()
    assert "Made the study s" in submit(maintainer, page, **{"import": "1"}).text


def test_an_items_file_alone_makes_a_study(maintainer, run_jobs):
    submit(maintainer, send(maintainer, items="text\nOne\nTwo\n"), **{"import": "1"})
    run_jobs()
    assert Study.objects.get().items.count() == 2


def test_a_refused_file_can_be_mended_from_its_preview(maintainer, run_jobs):
    page = send(maintainer, ratings=long(*[4, 5] * 10, 44))
    assert "row 22" in page.text
    assert 'name="import"' not in page.text
    page = submit(maintainer, page, **{"kind-0": "scale", "levels-0": "one"})
    assert "is not a scale" in page.text
    page = submit(maintainer, page, **{"kind-0": "number"})
    submit(maintainer, page, **{"import": "1", "criterion": "size"})
    run_jobs()
    assert Criterion.objects.values_list("name", "levels").get() == ("size", [])


def test_the_list_of_faults_is_bounded_and_invents_none(maintainer):
    many = long(*[4, 5] * 100, *(f"word{number}" for number in range(40)))
    faults = send(maintainer, ratings=many).context["preview"]["error"].splitlines()
    assert (len(faults), faults[-1]) == (MOST_FAULTS + 1, MORE_FAULTS)
    lone = send(maintainer, ratings="item,rater,value\n,ann,4\n").context["preview"]["error"]
    assert "row 2" in lone and "\n" not in lone


def arrive(client, run_jobs, goal, text):
    """The page that an upload for this goal ends on, with nothing corrected on the way."""
    file = SimpleUploadedFile("mine.csv", text.encode())
    page = client.post(f"/studies/import/?for={goal}", {"ratings": file}, follow=True)
    assert page.context["faults"] == []
    address = form_with(page, GOALS[goal].button).press(GOALS[goal].button).url
    run_jobs()
    poll = client.get(address, headers={"HX-Request": "true"})
    assert client.get(address).url == poll["HX-Redirect"]
    client.get(poll["HX-Redirect"])
    run_jobs()
    return BeautifulSoup(client.get(poll["HX-Redirect"]).text, "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        (SAMPLES / "results.csv").read_text(),
        (SAMPLES / "votes.csv").read_text(),
        "Task;old;new\n" + "".join(f"t{n};0,{n % 7};0,{n % 5 + 4}\n" for n in range(30)),
        "model,question,score\n"
        + "".join(f"m{n % 2},q{n % 15},{n % 7 + n % 2}\n" for n in range(60)),
    ],
    ids=["results", "votes", "a column for each system", "repeats"],
)
def test_results_land_on_the_answer_that_the_command_gives(maintainer, run_jobs, tmp_path, text):
    (path := tmp_path / "mine.csv").write_text(text)
    answer = arrive(maintainer, run_jobs, "comparison", text).select_one(".answer").text
    assert compare(read_file(path)).text().partition(" on ")[0] in answer


@pytest.mark.parametrize(
    "text",
    [
        "task,model,metric,score\n"
        + "".join(f"t{n // 4},m{n % 2},{'f1' if n & 2 else 'bleu'},0.{n % 7}\n" for n in range(80)),
        "item,system,bleu,f1,latency\n"
        + "".join(f"t{n // 2},m{n % 2},0.{n % 7},0.{n % 5},{n}\n" for n in range(40)),
    ],
    ids=["a column of metrics", "a column for each"],
)
def test_results_with_several_metrics_ask_for_no_rater(maintainer, run_jobs, tmp_path, text):
    (path := tmp_path / "mine.csv").write_text(text)
    with path.open("rb") as file:
        page = maintainer.post("/studies/import/?for=comparison", {"ratings": file}, follow=True)
    shown = BeautifulSoup(page.text, "html.parser").main
    shown.details.extract()
    assert "80 results of 2 systems, on 2 metrics" in shown.text
    assert not re.search("rat(er|ing)|judge|check", shown.text)
    answer = arrive(maintainer, run_jobs, "comparison", text).select_one(".answer").text
    assert compare(read_file(path, metric="bleu")).text().partition(" on ")[0] in answer
    assert sorted(Criterion.objects.values_list("name", flat=True)) == ["bleu", "f1"]


@pytest.mark.parametrize("text", ["item,text,judge,human\n1,One,,\n", "item,text\n1,One\n"])
def test_an_audit_stores_no_file_without_labels(maintainer, run_jobs, text):
    file = SimpleUploadedFile("mine.csv", text.encode())
    page = maintainer.post("/studies/import/?for=audit", {"ratings": file}, follow=True)
    assert "nothing to audit" in page.text and "Import and audit" not in page.text
    form_with(page, "Update preview").press("Update preview", **{"import": "1"})
    run_jobs()
    assert not Study.objects.exists()
    if "human" not in text:
        page = maintainer.get(page.wsgi_request.get_full_path())
        page = maintainer.get(
            form_with(page, "Update preview").press("Label these outputs here").url
        )
        form_with(page, "Import").press("Import")
        run_jobs()
        assert Study.objects.get().items.get().text == "One"


def test_a_preview_opened_earlier_undoes_no_correction(maintainer, run_jobs):
    page = send(maintainer, ratings="item,ann,hal\n1,4,5\n")
    form_with(page, "Import").press("Update preview", **{"ratings-2": "judge"})
    again = form_with(page, "Import").press("Import")
    run_jobs()
    assert "hal is now" in again.text
    assert not Study.objects.exists()
    form_with(again, "Import").press("Import")
    run_jobs()
    assert Study.objects.get().raters.get(name="hal").kind == "judge"


def test_scores_from_langfuses_api_are_taken_from_the_preview(maintainer):
    text = "traceId,name,source,value\nt1,tone,ANNOTATION,4\nt1,tone,API,5\n"
    page = send(maintainer, ratings=text)
    assert "name the rater API and its kind. " in page.text
    assert "1 person and 1 judge" in submit(maintainer, page, giver="API", giver_kind="judges").text


def test_labels_land_on_the_verdict_and_never_join_a_study_unasked(maintainer, run_jobs):
    Study.objects.create(name="mine")
    page = arrive(maintainer, run_jobs, "audit", (SAMPLES / "labels.csv").read_text())
    assert "weak agreement with people" in page.main.text
    assert Study.objects.get(name="mine 2").items.count() == 120


def test_a_preview_says_what_its_goal_lacks_and_names_no_flag(maintainer):
    for goal, text, words in [
        ("audit", long(1, 5), "nobody here was read as a judge"),
        ("comparison", "item,system,value\n1,a,4\n", "needs two systems"),
        ("comparison", long(1, 5), "give one the role “System”.</li>"),
        ("audit", "item,value\n1,4\n", "name that rater."),
    ]:
        file = SimpleUploadedFile("mine.csv", text.encode())
        page = maintainer.post(f"/studies/import/?for={goal}", {"ratings": file}, follow=True)
        assert words in page.text


def test_changed_columns_are_previewed_before_they_are_imported(maintainer, run_jobs):
    page = send(maintainer, ratings="item,ann,hal\n1,4,5\n")
    page = submit(maintainer, page, **{"ratings-2": "judge", "import": "1"})
    run_jobs()
    assert "by 1 person and 1 judge" in page.text
    assert not Study.objects.exists()


def test_an_encoding_is_named_and_corrected_in_the_preview(maintainer):
    file = SimpleUploadedFile("r.csv", (LAYOUTS / "cyrillic.csv").read_bytes())
    page = maintainer.post("/studies/import/", {"name": "s", "ratings": file}, follow=True)
    assert "Иван" in page.text
    assert "in the encoding Windows-1251" in page.text
    page = submit(maintainer, page, encoding="utf-8")
    assert "not text in the encoding utf-8" in page.text
    assert "Èâàí" in submit(maintainer, page, encoding="cp1252").text


def test_the_preview_asks_who_gave_the_values(maintainer, run_jobs):
    page = send(maintainer, ratings=(LAYOUTS / "metric-columns.csv").read_text())
    page = submit(maintainer, page, giver="ragas", giver_kind="judges")
    submit(maintainer, page, **{"import": "1"})
    run_jobs()
    assert (len(values()), Criterion.objects.count()) == (8, 3)
    assert Study.objects.get().raters.get().kind == "judge"


def test_outputs_and_their_questions_get_a_criterion_in_the_preview(maintainer, run_jobs):
    files = [
        SimpleUploadedFile("outputs.csv", b"id,model,output\n1,x,Four\n1,y,Five\n"),
        SimpleUploadedFile("questions.csv", b"id,question\n1,2 + 2?\n"),
    ]
    page = maintainer.post("/studies/import/", {"name": "s", "items": files}, follow=True)
    page = submit(maintainer, page, criterion="clarity")
    submit(maintainer, page, **{"kind-0": "scale", "levels-0": "1 to 3", "import": "1"})
    run_jobs()
    assert [item.input for item in Study.objects.get().items.all()] == ["2 + 2?"] * 2
    assert Criterion.objects.get(name="clarity").scale == [1, 2, 3]


def test_a_large_file_is_previewed_in_the_background(maintainer, run_jobs):
    page = send(
        maintainer, items="item,text\n" + "".join(f"{n},{'x' * 200_000}\n" for n in range(20))
    )
    assert "being read" in page.text
    run_jobs()
    assert "20 items" in maintainer.get(page.request["PATH_INFO"]).text


def test_an_import_that_no_longer_fits_its_study_says_why(maintainer, run_jobs, bring):
    page = send(maintainer, ratings=long(1, 5))
    bring(long("pass", "fail"))
    submit(maintainer, page, **{"import": "1"})
    run_jobs()
    assert "has the scale pass-fail" in maintainer.get(page.request["PATH_INFO"]).text


def test_a_file_is_needed_and_an_abandoned_one_is_forgotten(maintainer):
    assert "Choose a ratings file" in send(maintainer).text
    send(maintainer, ratings=long(1))
    uploads.forget_abandoned()
    assert UploadPart.objects.exists()
    Upload.objects.update(created=F("created") - timedelta(days=2))
    uploads.forget_abandoned()
    assert not UploadPart.objects.exists()


def test_columns_are_mapped_and_a_scale_corrected_in_the_browser(page, tmp_path):
    (path := tmp_path / "moods.csv").write_text(
        "story;who;mood\na;ann;0\nb;ann;1\nc;ann;2\na;hal;1\n"
    )
    page.goto("/studies/import/")
    assert accessibility_faults(page) == []
    page.get_by_label("Study", exact=True).fill("s")
    page.get_by_label("Ratings file").set_input_files(path)
    page.get_by_role("button", name="Preview").click()
    for column, role in (("story", "item"), ("who", "rater"), ("mood", "value")):
        page.get_by_label(column, exact=True).select_option(role)
    page.get_by_role("button", name="Update preview").click()
    page.get_by_label("hal").check()
    page.get_by_label("Scale").select_option("categories")
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Import", exact=True).click()
    page.get_by_text(
        "Made the study s with 4 ratings of 3 items, by 1 person and 1 judge"
    ).wait_for()
    assert accessibility_faults(page) == []
    assert Criterion.objects.get().kind == "categories"


def to_compare(client, text):
    file = SimpleUploadedFile("mine.csv", text.encode())
    return client.post("/studies/import/?for=comparison", {"ratings": file}, follow=True)


@pytest.mark.parametrize("value", ["resolved", "score"])
def test_the_preview_says_that_a_cost_is_used_as_one(maintainer, value):
    rows = "".join(f"t{n // 2},m{n % 2},{n % 3 % 2},0.{n + 1},web\n" for n in range(8))
    page = to_compare(maintainer, f"task,model,{value},cost_usd,area\n{rows}")
    notes = page.context["preview"]["notes"]
    assert 'mine.csv: kept with the items: "area".' in notes
    assert any(re.search("cost_usd.? as (the )?cost", note) for note in notes), notes


def test_a_cost_that_is_no_amount_is_only_kept(bring):
    notes = bring("item,system,rater,value,cost_usd\n1,a,ann,4,low\n2,b,ann,5,1\n").notes
    assert 'ratings.csv: kept with the items, unseen by raters: "cost_usd".' in notes


def test_refused_results_are_shown_with_their_own_columns(maintainer):
    text = "question,model,score\nq1,a,1\nq1,a,0\nq1,b,1\nq2,a,{}\nq2,b,0\n"
    page = to_compare(maintainer, text.format("x"))
    section = BeautifulSoup(page.text, "html.parser").select("form.mapping section")[-1]
    assert section.h2.text == "Columns of mine.csv"
    shown = [row.text.split() for row in section.select(".column")]
    assert shown == [["question", "q1", "q2"], ["model", "a", "b"], ["score", "1", "0", "x"]]
    plain = form_with(page, "Update preview").press("Update preview", plain="on")
    form = maintainer.get(plain.url).context["form"]
    assert [form[f"ratings-{n}"].label for n in range(3)] == ["question", "model", "score"]
    assert "Columns made from mine.csv" in to_compare(maintainer, text.format(1)).text
