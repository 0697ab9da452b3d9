import pytest

from assay import judge
from assay.errors import InputError
from rating.models import Criterion, Rating
from tests.rating.import_export.conftest import by_judge, long, values


def in_order(rater="ann"):
    return [value for (_, name), value in sorted(values().items()) if name == rater]


@pytest.mark.parametrize(
    ("cells", "scale", "stored"),
    [
        (["Pass", "FAIL", "1.0", "null"], "pass-fail", [1, 0, 1, None]),
        ([2, "5.0", 3], "1 to 5", [2, 5, 3]),
        ([0, 1, 2], "0, 1, 2", [0, 1, 2]),
        ([0.25, 1], "number", [0.25, 1]),
        ([85, 40], "number", [85, 40]),
        (["A", "tie", "b"], "pair", [1, 0, 2]),
        (["High", "low", "medium"], "low < medium < High", [3, 1, 2]),
        (["spam", "None", "SPAM", "ham"], "ham, None, spam", [3, 2, 3, 1]),
    ],
)
def test_the_scale_is_inferred_from_people(bring, cells, scale, stored):
    assert bring(long(*cells)).criteria[0].scale == scale
    assert in_order() == stored


def test_two_outputs_make_0_1_2_a_pair(bring):
    items = "item,response1,response2\n0,a,b\n1,c,d\n2,e,f\n"
    assert bring(long(1, 2, 0), items).criteria[0].kind == "pair"


def test_a_judges_strays_are_kept_and_counted(bring):
    found = bring(long(1, 5, 3, 2, 2) + by_judge(85, 2.5, "I cannot say", "", "pass")).criteria[0]
    assert (found.scale, found.out_of_scale, found.unscored) == ("1 to 5", 1, 2)
    assert in_order("j") == [85, 2.5, None, None, 1]
    assert Rating.objects.get(item__key="2", rater__name="j").raw == "I cannot say"


def test_a_class_that_only_a_judge_uses_is_not_dropped(bring):
    bring(long("ham", "spam") + by_judge("ham", "phish"))
    assert in_order("j") == [1, 2]


def test_a_judges_true_is_peoples_pass_even_beside_a_third_class(bring):
    bring(long("pass", "fail", "unsure") + by_judge("true", 0, "Unsure"))
    assert in_order("j") == in_order() == [2, 1, 3]


def test_a_scale_can_be_corrected_later_if_the_stored_values_keep_their_meaning(bring):
    bring(long(0, 1, 2))
    assert bring(long(0, 1, 2), scales={"": "categories"}).criteria[0].scale == "0, 1, 2"
    for scale in ("1-5", "red,green,blue"):
        with pytest.raises(InputError, match="would not fit"):
            bring(long(1), scales={"Overall": scale})
    assert (Criterion.objects.get().kind, in_order()) == ("categories", [0, 1, 2])


def test_a_later_file_may_use_what_an_earlier_one_happened_not_to(bring):
    bring(long(1, 4))
    assert bring(long(5, rater="bo")).criteria[0].scale == "1 to 5"
    with pytest.raises(InputError, match=r'row 2.*a person gave "7".*1 to 5'):
        bring(long(7, rater="cy"))
    bring(long("spam", "ham"), study="words")
    bring(long("eggs", "spam", rater="bo"), study="words")
    assert values("words") == {("0", "ann"): 2, ("1", "ann"): 1, ("0", "bo"): 3, ("1", "bo"): 2}


def test_people_set_the_scale_even_if_a_judge_came_first(bring):
    bring(long(0.2, 0.9, rater="j", kind="judge"))
    assert bring(long("fail", "pass")).criteria[0].scale == "pass-fail"
    assert in_order("j") == [0.2, 0.9]


def test_an_import_never_changes_a_rubric_that_its_owner_wrote(bring):
    bring(long(1, 4))
    Criterion.objects.update(question="How clear is it?")
    with pytest.raises(InputError, match="1 to 4"):
        bring(long(5))
    with pytest.raises(InputError, match="Change the rubric"):
        bring(long(5), scales={"": "1-5"})
    with pytest.raises(InputError, match='no criterion "depth"'):
        bring(long(1), criterion="depth")


@pytest.mark.parametrize(
    "cells",
    [
        ("2 - Fair", "3 - Good", "5 - Excellent"),
        ("2 = Disagree", "3", "5 = Strongly agree"),
        ("2 (poor)", "3 (so-so)", "5 (very good)"),
    ],
)
def test_a_numbered_step_is_its_number_in_a_study_and_in_an_audit(bring, cells):
    bring(long(*cells))
    assert list(values().values()) == [2, 3, 5]
    verdicts = [2, 5, 5, 3, 3, 5] * 10
    numbered, bare = (judge.check(verdicts, list(given) * 20) for given in (cells, (2, 3, 5)))
    assert numbered.estimate == bare.estimate
    assert numbered.estimate.n == 60


def test_numbered_categories_stay_categories(bring):
    bring(long("1 - Billing", "2 - Tech", "3 - Other"))
    assert Criterion.objects.get().kind == Criterion.Kind.CATEGORIES


def test_numbered_categories_stay_so_beside_a_numbered_scale(bring):
    bring(
        "item,rater,criterion,value\n1,ann,tone,1 - Poor\n2,ann,tone,2 - Good\n"
        "1,ann,topic,1 - Billing\n2,ann,topic,2 - Tech\n"
    )
    assert Criterion.objects.get(name="topic").kind == Criterion.Kind.CATEGORIES


def test_a_numbered_label_of_a_declared_scale_names_its_own_level(bring):
    bring(long("0 - Poor", "1 - Good"), scales={"overall": "0 - Poor<1 - Good"})
    labels = {level["value"]: level["label"] for level in Criterion.objects.get().levels}
    assert [labels[value] for value in in_order()] == ["0 - Poor", "1 - Good"]
