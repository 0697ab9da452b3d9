import io
import zipfile

import pytest

from packs.kinds.documentation import document_in
from packs.models import StoredPack
from packs.store import set_retired
from rounds.models import Document, Generation, Round, Scoreboard
from rounds.providers.scripted import Raw, Say
from tests.documentation import SOUND, writer


def generate(assay, pack, *more):
    return assay("generate", pack, "--models", "openai:writer", "--json", *more)


def test_a_model_sees_the_brief_and_the_code_but_no_documentation(assay, docs_pack, endpoint):
    ran = generate(assay, docs_pack, "--out", "out")

    assert (ran.status, ran.json["documents"], ran.json["calls"]) == (0, 3, 3)
    assert ran.json["receipt"]["output_tokens"] > 0
    asked = "".join(request.text for request in endpoint.requests)
    assert "Document this code." in asked and "return first + second" in asked
    assert "MARKER" not in asked
    assert SOUND["add"] in (docs_pack.parent / "out/src/sums/add.md").read_text()
    assert not Scoreboard.objects.exists()


@pytest.mark.slow
def test_no_answer_is_paid_for_twice_until_the_prompt_changes(assay, docs_pack, endpoint):
    trial = generate(assay, docs_pack, "--symbol", "add").json
    whole = generate(assay, docs_pack).json
    again = generate(assay, docs_pack).json
    assert [each["calls"] for each in (trial, whole, again)] == [1, 2, 0]
    assert again["round"] == whole["round"] and whole["models"][0]["reused"] == 1

    assert generate(assay, docs_pack, "--fresh").json["calls"] == 3
    (docs_pack / "brief.md").write_text("Document it briefly.")
    changed = generate(assay, docs_pack).json
    assert changed["calls"] == 3 and changed["prompt_hash"] != whole["prompt_hash"]
    assert len(endpoint.requests) == 9


def test_a_round_stops_at_its_cap_and_goes_on_from_there(assay, docs_pack, endpoint):
    endpoint.models["writer"] = lambda asked: Say(writer(asked), cost=0.01)
    capped = generate(assay, docs_pack, "--max-cost", "0.029")
    assert (capped.status, capped.json["capped"], capped.json["documents"]) == (1, True, 2)
    assert Round.objects.get().status == "stopped"

    rest = generate(assay, docs_pack, "--max-cost", "0.02")
    assert (rest.status, rest.json["calls"], rest.json["receipt"]["cost"]) == (0, 1, 0.03)
    assert Round.objects.get().status == "finished"


def test_a_refusal_by_the_provider_is_not_the_models_empty_document(assay, docs_pack, endpoint):
    endpoint.models["writer"] = lambda asked: Raw({"error": {"message": "Bad key"}}, 401)
    assert generate(assay, docs_pack).status == 1
    assert not Document.objects.exists()

    endpoint.models["writer"] = writer
    assert generate(assay, docs_pack).json["documents"] == 3


@pytest.mark.parametrize(
    ("answer", "outcome", "words"),
    [
        (Say(finish_reason="length"), "cut_off", "before it wrote anything"),
        (Say("<think>Hmm", finish_reason="length"), "cut_off", "before it wrote anything"),
        (Say("Half", finish_reason="content_filter"), "filtered", "content filter"),
        (Say(" "), "empty", "an empty reply"),
    ],
)
def test_a_missing_document_says_why(assay, docs_pack, endpoint, viewer, answer, outcome, words):
    endpoint.models["writer"] = lambda asked: answer
    ran = generate(assay, docs_pack)
    assert (ran.json["complete"], ran.json["models"][0][outcome]) == (True, 3)
    assert words in viewer.get(Document.objects.first().get_absolute_url()).text


def test_an_answer_that_a_crash_left_unstored_is_not_asked_for_again(assay, docs_pack, endpoint):
    generate(assay, docs_pack)
    Document.objects.last().delete()
    Generation.objects.update(state="interrupted")

    assert generate(assay, docs_pack).json["documents"] == 3
    assert len(endpoint.requests) == 3


def test_what_cannot_be_run_is_refused_before_any_call(assay, docs_pack, endpoint):
    assert "no symbol called 'nope'" in generate(assay, docs_pack, "--symbol", "nope").err
    assert "is a code pack" in generate(assay, "split-the-bill").err
    (docs_pack / "brief.md").unlink()
    assert "has no prompt" in generate(assay, docs_pack).err
    assert not endpoint.requests


def test_a_documentation_round_has_no_choice(assay, docs_pack):
    round_ = generate(assay, docs_pack).json["round"]
    assert "scored, not chosen" in assay("choose", round_, "A").err


def test_thinking_and_a_fence_around_the_whole_are_not_the_document():
    assert document_in("<think>Hm.</think>\n```markdown\nAdds.\n```") == "Adds."
    assert document_in("```python\nadd(1, 2)\n```") == "```python\nadd(1, 2)\n```"


def test_a_round_is_started_listed_and_downloaded_on_the_site(
    assay, docs_pack, maintainer, viewer, run_jobs
):
    assay("build-corpus", docs_pack)
    form = {"models": "openai:writer", "max_tokens": 10_000}
    assert viewer.post("/packs/sums/generate/", form).status_code == 403
    set_retired(pack := StoredPack.objects.get(), True, None)
    assert "sums is retired" in maintainer.post("/packs/sums/generate/", form).text
    set_retired(pack, False, None)
    address = maintainer.post("/packs/sums/generate/", form).url
    assert "is writing 3 documents" in viewer.get(address).text

    maintainer.post(f"{address}stop/")
    assert "Resume" in maintainer.get(address).text
    maintainer.post(f"{address}resume/", form)
    run_jobs()

    assert "openai:writer wrote 3 documents." in viewer.get(address).text
    assert "3 documents" in viewer.get("/rounds/").text
    assert (
        "Returns the"
        in viewer.get(Document.objects.get(symbol__name="sums.add").get_absolute_url()).text
    )
    archive = zipfile.ZipFile(io.BytesIO(viewer.get(f"{address}documents.zip").getvalue()))
    assert len(archive.namelist()) == 3
