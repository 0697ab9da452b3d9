"""A pair whose second output is empty is still a pair."""

import json
import re
from importlib import import_module

import pytest
from django.apps import apps

from assay.errors import InputError
from rating.import_export.export import export
from rating.import_export.parser import from_dicts
from rating.import_export.store import store
from rating.judges.prompts import Shown
from rating.models import Item, Study
from tests.rating.raters import Person
from tests.rating.studies import make_study

pytestmark = pytest.mark.django_db
PAIRS = [{"item": "full", "text": "a", "text_b": "b"}, {"item": "half", "text": "c", "text_b": ""}]


def send(items, study="s"):
    store(study, from_dicts(items=items), {})


def marks(study="s"):
    return dict(Item.objects.filter(study__name=study).values_list("key", "is_pair"))


def exported(study):
    return [json.loads(line) for line in export(study, "jsonl")]


def test_it_is_marked_whether_it_comes_with_other_pairs_or_after_them():
    send(PAIRS)
    send([{"item": "later", "text": "d", "text_b": ""}])
    send([{"item": "single", "text": "e"}])
    assert marks() == {"full": True, "half": True, "later": True, "single": False}


def test_a_column_that_is_always_blank_makes_no_pairs():
    send(PAIRS[1:])
    assert marks() == {"half": False}


def test_an_export_keeps_each_mark():
    send(PAIRS)
    send([{"item": "single", "text": "e"}])
    store("copy", from_dicts(exported(Study.objects.get())), {})
    assert marks("copy") == marks() == {"full": True, "half": True, "single": False}


def test_people_and_judges_are_shown_both_sides(viewer):
    study = make_study(items=1, criteria={"better": "pair"})
    study.items.update(text_b="")
    item = study.items.get()
    for page in (viewer.get(item.get_absolute_url()).text, Person(study).look().page):
        assert re.findall("<h2>([AB])</h2>", page) == ["A", "B"]
        assert page.count("This output is empty.") == 1
    assert re.findall(r"<(output_\w)-", Shown.of(item, "ab").as_data) == ["output_a", "output_b"]


def test_items_stored_without_the_mark_are_given_it():
    make_study("compared", items=1, criteria={"better": "pair"}).items.update(text_b="")
    mixed = make_study("mixed", items=3)
    mixed.items.filter(key="item-0").update(text_b="b")
    mixed.items.filter(key="item-1").update(system_b="silent-7b")
    Item.objects.update(is_pair=False)
    import_module("rating.migrations.0003_mark_pairs").mark(apps, None)
    assert marks("compared") == {"item-0": True}
    assert marks("mixed") == {"item-0": True, "item-1": True, "item-2": False}


def test_the_empty_side_of_a_rated_pair_is_not_filled_in_later():
    votes = [{"item": key, "rater": "ann", "value": "A"} for key in ("full", "half")]
    store("s", from_dicts([vote | {"system": "x", "system_b": "y"} for vote in votes]), {})
    send(PAIRS)
    with pytest.raises(InputError, match="another output"):
        send([{"item": "half", "text_b": "an afterthought"}])
