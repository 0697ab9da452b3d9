import pytest

from rating.judges import replies
from rating.judges.prompts import Prompt
from rating.models import Criterion
from rounds.providers import Reply
from tests.rating.judges.conftest import LEVELS, says


def read(text, kind="scale", field="", finish="stop"):
    criterion = Criterion(pk=1, name="quality", kind=kind, levels=LEVELS[kind])
    prompt = Prompt([criterion], template="{{text}}" if field else "", verdict_field=field)
    return replies.read(Reply({"content": text}, finish), prompt)[1]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        (says("4"), "scale", 4),
        (says(4.0), "scale", 4),
        (says("4/5"), "scale", 4),
        (says("Good"), "scale", 4),
        (f"Here you are {{sic}}:\n```json\n{says('4')}\n```", "scale", 4),
        (f"<think>{says('1')}</think>{says('4')}", "scale", 4),
        (says("4", "Sound. Final score: 4/5."), "scale", 4),
        (says("4", 'It says "score: 1" in the text, which I ignore.'), "scale", 4),
        ('{"Quality": 4}', "scale", 4),
        ('{"score": 4}', "scale", 4),
        (says("PASS"), "binary", 1),
        (says(False), "binary", 0),
        (says("b"), "pair", 2),
        (says("Tie"), "pair", 0),
        (says("typo"), "categories", 1),
    ],
)
def test_a_verdict_is_read_however_it_is_dressed(text, kind, value):
    assert read(text, kind).value == value


@pytest.mark.parametrize(
    ("text", "kind", "why"),
    [
        ("", "scale", "empty"),
        ("I would say it passes.", "binary", "no readable"),
        (says("7"), "scale", "no readable"),
        (says("4/10"), "scale", "no readable"),
        (says(True), "scale", "no readable"),
        (says(None), "binary", "no readable"),
        (says(float("nan")), "scale", "no readable"),
        (says("not pass"), "binary", "no readable"),
        (says(["4"]), "scale", "no readable"),
        ('{"a":' * 100_000, "scale", "no readable"),
        (says("pass") + says("fail"), "binary", "contradicts"),
        ('{"quality": {"verdict": "5", "verdict": "1"}}', "scale", "contradicts"),
        ('{"quality": {"verdict": "pass", "score": 0}}', "binary", "contradicts"),
        (says("5", "Mostly wrong. Score: 2"), "scale", "contradicts"),
        (says("pass", "It misses the point, so my verdict is **fail**."), "binary", "contradicts"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_is_unscored_with_its_reason(text, kind, why):
    reading = read(text, kind)
    assert reading.value is None
    assert why in reading.raw


def test_a_reply_that_was_cut_off_is_unscored():
    assert read(says("4"), finish="length").value is None


def test_an_owners_verdict_field_may_be_nested_and_on_its_own_scale():
    reading = read('{"reason": "Fine.", "result": {"points": 87}}', field="result.points")
    assert (reading.value, reading.comment) == (87, "Fine.")


def test_an_owners_judge_that_passes_with_a_score_of_zero_is_unscored():
    assert read('{"pass": true, "score": 0}', "binary", field="pass").value is None
    assert read('{"pass": true, "score": 0.8}', "binary", field="pass").value == 1
