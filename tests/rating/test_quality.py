import pytest

from rating import arrays, quality
from rating.models import Rating, Study
from tests.rating.raters import Person
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    study = make_study(items=4, raters_per_item=3, systems=["zebra-7b"])
    study.items.filter(key="item-3").update(gold={"quality": 4})
    rate(study, "ann", [1, 2, 3, 4], seconds=10)
    rate(study, "ann", [1, 5], repeat=1, seconds=2)
    rate(study, "bob", [1, 2, 4, 4])
    rate(study, "cy", [5, 2, None, 3])
    rate(study, "ocelot", [5, 5, 5, 5], kind="judge", comment="koala")
    return study


def test_each_rater_is_measured(study):
    people = quality.raters(arrays.load(study))["people"]
    ann, bob, cy = (people[study.raters.get(name=name).pk] for name in ("ann", "bob", "cy"))
    assert (ann["agreement"].value, ann["agreement"].n) == ((0.5 + 1 + 0 + 0.5) / 4, 4)
    assert cy["agreement"].value == pytest.approx(1 / 3)
    assert (ann["consistency"].value, ann["consistency"].n) == (0.5, 2)
    assert (ann["gold"].value, cy["gold"].value) == (1, 0)
    assert ann["gold"].low < 0.25
    assert (ann["seconds"], bob["seconds"]) == (10, None)
    assert "hidden repeat" in bob["consistency"].reason


def test_progress_counts_scored_opinions_up_to_the_quota(study, viewer):
    assert "given 11 of the 12 opinions" in viewer.get(study.get_absolute_url()).text


def test_leaving_a_rater_out_is_reported_and_reversible(study, maintainer):
    before = arrays.load(study).hash
    path = f"/studies/{study.pk}/raters/{study.raters.get(name='cy').pk}/leave-out/"
    assert "Left out" in maintainer.post(path, follow=True).text
    assert "Left out of the analysis: cy" in maintainer.get(study.get_absolute_url()).text
    assert quality.disagreements(arrays.load(study))["total"] == 1
    maintainer.post(path, {"restore": ""})
    assert arrays.load(study).hash == before


def test_a_left_out_raters_items_are_offered_again(maintainer):
    study = make_study(raters_per_item=1)
    careless = Person(study)
    careless.rate_all()
    maintainer.post(f"/studies/{study.pk}/raters/{careless.rater.pk}/leave-out/")
    assert careless.look().heading == "Your queue is closed"
    assert len(Person(study).rate_all()) == 3


def test_the_widest_disagreement_comes_first(study):
    rows = quality.disagreements(arrays.load(study))["rows"]
    assert [row["votes"] for row in rows] == [
        [(1, 2), (5, 1)],
        [(3, 1), (4, 1)],
        [(3, 1), (4, 2)],
    ]


def test_an_even_split_between_categories_is_the_widest():
    study = make_study(items=2, criteria={"topic": "categories"})
    for name, values in {"ann": [0, 0], "bob": [0, 1], "cy": [2, 2]}.items():
        rate(study, name, values)
    rows = quality.disagreements(arrays.load(study))["rows"]
    assert [row["spread"] for row in rows] == pytest.approx([1, 2 / 3])


def test_the_owner_settles_blind_and_overwrites_nobody(study, maintainer):
    criterion, item = study.rubric.criteria.get(), study.items.get(key="item-0")
    listing = f"/studies/{study.pk}/disagreements/"
    path = f"{listing}{criterion.pk}/{item.pk}/"
    pages = maintainer.get(listing).text + maintainer.get(path).text
    assert "Answer 0." in maintainer.get(path).text
    assert not any(word in pages for word in ("zebra", "item-0", "ocelot", "koala", "bob"))
    given = set(Rating.objects.values_list("pk", "value"))
    maintainer.post(path, {"c1": 2})
    assert "Settled as 1" in maintainer.post(path, {"c1": 1}, follow=True).text
    assert arrays.load(study).settled(criterion)[0] == 1
    maintainer.post(path, {"undo": ""})
    assert set(Rating.objects.values_list("pk", "value")) == given


def test_gold_answers_are_set_on_an_items_page(maintainer):
    study = make_study()
    path = study.items.first().get_absolute_url()
    assert "Every rater gets it" in maintainer.post(path + "gold/", {"c1": 5}, follow=True).text
    assert study.items.first().gold == {"quality": 5}
    maintainer.post(path + "gold/", {"remove": ""})
    assert not study.items.filter(gold__isnull=False).exists()


def test_a_study_rated_here_is_the_same_after_export_and_import(assay, maintainer, tmp_path):
    study = make_study(items=12, criteria={"better": "pair"}, sample_size=8, repeat_percent=25)
    study.items.filter(key="item-0").update(gold={"better": 1})
    for side in (1, 2):
        Person(study).rate_all(side)
    criterion, item = study.rubric.criteria.get(), study.items.filter(drawn=True).first()
    maintainer.post(f"/studies/{study.pk}/disagreements/{criterion.pk}/{item.pk}/", {"c1": 0})
    assay("export", study.name, "-o", tmp_path / "study.csv")
    assay("import", "copy", tmp_path / "study.csv")
    assert arrays.load(Study.objects.get(name="copy")).hash == arrays.load(study).hash
