"""What `assay init --dataset` makes of tables as people save them."""

import pytest

from packs.dataset.format import dataset_of
from packs.dataset.starter import dataset_files
from packs.dataset.validation import validate
from packs.loader import pack_of_files
from packs.pack import PackError
from tests.packs.making import dataset_with_ids


def started(table, **choices):
    return dataset_of(pack_of_files(dataset_files("p", table.encode(), "t.csv", **choices)))


@pytest.mark.parametrize(
    ("table", "shown", "graded"),
    [
        ("Sums\n\nID;Question;Answer\n1;a;1 234,5\n2;b;−3\n", ["Question"], ("number", "Answer")),
        ("question,worked,answer\na,so 1,1\nb,so 2,$2\n", ["question"], ("number", "answer")),
        ("review,mood\na,good\nb,bad\nc,good\nd,bad\n", ["review"], ("choice", "mood")),
        ("question,A,B,answer\nq,x,y,A\nr,x,y,B\n", ["A", "B", "question"], ("exact", "answer")),
        ('{"input": "a", "target": {"n": 1}}\n' * 2, ["input"], ("json", "target")),
        (f"input,ideal\na,{'word ' * 30}\n", ["input"], ("judge", "ideal")),
        ("context,question\na,b\nc,d\n", ["context", "question"], None),
    ],
)
def test_the_guessed_pack_is_valid_and_shows_no_answer(table, shown, graded):
    dataset = started(table)
    assert dataset.shown_columns == shown
    assert [(g.type, g.column) for g in dataset.graders] == ([graded] if graded else [])
    assert validate(dataset).valid


def test_cases_keep_their_names_in_any_order():
    rows = [f"{'long ' * 20}{n},{n}\n" for n in range(3)]
    one, other = (started("question,answer\n" + "".join(each)) for each in (rows, rows[::-1]))
    assert len(set(one.keys)) == 3 and one.keys == other.keys[::-1]


def test_a_repeated_id_is_refused_if_it_is_named_as_the_id():
    table = "id,question,answer\n1,a,1\n1,b,2\n"
    assert started(table).keys == ["a", "b"]
    with pytest.raises(PackError, match="row 3"):
        dataset_with_ids(table)


def test_cases_that_ask_nothing_are_not_valid():
    assert not validate(started("id,question,answer\n1,,1\n2,,2\n")).valid
