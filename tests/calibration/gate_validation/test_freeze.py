import io
import json
import zipfile
from pathlib import Path

import pytest
from django.core.management import call_command

from assay_site import jobs
from calibration.audits.lapses import lapse
from calibration.demo import gates
from packs.store import resolve
from rating.demo import documents as rated_documents
from rating.documentation import frozen
from rating.documentation.job import start_scoring
from rating.documentation.setups import Wish, setup_for
from rating.models import Rater, Scoring, Study
from rating.scoring import golden
from rounds.demo import documents
from rounds.models import Call
from tests.documentation import SOUND, TEXTS, judging

GATE = Path("assay-frozen/gates/sums.json")


@pytest.fixture
def validated(assay, docs_pack, endpoint, tmp_path):
    """A pack whose existing documentation people have rated, frozen; then an empty site."""
    body = "def scale{n}(amount, factor):\n    '''{text}'''\n    return amount * factor\n"
    source = "\n".join(body.format(n=n, text=TEXTS[n % 4]) for n in range(24))
    (docs_pack / "src" / "scales.py").write_text(source)
    endpoint.models["kind"] = judging(
        lambda shown: next((merit for merit, t in enumerate(TEXTS, 2) if t in shown), 5)
    )
    assay("score", docs_pack, "--judge", "openai:kind", "--reply-tokens", "500")
    rows = ["item,criterion,rater,value"] + [
        f"{item.key},{criterion},ann,{TEXTS.index(item.text) + 2}"
        for item in Study.objects.get().items.filter(text__in=TEXTS)
        for criterion in ("accuracy", "clarity", "consistency")
    ]
    (tmp_path / "people.csv").write_text("\n".join(rows))
    assert assay("import", "sums", "people.csv").status == 0
    validation = assay("calibrate", "sums", "--json", "--resamples", "200").json["gate"]
    assert assay("freeze").status == 0
    call_command("flush", interactive=False)
    endpoint.requests.clear()
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "add.md").write_text(SOUND["add"])
    return validation


def in_ci(assay, *more):
    return assay("score", "sums", "--docs", "docs", "--gate", "--json", *more)


@pytest.mark.slow
def test_an_empty_machine_applies_the_frozen_gate(assay, validated, endpoint, background_jobs):
    ran = in_ci(assay).json
    assert ran["gate"] == validated["gate"] and ran["gate"]["version"] == 1
    assert ran["gate"]["publish"] != 80
    assert ran["judge"]["identity"] == validated["fit"]["stamps"]["identity"]
    assert validated["test"]["targets"][-1]["estimate"]["value"] == 1

    endpoint.models["other"] = endpoint.models["kind"]
    other = in_ci(assay, "--judge", "openai:other").json["gate"]
    assert other["checks"] == validated["gate"]["checks"]
    assert other["validation"] == "unvalidated" and "another judge" in other["sentence"]

    study = frozen.thaw(frozen.FOLDER, resolve("sums").pack)
    gold = golden.golden_set(study)
    assert gold.hash == validated["golden"]["hash"] and len(gold.people) == len(gold.documents)
    again = start_scoring(study, setup_for(study, Wish()), items=golden.golden_items(gold), run="x")
    jobs.wait(Scoring.objects.filter(pk=again.pk))
    assert again.scores.exclude(composite=None).count() == len(gold.documents)

    lapse(study.raters.get(kind=Rater.Kind.JUDGE), "It drifted.")
    assert "has lapsed" in setup_for(study, Wish()).standing.sentence

    GATE.write_text(GATE.read_text().replace(f'"publish": {other["publish"]}', '"publish": 100'))
    edited = in_ci(assay)
    assert edited.status == 1 and "was edited" in edited.json["gate"]["sentence"]


def test_an_unvalidated_gate_says_so_and_a_damaged_file_is_refused(assay, docs_pack):
    assert "nothing to freeze" in assay("freeze").err
    assert "unvalidated" in assay("freeze", docs_pack).out
    static = ("score", docs_pack, "--docs", "sums/src", "--static-only")
    assert "unvalidated" in assay(*static).out

    whole = json.loads(GATE.read_text())
    for damaged in ("{", "[]", json.dumps(whole | {"format": 2}), json.dumps(whole | {"gate": {}})):
        GATE.write_text(damaged)
        ran = assay(*static)
        assert ran.status == 2 and "sums.json" in ran.err


@pytest.mark.slow
def test_the_demo_runs_from_corpus_to_gate_once(background_jobs, maintainer):
    said = []
    for _ in range(2):
        documents.populate(by="the demo")
        rated_documents.populate()
        gates.populate(said.append)

    study = Study.objects.get()
    assert study.simulated and Call.objects.count() == 34 * 4
    assert said[0] == said[1] and "simulated people" in said[0]
    assert all(study.scorings.last().summary["decisions"][each] for each in ("publish", "reject"))
    download = maintainer.post(f"/studies/{study.pk}/gate/freeze/").getvalue()
    assert (
        "assay-frozen/gates/library-docs.json" in zipfile.ZipFile(io.BytesIO(download)).namelist()
    )
