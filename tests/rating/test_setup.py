import pytest

from assay import stats, taxonomy
from assay.errors import InputError
from rating.levels import read_levels, write_levels
from rating.models import Criterion, Rating
from rating.queue import members
from tests.forms import form_with
from tests.rating.raters import Person
from tests.rating.studies import make_study, rate

pytestmark = pytest.mark.django_db


def set_up(client, study, **changes):
    form = {"name": study.name, "raters_per_item": 2, "seed": 0, "repeat_percent": 0} | changes
    return client.post(f"/studies/{study.pk}/setup/", form, follow=True).text


def edit(client, study, *criteria, guidelines="Read it *all*."):
    form = {"criteria-TOTAL_FORMS": len(criteria), "criteria-INITIAL_FORMS": 1}
    for n, criterion in enumerate(criteria):
        form |= {f"criteria-{n}-{name}": value for name, value in criterion.items()}
    form |= {"guidelines": guidelines}
    return client.post(f"/studies/{study.pk}/setup/rubric/", form, follow=True).text


SAME = {"name": "quality", "kind": "scale", "levels": "1\r\n2\r\n3\r\n4\r\n5"}


@pytest.mark.parametrize("kind", Criterion.Kind.values)
@pytest.mark.parametrize("items", [0, 3])
def test_every_page_opens_for_a_viewer(viewer, kind, items):
    study = make_study(items=items, criteria={"it": kind})
    rate(study, "ann", [1, 0, None][:items])
    rate(study, "bob", [0, 0, 1][:items])
    pages = [
        "",
        "items/",
        "raters/",
        "raters/skips/",
        "disagreements/",
        "setup/",
        "setup/rubric/1/",
    ]
    for page in [*pages, *(f"items/{item.pk}/" for item in study.items.all())]:
        assert study.name in viewer.get(f"/studies/{study.pk}/{page}").text
    assert study.name in viewer.get("/studies/?q=ANSW").text


def test_the_page_plans_the_ratings_before_anyone_is_invited(viewer):
    study = make_study(criteria={"ok": "binary"}, raters_per_item=3, systems="ab")
    page = viewer.get(study.get_absolute_url()).text
    items = 2 * stats.ratings_for_rate(0.10)
    assert f'>{items}</td><td class="number">{items * 3}<' in page


def test_a_named_shape_puts_its_warning_on_the_page(maintainer):
    page = set_up(maintainer, make_study(), shape="judge.model")
    assert taxonomy.get("judge.model").fails_as[:25] in page


def test_the_sample_is_drawn_again_until_rating_begins_and_then_only_grows(maintainer):
    study = make_study(items=30, sample_size=10)
    members.invite(study)
    set_up(maintainer, study, sample_size=5)
    assert list(study.queue.places.values_list("item__probability", flat=True)) == [5 / 30] * 5
    person = Person(study).look()
    set_up(maintainer, study, sample_size=20, raters_per_item=4)
    assert sorted(study.queue.places.values_list("free", flat=True)) == [3, 4, 4, 4, 4]
    maintainer.post(f"/studies/{study.pk}/setup/sample/", {"count": 3})
    assert len(person.rate_all()) == 8


def test_a_sample_that_cannot_be_drawn_changes_nothing(maintainer):
    study = make_study(items=30, sample_size=10)
    members.invite(study)
    assert "no judge has rated" in set_up(maintainer, study, sample_size=5, stratify_by="verdict")
    assert study.items.filter(drawn=True).count() == 10


def test_a_changed_rubric_is_a_new_version_and_old_ratings_stay_with_the_old(maintainer):
    study = make_study()
    rate(study, "ann", [1, 2, 3])
    earlier = form_with(maintainer.get(f"/studies/{study.pk}/setup/rubric/"), "Save as version 2")
    assert "Nothing changed" in edit(maintainer, study, SAME, {"kind": "binary"})
    edit(maintainer, study, SAME, {"name": "topic", "kind": "categories", "levels": "Bug\nBilling"})
    assert [c.scale for c in study.rubric.criteria.all()] == [[1, 2, 3, 4, 5], [1, 2]]
    assert set(Rating.objects.values_list("criterion__rubric__version", flat=True)) == {1}
    refused = earlier.press("Save as version 2", guidelines="New")
    assert "the rubric is now “version 2: quality, topic”" in refused.text
    assert study.rubric.version == 2


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        ([SAME | {"DELETE": "on"}], "at least one criterion"),
        ([SAME, {"name": "Quality", "kind": "binary"}], "same name"),
        ([SAME, {"name": "better", "kind": "pair"}], "share a rubric"),
        ([{"name": "better", "kind": "pair"}], "two outputs"),
        ([SAME | {"levels": "1: Bad\n2"}], "Level 2 has no description"),
    ],
)
def test_a_broken_rubric_is_refused(maintainer, criteria, message):
    study = make_study()
    assert message in edit(maintainer, study, *criteria)
    assert study.rubric.version == 1


@pytest.mark.parametrize(
    "text",
    ["1: Bad\n2: Good", "2 = Good\r\n\r\n1 = Bad ", "- 1. Bad\n- 2. Good", "1 - Bad\n2.0) Good"],
)
def test_levels_are_read_however_they_are_typed(text):
    assert read_levels("scale", text) == [
        {"value": 1, "label": "1", "description": "Bad"},
        {"value": 2, "label": "2", "description": "Good"},
    ]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("scale", "-1 = Worse: It lost something\n0: The same\n1 = Better: Note: it gained"),
        ("binary", "Pass: It works"),
        ("categories", "Bug: A fault\nOther"),
    ],
)
def test_levels_are_written_as_they_are_read(kind, text):
    assert write_levels(Criterion(kind=kind, levels=read_levels(kind, text))) == text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("scale", "1: a\n1: b"),
        ("scale", "1: a\nGood: b"),
        ("binary", "Yes: a"),
        ("categories", "a"),
    ],
)
def test_unclear_levels_are_refused(kind, text):
    with pytest.raises(InputError):
        read_levels(kind, text)


def test_only_an_admin_who_types_its_name_deletes_a_study(admin, maintainer):
    study, other = make_study(), make_study("other")
    rate(other, "ann", [1])
    Person(study).rate_all()
    path = f"/studies/{study.pk}/setup/delete/"
    assert maintainer.post(path, {"name": study.name}).status_code == 403
    admin.post(path, {"name": "other"})
    assert Rating.objects.count() == 4
    assert "Deleted answers" in admin.post(path, {"name": study.name}, follow=True).text
    assert Rating.objects.get().item.study == other
