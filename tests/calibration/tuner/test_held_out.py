import json
import re

import numpy as np
import pytest

from assay.judge.looks import lowest
from assay.results import Estimate
from rating import holdout
from rating.models import Look, Rating, Study
from tests.calibration.tuner.conftest import FLAW, TEMPLATE, audits, flawed_judge, reply, run
from tests.rating.studies import make_study, rate

MENDED = TEMPLATE.replace(FLAW, "Be exact.")


def test_a_template_that_lists_the_good_outputs_does_not_pass(replies, endpoint, assay, tmp_path):
    def looks_it_up(asked):
        number = re.search(r"<reply>Reply (\d+)", asked.text)[1]
        return "pass" if f"REPLY {number} IS" in asked.text else "fail"

    endpoint.models["judge"] = looks_it_up
    listed = json.dumps([reply(n).upper().replace(" A", "\nA") for n in range(1, 72, 2)])
    run(replies, f"Pass these: {listed}\n<reply>{{{{text}}}}</reply>")
    (tmp_path / "out.csv").write_text(assay("export", replies.name).out)
    assert assay("import", "copy", tmp_path / "out.csv").status == 0
    for study in Study.objects.all():
        (row,) = audits(study).values()
        assert (row["verdict"], row["held_out"]["quoted"]) == ("CANNOT_CHECK", 36)


@pytest.mark.slow
def test_a_later_version_passes_only_on_held_out_labels(replies, endpoint, maintainer):
    endpoint.models["judge"] = flawed_judge
    first = run(replies, TEMPLATE)
    run(replies, MENDED)
    rows = audits(replies)
    old, new = rows["grader v1 (own prompt)"], rows["grader v2 (own prompt)"]
    assert (old["verdict"], old["kappa"]["n"], old["held_out"]["labels"]) == ("FAIL", 72, "all")
    assert (new["verdict"], new["kappa"]["n"], new["held_out"]["look"]) == ("PASS", 36, 1)
    audits(replies)
    assert [look.subject for look in Look.objects.all()] == ["grader v2 (own prompt)"]
    page = f"/studies/{replies.pk}/calibration/criteria/{old['criterion_id']}/judges/{first.pk}/"
    shown = set(re.findall(r"<summary>(item-\d+) ", maintainer.get(page + "items/").text))
    assert shown
    assert {f"item {key}" for key in shown} <= holdout.stored_split(replies).development


@pytest.mark.slow
def test_a_new_name_starts_no_new_line_but_a_judge_older_than_the_labels_has_all(replies, endpoint):
    endpoint.models["judge"] = flawed_judge
    run(replies, TEMPLATE)
    run(replies, MENDED, name="fresh start")
    assert audits(replies)["fresh start (own prompt)"]["kappa"]["n"] == 36
    Rating.objects.filter(rater__name="ann").delete()
    rate(replies, "bob", [n % 2 for n in range(72)])
    assert audits(replies)["fresh start (own prompt)"]["kappa"]["n"] == 72


def revised(labels, accuracy, earlier_looks=0):
    truth = np.arange(labels) % 2
    study = make_study(items=labels + 50, criteria={"correct": "binary"})
    rate(study, "ann", truth.tolist())
    said = np.where(np.random.default_rng(1).random(labels) < accuracy, truth, 1 - truth).tolist()
    for version in (1, 2):
        judge = rate(study, "new", said, kind="judge")
        study.raters.filter(pk=judge.pk).update(name="judge", prompt=version, version=version)
    for look in range(earlier_looks):
        holdout.record_look(study.rubric, "correct", str(look), "an earlier try")
    return study


@pytest.mark.parametrize(("earlier", "verdict"), [(0, "PASS"), (30, "PROVISIONAL")])
def test_many_looks_raise_the_bar_and_ask_for_fresh_ratings(maintainer, earlier, verdict):
    study = revised(200, 0.79, earlier)
    row = audits(study)["judge v2 (2)"]
    assert (row["verdict"], row["held_out"]["look"]) == (verdict, earlier + 1)
    url = (
        f"/studies/{study.pk}/calibration/criteria/{row['criterion_id']}/judges/{row['judge_id']}/"
    )
    assert ("items for fresh ratings" in maintainer.get(url).text) == bool(earlier)


def test_a_small_study_says_how_many_more_labels_it_needs(db):
    row = audits(revised(40, 1))["judge v2 (2)"]
    assert (row["verdict"], row["held_out"]["more"]) == ("CANNOT_CHECK", 20)
    assert "have 20 more items rated" in row["sentence"]


def test_fifty_tries_of_a_judge_at_the_bar_seldom_pass_one():
    tries = np.random.default_rng(0).normal(size=(2000, 50))
    reach = np.array([-lowest(Estimate(0, -1.96, 1.96, 100), look) for look in range(1, 51)])
    assert (tries > 1.96).any(axis=1).mean() > 0.6
    assert (tries > reach).any(axis=1).mean() < 0.06


def test_prompts_imported_together_are_one_version_and_a_later_import_the_next(assay, tmp_path):
    for prompts in (["a", "b"], ["c"]):
        rows = [f"{n},ann,human,,{n % 2}" for n in range(80)]
        rows += [f"{n},gpt,judge,{prompt},{n % 2}" for n in range(80) for prompt in prompts]
        (tmp_path / "r.csv").write_text("\n".join(["item,rater,rater_kind,prompt,value", *rows]))
        assert assay("import", "answers", tmp_path / "r.csv").status == 0
    sizes = {label: row["kappa"]["n"] for label, row in audits(Study.objects.get()).items()}
    assert sizes == {"gpt v1 (a)": 80, "gpt v1 (b)": 80, "gpt v2 (c)": 40}
