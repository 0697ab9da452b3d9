import pytest

from rating.import_export.parser import from_dicts
from rating.import_export.store import store
from rating.models import DocumentScore, Item, JudgeRun, Rating, Scoring, Study
from rounds.providers.scripted import Say, in_order
from tests.documentation import SOUND, judging, rated_study, write_pack


@pytest.fixture
def written(assay, docs_pack, endpoint):
    assay("generate", docs_pack, "--models", "openai:writer")
    endpoint.requests.clear()
    return docs_pack


def score(assay, target, *more):
    return assay("score", target, "--judge", "openai:kind", "--json", *more)


def test_documents_are_judged_three_times_and_never_again(assay, written, endpoint):
    first, second = score(assay, written, "--gate"), assay("score", "sums", "--json")

    assert (first.status, first.json["decisions"]["publish"]) == (0, 3)
    assert (first.json["calls"], second.json["calls"], len(endpoint.requests)) == (9, 0, 9)
    assert second.json["documents"] == first.json["documents"]
    assert first.json["gate"]["validation"] == "unvalidated"
    assert first.json["written"]["models"] == ["openai:writer"]
    assert "writer" not in endpoint.requests[0].text
    assert [c.name for c in Study.objects.get().rubric.criteria.all()] == [
        *("accuracy", "clarity", "consistency")
    ]


def test_an_invented_name_rejects_whatever_the_judge_says(assay, docs_pack, viewer):
    ran = score(assay, docs_pack, "--gate")

    worst = ran.json["documents"][0]
    assert (ran.status, worst["decision"], worst["symbol"]) == (1, "reject", "src/sums.py::halve")
    assert set(worst["criteria"].values()) == {1}
    page = viewer.get(DocumentScore.objects.get(decision="reject").get_absolute_url()).text
    assert ">rounding_mode</mark>" in page and "As I see it." in page


def test_a_page_marks_missing_parameters_and_keeps_text_as_text(assay, docs_pack, endpoint, viewer):
    endpoint.models["writer"] = lambda asked: "Adds `first` to another. <script>alert(1)</script>"
    assay("generate", docs_pack, "--models", "openai:writer", "--symbol", "add")
    assay("score", docs_pack, "--static-only")

    page = viewer.get(DocumentScore.objects.get().get_absolute_url()).text
    assert ">second</mark>" in page and "<script>alert" not in page


def test_a_criterion_is_unscored_unless_most_runs_gave_it(assay, docs_pack, endpoint):
    assay("generate", docs_pack, "--models", "openai:writer", "--symbol", "add")
    endpoint.models["kind"] = in_order(judging(lambda shown: 5), "No idea.", "No idea.")
    ran = score(assay, docs_pack, "--gate")

    assert ran.status == 1
    assert [(d["decision"], d["composite"]) for d in ran.json["documents"]] == [("unscored", None)]


def test_an_empty_document_is_rejected_without_a_call(assay, docs_pack, endpoint):
    endpoint.models["writer"] = lambda asked: ""
    assay("generate", docs_pack, "--models", "openai:writer")
    ran = score(assay, docs_pack)
    assert (ran.json["decisions"]["reject"], ran.json["calls"]) == (3, 0)


def test_a_document_that_was_cut_off_is_sent_back_however_it_scores(assay, docs_pack, endpoint):
    endpoint.models["writer"] = lambda asked: Say(SOUND["add"], finish_reason="length")
    assay("generate", docs_pack, "--models", "openai:writer", "--symbol", "add")
    (document,) = score(assay, docs_pack).json["documents"]
    assert document["composite"] >= 80
    assert document["decision"] == "revise" and "cut off" in document["reason"]


@pytest.mark.slow
def test_judging_stops_at_its_cap_and_resumes(assay, written, endpoint):
    endpoint.models["kind"] = lambda asked: Say(judging(lambda shown: 5)(asked), cost=0.01)
    capped = score(assay, written, "--max-cost", "0.039")
    assert (capped.status, capped.json["decisions"]["unscored"]) == (1, 3)

    # As after a crash: an answer that was paid for never became a rating.
    Rating.objects.filter(item=Item.objects.first()).delete()
    rest = score(assay, written, "--max-cost", "0.069")
    assert (rest.status, rest.json["decisions"]["publish"]) == (0, 3)
    assert (len(endpoint.requests), JudgeRun.objects.count()) == (9, 1)


def test_without_a_key_nothing_publishes_and_the_command_says_why(assay, tmp_path):
    ran = assay("score", write_pack(tmp_path / "sums"), "--gate")
    assert ran.status == 1 and "no key is set" in ran.out


@pytest.mark.slow
def test_simulated_documents_never_join_the_real_study(assay, written):
    score(assay, written)
    assay("score", written, "--judge", "simulated:documentation-judge")
    assert dict(Study.objects.values_list("name", "simulated")) == {
        "sums": False,
        "sums-simulated": True,
    }


def test_code_under_another_licence_marks_its_study(assay, tmp_path):
    licence = "SPDX-License-Identifier: GPL-3.0-only"
    pack = write_pack(tmp_path / "sums", licence, 'accept_licence = "GPL-3.0-only"')
    assert assay("score", pack, "--static-only").status == 0
    assert not Study.objects.get().publishable


@pytest.mark.parametrize("language", ["python", "java"])
def test_an_imported_study_is_scored_with_its_own_judge_and_no_key(assay, language):
    study = rated_study(language=language)
    ran = assay("score", study, "--json").json

    assert (ran["judge"]["name"], ran["gate"]["predicts"]) == ("sharp", ["content_adequacy"])
    assert (len(ran["documents"]), ran["decisions"]["unscored"]) == (48, 0)
    covered = {d["item"]: d["checks"]["coverage"] for d in ran["documents"]}
    assert (covered["f0-2"], covered["f0-5"]) == (0, 1)
    named = assay("score", study, "--judge", "DICE", "--criterion", "brevity", "--json").json
    assert (named["judge"]["name"], named["gate"]["predicts"]) == ("dice", ["brevity"])
    assert "There are: dice, sharp." in assay("score", study, "--judge", "nobody").err


def test_a_study_of_items_alone_gets_the_written_rubric(assay, docs_pack):
    code = "def add(first, second):\n    return first + second"
    items = [{"item": "a", "text": SOUND["add"], "code": code}, {"item": "b", "text": "No code."}]
    store("bare", from_dicts(items=items))

    found = {d["item"]: d["decision"] for d in score(assay, "bare").json["documents"]}
    assert found == {"a": "publish", "b": "unscored"}


def test_one_document_needs_only_files(assay, docs_pack):
    (docs_pack / "add.md").write_text("Adds `first` to `third_number`.")
    files = [
        "--source",
        docs_pack / "src/sums.py",
        "--symbol",
        "add",
        "--doc",
        docs_pack / "add.md",
    ]
    ran = assay("score", *files, "--json")

    assert (ran.status, ran.json["unknown_names"], ran.json["coverage"]) == (
        0,
        ["third_number"],
        0.5,
    )
    assert ran.json["integrity"] < 0.9 and {"structure", "readability"} <= ran.json.keys()
    assert assay("score", *files, "--gate").status == 1
    assert assay("score", *files[:4]).status == 2


def test_scoring_is_started_and_resumed_on_the_site(written, maintainer, viewer, run_jobs):
    form = maintainer.get("/packs/sums/score/").context["form"]
    latest = form.fields["documents"].choices[0][0]
    asked = {"documents": latest, "model": "openai:kind", "max_tokens": 1}
    assert viewer.post("/packs/sums/score/", asked).status_code == 403
    address = maintainer.post("/packs/sums/score/", asked).url
    assert "being scored" in viewer.get(address).text
    run_jobs()
    assert "budget cap" in maintainer.get(address).text

    scoring = Scoring.objects.get()
    resume = f"/studies/{scoring.study_id}/scores/{scoring.pk}/resume/"
    maintainer.post(resume, {"max_tokens": 100_000})
    run_jobs()
    page = viewer.get(address).text
    assert "3 of 3 documents may be published." in page and "unvalidated" in page
    assert "No document matches" in viewer.get(f"{address}&decision=reject").text
