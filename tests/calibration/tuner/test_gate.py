import pytest
from django.core.management import call_command

from calibration.audits.lapses import drifted, lapse
from rating.models import Look, Rater, Study
from tests.calibration.tuner.conftest import audits
from tests.documentation import TEXTS, judging


@pytest.mark.slow
def test_a_rescaled_judge_gates_documents_here_and_on_an_empty_machine(
    assay, docs_pack, endpoint, tmp_path
):
    body = "def scale{n}(amount, factor):\n    '''{text}'''\n    return amount * factor\n"
    source = "\n".join(body.format(n=n, text=TEXTS[n % 4]) for n in range(64))
    (docs_pack / "src" / "scales.py").write_text(source)
    endpoint.models["kind"] = judging(
        lambda shown: next((merit for merit, text in enumerate(TEXTS, 1) if text in shown), 4)
    )
    assay("score", docs_pack, "--judge", "openai:kind")
    rows = ["item,criterion,rater,value"] + [
        f"{item.key},{criterion},ann,{TEXTS.index(item.text) + 2}"
        for item in Study.objects.get().items.filter(text__in=TEXTS)
        for criterion in ("accuracy", "clarity", "consistency")
    ]
    (tmp_path / "ratings.csv").write_text("\n".join(rows))
    assay("import", "sums", tmp_path / "ratings.csv")
    endpoint.requests.clear()
    assert assay("tune-judge", "sums", "--criterion", "accuracy", "--json").json["adopted"]
    rows = assay("calibrate", "sums", "--json", "--judge", "openai:kind v2").json
    assert [row["criterion"] for row in rows["judges"]] == ["accuracy"]
    assert Look.objects.filter(criterion="accuracy").count() == 2
    assert not audits(Study.objects.get())["openai:kind v1"]["lapsed"]

    def best(*flags):
        documents = assay("score", docs_pack, "--json", *flags).json["documents"]
        return max(
            (d["criteria"]["accuracy"], d["criteria"]["clarity"])
            for d in documents
            if d["criteria"]["accuracy"]
        )

    assert (best("--judge", "openai:kind v2"), len(endpoint.requests)) == ((1, 0.75), 0)
    assert assay("freeze", "sums").status == 0
    lapse(Rater.objects.get(version=1), "It drifted.")
    assert len(drifted(Study.objects.get())) == 2
    call_command("flush", interactive=False, verbosity=0)
    (docs_pack / "src" / "scales.py").unlink()
    assert best("--docs", docs_pack) == (1, 0.75)
