"""A kind of pack that `rating` has never heard of reaches a study, singly and in pairs."""

import pytest

from rating import from_pack
from rating.models import Rating
from tests.rounds.test_seams import quiz  # noqa: F401

PROMPTS = "[prompts.cold]\ntemperature = 0\n[prompts.warm]\ntemperature = 1"


@pytest.fixture
def pack(quiz, endpoint):  # noqa: F811
    endpoint.models["two"] = lambda asked: (
        "3" if asked.body["temperature"] and "+" in asked.text else "2"
    )
    return quiz(settings=PROMPTS).pack


def test_outputs_arrive_once_with_their_grades_and_without_the_answer(pack):
    (sent,) = from_pack.send(pack)
    assert (sent.study.name, sent.added, from_pack.send(pack)[0].added) == ("q", 6, 0)
    graded = Rating.objects.filter(item__system="openai:two (warm)")
    assert set(graded.values_list("item__input", "item__group", "item__text", "value")) == {
        ("1+1", "1", "3", 0),
        ("1+2", "1", "3", 1),
        ("4/2", "4", "2", 1),
    }


def test_pairs_are_the_cases_on_which_systems_differ_in_a_study_of_their_own(pack, maintainer):
    page = maintainer.post(f"/studies/from-pack/{pack.pk}/", {"pairs": ""}, follow=True).text
    assert "Sent 2 pairs to q-pairs" in page
    pairs = from_pack.find_study(pack, pairs=True).items.values_list("input", "text", "text_b")
    assert set(pairs) == {("1+1", "2", "3"), ("1+2", "2", "3")}
    assert from_pack.find_study(pack) is None
