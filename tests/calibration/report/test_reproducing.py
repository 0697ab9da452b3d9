import pytest

from calibration.audits import ledger
from rating.models import Rater, Study
from tests.documentation import rated_study
from tests.processes import Site

pytestmark = pytest.mark.slow


def test_an_empty_site_gives_the_same_report_from_the_exports(
    write, assay, study, sender, docs_pack, endpoint, tmp_path
):
    Rater.objects.filter(name="cy").update(left_out=True)
    ledger.enter(study, None, "holdout", "waived", "A pilot.")
    assay("calibrate", rated_study())
    assay("score", "summaries")
    assay("generate", docs_pack, "--models", "openai:writer")
    assay("score", docs_pack, "--judge", "openai:kind")
    sender.send(3, judge=-1, stamps={"judge": "two"})
    calls = len(endpoint.requests)
    here = write()
    assert len(endpoint.requests) == calls > 0
    assert len(here.data["studies"]) == 3
    assert here.data["studies"][1]["gate"]["test"]["ablations"]
    assert here.data["monitors"][0]["alerts"]

    # Another process, with another database, other row ids and no model to call.
    empty = Site(tmp_path / "empty")
    for name in Study.objects.order_by("-pk").values_list("name", flat=True):
        assay("export", name, "-o", tmp_path / f"{name}.csv")
        empty.json("import", name, tmp_path / f"{name}.csv")
    assay("freeze", "--out", tmp_path / "frozen")
    empty.run("drift-check", "--frozen", tmp_path / "frozen", "--no-run")
    assert empty.json("report", "-o", tmp_path / "there.html") == here.data
    assert (tmp_path / "there.json").read_text() == here.json
    assert len(endpoint.requests) == calls


def test_the_digest_follows_the_data_and_not_the_title(write, study):
    first = write().data["stamps"]["digest"]
    assert write("--title", "Another").data["stamps"]["digest"] == first
    study.raters.get(name="ann").ratings.filter(item__key="item-0").delete()
    study.touch()
    assert write().data["stamps"]["digest"] != first
