"""A study keeps its meaning when its rubric, its people or its settlements change."""

from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.urls import reverse

from rating import arrays, gold, quality, rubrics
from rating.levels import read_levels, write_levels
from rating.models import Criterion, Rating, Study
from rating.queue import members, next_item
from tests.forms import form_with
from tests.rating.raters import Person
from tests.rating.studies import add_items, make_study, rate

pytestmark = pytest.mark.django_db

CLARIFY = "Save as a clarification"
TOPICS = "Billing: About a charge\nTech: A fault\nOther"


def criterion(kind, levels, name="topic"):
    return Criterion(name=name, kind=kind, levels=read_levels(kind, levels))


def topic_study(**fields):
    study = make_study(criteria={"topic": "categories"}, **fields)
    study.rubric.criteria.update(levels=read_levels("categories", TOPICS))
    return study


def edit(client, study, *, add=None, button="", guidelines=None, **changes):
    """Open the editor, change its first criterion or add one, and press a button."""
    path = f"/studies/{study.pk}/setup/rubric/"
    rows = [
        {"name": c.name, "question": c.question, "kind": c.kind, "levels": write_levels(c)}
        for c in study.rubric.criteria.all()
    ]
    form = {"criteria-INITIAL_FORMS": len(rows)}
    rows = [*(row | changes for row in rows[:1]), *rows[1:], *([add] if add else [])]
    form |= {f"criteria-{n}-{k}": v for n, row in enumerate(rows) for k, v in row.items()}
    form |= {"criteria-TOTAL_FORMS": len(rows), "guidelines": guidelines or study.rubric.guidelines}
    return client.post(path, form | ({button: ""} if button else {}), follow=True).text


def gold_accuracy(study, rater, version):
    data = arrays.load(study, study.rubrics.get(version=version))
    return quality.raters(data)["people"][rater.pk]["gold"].value


def test_a_gold_answer_follows_its_category_under_both_versions(maintainer):
    study = topic_study()
    study.items.filter(key="item-0").update(gold={"topic": 1})
    before = rate(study, "ann", [1])
    edit(maintainer, study, name="subject", levels=f"Refund: Money back\n{TOPICS}")
    assert study.rubric.criteria.get().label(study.items.first().gold["subject"]) == "Billing"
    assert gold_accuracy(study, rate(study, "bob", [2]), version=2) == 1
    edit(maintainer, study, name="topic")
    assert gold_accuracy(study, before, version=1) == 1


@pytest.mark.parametrize(
    ("kind", "before", "after", "value", "follows"),
    [
        ("categories", "A\nB\nC", "c\nb\na", 1, 3),
        ("categories", "A: One\nB: Two", "New: Nil\nRenamed: One\nB: Two", 1, 2),
        ("categories", "A\nB", "Another\nB", 1, None),
        ("scale", "Bad: x\nGood: y", "Awful: w\nBad: x\nGood: y", 2, 3),
        ("scale", "1: x\n2: y", "1: reworded\n2: reworded too", 2, 2),
        ("scale", "1: x\n2: y", "1: y\n2: x", 2, 1),
        ("scale", "1: x\n2: y", "1: a\n2: b\n3: c", 2, None),
        ("binary", "", "Pass: It works", 0, 0),
    ],
)
def test_a_level_is_known_by_its_words(kind, before, after, value, follows):
    moved = gold.carried({"topic": value}, [criterion(kind, before)], [criterion(kind, after)])
    assert moved.get("topic") == follows


def test_a_gold_answer_whose_level_is_gone_is_removed_and_the_owner_is_told(maintainer):
    study = topic_study(items=6, sample_size=3, raters_per_item=1)
    members.invite(study)
    outside = study.items.filter(drawn=False).first()
    maintainer.post(f"{outside.get_absolute_url()}gold/", {"c1": 1, "rubric": study.rubric.pk})
    assert len(Person(study).rate_all(1)) == 4
    first = study.rubric
    assert "Removed 1 gold answer" in edit(maintainer, study, levels="Tech\nOther")
    assert not study.items.filter(gold__isnull=False).exists()
    assert len(arrays.load(study, first).opinions(first.criteria.get())) == 3


@pytest.mark.parametrize("button", ["Save", "Settle it"])
def test_an_answer_given_on_an_older_page_replaces_a_colleagues_only_knowingly(maintainer, button):
    study = topic_study()
    item, criterion = study.items.first(), study.rubric.criteria.get()
    settle = reverse("rating:settle", args=[study.pk, criterion.pk, item.pk])
    address = item.get_absolute_url() if button == "Save" else settle
    mine, theirs = (form_with(maintainer.get(address), button) for _ in range(2))
    theirs.press(c1=1)
    refused = mine.press(c1=2)
    assert "changed after you opened it" in refused.text
    assert form_with(refused, button).values()["c1"] == ["2"]
    assert form_with(refused, button).press().status_code == 302


def test_a_gold_form_opened_under_an_earlier_rubric_stores_nothing(maintainer):
    study = topic_study()
    form = form_with(maintainer.get(study.items.first().get_absolute_url()), "Save")
    edit(maintainer, study, levels=f"Refund\n{TOPICS}")
    page = maintainer.get(form.press(c1=1).url).text
    assert "rubric has changed" in page and study.items.first().gold is None


def test_a_settlement_stays_listed_and_counts_only_while_people_disagree(maintainer):
    study = make_study(items=1)
    *_, third = (rate(study, name, [value]) for name, value in (("a", 4), ("b", 4), ("c", 1)))
    scale, listing = study.rubric.criteria.get(), f"/studies/{study.pk}/disagreements/"
    path = f"{listing}{scale.pk}/{study.items.get().pk}/"
    maintainer.post(path, {"c1": 1})
    members.leave_out(third, True)
    page = maintainer.get(listing).text
    assert "Settled as 1" in page and "no longer counts" in page and path in page
    assert np.isnan(arrays.load(study).settled(scale)[0])
    members.leave_out(third, False)
    assert arrays.load(study).settled(scale)[0] == 1
    members.leave_out(third, True)
    assert "Settled as" not in maintainer.post(path, {"undo": ""}, follow=True).text


@pytest.mark.parametrize("seed", [0, 1])
def test_a_pair_is_listed_with_the_sides_that_it_was_settled_with(maintainer, seed):
    study = make_study(items=1, criteria={"better": "pair"}, seed=seed)
    for name, value in (("a", 1), ("b", 1), ("c", 2)):
        rate(study, name, [value])
    pair, listing = study.rubric.criteria.get(), f"/studies/{study.pk}/disagreements/"
    path = f"{listing}{pair.pk}/{study.items.get().pk}/"

    def first_shown(page):
        return min(("Answer 0.", "Other reply 0."), key=page.index)

    side_a = first_shown(maintainer.get(path).text)
    page = maintainer.post(path, {"c1": Criterion.FIRST}, follow=True).text
    assert "Settled as A" in page and first_shown(page) == side_a
    assert ("2 said A" in page) == (side_a == "Answer 0.")
    assert arrays.load(study).settled(pair)[0] == (1 if side_a == "Answer 0." else 2)


def test_a_criterion_about_one_output_is_refused_for_pairs(maintainer):
    study = make_study(criteria={"better": "pair"})
    assert "which of the two" in edit(maintainer, study, kind="binary", levels="")
    imported = make_study("mixed", criteria={"better": "pair", "safe": "binary"})
    assert "Clarified" in edit(maintainer, imported, guidelines="More.", button="clarify")


def test_a_first_rubric_is_version_1(maintainer):
    study = Study.objects.create(name="outputs")
    study.rubrics.create()
    add_items(study, 2)
    assert "answer version 1 " in edit(maintainer, study, add={"name": "ok", "kind": "binary"})
    assert study.rubrics.count() == 1


def test_a_clarification_keeps_the_ratings_and_the_earlier_words(maintainer):
    study = topic_study(raters_per_item=1)
    person = Person(study).look()
    person.send(c1=1)
    sharper = TOPICS.replace("A fault", "A fault in the app")
    edit(maintainer, study, guidelines="Ignore tone.", levels=sharper, button="clarify")
    assert "Ignore tone." in person.look().page and "in the app" in person.page
    assert len(person.rate_all(1)) == 2
    assert "People have finished" in maintainer.get(study.get_absolute_url()).text
    history = maintainer.get(f"/studies/{study.pk}/setup/rubric/1/").text
    assert "Ignore tone." in history and "Read it <em>all</em>." in history
    assert study.rubrics.count() == 1


@pytest.mark.parametrize(
    "change",
    [
        {"levels": f"Refund\n{TOPICS}"},
        {"levels": "Tech\nBilling\nOther"},
        {"kind": "binary", "levels": ""},
        {"add": {"name": "safe", "kind": "binary"}},
    ],
)
def test_an_edit_that_changes_the_levels_is_no_clarification(maintainer, change):
    study = topic_study()
    assert "save it as a new version" in edit(maintainer, study, button="clarify", **change)
    assert write_levels(study.rubric.criteria.get()) == TOPICS


def test_a_form_opened_before_a_clarification_does_not_undo_it(maintainer):
    study = topic_study()
    form = form_with(maintainer.get(f"/studies/{study.pk}/setup/rubric/"), CLARIFY)
    rubrics.clarify(study.rubric, "A colleague's.", [criterion("categories", TOPICS)])
    refused = form.press(CLARIFY, **{"criteria-0-question": "Mine?"})
    assert "changed after you opened it" in refused.text
    form_with(refused, CLARIFY).press(CLARIFY)
    assert study.rubric.guidelines == "A colleague's."
    assert study.rubric.criteria.get().question == "Mine?"


def test_an_unused_version_can_be_called_a_clarification_afterwards(maintainer):
    study = topic_study(raters_per_item=1)
    person = Person(study)
    person.rate_all(1)
    page = edit(maintainer, study, guidelines="One more sentence.")
    assert "Nobody has rated yet" not in page and "only clarifies version 1" in page
    page = maintainer.post(f"/studies/{study.pk}/setup/rubric/2/clarify/", follow=True).text
    assert "People have finished" in page and "One more sentence." in page
    assert (person.rate_all(), Rating.objects.count()) == ([], 3)

    edit(maintainer, study, guidelines="Another question.")
    person.look().send(c1=2)
    page = maintainer.post(f"/studies/{study.pk}/setup/rubric/2/clarify/", follow=True).text
    assert "stays a version of its own" in page and Rating.objects.count() == 4


def test_a_clarified_rubric_travels_in_an_export(assay, maintainer, tmp_path):
    study = topic_study()
    edit(maintainer, study, guidelines="Ignore tone.", button="clarify")
    assay("export", study.name, "-o", tmp_path / "study.csv")
    assay("import", "copy", tmp_path / "study.csv")
    copied = Study.objects.get(name="copy").rubric
    assert copied.earlier_wordings == study.rubric.earlier_wordings != []


@pytest.mark.parametrize(
    ("tab", "words"),
    [
        ("", "given 5 of the 6 opinions"),
        ("raters/", "ratings of 2 people"),
        ("raters/skips/", "These items were skipped"),
        ("disagreements/", "People disagree in 1 case"),
        ("calibration/", "ocelot"),
    ],
)
def test_every_tab_reaches_an_earlier_version(maintainer, tab, words):
    study = topic_study()
    person = Person(study).look()
    person.send(skip="other")
    rate(study, "ann", [1, 1, 1])
    rate(study, "ocelot", [1, 2, 1], kind="judge")
    person.send(c1=1), person.send(c1=2)
    edit(maintainer, study, guidelines="One more sentence.")
    path = f"/studies/{study.pk}/{tab}"
    now, then = (maintainer.get(path + query).text for query in ("", "?version=1"))
    assert words not in now and f'{path}?version=1"' in now
    assert words in then and f'/studies/{study.pk}/raters/?version=1"' in then
    assert maintainer.get(f"{path}?version=9").status_code == 404


def test_the_rater_and_the_owner_count_alike(maintainer):
    study = make_study(items=7, repeat_percent=30, raters_per_item=2)
    person, careless = Person(study), Person(study)
    assert len(person.rate_all()) == len(careless.rate_all()) == 9
    members.leave_out(careless.rater, True)
    data = arrays.load(study)
    assert "You rated 7 items" in person.page
    assert quality.raters(data)["people"][person.rater.pk]["rated"] == 7
    assert quality.progress(data)["human_ratings"] == 7


@pytest.mark.parametrize("items", [1, 2, 5, 6, 7, 12])
def test_a_hidden_repeat_never_comes_soon_after_its_first_showing(items):
    person = Person(make_study(items=items, repeat_percent=50)).look()
    promised = int(person.heading.split()[-1])
    seen = person.rate_all()
    gaps = [at - seen.index(item) for at, item in enumerate(seen) if item in seen[:at]]
    assert len(seen) == promised and all(gap > next_item.REPEAT_GAP for gap in gaps)
    assert len(gaps) == (items // 2 if items > next_item.REPEAT_GAP else 0)


def test_the_upgrade_gives_a_moved_gold_answer_its_level_back(maintainer):
    study = topic_study()
    maintainer.post(f"{study.items.first().get_absolute_url()}gold/", {"c1": 1})
    edit(maintainer, study, levels=f"Refund\n{TOPICS}")
    study.items.filter(key="item-0").update(gold={"topic": 1})  # As the first release left it.
    import_module("rating.migrations.0005_gold_follows_its_level").follow_levels(apps, None)
    assert study.items.first().gold == {"topic": 2}


def test_an_edit_joins_a_colleagues_who_added_and_removed_criteria(maintainer):
    study = make_study(criteria=dict.fromkeys(["gone", "edited", "kept"], "binary"))
    mine, theirs = (
        form_with(maintainer.get(f"/studies/{study.pk}/setup/rubric/"), CLARIFY) for _ in range(2)
    )

    def typed(**fields):
        return {f"criteria-{name[-1]}-{name[:-1]}": value for name, value in fields.items()}

    change = typed(DELETE0="on", DELETE1="on", question2="Theirs?", name3="added")
    assert theirs.press("Save as version 2", **change).status_code == 302
    refused = mine.press("Save as version 2", **typed(question1="Mine?", name3="own"))
    assert "Question of “kept” is now “Theirs?”" in refused.text
    assert form_with(refused, CLARIFY).press("Save as version 3").status_code == 302
    saved = dict(study.rubric.criteria.values_list("name", "question"))
    assert saved == {"kept": "Theirs?", "added": "", "edited": "Mine?", "own": ""}
