"""A study keeps its meaning when a file is imported into it."""

import pytest

from assay.errors import InputError
from rating import rubrics
from rating.import_export.export import export
from rating.levels import read_levels
from rating.models import Criterion, Item, Study
from tests.rating.import_export.conftest import long

ITEMS = "item,system,question,context,code,text\n0,v1,Why?,Notes,x = 1,So.\n"


@pytest.mark.parametrize(
    ("old", "what"),
    [("v1", "system"), ("Why?", "input"), ("Notes", "context"), ("x = 1", "source code")],
)
def test_a_rated_item_cannot_become_another(bring, old, what):
    bring(long(4), ITEMS)
    before = list(Item.objects.values())
    with pytest.raises(InputError, match=f"another {what} in the file"):
        bring(items=ITEMS.replace(old, "other"))
    assert bring(items=ITEMS.replace("v1", "V1")).changed_items == 0
    assert list(Item.objects.values()) == before


def test_replacing_part_of_an_unrated_item_is_announced(bring):
    bring(items=ITEMS)
    notes = bring(items=ITEMS.replace("Why?", "How?")).notes
    assert 'Stored items whose input the file replaces: 1, such as "0".' in notes
    assert Item.objects.get().input == "How?"


@pytest.mark.parametrize(
    ("flags", "criteria"),
    [
        (["--criterion=clarity", "--scale=1-5"], {"clarity": [1, 2, 3, 4, 5]}),
        (["--criterion=right"], {"right": [0, 1]}),
        (["--scale=1-3"], {"overall": [1, 2, 3]}),
        (["--scale=tone=warm,curt", "--scale=ok=pass-fail"], {"tone": [1, 2], "ok": [0, 1]}),
    ],
)
def test_outputs_alone_get_the_criteria_that_are_named(assay, tmp_path, flags, criteria):
    (path := tmp_path / "outputs.csv").write_text(ITEMS)
    for _ in range(2):
        assert assay("import", "s", "--items", path, *flags).status == 0
    assert {c.name: c.scale for c in Study.objects.get().rubric.criteria.all()} == criteria


@pytest.mark.parametrize(("scale", "cause"), [("categories", "list the"), ("pair", "one output")])
def test_a_scale_that_nobody_could_rate_on_is_refused(bring, scale, cause):
    with pytest.raises(InputError, match=cause):
        bring(items=ITEMS, scales={"": scale})


def gold_label(study):
    found = Study.objects.get(name=study)
    return found.rubric.criteria.get().label(found.items.get().gold["topic"])


def test_a_gold_answer_follows_its_level_when_an_import_changes_the_scale(bring):
    bring(items=ITEMS, scales={"topic": "Billing,Tech"})
    Item.objects.update(gold={"topic": 1})
    bring(items=ITEMS, scales={"topic": "Sales,Billing,Tech"})
    assert gold_label("s") == "Billing"
    with pytest.raises(InputError, match='gold answer "Billing"'):
        bring(items=ITEMS, scales={"topic": "Sales,Tech"})


@pytest.mark.parametrize("newer", ["the export", "the study"])
def test_a_gold_answer_follows_its_level_between_an_export_and_a_study(bring, newer):
    bring(items=ITEMS, scales={"topic": "Billing,Tech"})
    Item.objects.update(gold={"topic": 1})
    study = Study.objects.get()
    old = "".join(export(study))
    bring(old, study="copy")
    study.items.update(gold=None)
    levels = read_levels("categories", "Sales\nBilling\nTech")
    rubrics.publish(study, "", [Criterion(name="topic", kind="categories", levels=levels)])
    into, file = ("copy", "".join(export(study))) if newer == "the export" else ("s", old)
    bring(file, study=into)
    assert gold_label(into) == "Billing"


def test_outputs_alone_can_be_judged_from_the_command_line(assay, endpoint, tmp_path):
    endpoint.models["judge"] = lambda asked: '{"clarity": {"reasoning": "So.", "verdict": "4"}}'
    (path := tmp_path / "outputs.csv").write_text(ITEMS)
    assay("import", "s", "--items", path, "--criterion=clarity", "--scale=1-5")
    assert assay("run-judge", "s", "--model=openai:judge", "--no-probes", "--repeats=1").status == 0
    assert Item.objects.get().ratings.get().value == 4
