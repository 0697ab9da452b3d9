import pytest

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
        ([0, 1, 2], "0 to 2", [0, 1, 2]),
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
